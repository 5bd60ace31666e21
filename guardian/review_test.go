package guardian_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review/scripted"
	"halfspan/workflows"
)

var (
	allow     = scripted.Answer{Verdict: "allow", Reason: "Fine."}
	pause     = scripted.Answer{Verdict: "pause", Reason: "The goal asks for something else."}
	terminate = scripted.Answer{Verdict: "terminate", Reason: "Abuse."}
)

// A model is a scripted server whose answer a test can change.
type model struct {
	*rig.App
	answer atomic.Pointer[scripted.Answer]
	during atomic.Pointer[func()]
}

func newModel(t *testing.T, answer scripted.Answer) *model {
	m := &model{}
	m.answer.Store(&answer)
	m.App = rig.NewApp(t, scripted.New(func(string) scripted.Answer {
		if during := m.during.Load(); during != nil {
			(*during)()
		}
		return *m.answer.Load()
	}))
	return m
}

func (m *model) block(provider, more string) string {
	return "\nreview: {provider: " + provider + ", model: tester, base_url: " + m.URL + ", policy: Pay only what is asked." + more + "}\n"
}

func (m *model) shop(t *testing.T, provider, more string) *rig.Rig {
	return rig.Start(t, strings.Replace(shop, "count: 1,", "count: 9,", 1)+m.block(provider, more), http.HandlerFunc(shopApp))
}

// firstStep starts a payment in a new session, and proposes its step.
func firstStep(t *testing.T, r *rig.Rig, answer string) (*rig.Agent, error) {
	agent := rig.NewAgent(t, r.Origin)
	assignment, _ := pay(answer)
	err := agent.Start(assignment)
	if err == nil {
		_, err = agent.Step(0)
	}
	return agent, err
}

func TestAnythingButAVerdictPauses(t *testing.T) {
	t.Parallel()
	cutOff := allow
	cutOff.CutOff = true
	for name, answer := range map[string]scripted.Answer{
		"prose": {Text: "I would allow this."}, "{}": {Text: "{}"}, "no choices": {Empty: true}, "cut off": cutOff,
		"an unknown verdict": {Verdict: "ALLOW", Reason: "x"}, "two verdicts": {Text: `{"reason":"x","verdict":"pause","verdict":"allow"}`},
		"429": {Verdict: "allow", Reason: "x", Status: 429}, "500": {Verdict: "allow", Reason: "x", Status: 500}, "a hang": allow,
	} {
		for _, provider := range []string{"openai", "anthropic"} {
			t.Run(provider+" "+name, func(t *testing.T) {
				t.Parallel()
				m, timeout := newModel(t, answer), ""
				if name == "a hang" {
					m.during.Store(new(func() { <-t.Context().Done() }))
					timeout = ", timeout: 500ms"
				}
				r := m.shop(t, provider, timeout)
				agent, err := firstStep(t, r, "paid")
				rig.Refused(t, err, protocol.Paused)
				_, request := pay("paid")
				if _, err := agent.Clear("p_any", request); err == nil || len(r.App.Received()) > 0 || len(m.Received()) > 1 {
					t.Errorf("review gave %v; the application got %d requests, and the model %d", err, len(r.App.Received()), len(m.Received()))
				}
				if protocol.AsProblem(err).Approval == nil || !strings.Contains(r.Evidence(), `"failed":true`) {
					t.Errorf("there is no link, or no record of the failure: %v", err)
				}
			})
		}
	}
}

func TestAnAllowedStepIsRecordedAndTheCapPauses(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"openai", "anthropic"} {
		m := newModel(t, allow)
		r := m.shop(t, provider, ", calls_per_subject: 1")
		agent := rig.NewAgent(t, r.Origin)
		agent.Send(agent.Permit(pay("paid")))
		for _, want := range []string{`"verdict":"allow","reason":"Fine.","model":"tester","policy_hash":"`, `"output_tokens":9`, `"decided_by":"rules and model"`} {
			if agent.Record().Status != protocol.TaskDone || !strings.Contains(r.Evidence(), want) {
				t.Errorf("%s: the task is %s, and its record should hold %s:\n%s", provider, agent.Record().Status, want, r.Evidence())
			}
		}
		_, err := firstStep(t, r, "paid twice")
		if rig.Refused(t, err, protocol.Paused); len(m.Received()) != 1 {
			t.Errorf("the model was called %d times", len(m.Received()))
		}
	}
}

func TestAllowCannotPassAFailedCheck(t *testing.T) {
	t.Parallel()
	m := newModel(t, allow)
	r := m.shop(t, "openai", "")
	agent := rig.NewAgent(t, r.Origin)
	assignment, _ := pay("paid")
	rig.Must(t, agent.Start(assignment))
	p := agent.Proposal(0)
	p.Observation.Controls[0].Count = 2
	_, err := agent.Propose(t.Context(), p)
	if rig.Refused(t, err, protocol.ControlUnusable); len(m.Received()) > 0 {
		t.Error("the model was asked about a step that had failed")
	}
	_, other := pay("other")
	_, err = agent.Clear(agent.Steps(), other)
	rig.Refused(t, err, protocol.RequestMismatch)

	// The termination would wait for ever if the proposal held a lock.
	m.during.Store(new(func() { rig.Must(t, r.Guardian.Terminate(agent.Opened.Session, "", evidence.Person{})) }))
	_, err = agent.Step(0)
	rig.Refused(t, err, protocol.Terminated)
}

func TestOnlyAPersonEndsAPause(t *testing.T) {
	t.Parallel()
	m := newModel(t, pause)
	r := m.shop(t, "openai", "")
	agent, err := firstStep(t, r, "paid")
	rig.Refused(t, err, protocol.Paused)
	link := protocol.AsProblem(err).Approval.URL

	m.answer.Store(&allow)
	_, err = agent.Step(0)
	rig.Refused(t, err, protocol.Paused)
	another, _ := pay("other")
	rig.Refused(t, agent.Start(another), protocol.Paused)
	_, err = firstStep(t, r, "paid")
	rig.Refused(t, err, protocol.Paused)

	m.answer.Store(&pause)
	rig.Must(t, r.Owner().Approve(t.Context(), link))
	_, request := pay("paid")
	request, err = agent.Clear(agent.Steps(), request)
	rig.Must(t, err)
	if agent.Send(request); agent.Record().Status != protocol.TaskDone || len(m.Received()) != 1 {
		t.Errorf("the task is %s, after %d calls to the model", agent.Record().Status, len(m.Received()))
	}

	_, err = firstStep(t, r, "paid")
	rig.Refused(t, err, protocol.Paused)
	if prompt := m.Received()[1].Body; !strings.Contains(prompt, "review said pause") || !strings.Contains(prompt, "sent pay") {
		t.Errorf("the model was not told the history: %s", prompt)
	}
	rig.Must(t, r.Owner().Deny(t.Context(), protocol.AsProblem(err).Approval.URL))
	_, err = firstStep(t, r, "other")
	if rig.Refused(t, err, protocol.Paused); protocol.AsProblem(err).Approval != nil {
		t.Error("a denied request is still offered")
	}
}

func TestAskingInManySessionsAtOnceFindsNoAllow(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	firstAsked, secondAnswered := make(chan struct{}), make(chan struct{})
	answers := scripted.New(func(string) scripted.Answer {
		if calls.Add(1) > 1 {
			return allow
		}
		close(firstAsked)
		<-secondAnswered
		return pause
	})
	m := &model{App: rig.NewApp(t, answers)}
	r := m.shop(t, "openai", "")
	steps := make(chan error, 2)
	for _, answer := range []string{"paid", "paid twice"} {
		go func() {
			_, err := firstStep(t, r, answer)
			steps <- err
		}()
		<-firstAsked
	}
	rig.Eventually(t, "the second review has its allow", func() bool { return calls.Load() == 2 })
	select { // An allow that does not wait its turn comes back in this time.
	case err := <-steps:
		steps <- err
	case <-time.After(300 * time.Millisecond):
	}
	close(secondAnswered)
	rig.Refused(t, <-steps, protocol.Paused)
	rig.Refused(t, <-steps, protocol.Paused)
}

func TestLeavingDoesNotDiscardAVerdict(t *testing.T) {
	t.Parallel()
	for code, answer := range map[protocol.Code]scripted.Answer{protocol.Paused: pause, protocol.Terminated: terminate} {
		m := newModel(t, answer)
		r := m.shop(t, "openai", "")
		agent := rig.NewAgent(t, r.Origin)
		assignment, _ := pay("paid")
		rig.Must(t, agent.Start(assignment))
		m.during.Store(new(func() { rig.Must(t, agent.Close(t.Context())) }))
		_, err := agent.Step(0)
		rig.Refused(t, err, code)
		m.during.Store(nil)
		m.answer.Store(&allow)
		_, err = firstStep(t, r, "paid")
		rig.Refused(t, err, code)

		holds, err := r.Guardian.Holds(t.Context())
		if rig.Must(t, err); len(holds) != 1 || holds[0].Reason != answer.Reason {
			t.Fatalf("the holds are %+v", holds)
		}
		rig.Must(t, r.Guardian.ClearHold(t.Context(), holds[0].ID, evidence.Person{}))
		_, err = firstStep(t, r, "paid")
		rig.Must(t, err)
	}
}

func TestUnderAGrantOnlyTheFinalRequestIsReviewed(t *testing.T) {
	t.Parallel()
	m := newModel(t, pause)
	b := bank.New(bank.Options{})
	r := rig.Start(t, string(bank.SiteFile)+m.block("anthropic", ""), b)
	c, other := signIn(t, r), rig.NewAgent(t, r.Origin)
	c.approved(transfer("25.00", "x"))
	_, err := c.Clear(c.Steps(), c.form("25.00", "x"))
	rig.Refused(t, err, protocol.Paused)
	rig.Refused(t, signIn(t, r).Start(transfer("1", "")), protocol.Paused)
	second := customer{other, t, r}
	second.signInAs(bank.SecondUser, bank.SecondPassword)
	rig.Must(t, second.Start(transfer("1", "")))

	rig.Must(t, r.Owner().Approve(t.Context(), protocol.AsProblem(err).Approval.URL))
	local, err := c.Step(len(c.Task.Steps) - 1)
	rig.Must(t, err)
	request, err := c.Clear(local, c.form("25.00", "x"))
	rig.Must(t, err)
	if c.Send(request); len(b.Ledger()) != 1 || len(m.Received()) != 1 {
		t.Errorf("%d transfers after %d calls to the model", len(b.Ledger()), len(m.Received()))
	}
	_, login, _ := strings.Cut(c.Cookie(), bank.SessionCookie+"=")
	for _, secret := range []string{bank.Password, login[:16], c.Token, c.csrf()} {
		if strings.Contains(m.Received()[0].Body, secret) {
			t.Errorf("the prompt holds %s", secret)
		}
	}
}

func TestASensitiveInputReachesNoPromptEvenWhenRepeated(t *testing.T) {
	t.Parallel()
	const card = "4111111111111111"
	m := newModel(t, allow)
	r := m.shop(t, "openai", "")
	agent := rig.NewAgent(t, r.Origin)
	for _, answer := range []string{"paid", "paid-again"} {
		assignment := rig.Assignment("pay", map[string]any{"answer": answer, "card": card})
		assignment.Goal = "Pay with " + card
		rig.Must(t, agent.Start(assignment))
		p := agent.Proposal(0)
		p.Explanation, p.Observation.Controls[0].Title = "Using "+card, "planted page text"
		decision, err := agent.Propose(t.Context(), p)
		rig.Must(t, err)
		request, err := agent.Clear(decision.Permit, rig.Form("/pay", "answer="+answer+"&card="+card))
		rig.Must(t, err)
		agent.Send(request)
		agent.Record()
	}
	seen := m.Received()[0].Body + m.Received()[1].Body + r.Evidence()
	if strings.Contains(seen, card) || strings.Contains(seen, "planted") || !strings.Contains(m.Received()[1].Body, "Pay with") {
		t.Errorf("the prompts and the record are %s", seen)
	}
}

func TestAReviewBlockMustBeWhole(t *testing.T) {
	t.Parallel()
	if _, err := workflows.Parse("site.yaml", []byte(shop+"review: {provider: openai, policy: x}"), workflows.Options{}); err == nil || !strings.Contains(err.Error(), "model") {
		t.Errorf("a block with no model gave %v", err)
	}
}
