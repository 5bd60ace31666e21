package guardian_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A customer is an agent that is signed in at the bank.
type customer struct {
	*rig.Agent
	t   *testing.T
	rig *rig.Rig
}

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

func signIn(t *testing.T, r *rig.Rig) customer {
	t.Helper()
	c := customer{rig.NewAgent(t, r.Origin), t, r}
	c.signInAs(bank.User, bank.Password)
	return c
}

func (c customer) signInAs(user, password string) {
	c.t.Helper()
	if got := c.Send(rig.Form("/login", "csrf="+c.csrf()+"&user="+user+"&password="+password)); got.Status != http.StatusSeeOther {
		c.t.Fatalf("signing in gave %d %s", got.Status, got.Body)
	}
}

func (c customer) csrf() string {
	for _, page := range []string{"/transfers/new", "/login"} {
		if found := csrfField.FindStringSubmatch(c.Send(rig.Get(page)).Body); found != nil {
			return found[1]
		}
	}
	c.t.Fatal("no page has a CSRF token")
	return ""
}

func transfer(amount, memo string) protocol.Assignment {
	return rig.Assignment("transfer", map[string]any{"from": "checking", "to": "savings", "amount": amount, "memo": memo})
}

func (c customer) form(amount, memo string) rig.Request {
	return rig.Form("/transfers", "csrf="+c.csrf()+"&from=checking&to=savings&amount="+amount+"&memo="+memo)
}

func (c customer) approved(a protocol.Assignment) {
	c.t.Helper()
	rig.Must(c.t, c.Start(a))
	rig.Must(c.t, c.rig.Owner().Approve(c.t.Context(), c.Task.Approval.URL))
}

func (c customer) permitted(amount, memo string) rig.Request {
	c.t.Helper()
	c.approved(transfer(amount, memo))
	request, err := c.Clear(c.Steps(), c.form(amount, memo))
	rig.Must(c.t, err)
	return request
}

func TestATransferLeavesAChainWithNoSecretInIt(t *testing.T) {
	t.Parallel()
	r, b := rig.StartBank(t)
	c := signIn(t, r)
	request := c.permitted("25.00", "rent")
	sent := c.Send(request)
	task := c.Record()
	if task.Status != protocol.TaskDone || task.Approval.Status != protocol.ApprovalUsed || task.Dispatches[0].Receipt["receipt"] != b.Ledger()[0].ID {
		t.Fatalf("the task is %+v after %d", task, sent.Status)
	}
	last := r.App.Received()[len(r.App.Received())-1]
	if last.Header.Get(protocol.DispatchHeader) != task.Dispatches[0].ID || last.Header.Get(protocol.PermitHeader) != "" ||
		strings.Contains(last.Header.Get("Cookie"), protocol.MarkerCookie) {
		t.Errorf("the bank received %v", last.Header)
	}

	var kinds []evidence.Kind
	previous := ""
	for line := range strings.Lines(r.Evidence()) {
		var record evidence.Record[json.RawMessage]
		rig.Must(t, json.Unmarshal([]byte(line), &record))
		if record.Session != c.Opened.Session {
			continue
		}
		sum := sha256.Sum256([]byte(line[:strings.LastIndex(line, `,"hash":`)]))
		if kinds = append(kinds, record.Kind); record.Prev != previous || record.Seq != int64(len(kinds)) {
			t.Fatalf("the chain breaks at %s", line)
		}
		previous = hex.EncodeToString(sum[:])
	}
	if head := storetest.Value[string](t, r.DatabaseURL, `SELECT head FROM sessions WHERE id = $1`, c.Opened.Session); head != previous {
		t.Errorf("the session's head is %s, and its last record's hash %s", head, previous)
	}
	for _, kind := range []evidence.Kind{evidence.Observation, evidence.Proposal, evidence.Decision, evidence.Approval, evidence.Permit, evidence.Dispatch, evidence.Outcome} {
		if !slices.Contains(kinds, kind) {
			t.Errorf("there is no %s record", kind)
		}
	}
	stored := r.Evidence() + storetest.Value[string](t, r.DatabaseURL, `SELECT (SELECT string_agg(s::text, '') FROM sessions s) || (SELECT string_agg(b::text, '') FROM bindings b)`)
	login := regexp.MustCompile(bank.SessionCookie + `=([^;]+)`).FindStringSubmatch(c.Cookie())[1]
	for _, secret := range []string{bank.Password, login, c.Token, c.Marker.Value, c.csrf(), request.Header.Get(protocol.PermitHeader)} {
		if strings.Contains(stored, secret) {
			t.Errorf("the database holds %s", secret)
		}
	}
}

func TestATaskThatCannotStartAsksNobody(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	c := signIn(t, r)
	rig.Refused(t, c.Start(transfer("500.01", "")), protocol.InvalidInput)
	rig.Refused(t, c.Start(transfer("1,000", "")), protocol.InvalidInput)
	rig.Refused(t, c.Start(rig.Assignment("transfer", map[string]any{"from": "savings", "to": "savings", "amount": 1})), protocol.RuleFailed)
	rig.Refused(t, c.Start(rig.Assignment("close_account", nil)), protocol.UnknownWorkflow)
	rig.Refused(t, rig.NewAgent(t, r.Origin).Start(transfer("1", "")), protocol.CompanyRefused)
	r.App.Close()
	rig.Refused(t, c.Start(transfer("1", "")), protocol.Unavailable)
	if waiting, err := r.Guardian.WaitingApprovals(t.Context()); len(waiting) != 0 || err != nil {
		t.Errorf("%d approvals wait, %v", len(waiting), err)
	}
}

func TestProposalChecks(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	c := signIn(t, r)
	rig.Must(t, c.Start(transfer("25", "")))
	_, err := c.Step(0)
	rig.Refused(t, err, protocol.ApprovalRequired)
	first := c.Task.ID
	c.approved(transfer("25.0", ""))
	if c.Task.ID != first {
		t.Error("the same assignment gave another task")
	}

	for _, tc := range []struct {
		code   protocol.Code
		change func(*protocol.Proposal)
	}{
		{protocol.NoOpenTask, func(p *protocol.Proposal) { p.Task = "t_other" }},
		{protocol.WrongStep, func(p *protocol.Proposal) { p.Step = "confirm" }},
		{protocol.StaleObservation, func(p *protocol.Proposal) { p.Observation.Sequence-- }},
		{protocol.StaleObservation, func(p *protocol.Proposal) { p.Observation.AgeMS = 31_000 }},
		{protocol.WrongPage, func(p *protocol.Proposal) { p.Observation.Route = "receipt" }},
		{protocol.ControlUnusable, func(p *protocol.Proposal) { p.Observation.Controls[0].Count = 2 }},
		{protocol.ControlUnusable, func(p *protocol.Proposal) { p.Observation.Controls[0].Disabled = true }},
		{protocol.ArgumentsDiffer, func(p *protocol.Proposal) { p.Arguments = transfer("26", "").Inputs }},
		{protocol.EffectsDiffer, func(p *protocol.Proposal) { p.Effects = []string{"moves_money"} }},
	} {
		p := c.Proposal(0)
		tc.change(&p)
		_, err := c.Propose(t.Context(), p)
		rig.Refused(t, err, tc.code)
	}

	p := c.Proposal(0)
	p.Observation.Controls[0].Title = "text from the page"
	allowed, err := c.Propose(t.Context(), p)
	rig.Must(t, err)
	if repeated, err := c.Propose(t.Context(), p); err != nil || repeated.Permit != allowed.Permit {
		t.Errorf("a repeat gave %+v, %v after %+v", repeated, err, allowed)
	}
	if strings.Contains(r.Evidence(), "text from the page") {
		t.Error("a client wrote its own text into an observation's record")
	}
}

func TestWhatVoidsAnApproval(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		happen func(customer, *bank.Bank)
		code   protocol.Code
	}{
		"the fee changes":          {func(_ customer, b *bank.Bank) { b.SetFee("9.00") }, protocol.TermsChanged},
		"another task replaces it": {func(c customer, _ *bank.Bank) { rig.Must(c.t, c.Start(transfer("26.00", "x"))) }, protocol.PermitExpired},
		"someone else signs in":    {func(c customer, _ *bank.Bank) { c.signInAs(bank.SecondUser, bank.SecondPassword) }, protocol.NoOpenTask},
		"the step takes too long":  {func(c customer, _ *bank.Bank) { storetest.Advance(c.t, c.rig.DatabaseURL, limits.LocalPermit) }, protocol.PermitExpired},
		"the session is closed":    {func(c customer, _ *bank.Bank) { rig.Must(c.t, c.Close(c.t.Context())) }, protocol.SessionEnded},
		"the workflow changes": {func(c customer, _ *bank.Bank) {
			rig.Must(c.t, c.rig.Publish(strings.Replace(string(bank.SiteFile), `"500.00"`, `"400.00"`, 1)))
		}, protocol.NoOpenTask},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, b := rig.StartBank(t)
			c := signIn(t, r)
			c.approved(transfer("25.00", "x"))
			local := c.Steps()
			tc.happen(c, b)
			_, err := c.Clear(local, c.form("25.00", "x"))
			rig.Refused(t, err, tc.code)
		})
	}
}

func TestApprovalsAndGrantsExpire(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	c := signIn(t, r)
	c.approved(transfer("1", ""))
	storetest.Advance(t, r.DatabaseURL, limits.Grant)
	_, err := c.Step(0)
	rig.Refused(t, err, protocol.ApprovalLapsed)

	rig.Must(t, c.Start(transfer("1", "")))
	storetest.Advance(t, r.DatabaseURL, limits.ApprovalWait)
	if err := r.Owner().Approve(t.Context(), c.Task.Approval.URL); err == nil {
		t.Error("an expired request was approved")
	}
	if state, err := c.State(t.Context(), time.Minute); err != nil || state.Task.Approval.Status != protocol.ApprovalExpired {
		t.Errorf("the approval is %+v, %v", state.Task.Approval, err)
	}
}

func TestUnansweredApprovalsAreCappedAcrossSessions(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	c := signIn(t, r)
	for i := range limits.ApprovalsPerSubject {
		rig.Must(t, c.Start(transfer("1", strings.Repeat("x", i))))
	}
	rig.Refused(t, signIn(t, r).Start(transfer("2", "")), protocol.RateLimited)
}

func TestABudgetFollowsItsSubjectAndRolls(t *testing.T) {
	t.Parallel()
	r, b := rig.StartBank(t, `"2000.00"`, `"1000.00"`)
	one, two, three := signIn(t, r), signIn(t, r), signIn(t, r)
	requests := []rig.Request{one.permitted("400.00", "a"), two.permitted("400.00", "b"), three.permitted("400.00", "c")}
	one.Send(requests[0])
	two.Send(requests[1])
	if got := three.Send(requests[2]); got.Refusal != protocol.BudgetExceeded || len(b.Ledger()) != 2 {
		t.Fatalf("the third transfer gave %d %s, and %d are booked", got.Status, got.Refusal, len(b.Ledger()))
	}
	storetest.Advance(t, r.DatabaseURL, 23*time.Hour)
	rig.Refused(t, signIn(t, r).Start(transfer("200.01", "")), protocol.BudgetExceeded)
	storetest.Advance(t, r.DatabaseURL, 80*time.Minute)
	rig.Must(t, signIn(t, r).Start(transfer("500.00", "")))
}

func TestRepeatingATransferMustBeMeant(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	c := signIn(t, r)
	c.Send(c.permitted("25.00", "x"))
	c.Record()
	_, err := c.Step(len(c.Task.Steps) - 1)
	rig.Refused(t, err, protocol.AlreadyDispatched)

	again := transfer("25", "x")
	rig.Refused(t, signIn(t, r).Start(again), protocol.RepeatedTask)
	again.Again = true
	rig.Must(t, signIn(t, r).Start(again))
}

func TestASessionOutlivesItsApprovalsWait(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	c := signIn(t, r)
	storetest.Advance(t, r.DatabaseURL, limits.SessionLife-time.Minute)
	rig.Must(t, c.Start(transfer("1", "")))
	storetest.Advance(t, r.DatabaseURL, limits.ApprovalWait-time.Minute)
	rig.Must(t, r.Owner().Approve(t.Context(), c.Task.Approval.URL))
	c.Steps()
}
