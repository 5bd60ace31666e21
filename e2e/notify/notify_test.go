//go:build unix

package notify_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"halfspan/e2e/rig"
	"halfspan/guardian"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review/scripted"
	"halfspan/store/storetest"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

var secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("thirty-two bytes for these tests"))

func TestMain(m *testing.M) {
	_ = os.Setenv("HOOK_SECRET", secret)
	rig.Main(m)
}

const siteFile = `site: "Till <!channel> & @here"
origin: %s
upstream: %s
login: {cookies: [sid]}
routes:
  till: {path: /till, controls: {go: {role: button, name: Go}}}
operations:
  pay:
    request: POST /pay
    inputs: {to: {type: string}}
    form: {to: {input: to}}
    approval: {terms: {To: "${inputs.to}"}}
  tip:
    request: POST /tip
    form: {text: {opaque: 9}}
workflows:
  pay: {steps: [{click: till.go, sends: pay}]}
  tip: {steps: [{click: till.go, sends: tip}]}
notify:
`

func site(receivers ...string) string {
	return fmt.Sprintf(siteFile, "http://127.0.0.1:1", "http://127.0.0.1:2") + "  - " + strings.Join(receivers, "\n  - ")
}

func hook(url string) string { return "webhook: {url: " + url + ", secret_env: HOOK_SECRET}" }

var (
	pay     = rig.Assignment("pay", map[string]any{"to": "a-private-payee"})
	accepts = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	hangsUp = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
)

func queued(t *testing.T, database string) int {
	return storetest.Value[int](t, database, `SELECT count(*) FROM notifications`)
}

// links verifies each delivery with the Standard Webhooks library, and returns each event's link.
func links(t *testing.T, receiver *rig.App) map[workflows.Event]string {
	t.Helper()
	verifier, err := webhooks.NewWebhook(secret)
	rig.Must(t, err)
	found := map[workflows.Event]string{}
	for _, got := range receiver.Received() {
		rig.Must(t, verifier.Verify([]byte(got.Body), got.Header))
		if verifier.Verify([]byte(got.Body+" "), got.Header) == nil || strings.Contains(got.Body, "private") {
			t.Fatalf("%s holds a term or a reason, or verifies when changed", got.Body)
		}
		var payload struct {
			Type workflows.Event
			Data struct{ URL string }
		}
		rig.Must(t, json.Unmarshal([]byte(got.Body), &payload))
		found[payload.Type] = payload.Data.URL
	}
	return found
}

func TestEventsReachEachReceiverPastASlowOne(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	slow := rig.NewApp(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer close(release)
	webhook, slack, elsewhere := rig.NewApp(t, accepts), rig.NewApp(t, accepts), rig.NewApp(t, accepts)
	moved := rig.NewApp(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	r := rig.Start(t, site(hook(slow.URL), hook(moved.URL), hook(webhook.URL), "slack: {url: "+slack.URL+", events: [approval.waiting]}"), hangsUp)

	waiting, tipping := rig.NewAgent(t, r.Origin), rig.NewAgent(t, r.Origin)
	rig.Must(t, waiting.Start(pay))
	tipping.Send(tipping.Permit(rig.Assignment("tip", nil), rig.Form("/tip", "text=a")))
	siteless, err := guardian.New(t.Context(), guardian.Options{Store: r.Store, Keys: r.Keys})
	rig.Must(t, err)
	rig.Must(t, siteless.Terminate(waiting.Opened.Session, "a private reason", evidence.Person{}))

	rig.Eventually(t, "only the slow and the moved receiver's messages are left", func() bool {
		return len(webhook.Received()) == 3 && len(moved.Received()) >= 3 && queued(t, r.DatabaseURL) == 6
	})
	got := links(t, webhook)
	for event, link := range map[workflows.Event]string{
		workflows.ApprovalWaiting:   waiting.Task.Approval.URL,
		workflows.SessionTerminated: r.Console + "/sessions/" + waiting.Opened.Session,
		workflows.DispatchUncertain: r.Console + "/dispatches",
	} {
		if got[event] != link {
			t.Errorf("%s links to %q, want %s", event, got[event], link)
		}
	}
	var message struct{ Text string }
	rig.Must(t, json.Unmarshal([]byte(slack.Received()[0].Body), &message))
	if want := "An agent is waiting for approval at Till &lt;!channel&gt; &amp; @\u200bhere: <" + waiting.Task.Approval.URL + ">"; message.Text != want || len(slack.Received()) != 1 {
		t.Errorf("Slack got %v", slack.Received())
	}
	if len(elsewhere.Received()) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestAPauseLinksToItsHold(t *testing.T) {
	t.Parallel()
	model := rig.NewApp(t, scripted.New(func(string) scripted.Answer { return scripted.Answer{Verdict: "pause", Reason: "a private reason"} }))
	webhook := rig.NewApp(t, accepts)
	r := rig.Start(t, site(hook(webhook.URL))+"\nreview: {provider: openai, model: m, policy: Pause., base_url: "+model.URL+"}", accepts)
	agent := rig.NewAgent(t, r.Origin)
	rig.Must(t, agent.Start(rig.Assignment("tip", nil)))
	_, err := agent.Step(0)
	rig.Refused(t, err, protocol.Paused)
	holds, err := r.Guardian.Holds(t.Context())
	rig.Must(t, err)
	rig.Eventually(t, "the pause is announced", func() bool { return links(t, webhook)[workflows.SessionPaused] == r.Console+"/holds/"+holds[0].ID })
}

func TestADeliverySurvivesADownReceiverAndAKilledGuardian(t *testing.T) {
	t.Parallel()
	var tries atomic.Int32
	receiver := rig.NewApp(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch tries.Add(1) {
		case 1:
			hangsUp(w, r)
		case 2:
			<-r.Context().Done() // The guardian is killed while it holds the lease.
		}
	}))
	in := rig.NewInstall(t, siteFile+"  - webhook: {url_env: HOOK_URL, secret_env: HOOK_SECRET}", accepts)
	address := "HOOK_URL=" + receiver.URL + "/hidden-path"
	in.Env = []string{address, "HOOK_SECRET="}
	in.Fails("set HOOK_SECRET", "serve", in.File)

	in.Env = []string{address}
	first, database := in.Serve().Process, in.Database
	agent := rig.NewAgent(t, in.Origin)
	rig.Must(t, agent.Start(pay))
	rig.Eventually(t, "the second try is under way", func() bool { return tries.Load() == 2 })
	first.End(syscall.SIGKILL)
	dump, err := exec.Command("pg_dump", database).Output()
	rig.Must(t, err)
	if kept := string(dump) + first.Log(); strings.Contains(kept, "hidden-path") || strings.Contains(kept, secret) || !strings.Contains(kept, "was not accepted") {
		t.Errorf("the database or the log holds a secret, or the failure is not logged:\n%s", first.Log())
	}

	storetest.Advance(t, database, limits.NotifyLease)
	in.Serve()
	rig.Eventually(t, "the message is accepted", func() bool { return queued(t, database) == 0 })
	got := receiver.Received()
	if link := links(t, receiver)[workflows.ApprovalWaiting]; len(got) != 3 || got[0].Header.Get("Webhook-Id") != got[2].Header.Get("Webhook-Id") ||
		filepath.Base(link) != filepath.Base(agent.Task.Approval.URL) {
		t.Errorf("the receiver got %v", got)
	}
}

func TestTheSiteFileRefusesSecretsAndHalfEntries(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]string{
		"slack: {url: https://chat.example/services/T/B/x}":           "use url_env",
		"webhook: {url: 'https://a.example/?token=x', secret_env: S}": "use url_env",
		"webhook: {url: https://a.example}":                           "add secret_env",
		"slack: {url_env: https://chat.example/x}":                    "and not the secret",
		"slack: {url_env: U, events: [aproval.waiting]}":              "approval.waiting",
		"slack: {url_env: U}\n  - slack: {url_env: U}":                "listed twice",
		"{}": "either webhook or slack",
	} {
		if _, err := workflows.Parse("site.yaml", []byte(site(entry)), workflows.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", entry, err, want)
		}
	}
}
