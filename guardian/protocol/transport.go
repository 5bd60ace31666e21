package protocol

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"halfspan/workflows/limits"
)

// A Transport makes an http.Client an API agent. It asks for a permit for each request to Origin,
// and sends the request once with it. Requests to anywhere else go to Base untouched.
// Its fields must not change once it is in use.
type Transport struct {
	// Origin is the site's, such as https://bank.example.
	Origin     string
	Credential string
	Delegation string
	// Base carries the requests. Nil means http.DefaultTransport.
	Base http.RoundTripper
	// OnApproval, if set, is given the link that a person must open, and the request then waits for
	// their decision until its context ends. Otherwise NeedsApproval is a RulingError like any other.
	OnApproval func(link string)

	grants grants
}

// A RulingError is any decision but Allow. The request did not reach the application.
type RulingError struct{ Ruling }

func (e *RulingError) Error() string {
	return fmt.Sprintf("%s: %s Next: %s.", strings.TrimSpace(string(e.Decision)+" "+string(e.Code)), e.Detail, e.Next.Action)
}

// An Intent is what a Call says besides its request. The fields are the Call's.
type Intent struct {
	Goal    string
	Again   bool
	Offer   string
	Pending string
}

type intentKey struct{}

// WithIntent returns a context whose requests a Transport submits with this intent.
func WithIntent(ctx context.Context, intent Intent) context.Context {
	return context.WithValue(ctx, intentKey{}, intent)
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	origin, err := url.Parse(t.Origin)
	if err != nil || origin.Host == "" {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, errors.New("the Transport's Origin must be like https://bank.example")
	}
	if originOf(r.URL) != originOf(origin) || strings.HasPrefix(r.URL.Path, Prefix) {
		return t.base().RoundTrip(r)
	}
	call, err := t.callFor(r)
	if err != nil {
		return nil, err
	}
	key := grantKey(call)
	if next, ok := t.grants.take(key); ok {
		response, err := t.sendPermitted(r, call, next)
		if err != nil || !refusedUnsent(response) {
			return response, err
		}
		// Only the guardian knows that a grant has ended early, and a new ruling says why.
		response.Body.Close()
		t.grants.drop(key)
	}

	ruling, err := t.decide(r.Context(), originOf(origin), call)
	switch {
	case err != nil:
		return nil, err
	case ruling.Decision == Allow:
		t.grants.keepRest(key, ruling.Next)
		return t.sendPermitted(r, call, ruling.Next)
	case ruling.Code == UnknownWorkflow && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		// It is no operation, but it may be public.
		response, err := t.send(r, call.Request, "Authorization", "Bearer "+t.Credential)
		if err != nil || !refusedUnsent(response) {
			return response, err
		}
		response.Body.Close()
	}
	return nil, &RulingError{ruling}
}

func (t *Transport) base() http.RoundTripper {
	if t.Base == nil {
		return http.DefaultTransport
	}
	return t.Base
}

func originOf(u *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
}

func refusedUnsent(response *http.Response) bool {
	code := Code(response.Header.Get(RefusalHeader))
	return code != "" && code != UpstreamFailed
}

// callFor reads and closes the request's body.
func (t *Transport) callFor(r *http.Request) (Call, error) {
	request := &Request{Method: r.Method, URL: originOf(r.URL) + r.URL.RequestURI(), Headers: map[string][]string{}}
	if request.Method == "" {
		request.Method = http.MethodGet
	}
	for name, values := range r.Header {
		// An agent acts under its delegation, and has no login.
		if name = http.CanonicalHeaderKey(name); name != "Authorization" && name != "Cookie" {
			request.Headers[name] = append(request.Headers[name], values...)
		}
	}
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		if request.Body, err = io.ReadAll(io.LimitReader(r.Body, limits.Message+1)); err != nil {
			return Call{}, fmt.Errorf("cannot read the request's body: %w", err)
		} else if len(request.Body) > limits.Message {
			return Call{}, Refuse(TooLarge, "A call may have %d bytes.", limits.Message)
		}
	}
	intent, _ := r.Context().Value(intentKey{}).(Intent)
	return Call{Delegation: t.Delegation, Request: request, Goal: intent.Goal, Again: intent.Again, Offer: intent.Offer, Pending: intent.Pending}, nil
}

func (t *Transport) decide(ctx context.Context, origin string, call Call) (Ruling, error) {
	agent := NewClient(origin, t.base()).Agent(t.Credential)
	ruling, err := agent.Decide(ctx, call)
	if err != nil || ruling.Decision != NeedsApproval || t.OnApproval == nil {
		return ruling, err
	}
	t.OnApproval(ruling.Next.URL)
	call.Pending, call.WaitSeconds = ruling.Next.Pending, int(limits.Wait.Seconds())
	for {
		pace := time.After(limits.Poll) // A guardian that is shutting down ends waits at once.
		if ruling, err = agent.Decide(ctx, call); err != nil || ruling.Decision != NeedsApproval {
			return ruling, err
		}
		select {
		case <-pace:
		case <-ctx.Done():
			return ruling, ctx.Err()
		}
	}
}

// sendPermitted sends the caller's own bytes, unless the caller has accepted an offer of others.
func (t *Transport) sendPermitted(r *http.Request, call Call, next Next) (*http.Response, error) {
	request := call.Request
	if call.Offer != "" {
		if request = next.Request; request == nil || !strings.HasPrefix(request.URL, originOf(r.URL)+"/") {
			return nil, errors.New("the ruling on the offer names no request to this site")
		}
	}
	return t.send(r, request, PermitHeader, next.Permit)
}

func (t *Transport) send(original *http.Request, request *Request, header, value string) (*http.Response, error) {
	body := request.Body
	if request.Text != "" {
		body = []byte(request.Text)
	}
	// Go replays a request only if it has no body, or knows how to rewind it. So even an empty one is opaque.
	out, err := http.NewRequestWithContext(original.Context(), request.Method, request.URL, io.NopCloser(bytes.NewReader(body)))
	if err != nil {
		return nil, err
	}
	out.ContentLength = int64(len(body))
	maps.Copy(out.Header, request.Headers)
	out.Header.Set(header, value)
	response, err := t.base().RoundTrip(out)
	if err == nil {
		response.Request = original
	}
	return response, err
}
