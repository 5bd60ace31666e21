package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
	"halfspan/supervisor/browser"
)

func TestMain(m *testing.M) { rig.Main(m) }

// disguise would run, or reverse what follows it, if a page took it for more than text.
// A memo gets only the markup, since an input with an override is refused.
const (
	markup   = "<img src=x onerror=alert(1)>"
	disguise = markup + " \u202e00.52"
)

const withAPI = `
api: {identity_check: POST /halfspan/quote}
operations:
  list_accounts: {api: true, request: GET /api/accounts}
`

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

// startBank starts a bank that books each transfer and then drops the connection.
func startBank(t *testing.T) *rig.Rig {
	t.Helper()
	b := bank.New(bank.Options{OpeningBalance: 10_000_000})
	return rig.Start(t, siteFile(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == "/transfers" {
			b.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		b.ServeHTTP(w, r)
	}))
}

// siteFile leaves it to a person to settle what is uncertain.
func siteFile() string {
	return regexp.MustCompile(`(?m)^    reconcile:.*\n(      .*\n)*`).ReplaceAllString(string(bank.SiteFile), "")
}

func csrf(a *rig.Agent, page string) string {
	return csrfField.FindStringSubmatch(a.Send(rig.Get(page)).Body)[1]
}

func signIn(t *testing.T, r *rig.Rig) *rig.Agent {
	t.Helper()
	a := rig.NewAgent(t, r.Origin)
	a.Send(rig.Form("/login", "csrf="+csrf(a, "/login")+"&user="+bank.User+"&password="+bank.Password))
	return a
}

func transfer(amount string) protocol.Assignment {
	a := rig.Assignment("transfer", map[string]any{"from": "checking", "to": "savings", "amount": amount, "memo": markup})
	a.Goal = disguise
	return a
}

// loseAnswer sends an approved transfer, and returns its dispatch.
func loseAnswer(t *testing.T, a *rig.Agent) string {
	t.Helper()
	amount := strings.Trim(string(a.Task.Inputs["amount"]), `"`)
	form := "csrf=" + csrf(a, "/transfers/new") + "&from=checking&to=savings&amount=" + amount + "&memo=" + url.QueryEscape(markup)
	request, err := a.Clear(a.Steps(), rig.Form("/transfers", form))
	rig.Must(t, err)
	a.Send(request)
	task := a.Record()
	if task.Status != protocol.TaskUncertain {
		t.Fatalf("the task is %s", task.Status)
	}
	return task.Dispatches[0].ID
}

func TestEveryPageAndActionInABrowser(t *testing.T) {
	t.Parallel()
	r := startBank(t)
	rig.Must(t, r.Publish("enforce: false\n"+siteFile()))
	rig.NewAgent(t, r.Origin).Send(rig.Form("/wire", "to=elsewhere"))
	rig.Must(t, r.Publish(strings.Replace(siteFile(), "\noperations:\n", withAPI, 1)))
	addSessions(t, r, 60)
	r.Delegate(t, protocol.Scope{Operations: []string{"list_accounts"}}, disguise)
	agent := signIn(t, r)
	reversed := rig.Assignment("transfer", map[string]any{"from": "checking", "to": "savings", "amount": "1.00", "memo": disguise})
	rig.Refused(t, agent.Start(reversed), protocol.InvalidInput)
	invitation, err := approval.Invite(t.Context(), approval.Options{Origin: r.Console, Guardian: r.Guardian, Store: r.Store}, approval.Invitee{})
	rig.Must(t, err)
	chromium, err := browser.Executable(false)
	rig.Must(t, err)

	script := exec.CommandContext(t.Context(), "node", "tour.js", invitation.URL, chromium, disguise, os.Getenv("SCREENSHOTS"))
	script.Stderr = t.Output()
	answers, err := script.StdinPipe()
	rig.Must(t, err)
	cues, err := script.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, script.Start())
	// The script cues the agent, and is told the refusal's code or the task's status.
	for decoder := json.NewDecoder(cues); ; {
		var cue struct{ Do, Amount string }
		if decoder.Decode(&cue) != nil {
			break
		}
		var err error
		switch cue.Do {
		case "ask":
			err = agent.Start(transfer(cue.Amount))
		case "send":
			loseAnswer(t, agent)
		}
		if refusal := protocol.AsProblem(err); refusal != nil {
			fmt.Fprintln(answers, "refused", refusal.Code)
			continue
		}
		rig.Must(t, err)
		state, err := agent.State(t.Context(), 0)
		rig.Must(t, err)
		fmt.Fprintln(answers, state.Task.Status)
	}
	rig.Must(t, script.Wait())
}

func TestWideningTakesASignatureForThatVeryOrder(t *testing.T) {
	t.Parallel()
	r := startBank(t)
	agent, owner := signIn(t, r), r.Owner()
	rig.Must(t, agent.Start(transfer("25.00")))
	rig.Must(t, owner.Approve(t.Context(), agent.Task.Approval.URL))
	settle := r.Console + "/dispatches/" + loseAnswer(t, agent) + "/settle"
	order := func(outcome string) softkey.Fields { return softkey.Fields{"outcome": outcome, "note": "Seen."} }
	site := softkey.Fields{"origin": r.Origin}
	post := func(by *softkey.Owner, action string, body softkey.Fields) error {
		return by.Post(t.Context(), action, body, new(softkey.Fields))
	}

	rig.Refused(t, post(softkey.New(), r.Console+"/sites/stop", site), protocol.InvalidToken)
	rig.Refused(t, post(softkey.New(), r.Console+"/waiting", nil), protocol.InvalidToken)
	rig.Refused(t, post(owner, r.Console+"/sites/resume", site), protocol.BadRequest)
	rig.Refused(t, post(owner, settle, order("failed")), protocol.BadRequest)
	rig.Refused(t, post(owner, settle+"/challenge", order("pending")), protocol.BadRequest)

	signed, err := owner.Answer(t.Context(), settle, order("succeeded"), owner.Passkey.Get)
	rig.Must(t, err)
	rig.Refused(t, post(owner, r.Console+"/dispatches/another/settle", signed), protocol.BadRequest)
	signed["outcome"] = "failed"
	rig.Refused(t, post(owner, settle, signed), protocol.BadRequest)
	signed["outcome"] = "succeeded"
	rig.Must(t, post(owner, settle, signed))
	rig.Refused(t, post(owner, settle, signed), protocol.Forbidden)
}

// addSessions adds old sessions of a thousand users, two to each second so that times tie.
func addSessions(t testing.TB, r *rig.Rig, count int) {
	t.Helper()
	storetest.Exec(t, r.DatabaseURL, `INSERT INTO sessions (id, version, site, status, subject, address, opened_at, expires_at, seq, head, state)
		SELECT 's_old' || n, n, $1, CASE WHEN n % 5000 = 0 THEN 'terminated' WHEN n % 2 = 0 THEN 'closed' ELSE 'live' END,
			'User' || n % 1000, '192.0.2.' || n % 200, at, at + interval '1 hour', 0, '', '{}'
		FROM generate_series(1, $2::integer) n, LATERAL (SELECT now() - interval '1 day' - n / 2 * interval '1 second' AS at) times`, r.Origin, count)
}
