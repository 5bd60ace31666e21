package agent_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/supervisor"
	"halfspan/workflows/limits"
)

const tillSite = `
site: Till
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:9000
api: {identity_check: POST /who}
operations:
  pay:
    api: true
    request: POST /pay
    effects: [moves_money]
    inputs: {amount: {type: integer, min: 1, max: 100}}
    json: {amount: {input: amount}}
    narrow: amount
    approval: true
    succeeds: {status: 200}
    returns: [id]
  note:
    api: true
    request: POST /notes
    inputs:
      text: {type: string, max_length: 80}
      code: {type: string, max_length: 20, default: "", sensitive: true}
    json: {text: {input: text}, code: {input: code}}
    succeeds: {status: [200, 307]}
    fails: {status: 422}
    returns: [text, code]
  list:
    api: true
    request: GET /entries
    read_grant: {uses: 5, for: 1m}
    succeeds: {status: 200}
    returns: [entries.name]
`

func till(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	body, _ := io.ReadAll(r.Body)
	switch text := string(body); {
	case r.URL.Path == "/pay":
		fmt.Fprint(w, `{"id": 12345678901234567890, "email": "payee@example.com"}`)
	case r.URL.Path == "/entries":
		var entries []object
		for i := range 1_000 {
			entries = append(entries, object{"name": fmt.Sprint("Entry ", i), "email": "payee@example.com"})
		}
		_ = json.NewEncoder(w).Encode(object{"entries": entries})
	case strings.Contains(text, "drop"):
		panic(http.ErrAbortHandler)
	case strings.Contains(text, "move"):
		http.Redirect(w, r, "/notes", http.StatusTemporaryRedirect)
	case strings.Contains(text, "reject"):
		http.Error(w, "payee@example.com", http.StatusUnprocessableEntity)
	default:
		fmt.Fprint(w, text)
	}
}

// startTill returns an agent whose delegation covers the operations. In the end it has heard no secret.
func startTill(t *testing.T, operations ...string) (site *rig.Rig, a *agent, secrets map[string]string) {
	site = rig.Start(t, tillSite, http.HandlerFunc(till))
	credential, delegation := site.Delegate(t, protocol.Scope{Operations: operations}, "customer")
	secrets = map[string]string{"agent_credential": credential, "delegation": delegation}
	a = newAgent(t, site.Origin, secrets)
	t.Cleanup(func() { a.neverHeard(credential, "payee@example.com", "hsp1.", "hsr1.") })
	a.open()
	return site, a, secrets
}

func sentTimes(t *testing.T, site *rig.Rig, method, target string, want int) {
	t.Helper()
	if got := site.App.Count(method, target); got != want {
		t.Fatalf("the application got %s %s %d times, want %d", method, target, got, want)
	}
}

func consentAt(t *testing.T, site *rig.Rig, link string) {
	_, token, _ := strings.Cut(link, "request=")
	rig.Must(t, site.Guardian.Sites()[0].Consent(token, "customer"))
}

func TestAPIPaymentMeetsEachRulingWithNoBrowser(t *testing.T) {
	t.Setenv("HALFSPAN_BROWSER", filepath.Join(t.TempDir(), "nothing"))
	site, a, _ := startTill(t, "list")
	if r := a.open(); len(r.Workflows) != 3 || r.Workflows[2].Name != "pay" || !r.Workflows[2].Approval || len(r.Routes) > 0 {
		t.Fatalf("offered %+v", r)
	}
	newAgent(t, site.Origin, nil).call("refused browser_failed", "open_site", object{})
	stranger := newAgent(t, site.Origin, map[string]string{"agent_credential": "hsa1.unknown"})
	stranger.open()
	stranger.start("refused authentication_required", "pay", object{})

	first := a.start("refused consent_required", "pay", object{}).Consent
	a.start("refused consent_required", "pay", object{})
	a.call("pending consent_required", "await_decision", object{"timeout_seconds": 0.05})
	consentAt(t, site, first.URL)
	if r := a.call("refused input_required", "await_decision", object{}); fmt.Sprint(r.Fields) != "[amount]" {
		t.Fatalf("missing %v", r.Fields)
	}
	offer := a.start("refused narrower_offered", "pay", object{"amount": 150}).Offer
	a.propose("refused no_open_task", []supervisor.ProposedStep{{Step: "pay", Effects: []string{"moves_money"}}})
	asked := a.start("ok approval_required", "pay", object{"amount": offer["amount"]})
	if again := a.start("ok approval_required", "pay", object{"amount": offer["amount"]}); again.Approval.URL != asked.Approval.URL {
		t.Fatal("the same call asked for a second approval")
	}
	a.propose("refused approval_required", a.steps)
	a.call("pending", "await_decision", object{"timeout_seconds": 0})
	rig.Must(t, site.Owner().Approve(t.Context(), asked.Approval.URL))
	stale := a.observation
	a.call("approved", "await_decision", object{})

	a.call("refused stale_observation", "propose", object{"observation": stale, "explanation": "Pay.", "steps": a.steps})
	a.propose("refused effects_differ", []supervisor.ProposedStep{{Step: "pay"}})
	a.propose("refused wrong_step", []supervisor.ProposedStep{{Step: "list"}})
	a.propose("refused arguments_differ", []supervisor.ProposedStep{{Step: "pay", Effects: []string{"moves_money"}, Arguments: protocol.Inputs{"amount": []byte("5")}}})
	sentTimes(t, site, "POST", "/pay", 0)
	if r := a.propose("done", a.steps); r.Untrusted.Text != `{"id":12345678901234567890}` || len(r.Steps) > 0 {
		t.Fatalf("answered %+v", r)
	}
	a.propose("refused already_dispatched", a.steps)
	a.call("done", "await_decision", object{})
	if r := a.start("refused deny", "pay", object{"amount": 100}); r.Reason != protocol.RepeatedTask {
		t.Fatalf("denied for %s", r.Reason)
	}
	if got := site.App.Received(); len(got) != 1 || got[0].Body != `{"amount":100}` {
		t.Fatalf("the application got %+v", got)
	}

	// The consent outlasts the session.
	a.call("closed", "close_session", object{})
	a.open()
	rig.Must(t, site.Owner().Deny(t.Context(), a.start("ok approval_required", "pay", object{"amount": 7}).Approval.URL))
	a.call("denied approval_denied", "await_decision", object{})
	a.propose("refused deny", a.steps)
	sentTimes(t, site, "POST", "/pay", 1)
}

func TestAnAPICallThatIsGivenUpWithdrawsItsApproval(t *testing.T) {
	t.Parallel()
	site, a, _ := startTill(t, "pay")
	replaced := a.start("ok approval_required", "pay", object{"amount": 5}).Approval
	closed := a.start("ok approval_required", "pay", object{"amount": 6}).Approval
	shows := func(approval *protocol.Approval) string {
		page, err := site.Owner().Read(t.Context(), approval.URL)
		rig.Must(t, err)
		return page.Text
	}
	says(t, shows(replaced), "Withdrawn")
	says(t, shows(closed), "asks for your permission")
	a.call("closed", "close_session", object{})
	says(t, shows(closed), "Withdrawn")
}

func TestADeclinedConsentEndsTheWaitAndCanBeAskedAgain(t *testing.T) {
	t.Parallel()
	site, a, _ := startTill(t, "note")
	_, token, _ := strings.Cut(a.start("refused consent_required", "list", object{}).Consent.URL, "request=")
	rig.Must(t, site.Guardian.Sites()[0].Decline(token, "customer"))
	if r := a.call("refused deny", "await_decision", object{}); r.Reason != protocol.ApprovalRefused {
		t.Fatalf("denied for %s", r.Reason)
	}
	a.start("refused consent_required", "list", object{})
}

func TestAPIAnswerIsCappedAndPaged(t *testing.T) {
	t.Parallel()
	site, a, _ := startTill(t, "note")
	consentAt(t, site, a.start("refused consent_required", "list", object{}).Consent.URL)
	r := a.propose("done", a.call("approved allow", "await_decision", object{}).Steps)
	if len(r.Untrusted.Text) != limits.PageText || len(r.Steps) > 0 {
		t.Fatalf("gave %d characters and the steps %v", len(r.Untrusted.Text), r.Steps)
	}
	whole := []byte(r.Untrusted.Text)
	for r.NextOffset > 0 {
		r = a.call("ok", "read_page", object{"offset": r.NextOffset})
		whole = append(whole, r.Untrusted.Text...)
	}
	var answer struct{ Entries []object }
	if rig.Must(t, json.Unmarshal(whole, &answer)); len(answer.Entries) != 1_000 {
		t.Fatalf("read %d entries", len(answer.Entries))
	}
	if found := a.call("ok", "read_page", object{"find": "entry 999"}).Untrusted.Text; found != `"name": "Entry 999"` {
		t.Fatalf("found %q", found)
	}
	a.call("refused not_found", "read_page", object{"route": "home"})
	sentTimes(t, site, "GET", "/entries", 1)
}

func TestAPIOutcomesComeFromTheRecord(t *testing.T) {
	t.Parallel()
	site, a, secrets := startTill(t, "note", "list")
	note := func(want string, inputs object) supervisor.Result {
		a.start("ok allow", "note", inputs)
		return a.propose(want, a.steps)
	}
	if r := note("done", object{"text": "Hello", "code": `open"sesame`}); !strings.Contains(r.Untrusted.Text, "Hello") {
		t.Fatalf("answered %q", r.Untrusted.Text)
	}
	a.neverHeard("sesame")
	note("failed dispatch_failed", object{"text": "reject"})
	if r := note("done", object{"text": "move"}); r.HTTPStatus != http.StatusTemporaryRedirect {
		t.Fatalf("answered with HTTP %d", r.HTTPStatus)
	}

	// A new site file voids the permit in hand, and the next proposal gets another.
	a.start("ok allow", "note", object{"text": "Later"})
	rig.Must(t, site.Publish(strings.Replace(tillSite, "uses: 5", "uses: 6", 1)))
	a.propose("refused permit_expired", a.steps)
	a.propose("done", a.steps)

	note("uncertain uncertain_dispatch", object{"text": "drop"})
	a.propose("refused already_dispatched", a.steps)
	a.start("refused deny", "note", object{"text": "drop"})
	a.call("uncertain uncertain_dispatch", "await_decision", object{"timeout_seconds": 0.05})
	sentTimes(t, site, "POST", "/notes", 5)

	a.start("ok allow", "list", object{})
	rig.Must(t, site.Guardian.RevokeDelegation(secrets["delegation"], evidence.Person{}))
	a.propose("refused revoked", a.steps)
	sentTimes(t, site, "GET", "/entries", 0)
}

func TestRunUsesTheAPIWithNoBrowser(t *testing.T) {
	t.Parallel()
	site, _, secrets := startTill(t, "note", "list")
	file := writeFile(t, "secrets.yaml", fmt.Sprintf("%s: {agent_credential: %q, delegation: %q}", site.Origin, secrets["agent_credential"], secrets["delegation"]))
	run := func(wantExit int, want string, args ...string) {
		t.Helper()
		command := halfspan(t, append([]string{"run", site.Origin, "--secrets", file}, args...)...)
		command.Env = append(command.Env, "HALFSPAN_BROWSER="+filepath.Join(t.TempDir(), "nothing"))
		out, err := command.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			rig.Must(t, err)
		}
		if exit := command.ProcessState.ExitCode(); exit != wantExit || !strings.Contains(string(out), want) || strings.Contains(string(out), secrets["agent_credential"]) {
			t.Fatalf("%v exited %d with %.2000s", args, exit, out)
		}
	}
	run(0, "Hello", "note", "text=Hello")
	run(0, "Entry 999", "list")
	run(11, protocol.ConsentPath, "pay", "amount=5")
	sentTimes(t, site, "POST", "/notes", 1)
}

func TestAPIJobWaitsForConsentAndApproval(t *testing.T) {
	t.Parallel()
	site, _, secrets := startTill(t, "list")
	delete(secrets, "delegation")
	r := newSupervisor(t, site.Origin, secrets).Run(t.Context(), supervisor.Job{
		Assignment: rig.Assignment("pay", object{"amount": 5}), WaitOnPause: true,
		OnApproval: func(a protocol.Approval) {
			if strings.Contains(a.URL, protocol.ConsentPath) {
				consentAt(t, site, a.URL)
			} else {
				rig.Must(t, site.Owner().Approve(t.Context(), a.URL))
			}
		},
	})
	if r.Status != supervisor.Done {
		t.Fatal(r.Text())
	}
	sentTimes(t, site, "POST", "/pay", 1)
}
