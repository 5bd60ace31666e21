package browser

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"halfspan/workflows/limits"
)

// A flight is something that a page has begun and not finished: a navigation, a request or a
// popup. Each has a deadline, since the browser does not announce every end. Flights are kept
// under Browser.mu.
type flight struct {
	session    target.SessionID
	frame      cdp.FrameID
	loader     cdp.LoaderID // of a navigation, once it is under way
	request    network.RequestID
	write      bool
	background bool // Settle does not wait for it
	expiry     *time.Timer
}

const popupKey = "popup"

func loadKey(frame cdp.FrameID) string            { return "load " + string(frame) }
func requestKey(request network.RequestID) string { return "request " + string(request) }

// isCall reports whether a script made the request for its own sake.
func isCall(kind network.ResourceType) bool {
	return kind == network.ResourceTypeXHR || kind == network.ResourceTypeFetch || kind == network.ResourceTypePing
}

func (t *Tab) fly(key string, f *flight, patience time.Duration) {
	if earlier := t.flights[key]; earlier != nil {
		earlier.expiry.Stop()
	}
	t.flights[key] = f
	t.started++
	f.expiry = time.AfterFunc(patience, func() {
		t.locked(func() {
			if t.flights[key] == f {
				t.land(key)
			}
		})
	})
}

func (t *Tab) land(key string) {
	if f := t.flights[key]; f != nil {
		f.expiry.Stop()
		delete(t.flights, key)
	}
	t.changed.raise()
}

// dropFlights ends the flights of a document that has gone.
func (t *Tab) dropFlights(gone func(*flight) bool) {
	for key, f := range t.flights {
		if gone(f) {
			t.land(key)
		}
	}
	for _, w := range t.watches {
		if w.from != nil && gone(w.from) {
			w.end(Response{Err: errAbandoned})
		}
	}
}

// follow keeps the Tab's flights in step with one target's events.
func (a *attachment) follow(message *cdproto.Message) {
	t := a.tab
	on(message, cdppage.FrameRequestedNavigation, a.navigationAsked)
	on(message, cdppage.FrameStartedNavigating, a.navigationStarted)
	on(message, cdppage.FrameNavigated, a.navigated)
	on(message, cdppage.DomContentEventFired, func(*cdppage.EventDomContentEventFired) { a.withdrawRestore() })
	on(message, cdppage.NavigatedWithinDocument, func(e *cdppage.EventNavigatedWithinDocument) {
		t.activity.Navigated = t.activity.Navigated || e.FrameID == t.page.frame
		if f := t.flights[loadKey(e.FrameID)]; f != nil && f.loader == "" {
			t.land(loadKey(e.FrameID))
		}
	})
	on(message, cdppage.FrameStoppedLoading, func(e *cdppage.EventFrameStoppedLoading) {
		if f := t.flights[loadKey(e.FrameID)]; f != nil && f.loader != "" {
			t.land(loadKey(e.FrameID))
		}
	})
	on(message, cdppage.FrameDetached, func(e *cdppage.EventFrameDetached) {
		t.dropWorld(e.FrameID)
		t.dropFlights(func(f *flight) bool { return f.frame == e.FrameID })
	})
	on(message, cdppage.WindowOpen, func(e *cdppage.EventWindowOpen) {
		if t.makesRequest(e.URL) {
			t.fly(popupKey, &flight{}, limits.Handover)
		}
	})
	on(message, network.RequestWillBeSent, func(e *network.EventRequestWillBeSent) {
		if isCall(e.Type) {
			f := &flight{session: a.id, frame: e.FrameID, request: e.RequestID, write: isWrite(e.Request.Method)}
			t.called(f)
		} else if e.Type == network.ResourceTypeScript {
			// A script that is still to come may draw the page.
			t.fly(requestKey(e.RequestID), &flight{session: a.id, frame: e.FrameID, request: e.RequestID, background: true}, limits.PageWait)
		}
	})
	on(message, network.WebSocketCreated, func(e *network.EventWebSocketCreated) {
		t.fly(requestKey(e.RequestID), &flight{session: a.id, request: e.RequestID, background: true}, limits.Obstacle)
	})
	on(message, network.ResponseReceived, func(e *network.EventResponseReceived) {
		// A body that the page does not read never finishes.
		if f := t.flights[requestKey(e.RequestID)]; f != nil {
			f.expiry.Reset(limits.Recheck)
		}
	})
	on(message, network.LoadingFinished, func(e *network.EventLoadingFinished) { t.land(requestKey(e.RequestID)) })
	on(message, network.LoadingFailed, func(e *network.EventLoadingFailed) {
		t.abandon(e.RequestID)
		t.dropFlights(func(f *flight) bool { return f.request == e.RequestID || string(f.loader) == string(e.RequestID) })
	})
}

// called notes a script's request. The browser may have told of its hold first.
func (t *Tab) called(f *flight) {
	for _, w := range t.watches {
		if w.request == f.request {
			w.from = f
		}
	}
	if earlier := t.flights[requestKey(f.request)]; earlier != nil {
		f.background = earlier.background
	}
	t.fly(requestKey(f.request), f, limits.PageWait)
}

// readReleased stops Settle from waiting for a read that has been judged: it may be a long poll.
func (t *Tab) readReleased(request network.RequestID) {
	if f := t.flights[requestKey(request)]; f != nil {
		f.background = true
		return
	}
	t.fly(requestKey(request), &flight{request: request, background: true}, limits.Recheck)
}

// makesRequest reports whether going to an address will be held, and reports one that is barred.
func (t *Tab) makesRequest(address string) bool {
	scheme, _, _ := strings.Cut(address, ":")
	if scheme == "http" || scheme == "https" {
		return true
	}
	if scheme != "about" && scheme != "javascript" && scheme != "" {
		t.notice(Blocked, schemeObjection(scheme))
	}
	return false
}

func (a *attachment) navigationAsked(e *cdppage.EventFrameRequestedNavigation) {
	t := a.tab
	if e.Reason == cdppage.ClientNavigationReasonInitialFrameNavigation || !strings.HasPrefix(e.URL, "http") {
		return
	}
	if e.Disposition == cdppage.ClientNavigationDispositionCurrentTab && t.flights[loadKey(e.FrameID)] == nil {
		t.fly(loadKey(e.FrameID), &flight{frame: e.FrameID}, limits.Handover)
	}
}

func (a *attachment) navigationStarted(e *cdppage.EventFrameStartedNavigating) {
	t := a.tab
	key, top := loadKey(e.FrameID), e.FrameID == t.page.frame
	within := e.NavigationType == cdppage.FrameStartedNavigatingNavigationTypeSameDocument ||
		e.NavigationType == cdppage.FrameStartedNavigatingNavigationTypeHistorySameDocument
	switch {
	case within:
		t.fly(key, &flight{frame: e.FrameID}, limits.Handover)
	case top:
		t.fly(key, &flight{frame: e.FrameID, loader: e.LoaderID}, limits.PageLoad)
		// From now on the browser keeps commands from the page until the navigation ends.
		t.leave(errGone)
		t.stay, t.leave = context.WithCancelCause(t.life)
	default:
		t.fly(key, &flight{frame: e.FrameID, loader: e.LoaderID, background: t.flights[key] == nil}, limits.PageWait)
	}
}

func (a *attachment) navigated(e *cdppage.EventFrameNavigated) {
	t, frame := a.tab, e.Frame
	t.dropWorld(frame.ID)
	top := frame.ID == t.page.frame
	if top {
		clear(t.worlds)
		t.activity.Navigated = true
		if t.restore != nil && t.restore.origin == frame.SecurityOrigin {
			t.restore.reached = true
		}
	}
	t.dropFlights(func(f *flight) bool {
		if f.request != "" {
			return f.frame == frame.ID || (top && f.session == a.id)
		}
		return f.frame == frame.ID && (f.loader == "" || f.loader == frame.LoaderID)
	})
	// The observer stops such a navigation where it can see it coming.
	if address, err := url.Parse(frame.URL); err == nil && (address.Scheme == "blob" || address.Scheme == "data" || address.Scheme == "file") {
		t.notice(Blocked, schemeObjection(address.Scheme))
		post(a.session, cdppage.Navigate, cdppage.NavigateParams{URL: "about:blank", FrameID: frame.ID})
	}
}
