package agent_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/supervisor"
)

var (
	customer = map[string]string{"user": bank.User, "password": bank.Password}
	rainyDay = object{"from": "checking", "to": "savings", "amount": "25.00", "memo": "Rainy day"}
)

func TestTransferFitsItsBudgets(t *testing.T) {
	t.Parallel()
	site, b := rig.StartBank(t)
	a := newAgent(t, site.Origin, customer)
	listed, err := a.client.ListTools(t.Context(), mcpgo.ListToolsRequest{})
	rig.Must(t, err)
	if list, _ := json.Marshal(listed); len(listed.Tools) != 7 || len(list) > 8_000 {
		t.Errorf("%d tools in %d bytes", len(listed.Tools), len(list))
	} else {
		t.Logf("tools/list: %d bytes", len(list))
	}

	if r := a.open(); r.Observation.Route != "accounts" {
		t.Fatalf("landed on %q", r.Observation.Route)
	}
	started := a.start("ok", "transfer", object{"from": "checking", "to": "savings", "amount": json.Number("25.10")})
	rig.Must(t, site.Owner().Approve(t.Context(), started.Approval.URL))
	a.call("approved", "await_decision", object{})
	r := a.propose("done", a.steps)
	if ledger := b.Ledger(); len(ledger) != 1 || ledger[0].Amount != "25.10" || r.Receipt["receipt"] != ledger[0].ID {
		t.Fatalf("ledger %+v, receipt %v", ledger, r.Receipt)
	}
	if t.Logf("text: %d bytes; with structured content: %d", len(a.text), len(a.heard)); len(a.text) > 3_000 {
		t.Error("too much text")
	}
	a.neverHeard(bank.Password)
}

func TestNothingMovesBeforeApproval(t *testing.T) {
	t.Parallel()
	site, b := rig.StartBank(t)
	a := newAgent(t, site.Origin, customer)
	a.open()
	a.start("refused invalid_input", "transfer", object{"from": "checking", "to": "savings", "amount": json.Number("500.0000000000000001")})
	a.start("refused unknown_workflow", "close_account", object{})
	link := a.start("ok", "transfer", rainyDay).Approval.URL
	if r := a.propose("refused approval_required", a.steps); r.Approval.URL != link || len(r.Steps) != len(a.steps) {
		t.Errorf("before approval: %+v", r)
	}
	a.call("pending", "await_decision", object{"timeout_seconds": 0})

	waited := make(chan *mcpgo.CallToolResult)
	go func() {
		answer, _ := a.send(t.Context(), "await_decision", object{"session": a.session, "timeout_seconds": 900})
		waited <- answer
	}()
	second := a.another()
	second.open()
	second.call("ok", "observe", object{})
	a.call("closed", "close_session", object{})
	if answer := <-waited; answer == nil || !answer.IsError {
		t.Errorf("the wait ended with %+v", answer)
	}
	a.call("refused session_ended", "observe", object{})
	if len(b.Ledger()) != 0 {
		t.Error("money moved")
	}
}

func TestSignInTrouble(t *testing.T) {
	t.Parallel()
	site, _ := rig.StartBank(t)
	for cause, secrets := range map[string]map[string]string{
		`no secret named "password"`: {"user": bank.User},
		"still shows its sign-in":    {"user": bank.User, "password": "canary-7731"},
	} {
		a := newAgent(t, site.Origin, secrets)
		if r := a.call("ok sign_in_failed", "open_site", object{}); !strings.Contains(r.Detail, cause) {
			t.Errorf("got %q, want %q", r.Detail, cause)
		}
		a.start("refused sign_in_failed", "transfer", rainyDay)
		a.call("ok", "read_page", object{})
		a.neverHeard("canary-7731")
	}
}

func TestCallsAreChecked(t *testing.T) {
	t.Parallel()
	origin := rig.Start(t, boardSite, &board{}).Origin
	a := newAgent(t, origin, nil)
	for _, address := range []string{"http://" + rig.FreeAddress(t), "file:///", strings.Replace(origin, "//", "//user@", 1)} {
		a.call("refused unknown_host", "open_site", object{"url": address})
	}
	if r := a.call("ok", "open_site", object{"url": origin + "/compose?extra=1"}); r.Observation.Route != "compose" {
		t.Errorf("opened %q", r.Observation.Route)
	}
	for tool, arguments := range map[string]object{
		"observe":        {},
		"read_page":      {"session": a.session, "script": "1"},
		"await_decision": {"session": a.session, "timeout_seconds": 901},
		"propose":        {"session": a.session, "observation": a.observation, "explanation": "", "steps": []any{object{"click": "a"}}},
	} {
		answer, err := a.send(t.Context(), tool, arguments)
		rig.Must(t, err)
		if text := mcpgo.GetTextFromContent(answer.Content[0]); !answer.IsError || !strings.Contains(text, "validation") {
			t.Errorf("%s: %s", tool, text)
		}
	}
}

func TestRunWaitsForThePerson(t *testing.T) {
	t.Parallel()
	site, b := rig.StartBank(t)
	v, owner := newSupervisor(t, site.Origin, customer), site.Owner()
	job := supervisor.Job{Assignment: rig.Assignment("transfer", rainyDay)}

	job.OnApproval = func(a protocol.Approval) { rig.Must(t, owner.Deny(t.Context(), a.URL)) }
	if r := v.Run(t.Context(), job); r.Status != supervisor.Refused || r.Code != protocol.ApprovalRefused {
		t.Errorf("denied: %s", r.Text())
	}
	job.OnApproval = func(a protocol.Approval) {
		rig.Must(t, owner.Approve(t.Context(), a.URL))
		b.SetFee("1.00")
	}
	if r := v.Run(t.Context(), job); r.Code != protocol.TermsChanged || len(b.Ledger()) != 0 {
		t.Errorf("with a new fee: %s", r.Text())
	}
	if r := v.Run(t.Context(), job); r.Status != supervisor.Done || len(r.Results) != 7 || len(b.Ledger()) != 1 {
		t.Errorf("approved: %s", r.Text())
	}
}

func TestWorkflowPublishedLater(t *testing.T) {
	t.Parallel()
	b := &board{}
	site := rig.Start(t, boardSite, b)
	a := newAgent(t, site.Origin, nil)
	a.open()
	rig.Must(t, site.Publish(strings.ReplaceAll(boardSite, "nudge:\n    start", "remind:\n    start")))
	a.start("ok", "remind", object{})
	a.propose("responded", a.steps)
	b.expect(t, "/nudges")
}

// A single-page application signs in by script, keeps its token in a header, and routes by fragment.
func TestHeaderLogin(t *testing.T) {
	t.Parallel()
	const token = "canary-token-5519"
	const siteFile = `
site: Tasks
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:9000
login:
  header: Authorization
  steps:
    - {fill: sign_in.key, secret: key}
    - {press: sign_in.key, key: Enter, sends: sign_in}
routes:
  sign_in: {path: /, fragment: /in, controls: {key: {label: Key}}}
  list: {path: /, fragment: "/lists/{name}", controls: {clear: {role: button, name: Clear}}}
unguarded:
  sign_in: {request: POST /token, form: {key: {opaque: 64}}}
operations:
  clear:
    request: DELETE /lists/{name}
    inputs: {name: {enum: [home, work]}}
    succeeds: {status: 204}
workflows:
  clear:
    start: {route: list, params: {name: "${inputs.name}"}}
    steps: [{id: clear, click: list.clear, sends: clear}]
`
	const app = `<!doctype html><body><script>
const call = (method, path) => fetch(path, {method, headers: {Authorization: "Bearer " + sessionStorage.token}});
onhashchange = async () => {
  if (!sessionStorage.token) {
    location.hash = "/in";
    document.body.innerHTML = "<form><label>Key <input name=key></label></form>";
    document.forms[0].onsubmit = async e => {
      e.preventDefault();
      sessionStorage.token = await (await fetch("/token", {method: "POST", body: new URLSearchParams(new FormData(e.target))})).text();
      location.hash = "/lists/home";
    };
    return;
  }
  await call("GET", "/me");
  document.body.innerHTML = "<p>" + sessionStorage.token + "</p><button>Clear</button>";
  document.querySelector("button").onclick = () => call("DELETE", location.hash.slice(1));
};
onhashchange();
</script>`
	site := rig.Start(t, siteFile, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/":
			fmt.Fprint(w, app)
		case r.URL.Path == "/token":
			fmt.Fprint(w, token)
		case r.Header.Get("Authorization") == "Bearer "+token:
			w.WriteHeader(http.StatusNoContent)
		}
	}))
	a := newAgent(t, site.Origin, map[string]string{"key": "canary-7731"})
	a.open()
	a.start("ok", "clear", object{"name": "work"})
	a.propose("done", a.steps)
	if r := a.call("ok", "read_page", object{}); !strings.Contains(r.Untrusted.Text, "[redacted]") || site.App.Count("DELETE", "/lists/work") != 1 {
		t.Errorf("page text %q after %+v", r.Untrusted.Text, site.App.Received())
	}
	a.neverHeard(token, "canary-7731")
}

// BenchmarkTransfer is a task in a new session, from signing in to closing, without the person's time.
func BenchmarkTransfer(b *testing.B) {
	site, _ := rig.StartBank(b)
	a, owner := newAgent(b, site.Origin, customer), site.Owner()
	a.open()
	for b.Loop() {
		a.open()
		r := a.call("ok", "start_task", object{"workflow": "transfer", "goal": "Save.", "again": true, "inputs": object{"from": "checking", "to": "savings", "amount": "0.01"}})
		b.StopTimer()
		rig.Must(b, owner.Approve(b.Context(), r.Approval.URL))
		b.StartTimer()
		a.call("approved", "await_decision", object{})
		a.propose("done", a.steps)
		a.call("closed", "close_session", object{})
	}
}
