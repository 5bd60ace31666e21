package api_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

const notes = `
site: Notes
origin: http://127.0.0.1:1
upstream: http://127.0.0.1:2
routes:
  new: {path: /new, controls: {text: {label: Text}, save: {role: button, name: Save}}}
operations:
  save:
    request: POST /notes
    inputs: {text: {type: string, default: ""}}
    form: {text: {input: text}}
    approval: true
workflows:
  save:
    steps: [{fill: new.text, input: text}, {click: new.save, sends: save}]
`

// An auditor holds each call and its answer to the description.
type auditor struct {
	t      *testing.T
	router routers.Router
	used   map[string]bool
}

func (a auditor) RoundTrip(r *http.Request) (*http.Response, error) {
	route, params, err := a.router.FindRoute(r)
	rig.Must(a.t, err)
	a.used[route.Operation.OperationID] = true
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, ExcludeResponseBody: r.URL.Path == protocol.GuidePath}
	request := &openapi3filter.RequestValidationInput{Request: r, PathParams: params, Route: route, Options: options}
	rig.Must(a.t, openapi3filter.ValidateRequest(r.Context(), request))
	if needsToken := route.Operation.Security != nil; needsToken != (r.Header.Get("Authorization") != "") {
		a.t.Errorf("%s is described as needing a token: %v", r.URL.Path, needsToken)
	}

	response, err := http.DefaultTransport.RoundTrip(r)
	rig.Must(a.t, err)
	body, err := io.ReadAll(response.Body)
	rig.Must(a.t, err)
	answer := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: response.StatusCode, Header: response.Header, Options: options}
	rig.Must(a.t, openapi3filter.ValidateResponse(r.Context(), answer.SetBodyBytes(body)))
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func TestTheDescriptionFitsEveryCall(t *testing.T) {
	t.Parallel()
	site := rig.Start(t, notes, http.NotFoundHandler())
	agent := rig.NewAgent(t, site.Origin)
	description, err := openapi3.NewLoader().LoadFromData([]byte(agent.Send(rig.Get(protocol.OpenAPIPath)).Body))
	rig.Must(t, err)
	router, err := legacy.NewRouter(description)
	rig.Must(t, err)
	audit := auditor{t, router, map[string]bool{}}

	for _, path := range []string{protocol.ManifestPath, protocol.GuidePath, protocol.OpenAPIPath, protocol.KeysPath} {
		_, err := (&http.Client{Transport: audit}).Get(site.Origin + path)
		rig.Must(t, err)
	}
	_, err = (&http.Client{Transport: audit}).Post(site.Origin+protocol.ReceiptsPath, "application/json", strings.NewReader(`{"dispatch": "d_1", "outcome": "failed"}`))
	rig.Must(t, err)
	for path, body := range map[string]string{protocol.DecisionsPath: `{"operation": "save"}`, protocol.DelegationsPath: `{"operations": ["save"]}`} {
		_, err = (&http.Client{Transport: audit}).Post(site.Origin+path, "application/json", strings.NewReader(body))
		rig.Must(t, err)
	}
	agent.Session, err = protocol.NewClient(site.Origin, audit).Open(t.Context())
	rig.Must(t, err)
	rig.Must(t, agent.Start(rig.Assignment("save", map[string]any{"text": "hello"})))
	_, err = agent.Step(0)
	rig.Refused(t, err, protocol.ApprovalRequired)
	rig.Must(t, site.Owner().Approve(t.Context(), agent.Task.Approval.URL))
	request, err := agent.Clear(agent.Steps(), rig.Form("/notes", "text=hello"))
	rig.Must(t, err)
	rig.NewBrowser(t, site.Origin).Send(request)
	if task := agent.Record(); len(task.Dispatches) != 1 {
		t.Errorf("the task is %+v", task)
	}
	_, err = agent.State(t.Context(), 0)
	rig.Must(t, err)
	rig.Must(t, agent.Close(t.Context()))

	for _, item := range description.Paths.Map() {
		for _, operation := range item.Operations() {
			if !audit.used[operation.OperationID] {
				t.Errorf("this test does not make the call %s", operation.OperationID)
			}
		}
	}
}

func TestCallsThatAreRefusedUnread(t *testing.T) {
	t.Parallel()
	site := rig.Start(t, notes, http.NotFoundHandler())
	agent := rig.NewAgent(t, site.Origin)
	open := rig.Request{Method: http.MethodPost, Target: protocol.SessionsPath, Body: "{}"}
	task := func(body string) rig.Request {
		return rig.Request{Method: http.MethodPost, Target: protocol.TasksPath, Body: body}.With("Authorization", "Bearer "+agent.Token)
	}
	for _, tc := range []struct {
		request rig.Request
		code    protocol.Code
	}{
		{open.With("Origin", "https://elsewhere.example"), protocol.CrossSite},
		{open.With("Sec-Fetch-Site", "same-site"), protocol.CrossSite},
		{task("{}").With("Authorization", "Bearer "+agent.Marker.Value), protocol.InvalidToken},
		{task(`{"workflow": "save", "workflow": "other"}`), protocol.BadRequest},
		{task(`{"Workflow": "save"}`), protocol.BadRequest},
		{task(`{"workflow": "save", "goal": "` + strings.Repeat("x", 2001) + `"}`), protocol.TooLarge},
		{rig.Get("/.halfspan/other"), protocol.NotFound},
		{rig.Get("/x/../%2Ehalfspan/v1/session"), protocol.NotFound},
	} {
		if got := agent.Send(tc.request); got.Refusal != tc.code {
			t.Errorf("%.100v gave %d %s, want %s", tc.request, got.Status, got.Body, tc.code)
		}
	}
	if got := site.App.Received(); len(got) > 0 {
		t.Errorf("the application received %v", got)
	}
}
