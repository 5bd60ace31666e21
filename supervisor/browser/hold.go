package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"halfspan/workflows/limits"
)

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

var errAbandoned = errors.New("the page gave the request up before its answer came")

// A watch is a held request whose end someone waits for.
type watch struct {
	request network.RequestID
	from    *flight       // of a script's request, which ends with its document
	answer  chan Response // has room for one: the first answer counts
}

func (w *watch) end(response Response) {
	select {
	case w.answer <- response:
	default:
	}
}

// Writes reports whether the method is one that may change something.
func (r *Request) Writes() bool { return isWrite(r.Method) }

func isWrite(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

func (b *Browser) paused(e *fetch.EventRequestPaused) {
	t := b.owners[e.FrameID]
	switch {
	case e.ResponseStatusCode != 0 || e.ResponseErrorReason != "":
		if t != nil && t.watches[e.RequestID] != nil {
			t.watches[e.RequestID].end(responseOf(e))
		}
		post(b.root, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
	case t != nil:
		t.hold(e)
	default:
		go b.holdWhenOwned(e)
	}
}

// holdWhenOwned waits for news of a frame, which can trail its first request. A request that is
// nobody's fails.
func (b *Browser) holdWhenOwned(e *fetch.EventRequestPaused) {
	timeout := time.After(limits.Handover)
	for {
		b.mu.Lock()
		t, news := b.owners[e.FrameID], b.newOwner.next()
		if t != nil {
			t.hold(e)
		}
		b.mu.Unlock()
		if t != nil {
			return
		}
		select {
		case <-news:
		case <-timeout:
			b.fail(e)
			return
		}
	}
}

// fail aborts: any other reason would replace the document with an error page.
func (b *Browser) fail(e *fetch.EventRequestPaused) {
	post(b.root, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted})
}

func (t *Tab) hold(e *fetch.EventRequestPaused) {
	navigation := e.ResourceType == network.ResourceTypeDocument
	objection := "a request's address could not be read"
	address, err := parseAddress(e.Request.URL)
	if err == nil {
		objection = t.rules.objection(address, navigation)
	}
	if isWrite(e.Request.Method) {
		t.activity.Writes++
	}
	if a := t.attachments[e.FrameID]; navigation && a != nil && a.popup {
		defer t.land(popupKey)
	}
	if objection != "" {
		t.notice(Blocked, objection)
		t.browser.fail(e)
		return
	}
	w := &watch{request: e.NetworkID, from: t.flights[requestKey(e.NetworkID)], answer: make(chan Response, 1)}
	t.watches[e.RequestID] = w
	key := "hold " + string(e.RequestID)
	// Nothing waits for a picture or a script to be judged.
	if navigation || isWrite(e.Request.Method) || isCall(e.ResourceType) {
		t.fly(key, &flight{}, limits.PageLoad)
	}
	hold := t.rules.Hold
	go func() {
		request := requestOf(e, address, navigation)
		verdict := Verdict{Allow: !isWrite(request.Method)}
		if hold != nil {
			verdict = hold(t.life, request)
		}
		t.release(e, key, verdict, w)
		t.locked(func() {
			delete(t.watches, e.RequestID)
			t.land(key)
			if isCall(e.ResourceType) && !isWrite(e.Request.Method) {
				t.readReleased(e.NetworkID)
			}
		})
	}()
}

// release carries out a verdict, and returns once its Ended has been called.
func (t *Tab) release(e *fetch.EventRequestPaused, key string, verdict Verdict, w *watch) {
	if !verdict.Allow {
		t.browser.fail(e)
		return
	}
	params := fetch.ContinueRequestParams{RequestID: e.RequestID, Headers: headersWith(e.Request.Headers, verdict.Header)}
	if verdict.Ended == nil {
		post(t.browser.root, fetch.ContinueRequest, params)
		return
	}
	t.locked(func() { t.fly(key, &flight{}, limits.PageLoad) })
	ctx, cancel := context.WithTimeoutCause(t.life, limits.PageLoad, ErrUnresponsive)
	defer cancel()
	params.InterceptResponse = new(true)
	if err := do(ctx, t.browser.root, fetch.ContinueRequest, params); err != nil {
		w.end(Response{Err: errors.Join(errAbandoned, err)})
	}
	select {
	case response := <-w.answer:
		verdict.Ended(response)
	case <-ctx.Done():
		verdict.Ended(Response{Err: context.Cause(ctx)})
	}
}

// parseAddress reads an address as the browser has it, which may hold a percent sign that
// escapes nothing.
func parseAddress(address string) (*url.URL, error) {
	if parsed, err := url.Parse(address); err == nil {
		return parsed, nil
	}
	return url.Parse(anyPercent.ReplaceAllStringFunc(address, func(escape string) string {
		if escape == "%" {
			return "%25"
		}
		return escape
	}))
}

var anyPercent = regexp.MustCompile(`%([0-9a-fA-F]{2})?`)

func requestOf(e *fetch.EventRequestPaused, address *url.URL, navigation bool) *Request {
	r := &Request{Method: e.Request.Method, URL: address, Header: http.Header{}, Navigation: navigation}
	for name, value := range e.Request.Headers {
		r.Header.Add(name, fmt.Sprint(value))
	}
	r.BodyUnavailable = e.Request.HasPostData && len(e.Request.PostDataEntries) == 0
	for _, entry := range e.Request.PostDataEntries {
		r.BodyUnavailable = r.BodyUnavailable || entry.Bytes == nil
		r.Body = append(r.Body, entry.Bytes...)
	}
	if r.BodyUnavailable {
		r.Body = nil
	}
	return r
}

func responseOf(e *fetch.EventRequestPaused) Response {
	if e.ResponseErrorReason != "" {
		return Response{Err: fmt.Errorf("network error: %s", e.ResponseErrorReason)}
	}
	response := Response{Status: int(e.ResponseStatusCode), Header: http.Header{}}
	for _, header := range e.ResponseHeaders {
		response.Header.Add(header.Name, header.Value)
	}
	return response
}

// headersWith returns nil, which keeps the headers as they are, if there is nothing to add.
func headersWith(original network.Headers, added map[string]string) (headers []*fetch.HeaderEntry) {
	if len(added) == 0 {
		return nil
	}
	replaced := map[string]bool{"cookie": true} // The network stack adds the cookies itself.
	for name, value := range added {
		replaced[strings.ToLower(name)] = true
		headers = append(headers, &fetch.HeaderEntry{Name: name, Value: value})
	}
	for name, value := range original {
		if !replaced[strings.ToLower(name)] {
			headers = append(headers, &fetch.HeaderEntry{Name: name, Value: fmt.Sprint(value)})
		}
	}
	return headers
}

func (t *Tab) abandon(request network.RequestID) {
	for _, w := range t.watches {
		if w.request == request {
			w.end(Response{Err: errAbandoned})
		}
	}
}
