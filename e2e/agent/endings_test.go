package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/store/storetest"
	"halfspan/supervisor"
	"halfspan/workflows/limits"
)

func TestApprovalExpiresAndSessionIsTerminated(t *testing.T) {
	t.Parallel()
	site, b := rig.StartBank(t)
	a := newAgent(t, site.Origin, customer)
	a.open()
	a.start("ok", "transfer", rainyDay)
	storetest.Advance(t, site.DatabaseURL, limits.ApprovalWait+time.Second)
	a.call("expired approval_expired", "await_decision", object{})

	rig.Must(t, site.Owner().Approve(t.Context(), a.start("ok", "transfer", rainyDay).Approval.URL))
	a.call("approved", "await_decision", object{})
	last := len(a.steps) - 1
	a.propose("done", a.steps[:last])
	rig.Must(t, site.Guardian.Terminate(a.session, "An owner ended it.", evidence.Person{}))
	a.propose("terminated terminated", a.steps[last:])
	a.call("terminated terminated", "observe", object{})
	if len(b.Ledger()) != 0 || strings.Contains(site.Evidence(), bank.Password) {
		t.Errorf("the ledger is %v, or the record has the password", b.Ledger())
	}
}

func TestSecretAcrossTheCutOfAnAlert(t *testing.T) {
	t.Parallel()
	b := &board{script: fmt.Sprintf(`note.onsubmit = () => {
		const text = "x".repeat(%d) + note.code.value + " and more".repeat(9);
		alert(text.slice("alert: ".length));
		note.insertAdjacentHTML("afterend", "<p role=alert>" + text);
		fetch("/notes", {method: "POST", body: new URLSearchParams({text: "Other"})}).catch(() => {});
		return false }`, limits.AlertText-12)}
	a := openBoard(t, b)
	a.start("ok", "post", object{"text": "Hello", "code": "canary-7731-5519"})
	r := a.propose("refused request_mismatch", a.steps)
	if len(r.Untrusted.Alerts) != 1 || !strings.HasSuffix(r.Untrusted.Alerts[0], "[redacted] a…") || !strings.HasSuffix(r.Untrusted.Notices[0].Text, "[redacted] a…") {
		t.Errorf("%+v", r.Untrusted)
	}
	a.neverHeard("canary")
	b.expect(t)
}

func TestFiftySessionsAtOnce(t *testing.T) {
	t.Parallel()
	const sessions = 50
	site := rig.Start(t, boardSite, &board{extra: func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" && len(r.Cookies()) > 0 {
			t.Error("a session began with another's cookies")
		}
		w.Header().Set("Set-Cookie", "visited=1")
		fmt.Fprint(w, "<h1>Notice Board</h1>")
	}})
	v := newSupervisor(t, site.Origin, nil)
	var opened, finished sync.WaitGroup
	opened.Add(sessions)
	for n := range sessions {
		finished.Go(func() {
			id := v.Open(t.Context(), "").Session
			opened.Done()
			opened.Wait()
			r := v.StartTask(t.Context(), id, rig.Assignment("post", object{"text": fmt.Sprint(n)}))
			if r.Observation != nil {
				r = v.Propose(t.Context(), id, supervisor.Proposal{Observation: r.Observation.ID, Explanation: "In order.", Steps: r.Steps})
			}
			if r.Status != supervisor.Done {
				t.Error(r.Text())
			}
		})
	}
	finished.Wait()
	if got := site.App.Count("POST", "/notes"); got != sessions {
		t.Errorf("the application received %d notes", got)
	}
}

// BenchmarkRestingPage opens a landing page that is no route, and skips an absent optional control.
func BenchmarkRestingPage(b *testing.B) {
	a := newAgent(b, rig.Start(b, boardSite, &board{script: `document.querySelector("button").remove()`}).Origin, nil)
	for b.Loop() {
		a.open()
		a.start("ok", "post", object{"text": "Hello"})
		a.propose("done", a.steps[:1])
		a.call("closed", "close_session", object{})
	}
}
