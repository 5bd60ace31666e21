package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

// traffic answers a tab's held requests, from the browser's goroutines.
type traffic struct {
	origin   string
	guardian *protocol.Session

	mu       sync.Mutex
	manifest *protocol.Manifest
	watching *watch
	login    string // the login header's value on the page's latest request that had one
	cookies  string // likewise the Cookie header's
	notices  []browser.Notice
}

// hold is a request's way out of the page: what the active step declares goes to the guardian for
// a permit, and the rest goes on to the proxy, which enforces.
func (t *traffic) hold(ctx context.Context, r *browser.Request) browser.Verdict {
	t.mu.Lock()
	manifest, w := t.manifest, t.watching
	origin := originOf(r.URL)
	if origin == t.origin {
		t.login = cmp.Or(r.Header.Get(manifest.Login.Header), t.login)
		t.cookies = cmp.Or(r.Header.Get("Cookie"), t.cookies)
	}
	t.mu.Unlock()

	switch {
	case origin != t.origin && r.Writes() && !slices.Contains(manifest.OtherOrigins, origin):
		// No proxy stands in front of another origin, so nothing there could refuse it.
		t.notice("a write to %s, which the site file does not list", origin)
		return browser.Verdict{}
	case origin != t.origin:
		return browser.Verdict{Allow: true}
	}

	verdict := browser.Verdict{Allow: true, Header: t.missingMarker(r)}
	if sends := w.fitting(r); len(sends) > 0 {
		return t.send(ctx, w, r, sends, verdict)
	}
	if r.Writes() || r.Navigation {
		verdict.Ended = func(response browser.Response) {
			if p := refusalIn(response.Header); p != nil {
				t.notice("a %s request, refused as %s: %s", r.Method, p.Code, p.Detail)
				w.undeclaredRefused(p, r.Navigation)
			}
		}
	}
	return verdict
}

// send lets go a request that fits some of the step's sends, with a permit if it needs one.
func (t *traffic) send(ctx context.Context, w *watch, r *browser.Request, sends []protocol.Send, verdict browser.Verdict) browser.Verdict {
	w.begin()
	var clearance protocol.Clearance
	if slices.ContainsFunc(sends, func(s protocol.Send) bool { return s.Permit }) {
		var err error
		if clearance, err = t.review(ctx, w.permit, r); err == nil && clearance.Permit != "" && !w.attach() {
			err = protocol.Refuse(protocol.PermitExpired, "The step ended before its request was reviewed.")
		}
		if err != nil {
			w.end(nil, problemOf(err))
			return browser.Verdict{}
		}
	}
	if clearance.Permit != "" {
		verdict.Header[protocol.PermitHeader] = clearance.Permit
	}
	sends = slices.DeleteFunc(sends, func(s protocol.Send) bool {
		return s.Permit != (clearance.Permit != "") || (s.Permit && s.Operation != clearance.Operation)
	})
	verdict.Ended = func(response browser.Response) {
		p := refusalIn(response.Header)
		if p == nil && response.Err != nil {
			p = protocol.Refuse(protocol.UpstreamFailed, "The step's request got no answer.")
		}
		w.end(sends, p)
	}
	return verdict
}

func (t *traffic) review(ctx context.Context, permit string, r *browser.Request) (protocol.Clearance, error) {
	if r.BodyUnavailable {
		return protocol.Clearance{}, protocol.Refuse(protocol.RequestMismatch, "The browser cannot show the request's body, so it cannot be reviewed.")
	}
	return t.guardian.Review(ctx, protocol.HeldRequest{Permit: permit, Method: r.Method, URL: r.URL.String(), Headers: r.Header, Body: r.Body})
}

// missingMarker returns the header that keeps a request supervised when the page sent it without
// cookies, or the application cleared them.
func (t *traffic) missingMarker(r *browser.Request) map[string]string {
	marker, cookies := t.guardian.Marker.Name+"="+t.guardian.Marker.Value, r.Header.Get("Cookie")
	if slices.Contains(strings.Split(cookies, "; "), marker) {
		return map[string]string{}
	}
	return map[string]string{"Cookie": strings.TrimPrefix(cookies+"; "+marker, "; ")}
}

// refusalIn returns Halfspan's refusal of a request, or nil if the answer is the application's.
func refusalIn(answer http.Header) *protocol.Problem {
	code := answer.Get(protocol.RefusalHeader)
	if code == "" {
		return nil
	}
	cause, _ := url.QueryUnescape(answer.Get(protocol.CauseHeader)) // The code says enough without it.
	return protocol.Refuse(protocol.Code(code), "%s", cause)
}

func (t *traffic) follow(m *protocol.Manifest) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.manifest = m
}

// watch makes step the active one, until unwatch.
func (t *traffic) watch(step protocol.Step, permit string) *watch {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watching = newWatch(step.Sends, permit)
	return t.watching
}

func (t *traffic) unwatch() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watching = nil
}

func (t *traffic) loginHeader() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.login
}

// credentials returns the values that the page's requests last carried, for redaction.
func (t *traffic) credentials() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	values := []string{t.login[strings.LastIndexByte(t.login, ' ')+1:]} // without a scheme, such as Bearer
	for pair := range strings.SplitSeq(t.cookies, "; ") {
		if _, value, _ := strings.Cut(pair, "="); len(value) >= limits.CookieSecret {
			values = append(values, value)
		}
	}
	return values
}

func (t *traffic) notice(format string, args ...any) {
	notice := browser.Notice{Kind: browser.Blocked, Text: fmt.Sprintf(format, args...)}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.notices) < limits.Notices && !slices.Contains(t.notices, notice) {
		t.notices = append(t.notices, notice)
	}
}

func (t *traffic) takeNotices() []browser.Notice {
	t.mu.Lock()
	defer t.mu.Unlock()
	notices := t.notices
	t.notices = nil
	return notices
}
