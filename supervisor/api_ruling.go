package supervisor

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

const getConsent = "Give your user the consent link, then call await_decision."

// consents remembers, for all sessions, the delegations that consent links have made or would make.
type consents struct {
	mu  sync.Mutex
	ids map[[2]string][]string // by origin and operation, the likeliest first
}

func (c *consents) of(origin, operation string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.ids[[2]string{origin, operation}])
}

func (c *consents) prefer(origin, operation, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ids == nil {
		c.ids = map[[2]string][]string{}
	}
	key := [2]string{origin, operation}
	ids := slices.Insert(slices.DeleteFunc(c.ids[key], func(other string) bool { return other == id }), 0, id)
	c.ids[key] = ids[:min(len(ids), limits.ConsentLinks)]
}

func (c *consents) forget(origin, operation, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if key := [2]string{origin, operation}; c.ids[key] != nil {
		c.ids[key] = slices.DeleteFunc(c.ids[key], func(other string) bool { return other == id })
	}
}

// An awaitedConsent holds a call back until a person has consented.
type awaitedConsent struct {
	Consent
	call protocol.Call
}

func (s *apiSession) start(ctx context.Context, a protocol.Assignment) Result {
	r, err := s.startCall(ctx, a)
	if err != nil {
		r = Failure(err)
	}
	if r.Status != OK {
		return s.show(r)
	}
	return s.showCall(r)
}

func (s *apiSession) startCall(ctx context.Context, a protocol.Assignment) (Result, error) {
	s.awaited = nil
	if c := s.call; c != nil && c.Operation == a.Workflow && maps.EqualFunc(c.Inputs, a.Inputs, slices.Equal) {
		if r, stands, err := s.resume(ctx, a.Again); stands || err != nil {
			return r, err
		}
	}
	// A call that was sent stays until another replaces it, so that its outcome can be awaited.
	if s.call != nil && !s.call.sent {
		s.call, s.task = nil, nil
		_ = s.withdraw(ctx) // It would still expire.
	}
	if workflowNamed(s.manifest, a.Workflow).Name == "" || time.Since(s.manifestAt) > limits.FreshPage {
		if err := s.loadManifest(ctx); err != nil {
			return Result{}, err
		}
	}
	s.rememberSensitive(workflowNamed(s.manifest, a.Workflow), a.Inputs)
	call := protocol.Call{Operation: a.Workflow, Inputs: a.Inputs, Goal: a.Goal, Again: a.Again}
	ruling, err := s.ask(ctx, &call)
	if err != nil {
		return Result{}, err
	}
	return s.follow(ctx, call, ruling)
}

// resume answers a start_task that repeats the session's call, if that call still stands.
func (s *apiSession) resume(ctx context.Context, again bool) (r Result, stands bool, err error) {
	switch c := s.call; {
	case c.sent && s.mayYetArrive():
		// The guardian cannot refuse a repeat of what has not reached it yet.
		if _, err := s.sync(ctx); err != nil {
			return r, false, err
		}
		return s.outcome(), s.mayYetArrive(), nil
	case c.sent || again:
	case c.hasPermit():
		return s.tell(protocol.Ruling{Decision: protocol.Allow}), true, nil
	case c.Pending != "":
		ruling, err := s.agent.Decide(ctx, c.Call)
		if err != nil || ruling.Next.Token == "" {
			return r, false, err
		}
		r, err = s.follow(ctx, c.Call, ruling)
		return r, true, err
	}
	return r, false, nil
}

// ask gets a ruling under the first delegation that covers the call, and names that in the call.
func (s *apiSession) ask(ctx context.Context, call *protocol.Call) (ruling protocol.Ruling, err error) {
	given := strings.FieldsFunc(s.secret(delegationSecret), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	ids := slices.Concat(given, s.consents.of(s.origin, call.Operation))
	if len(ids) == 0 {
		ids = []string{""}
	}
	for _, call.Delegation = range ids {
		if ruling, err = s.agent.Decide(ctx, *call); err != nil || ruling.Decision != protocol.NeedsConsent {
			break
		}
	}
	if ruling.Code == protocol.ApprovalRefused {
		s.consents.forget(s.origin, call.Operation, call.Delegation) // It was declined, and the next call may ask anew.
	}
	if ruling.Next.Token != "" && !slices.Contains(given, call.Delegation) {
		s.consents.prefer(s.origin, call.Operation, call.Delegation)
	}
	return ruling, err
}

// follow takes up what a ruling opens: a wait for consent, or a task.
func (s *apiSession) follow(ctx context.Context, call protocol.Call, ruling protocol.Ruling) (Result, error) {
	next := ruling.Next
	if ruling.Decision == protocol.NeedsConsent {
		s.consents.prefer(s.origin, call.Operation, next.Delegation)
		call.Pending = ""
		s.awaited = &awaitedConsent{Consent{next.URL, next.Delegation, next.ExpiresAt}, call}
	}
	if ruling.Decision != protocol.Allow && ruling.Decision != protocol.NeedsApproval {
		return s.tell(ruling), nil
	}
	ruledAt, record := time.Now(), s.client.Record(next.Token)
	state, err := record.State(ctx, 0)
	if err != nil {
		return Result{}, err
	}
	if state.Task == nil || len(state.Task.Steps) != 1 {
		return Result{}, protocol.Refuse(protocol.Unavailable, "The site answered without a task of one step.")
	}
	if next.Pending != "" {
		call.Pending = next.Pending
		s.asking.Store(record)
	}
	s.call, s.guardian, s.task, s.answer = &apiCall{Call: call, grant: next, ruledAt: ruledAt}, record, state.Task, ""
	s.rememberSensitive(workflowNamed(s.manifest, call.Operation), s.task.Inputs)
	return s.tell(ruling), nil
}

// tell puts a ruling in the terms of the tools.
func (s *apiSession) tell(ruling protocol.Ruling) Result {
	r := Result{Status: Refused, Detail: ruling.Detail}
	switch ruling.Decision {
	case protocol.Allow, protocol.NeedsApproval:
		r.Status, r.Next, r.Approval = OK, s.advice(), s.task.Approval
	case protocol.NeedsAuthentication:
		r.Detail, r.Next = "The site does not accept the agent's credential.", "Tell your user to put a current agent_credential in the secrets file, and to restart Halfspan."
	case protocol.NeedsConsent:
		r.Consent, r.Next = &s.awaited.Consent, getConsent
	case protocol.NeedsInput:
		r.Fields, r.Next = ruling.Next.Fields, "Start the task again with the missing inputs too."
	case protocol.NarrowerOffered:
		r.Offer, r.Next = ruling.Next.Inputs, "Nothing is accepted yet. If your user agrees, start the task again with the offered inputs in place of yours."
	case protocol.Deny:
		r = Failure(protocol.Refuse(ruling.Code, "%s", ruling.Detail))
		if r.Reason = ruling.Code; r.Status == Paused || r.Next == "" {
			r.Next = "Tell your user. Start the task again once the site's owner has cleared the cause."
		}
	default:
		return Failure(protocol.Refuse(protocol.Unavailable, "The site's decision was not understood."))
	}
	r.Code = protocol.Code(ruling.Decision)
	return r
}

func (s *apiSession) await(ctx context.Context, timeout time.Duration, progress func(time.Duration)) Result {
	switch {
	case s.awaited != nil:
		r := s.keepAsking(ctx, timeout, progress, s.askConsent)
		if r.Status != Approved && r.Status != Pending {
			return s.show(r)
		}
		return s.showCall(r)
	case s.call == nil:
		return s.show(s.standing())
	case s.call.sent:
		return s.showCall(s.keepAsking(ctx, timeout, progress, s.askOutcome))
	}
	return s.showCall(s.keepAsking(ctx, timeout, progress, s.askRecord))
}

// askConsent asks for the ruling again. Once there is consent, it tells what that ruling is.
func (s *apiSession) askConsent(ctx context.Context, wait time.Duration) (r Result, waiting bool) {
	pause(ctx, min(wait, limits.ConsentPoll))
	awaited := s.awaited
	ruling, err := s.ask(ctx, &awaited.call)
	switch {
	case err != nil:
		return Failure(err), false
	case ruling.Decision == protocol.NeedsConsent && time.Now().Before(awaited.ExpiresAt):
		return Result{Status: Pending, Code: protocol.Code(ruling.Decision), Consent: &awaited.Consent, Next: "Make sure that your user has the consent link, then call await_decision again."}, true
	case ruling.Decision == protocol.NeedsConsent:
		s.awaited = nil
		return decided(Expired, refuse(protocol.ApprovalLapsed, "Start the task again for a new link.", "The consent link's time ran out.")), false
	}
	if r, err = s.follow(ctx, awaited.call, ruling); err != nil {
		return Failure(err), false
	}
	s.awaited = nil
	switch ruling.Decision {
	case protocol.Allow:
		r.Status = Approved
	case protocol.NeedsApproval:
		r.Status = Pending // The wait ends all the same: the user needs this new link.
	default:
	}
	return r, false
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
