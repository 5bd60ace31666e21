package rig

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/page"
)

// An Agent speaks the protocol over plain HTTP, and claims to see whatever each step needs.
type Agent struct {
	*protocol.Session
	Browser
	Task *protocol.Task

	observations int64
	previous     *protocol.StepResult
}

// A Browser keeps cookies and follows no redirect. Without a marker it is unknown traffic.
type Browser struct {
	Origin string
	Jar    http.CookieJar
	t      testing.TB
}

// A Request is one to the site. Its Header is added to the browser's cookies.
type Request struct {
	Method, Target string
	Header         http.Header
	Body           string
}

// Form is a POST of urlencoded fields.
func Form(target, fields string) Request {
	return Request{http.MethodPost, target, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, fields}
}

// Get is a GET.
func Get(target string) Request { return Request{Method: http.MethodGet, Target: target} }

// With returns the request with a header set.
func (r Request) With(name string, values ...string) Request {
	header := http.Header{}
	maps.Copy(header, r.Header)
	header[name], r.Header = values, header
	return r
}

// A Response is read whole. Refusal is empty unless Halfspan refused.
type Response struct {
	Status  int
	Header  http.Header
	Body    string
	Refusal protocol.Code
}

// NewBrowser returns a browser with no cookies.
func NewBrowser(t testing.TB, origin string) Browser {
	jar, err := cookiejar.New(nil)
	Must(t, err)
	return Browser{origin, jar, t}
}

// Cookie is the Cookie header that the browser would send.
func (b Browser) Cookie() string {
	var pairs []string
	for _, cookie := range b.Jar.Cookies(b.url()) {
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	return strings.Join(pairs, "; ")
}

func (b Browser) url() *url.URL {
	origin, err := url.Parse(b.Origin)
	Must(b.t, err)
	return origin
}

func (b Browser) header(r Request) http.Header {
	if _, own := r.Header["Cookie"]; !own && b.Cookie() != "" {
		return r.With("Cookie", b.Cookie()).Header
	}
	header := http.Header{}
	maps.Copy(header, r.Header)
	return header
}

// Send sends the request once.
func (b Browser) Send(r Request) Response {
	b.t.Helper()
	response, err := b.Try(r)
	Must(b.t, err)
	return response
}

// Try is Send for a request whose connection may break.
func (b Browser) Try(r Request) (Response, error) {
	request, err := http.NewRequestWithContext(b.t.Context(), r.Method, b.Origin+r.Target, strings.NewReader(r.Body))
	if err != nil {
		return Response{}, err
	}
	request.Header, request.Close = b.header(r), true
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	b.Jar.SetCookies(b.url(), response.Cookies())
	return Response{response.StatusCode, response.Header, string(body), protocol.Code(response.Header.Get(protocol.RefusalHeader))}, err
}

// NewAgent opens a session at origin.
func NewAgent(t testing.TB, origin string) *Agent {
	t.Helper()
	session, err := protocol.NewClient(origin, nil).Open(t.Context())
	Must(t, err)
	a := &Agent{Session: session, Browser: NewBrowser(t, origin)}
	a.Jar.SetCookies(a.url(), []*http.Cookie{session.Marker})
	return a
}

// Assignment turns names and values into inputs.
func Assignment(workflow string, inputs map[string]any) protocol.Assignment {
	a := protocol.Assignment{Workflow: workflow, Goal: "Do " + workflow, Inputs: protocol.Inputs{}}
	for name, value := range inputs {
		a.Inputs[name], _ = json.Marshal(value) // Tests give only plain values.
	}
	return a
}

// Start assigns a task with the agent's cookies.
func (a *Agent) Start(assignment protocol.Assignment) error {
	state, err := a.StartTask(a.t.Context(), assignment, protocol.Credentials{Cookie: a.Cookie()})
	if err == nil {
		a.Task, a.previous = state.Task, nil
	}
	return err
}

// Proposal is a proposal of the task's step at index, which reports the last allowed step as done.
func (a *Agent) Proposal(index int) protocol.Proposal {
	step := a.Task.Steps[index]
	a.observations++
	return protocol.Proposal{
		ID: rand.Text(), Task: a.Task.ID, Step: step.ID, Effects: step.Effects, Explanation: "As the task says.", Previous: a.previous,
		Observation: page.Observation{Sequence: a.observations, Route: step.Route, Controls: []page.ControlState{{Name: step.Control, Count: 1}}},
	}
}

// Step proposes the step at index, and returns its local permit.
func (a *Agent) Step(index int) (string, error) {
	decision, err := a.Propose(a.t.Context(), a.Proposal(index))
	if err == nil {
		a.previous = &protocol.StepResult{Permit: decision.Permit, Done: true}
	}
	return decision.Permit, err
}

// Steps proposes every step of a task that has just started, and returns the last one's local permit.
func (a *Agent) Steps() (local string) {
	a.t.Helper()
	for i := range a.Task.Steps {
		var err error
		local, err = a.Step(i)
		Must(a.t, err)
	}
	return local
}

// Clear submits the request for review, and returns it with its permit.
func (a *Agent) Clear(local string, r Request) (Request, error) {
	clearance, err := a.Review(a.t.Context(), protocol.HeldRequest{Permit: local, Method: r.Method, URL: a.Origin + r.Target, Headers: a.header(r), Body: []byte(r.Body)})
	return r.With(protocol.PermitHeader, clearance.Permit), err
}

// Permit starts a task that needs no approval, and returns its last step's request with a permit.
func (a *Agent) Permit(assignment protocol.Assignment, r Request) Request {
	a.t.Helper()
	Must(a.t, a.Start(assignment))
	permitted, err := a.Clear(a.Steps(), r)
	Must(a.t, err)
	return permitted
}

// Record returns the guardian's record of the task, once no dispatch is in flight.
func (a *Agent) Record() *protocol.Task {
	a.t.Helper()
	state, err := a.Report(a.t.Context(), *cmp.Or(a.previous, &protocol.StepResult{}))
	Must(a.t, err)
	return state.Task
}

// Refused fails the test unless err is a refusal with that code.
func Refused(t testing.TB, err error, code protocol.Code) {
	t.Helper()
	if p := protocol.AsProblem(err); p == nil || p.Code != code {
		t.Fatalf("got %v, want the refusal %s", err, code)
	}
}

// Eventually fails the test unless ready comes true. It is for what sends no signal to wait on.
func Eventually(t testing.TB, what string, ready func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !ready(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
