package supervisor

import (
	"context"
	"crypto/rand"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
)

// A Proposal asks for steps in order. The first that does not pass stops the rest.
type Proposal struct {
	// Observation is the id of the latest one that the agent was given.
	Observation string         `json:"observation"`
	Explanation string         `json:"explanation"`
	Steps       []ProposedStep `json:"steps"`
	// OnStep, if set, hears of each step as it ends.
	OnStep func(StepResult) `json:"-"`
}

// Propose takes each step to the guardian, and does those that it allows.
func (v *Supervisor) Propose(ctx context.Context, id string, p Proposal) Result {
	return v.in(ctx, id, func(s agentSession) Result { return s.takeSteps(ctx, p) })
}

func (s *session) takeSteps(ctx context.Context, p Proposal) Result {
	r := s.propose(ctx, p)
	s.showTask(&r)
	r.Remaining = len(r.Steps)
	return s.showIfAble(ctx, r)
}

func (s *session) propose(ctx context.Context, p Proposal) Result {
	results := []StepResult{}
	var r Result
	err := s.checkShown(ctx, p)
	if err == nil && s.strayed && len(s.ahead()) > 0 {
		err = s.goToStart(ctx, s.task.Start)
	}
	if err != nil {
		r, p.Steps = Failure(err), nil
	}
	synced := false
	for _, proposed := range p.Steps {
		r, synced = s.step(ctx, proposed, p.Explanation)
		results = append(results, StepResult{proposed.Step, r.Status, r.Code})
		if p.OnStep != nil {
			p.OnStep(results[len(results)-1])
		}
		if !r.Status.Passed() {
			break
		}
	}
	if !synced {
		if _, err := s.sync(ctx); err != nil && r.Status.Passed() {
			r = Failure(err)
		}
	}
	if r.Status.Passed() {
		r = s.standing()
	}
	if r.Status == NothingSent && s.underWay() && len(s.task.Dispatches) == 0 {
		r.Next += " To begin the same task afresh, start it with again set to true."
	}
	s.notePause(&r, "propose")
	s.showWrites(&r)
	r.Results = results
	return r
}

// checkFollows refuses a proposal that is empty, or that follows another observation than the latest.
func (p Proposal) checkFollows(latest string) error {
	if len(p.Steps) == 0 {
		return protocol.Refuse(protocol.BadRequest, "No step was proposed.")
	}
	if latest == "" || p.Observation != latest {
		return refuse(protocol.StaleObservation, "Propose with the id of the observation in this result.", "That observation is not the latest.")
	}
	return nil
}

// checkShown refuses if the agent decided on a page that has changed since. It covers every
// proposed control of that page now, since later on a change may be the answer to a step.
func (s *session) checkShown(ctx context.Context, p Proposal) error {
	if err := p.checkFollows(s.shown.id); err != nil {
		return err
	}
	look, err := s.tab.Observe(ctx, s.scope())
	if err != nil {
		return err
	}
	seen, ahead := s.shown.look.Observation, s.ahead()
	for _, step := range ahead[:min(len(ahead), len(p.Steps))] {
		if step.Route != seen.Route || step.Item != s.shown.item || seen.Control(step.Control).Count == 0 {
			continue
		}
		if err := look.Changed(s.shown.look, step.Control); err != nil {
			return err
		}
	}
	return nil
}

// step is one step's way from observation to permit to action. It reports whether it ended by
// asking for the guardian's record, which it does only after a write.
func (s *session) step(ctx context.Context, proposed ProposedStep, explanation string) (r Result, synced bool) {
	step := s.nextStep()
	var look *browser.Look
	var err error
	if step.ID == proposed.Step {
		look, err = s.lookFor(ctx, step)
	} else {
		look, err = s.tab.Observe(ctx, s.scope()) // No wait can help it, but refusing it is the guardian's.
	}
	if err != nil {
		return Failure(err), false
	}

	decision, err := s.ask(ctx, proposed, explanation, look)
	if err != nil {
		return Failure(err), false
	}
	if decision.Verdict != protocol.Skip {
		s.owed = &protocol.StepResult{Permit: decision.Permit}
	}
	switch {
	case step.ID != proposed.Step:
		return Failure(protocol.Refuse(protocol.WrongStep, "The task has moved on since it was last observed.")), false
	case decision.Verdict == protocol.Skip:
		s.task.Next++
		return Result{Status: Skipped}, false
	case decision.Verdict != protocol.Allow:
		return Failure(protocol.Refuse(protocol.Unavailable, "The site's decision was not understood.")), false
	}

	permitted, err := s.perform(ctx, look, step, decision.Permit)
	if permitted {
		return s.afterWrite(ctx, step, err), true
	}
	if err == nil {
		err = s.reachThen(ctx, step)
	}
	if err != nil {
		return Failure(err), false
	}
	s.owed.Done = true
	s.task.Next++
	return Result{Status: Done}, false
}

// ask puts the agent's words to the guardian, with the look and the last step's result.
func (s *session) ask(ctx context.Context, proposed ProposedStep, explanation string, look *browser.Look) (protocol.Decision, error) {
	s.sequence++
	p := protocol.Proposal{
		ID: rand.Text(), Step: proposed.Step, Arguments: proposed.Arguments, Effects: proposed.Effects,
		Explanation: explanation, Observation: look.Observation, Previous: s.owed,
	}
	p.Observation.Sequence, p.Observation.AgeMS = s.sequence, time.Since(look.At).Milliseconds()
	if s.task != nil {
		var err error
		p.Task = s.task.ID
		if p.Arguments, _, err = takeFiles(workflowNamed(s.manifest, s.task.Workflow), p.Arguments); err != nil {
			return protocol.Decision{}, err
		}
	}
	decision, err := s.guardian.Propose(ctx, p)
	if err == nil {
		s.owed = nil
	}
	return decision, err
}
