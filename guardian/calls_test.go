package guardian_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
)

const till = `
site: Till
origin: http://127.0.0.1:1
upstream: http://127.0.0.1:2
api: {identity_check: POST /whoami}
operations:
  pay:
    api: true
    request: POST /pay
    inputs: {amount: {type: decimal, max: 100}}
    json: {amount: {input: amount}}
    narrow: amount
    approval: true
    succeeds: {status: 200}
    returns: [id]
`

func startTill(t *testing.T, scope protocol.Scope) (r *rig.Rig, agent *protocol.Agent, call protocol.Call) {
	r = rig.Start(t, till, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id": 7, "email": "x@example.com"}`) }))
	scope.Operations = []string{"pay"}
	credential, delegation := r.Delegate(t, scope, "customer")
	call = protocol.Call{Delegation: delegation, Operation: "pay", Inputs: rig.Assignment("", map[string]any{"amount": 80}).Inputs}
	return r, protocol.NewClient(r.Origin, nil).Agent(credential), call
}

func rule(t *testing.T, agent *protocol.Agent, call protocol.Call, want protocol.Verdict) protocol.Next {
	t.Helper()
	ruling, err := agent.Decide(t.Context(), call)
	if err != nil || ruling.Decision != want {
		t.Fatalf("got %+v, %v, want %s", ruling, err, want)
	}
	return ruling.Next
}

func TestAnApprovalServesOnlyItsOwnCallOnce(t *testing.T) {
	t.Parallel()
	r, agent, call := startTill(t, protocol.Scope{Budget: &protocol.Allowance{Sum: "amount", Max: "50"}})
	call.Offer = rule(t, agent, call, protocol.NarrowerOffered).Offer
	waiting := rule(t, agent, call, protocol.NeedsApproval)
	call.Pending = waiting.Pending
	rule(t, agent, call, protocol.NeedsApproval)
	rig.Must(t, r.Owner().Approve(t.Context(), waiting.URL))

	other := call
	other.Offer, other.Inputs = "", rig.Assignment("", map[string]any{"amount": 10}).Inputs
	rule(t, agent, other, protocol.Deny)
	replaced, next := rule(t, agent, call, protocol.Allow), rule(t, agent, call, protocol.Allow)
	send := func(n protocol.Next) rig.Response {
		request := rig.Request{Method: n.Request.Method, Target: strings.TrimPrefix(n.Request.URL, r.Origin), Header: n.Request.Headers, Body: n.Request.Text}
		return rig.NewBrowser(t, r.Origin).Send(request.With(protocol.PermitHeader, n.Permit))
	}
	if got := send(replaced); got.Refusal != protocol.PermitExpired {
		t.Errorf("a replaced permit gave %+v", got)
	}
	if got := send(next); strings.TrimSpace(got.Body) != `{"id":7}` {
		t.Errorf("the agent was given %+v", got)
	}
	rule(t, agent, call, protocol.Deny)
	if got := r.App.Received(); len(got) != 1 || !strings.Contains(got[0].Body, "50") || got[0].Header.Get(protocol.SubjectHeader) != "customer" {
		t.Errorf("the application received %+v", got)
	}

	record := protocol.NewClient(r.Origin, nil).Record(next.Token)
	_, err := record.Review(t.Context(), protocol.HeldRequest{})
	rig.Refused(t, err, protocol.InvalidToken)
	if state, err := record.State(t.Context(), time.Minute); err != nil || state.Task.Status != protocol.TaskDone {
		t.Errorf("the record is %+v, %v", state, err)
	}
}

func TestDelegationsAreListedByWhomTheyAreFrom(t *testing.T) {
	t.Parallel()
	r, agent, call := startTill(t, protocol.Scope{})
	r.Delegate(t, protocol.Scope{Operations: []string{"pay"}}, "someone else")
	own, err := r.Guardian.Delegations(t.Context(), r.Origin, "customer")
	if err != nil || len(own) != 1 || own[0].ID != call.Delegation {
		t.Fatalf("got %+v, %v", own, err)
	}
	rig.Must(t, r.Guardian.RevokeDelegation(call.Delegation, evidence.Person{}))
	rule(t, agent, call, protocol.NeedsConsent)
	_, err = agent.AskConsent(t.Context(), protocol.Scope{Operations: []string{"pay"}, Bounds: map[string]protocol.Bound{"amuont": {Max: "1"}}})
	rig.Refused(t, err, protocol.BadRequest)
}

func TestAReadThatFailsBlocksNothing(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, till+"  look: {api: true, request: GET /look, succeeds: {status: 200}}\n", http.NotFoundHandler())
	credential, delegation := r.Delegate(t, protocol.Scope{Operations: []string{"look"}}, "customer")
	client := protocol.NewClient(r.Origin, nil)
	for range 2 {
		next := rule(t, client.Agent(credential), protocol.Call{Delegation: delegation, Operation: "look"}, protocol.Allow)
		rig.NewBrowser(t, r.Origin).Send(rig.Get("/look").With(protocol.PermitHeader, next.Permit))
		if state, err := client.Record(next.Token).State(t.Context(), time.Second); err != nil || state.Task.Status != protocol.TaskFailed {
			t.Fatalf("the record is %+v, %v", state.Task, err)
		}
	}
}
