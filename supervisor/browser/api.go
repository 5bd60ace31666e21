package browser

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"halfspan/workflows/page"
)

var errUnfinished = errors.New("browser: not built yet")

// Options choose how the browser starts.
type Options struct {
	Headed bool // show a window
}

// A Browser is one Chromium process with a temporary profile. It is safe for concurrent use.
type Browser struct{}

// Launch starts the browser. ctx bounds the start only: the browser runs until Close.
func Launch(ctx context.Context, options Options) (*Browser, error) { return nil, errUnfinished }

// Close ends the browser and removes its profile. It may be called again.
func (b *Browser) Close() error { return errUnfinished }

// Err is ErrCrashed once the browser has gone, and nil before.
func (b *Browser) Err() error { return errUnfinished }

// A Tab is one page with cookies and storage of its own.
type Tab struct{}

// NewTab opens a blank Tab. It can reach nothing until SetRules, so it can be opened while the
// rules are still being fetched.
func (b *Browser) NewTab(ctx context.Context) (*Tab, error) { return nil, errUnfinished }

// Close discards the Tab with its popups, cookies and storage.
func (t *Tab) Close() error { return errUnfinished }

// Done is closed when the Tab is closed (by a person too) or has crashed.
func (t *Tab) Done() <-chan struct{} { return nil }

// Rules say where a Tab may go, and who judges its requests.
type Rules struct {
	// Origins are those that the Tab, its frames and its popups may navigate to.
	Origins []string
	// AnyOrigin allows every http and https origin but Console, for a person signing in.
	AnyOrigin bool
	// Console is an origin that no request of any kind may reach.
	Console string
	// Hold judges each request that the rules above let through: reads too, to any origin, and
	// each hop of a redirect. Every call has a goroutine of its own, and may block. Its context
	// ends with the Tab. Without a Hold, reads go and writes fail.
	Hold func(context.Context, *Request) Verdict
}

// SetRules replaces the Tab's rules.
func (t *Tab) SetRules(rules Rules) {}

// A Request is held in the browser: nothing of it has been sent.
type Request struct {
	Method          string
	URL             *url.URL    // without a fragment
	Header          http.Header // with Cookie, HttpOnly ones too
	Body            []byte
	BodyUnavailable bool // there is a body, but the browser cannot show it (a stream, a file on disk)
	Navigation      bool // it would replace the document of a page or frame
}

// A Verdict answers a held request. The zero Verdict fails it, and leaves the page where it is.
type Verdict struct {
	Allow bool
	// Header is set on this request, and not on a redirect that follows it.
	Header map[string]string
	// Ended, if set on an allowed request, is called exactly once, and must not block. Settle
	// waits for it. Without it a read costs less, so set it only where the end matters.
	Ended func(Response)
}

// A Response is how a request ended: a status (a redirect's too) with headers, or a network error.
type Response struct {
	Status int
	Header http.Header
	Err    error
}

// Navigate opens an absolute address and returns when its document is ready.
func (t *Tab) Navigate(ctx context.Context, address string) error { return errUnfinished }

// Screenshot returns the visible part of the page as a PNG.
func (t *Tab) Screenshot(ctx context.Context) ([]byte, error) { return nil, errUnfinished }

// SetCookie gives origin a session cookie that page scripts cannot read.
func (t *Tab) SetCookie(ctx context.Context, origin, name, value string) error { return errUnfinished }

// Cookies returns the cookies that the browser would send to address (an origin means its "/").
func (t *Tab) Cookies(ctx context.Context, address string) ([]*http.Cookie, error) {
	return nil, errUnfinished
}

// ExportSignIn returns the Tab's cookies, but for the named ones, and the storage of the page
// that it shows. The result is a secret.
func (t *Tab) ExportSignIn(ctx context.Context, except ...string) ([]byte, error) {
	return nil, errUnfinished
}

// ImportSignIn restores what ExportSignIn returned. Call it before the first Navigate.
func (t *Tab) ImportSignIn(ctx context.Context, saved []byte) error { return errUnfinished }

// A Scope is what there is to look for.
type Scope struct {
	// Origin is the site's. A page elsewhere is no route. Empty means any.
	Origin string
	Routes []page.Route
	// Variables fill locators, by what stands in the braces: "inputs.amount", "item".
	Variables map[string]string
}

// A Look is an observation with what must stay in the supervisor: which elements were seen, under
// which visible names.
type Look struct {
	// Observation has no Sequence or AgeMS: those are the caller's to set.
	Observation page.Observation
	Address     *url.URL // private: it has the query and the fragment
	At          time.Time
}

// Changed returns a *ControlError of kind ErrChanged if the document, or the control's element,
// count or visible name, differs from the earlier look.
func (l *Look) Changed(earlier *Look, control string) error { return errUnfinished }

// SameDocument reports whether both looks are of one load of one page.
func (l *Look) SameDocument(other *Look) bool { return false }

// Observe looks at the page once.
func (t *Tab) Observe(ctx context.Context, scope Scope) (*Look, error) { return nil, errUnfinished }

// A Want is a state of the page to wait for. Empty fields ask for nothing.
type Want struct {
	Route    string      // this route is shown
	AnyRoute bool        // some configured route is shown
	NotRoute string      // this route is no longer shown
	Control  string      // this control of the shown route is usable...
	Action   page.Action // ...for this action
	// Patience bounds the wait, and defaults to limits.PageWait. A control that is there but
	// unusable is given only limits.Obstacle once the page has nothing in flight.
	Patience time.Duration
}

// Wait observes until the page is as wanted or patience runs out, and returns the last look
// either way: running out is no error. If the page is already as wanted it costs one Observe.
func (t *Tab) Wait(ctx context.Context, scope Scope, want Want) (*Look, error) {
	return nil, errUnfinished
}

// A Step is one action on one control.
type Step struct {
	Control string
	Action  page.Action
	// Value is the text to fill, the option's value or label, the key to press (as in "Enter"
	// or "Control+Enter"), or for Check "false" to clear the box ("" and "true" tick it).
	Value string
	// Values, if not nil, are all the options to leave chosen in a multiple select.
	Values []string
	Files  []File // for Upload
	// AcceptDialogs accepts those that open until the next Act or Navigate; else they are
	// dismissed. A prompt is answered with PromptText, or else its default.
	AcceptDialogs bool
	PromptText    string
}

// A File is uploaded from memory.
type File struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Content []byte `json:"content"`
}

// Act looks again and, if the control is still the one in look, acts on it. A refusal is a
// *ControlError. Act does not wait for what the action starts: call Settle.
func (t *Tab) Act(ctx context.Context, look *Look, step Step) error { return errUnfinished }

// Activity is what the page has done since the last Act or Navigate began.
type Activity struct {
	Navigated bool // a new document, or a client-side route change
	Writes    int  // requests other than GET, HEAD and OPTIONS, failed ones too
	// Invalid means that the browser's own validation stopped a form, so nothing more will come.
	Invalid bool
}

// Settle waits until what the last action started has finished: its navigation with redirects, up
// to a ready document, and its writes. It returns at once if the action started nothing. What a
// page starts later, from a timer, shows in Hold or to Wait; Settle may then be called again.
func (t *Tab) Settle(ctx context.Context) (Activity, error) { return Activity{}, errUnfinished }

// A NoticeKind is something that a page did and the agent should hear of.
type NoticeKind string

// The kinds of notice.
const (
	DialogAccepted  NoticeKind = "dialog_accepted"
	DialogDismissed NoticeKind = "dialog_dismissed"
	Popup           NoticeKind = "popup"
	Download        NoticeKind = "download"
	Blocked         NoticeKind = "blocked"
)

// A Notice reports a dialog, a popup, a download or a request that the Tab itself failed.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	// Text is untrusted: a dialog's type and message, a file's name, or an origin and the reason.
	// It never holds a path or a query.
	Text string `json:"text"`
}

// Notices returns those since the last call.
func (t *Tab) Notices() []Notice { return nil }

// Alerts returns the untrusted text of visible alerts and live regions, of what the CSS selector
// extra (which may be empty) matches, and the browser's messages for a form that it stopped.
func (t *Tab) Alerts(ctx context.Context, extra string) ([]string, error) { return nil, errUnfinished }

// Text is a part of a page's visible text. It is untrusted, and holds no field's value.
type Text struct {
	Text  string `json:"text"`
	Total int    `json:"total"` // characters in the whole, or in all the lines found
	Next  int    `json:"next"`  // the offset of the rest, or 0 if there is none
}

// Read returns up to limits.PageText characters from offset. With find, it reads only the lines
// that contain it, in any letter case.
func (t *Tab) Read(ctx context.Context, find string, offset int) (Text, error) {
	return Text{}, errUnfinished
}

// Nearest returns locators for the elements most like a control of look's route that matches
// nothing, the best first. They hold page text, which is untrusted.
func (t *Tab) Nearest(ctx context.Context, look *Look, control string) ([]page.Locator, error) {
	return nil, errUnfinished
}
