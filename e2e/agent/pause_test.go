package agent_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/review/scripted"
)

const modelsReason = "Nobody asked for <b>this</b>."

// A model gives its verdicts in order, and then allows.
type model struct {
	mu       sync.Mutex
	verdicts []string
	prompts  []string
}

// newModel also returns the site file's review block.
func newModel(t *testing.T, steps string, verdicts ...string) (*model, string) {
	m := &model{verdicts: verdicts}
	server := httptest.NewServer(scripted.New(func(prompt string) scripted.Answer {
		m.mu.Lock()
		answer := scripted.Answer{Verdict: "allow", Reason: modelsReason}
		if len(m.prompts) < len(m.verdicts) {
			answer.Verdict = m.verdicts[len(m.prompts)]
		}
		m.prompts = append(m.prompts, prompt)
		m.mu.Unlock()
		if answer.Verdict == "hang" {
			<-t.Context().Done()
		}
		return answer
	}))
	t.Cleanup(server.Close)
	return m, fmt.Sprintf("\nreview: {provider: openai, model: x, base_url: %q, policy: Be careful., steps: %s}\n", server.URL+"/v1", steps)
}

// asked checks how often the model was, and returns all that it was sent.
func (m *model) asked(t *testing.T, times int) string {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.prompts) != times {
		t.Errorf("the model was asked %d times, want %d", len(m.prompts), times)
	}
	return strings.Join(m.prompts, "\n")
}

func says(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, want := range words {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func clearTheHold(t *testing.T, site *rig.Rig) {
	t.Helper()
	holds, err := site.Guardian.Holds(t.Context())
	if err != nil || len(holds) != 1 {
		t.Fatalf("the holds are %v, %v", holds, err)
	}
	rig.Must(t, site.Owner().ClearHold(t.Context(), site.Console, holds[0].ID))
}

func TestAPausedProposalResumes(t *testing.T) {
	t.Parallel()
	m, review := newModel(t, "all", "allow", "allow", "allow", "pause")
	b := &board{script: `document.cookie = 'visit=planted-cookie-value'; document.title = 'planted title';
		document.body.insertAdjacentHTML('beforeend', '<p role="alert">planted alert</p><p>planted words</p>');
		document.querySelector('#post').textContent = 'planted name'`}
	site := rig.Start(t, boardSite+review, b)
	a := newAgent(t, site.Origin, nil)
	a.open()
	a.start("ok", "post", object{"text": "Hello", "code": "door-4711"})
	says(t, a.call("ok", "read_page", object{}).Untrusted.Text, "planted words", "planted name")
	paused := a.propose("paused paused", a.steps)
	if paused.Approval == nil || len(paused.Steps) != 1 || paused.Observation.Route != "compose" {
		t.Fatalf("the pause gave %s", paused.Text())
	}
	a.propose("paused paused", paused.Steps)
	a.call("pending", "await_decision", object{"timeout_seconds": 0})

	other := a.another()
	other.open()
	says(t, other.start("paused paused", "nudge", object{}).Text(), paused.Approval.URL, "another session")
	other.call("paused paused", "await_decision", object{})
	b.expect(t)

	rig.Must(t, site.Owner().Approve(t.Context(), paused.Approval.URL))
	a.propose("done", a.call("approved", "await_decision", object{}).Steps)
	b.expect(t, "Hellodoor-4711")
	other.start("ok", "nudge", object{})
	a.neverHeard("Nobody asked")

	prompts := m.asked(t, 4)
	says(t, prompts, "Hello", "Do as the user asked.")
	for _, secret := range []string{"planted", "door-4711"} {
		if strings.Contains(prompts, secret) {
			t.Errorf("the model was sent %q", secret)
		}
	}
}

func bankWithModel(t *testing.T, verdicts ...string) (*rig.Rig, *bank.Bank, *model, *agent) {
	m, review := newModel(t, "all", verdicts...)
	site, b := rig.StartBank(t, "\nroutes:", review+"routes:")
	a := newAgent(t, site.Origin, map[string]string{"user": bank.User, "password": bank.Password})
	a.open()
	rig.Must(t, site.Owner().Approve(t.Context(), a.start("ok", "transfer", rainyDay).Approval.URL))
	a.call("approved", "await_decision", object{})
	return site, b, m, a
}

func TestAPausedRequestResumes(t *testing.T) {
	t.Parallel()
	pauseARequest(t, "pause")
}

// The model has longer than the browser has for any one command.
func TestAHeldRequestOutlastsASilentModel(t *testing.T) {
	t.Parallel()
	pauseARequest(t, "hang")
}

func pauseARequest(t *testing.T, verdict string) {
	site, b, m, a := bankWithModel(t, verdict)
	paused := a.propose("paused paused", a.steps)
	if paused.Approval == nil || len(paused.Steps) != 1 || paused.Observation.Route != "transfer_review" || site.App.Count("POST", "/transfers") != 0 {
		t.Fatalf("the pause gave %s", paused.Text())
	}
	rig.Must(t, site.Owner().Approve(t.Context(), paused.Approval.URL))
	a.propose("done", a.call("approved", "await_decision", object{}).Steps)
	if len(b.Ledger()) != 1 {
		t.Errorf("the bank booked %v", b.Ledger())
	}

	secrets := map[string]bool{bank.Password: true}
	for _, received := range site.App.Received() {
		for _, cookie := range (&http.Request{Header: received.Header}).Cookies() {
			secrets[cookie.Value] = true
		}
		if token := regexp.MustCompile(`csrf=([^&]+)`).FindStringSubmatch(received.Body); token != nil {
			secrets[token[1]] = true
		}
	}
	if len(secrets) < 3 {
		t.Fatal("the bank saw no cookie or no token")
	}
	prompts := m.asked(t, 1)
	for secret := range secrets {
		if strings.Contains(prompts, secret) {
			t.Errorf("the model was sent %q", secret)
		}
	}
}

func TestADeniedPauseHoldsUntilCleared(t *testing.T) {
	t.Parallel()
	site, b, _, a := bankWithModel(t, "pause")
	paused := a.propose("paused paused", a.steps)
	rig.Must(t, site.Owner().Deny(t.Context(), paused.Approval.URL))
	a.call("denied approval_denied", "await_decision", object{})
	held := a.propose("paused paused", paused.Steps)
	if says(t, held.Next, "owner", "clear the hold"); held.Approval != nil {
		t.Errorf("a link was given: %s", held.Text())
	}
	says(t, a.start("paused paused", "transfer", rainyDay).Next, "clear the hold")

	clearTheHold(t, site)
	rig.Must(t, site.Owner().Approve(t.Context(), a.start("ok", "transfer", rainyDay).Approval.URL))
	a.propose("done", a.call("approved", "await_decision", object{}).Steps)
	if len(b.Ledger()) != 1 {
		t.Errorf("the bank booked %v", b.Ledger())
	}
}

func TestTerminationIsReported(t *testing.T) {
	t.Parallel()
	site, b, _, a := bankWithModel(t, "terminate")
	a.propose("terminated terminated", a.steps)
	a.call("terminated terminated", "await_decision", object{})
	other := a.another()
	other.open()
	other.start("terminated terminated", "transfer", rainyDay)
	clearTheHold(t, site)
	other.start("ok", "transfer", rainyDay)
	if len(b.Ledger()) != 0 {
		t.Errorf("the bank booked %v", b.Ledger())
	}
}

func TestRunOnAPause(t *testing.T) {
	t.Parallel()
	_, review := newModel(t, "effects", "pause", "pause", "terminate")
	b := &board{}
	site := rig.Start(t, boardSite+review, b)
	link := regexp.MustCompile(`http://\S+/approvals/\S+`)
	run := func(exit int, text string) string {
		t.Helper()
		command := halfspan(t, "run", site.Origin, "post", "--input", "text="+text)
		out, _ := command.CombinedOutput()
		if got := command.ProcessState.ExitCode(); got != exit {
			t.Fatalf("run exited %d, want %d:\n%s", got, exit, out)
		}
		return string(out)
	}
	page, err := site.Owner().Read(t.Context(), link.FindString(run(12, "First")))
	rig.Must(t, err)
	says(t, page.Text, modelsReason, "still held")
	says(t, run(12, "First"), "clear the hold")
	clearTheHold(t, site)

	command := halfspan(t, "run", site.Origin, "post", "--input", "text=Second", "--wait")
	var out bytes.Buffer
	command.Stdout = &out
	stderr, err := command.StderrPipe()
	rig.Must(t, err)
	rig.Must(t, command.Start())
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	b.expect(t)
	rig.Must(t, site.Owner().Approve(t.Context(), link.FindString(line)))
	_, _ = io.Copy(io.Discard, stderr)
	if err := command.Wait(); err != nil {
		t.Fatalf("%v:\n%s", err, &out)
	}
	run(13, "Third")
	b.expect(t, "Second")
}
