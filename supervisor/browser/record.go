package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// A Recording is what a person did in a Tab, and what its pages sent. It holds passwords and tokens.
type Recording struct {
	Gestures  []Gesture
	Exchanges []*Exchange
	// Jumps are the times at which an address was opened by hand, and not by a page.
	Jumps []time.Time
	// Truncated means that it reached its limits, and lacks its end.
	Truncated bool
}

// A Gesture is one action of a person's, on a control that Locator alone found at that moment.
type Gesture struct {
	At      int64       `json:"at"` // Unix milliseconds
	Action  page.Action `json:"action"`
	Address string      `json:"address"`
	Element string      `json:"element"` // the same for the same element of one document
	Title   string      `json:"title"`
	Field   string      `json:"field"` // its name in a form

	Locator     page.Locator  `json:"locator"`
	Within      *page.Locator `json:"within"`
	Frame       *page.Locator `json:"frame"`
	Fragile     bool          `json:"fragile"`     // it is found by its position
	Unreachable bool          `json:"unreachable"` // it is in a frame that cannot be named
	// Present are the known locators that matched on the page, and Same those that found this control.
	Present []page.Locator `json:"present"`
	Same    []page.Locator `json:"same"`

	Type     string   `json:"type"`    // of a field, or the media type of a file
	Value    string   `json:"value"`   // text, an option, a key, a file's name, or whether a box is ticked
	Options  []string `json:"options"` // of a select, or what a box sends
	Idle     bool     `json:"idle"`    // a click on what does not look like a control
	Accepted bool     `json:"-"`       // the person agreed to a dialog that followed
}

// An Exchange is a navigation or a script's request. Its Response is zero if none came.
type Exchange struct {
	Request
	Sent, Answered time.Time
	Response       Response
	JSON           []byte // the answer to a write, if it is JSON
}

// A Recorder fills a Recording. Its state is guarded by Browser.mu.
type Recorder struct {
	tab       *Tab
	attended  bool
	recording Recording
	size      int
	open      map[fetch.RequestID]*Exchange
	// asked are the navigations that pages asked for, and begun all that began.
	asked, begun []navigation
}

type navigation struct {
	address string
	at      time.Time
}

const (
	recorderWorld   = worldName + "-record"
	recorderBinding = "halfspanReport"
)

// Record lets a blank Tab go anywhere, and notes what happens in it. It must be its Browser's only
// Tab. If attended, dialogs are left for the person to answer.
func (t *Tab) Record(ctx context.Context, known []page.Locator, attended bool) (*Recorder, error) {
	r := &Recorder{tab: t, attended: attended, open: map[fetch.RequestID]*Exchange{}}
	t.locked(func() { t.browser.recorder = r })
	t.SetRules(Rules{AnyOrigin: true, Hold: func(_ context.Context, request *Request) Verdict {
		if request.Writes() {
			return Verdict{Allow: true, Ended: func(Response) {}} // Ended makes the answer pause too.
		}
		return Verdict{Allow: true}
	}})
	source, err := observerFiles.ReadFile("observer/recorder.js")
	if err != nil {
		return nil, err
	}
	locators, err := json.Marshal(append([]page.Locator{}, known...))
	if err != nil {
		return nil, err
	}
	// The recorder joins the observer's own scope, so that both find controls by the same code.
	observer := ObserverScript()
	end := strings.LastIndex(observer, "return observer;")
	script := fmt.Sprintf("%s%s\nrecord((json) => %s(json), %s);\n%s", observer[:end], source, recorderBinding, locators, observer[end:])
	s := t.page.session
	post(s, runtime.Enable, cdp.Empty{})
	post(s, runtime.AddBinding, runtime.AddBindingParams{Name: recorderBinding, ExecutionContextName: recorderWorld})
	return r, do(ctx, s, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: script, WorldName: recorderWorld})
}

// Stop ends the recording and returns it. It works after the Tab has gone.
func (r *Recorder) Stop() (recording Recording) {
	r.tab.locked(func() {
		r.tab.browser.recorder = nil
		clear(r.open)
		recording = r.recording
		recording.Jumps = unasked(r.begun, r.asked)
	})
	return recording
}

// unasked returns when the navigations began that no page asked for. The two events come from
// different processes, in either order.
func unasked(begun, asked []navigation) (times []time.Time) {
	begun = slices.Clone(begun)
	for _, ask := range asked {
		nearest := -1
		for i, n := range begun {
			if n.address == ask.address && (nearest < 0 || n.at.Sub(ask.at).Abs() < begun[nearest].at.Sub(ask.at).Abs()) {
				nearest = i
			}
		}
		if nearest >= 0 {
			begun = slices.Delete(begun, nearest, nearest+1)
		}
	}
	for _, n := range begun {
		times = append(times, n.at)
	}
	return times
}

// takes notes an event, and reports whether the Browser is to leave it alone. A nil Recorder takes none.
func (r *Recorder) takes(message *cdproto.Message) (taken bool) {
	if r == nil {
		return false
	}
	top := r.tab.page.frame
	on(message, runtime.BindingCalled, r.gesture)
	on(message, fetch.RequestPaused, func(e *fetch.EventRequestPaused) { taken = r.paused(e) })
	on(message, cdppage.JavascriptDialogOpening, func(*cdppage.EventJavascriptDialogOpening) { taken = r.attended })
	on(message, cdppage.JavascriptDialogClosed, func(e *cdppage.EventJavascriptDialogClosed) {
		if all := r.recording.Gestures; len(all) > 0 && e.Result {
			all[len(all)-1].Accepted = true
		}
	})
	on(message, cdppage.FrameRequestedNavigation, func(e *cdppage.EventFrameRequestedNavigation) {
		if e.FrameID == top && r.admits(len(e.URL)) {
			r.asked = append(r.asked, navigation{e.URL, time.Now()})
		}
	})
	on(message, cdppage.FrameStartedNavigating, func(e *cdppage.EventFrameStartedNavigating) {
		if e.FrameID == top && e.NavigationType == cdppage.FrameStartedNavigatingNavigationTypeDifferentDocument && r.admits(len(e.URL)) {
			r.begun = append(r.begun, navigation{e.URL, time.Now()})
		}
	})
	return taken
}

func (r *Recorder) admits(size int) bool {
	r.size += size
	if r.size > limits.RecordBytes || len(r.recording.Gestures)+len(r.recording.Exchanges) >= limits.RecordEvents {
		r.recording.Truncated = true
	}
	return !r.recording.Truncated
}

func (r *Recorder) gesture(e *runtime.EventBindingCalled) {
	var g Gesture
	if e.Name != recorderBinding || json.Unmarshal([]byte(e.Payload), &g) != nil {
		return
	}
	all := r.recording.Gestures
	if last := len(all) - 1; last >= 0 && g.Action == page.Fill && all[last].Action == page.Fill && all[last].Element == g.Element {
		all[last] = g // Each key reports the whole text.
	} else if r.admits(len(e.Payload)) {
		r.recording.Gestures = append(r.recording.Gestures, g)
	}
}

func (r *Recorder) paused(e *fetch.EventRequestPaused) (taken bool) {
	if e.ResponseStatusCode == 0 && e.ResponseErrorReason == "" {
		navigates := e.ResourceType == network.ResourceTypeDocument
		if address, err := parseAddress(e.Request.URL); err == nil && (navigates || isCall(e.ResourceType) || isWrite(e.Request.Method)) {
			if x := (&Exchange{Request: *requestOf(e, address, navigates), Sent: time.Now()}); r.admits(len(x.Body)) {
				r.recording.Exchanges, r.open[e.RequestID] = append(r.recording.Exchanges, x), x
			}
		}
		return false
	}
	x := r.open[e.RequestID]
	if x == nil {
		return false
	}
	x.Response, x.Answered = responseOf(e), time.Now()
	kind, _, _ := strings.Cut(x.Response.Header.Get("Content-Type"), ";")
	if !strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "ndjson") || !slices.Contains([]int{200, 201, 202}, x.Response.Status) {
		return false
	}
	go func() {
		b := r.tab.browser
		answer, err := call(r.tab.life, b.root, fetch.GetResponseBody, fetch.GetResponseBodyParams{RequestID: e.RequestID})
		r.tab.locked(func() {
			if err == nil && r.open[e.RequestID] == x && len(answer.Body) <= limits.RecordAnswer && r.admits(len(answer.Body)) {
				x.JSON = answer.Body
			}
			b.paused(e)
		})
	}()
	return true
}
