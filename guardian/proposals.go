package guardian

import (
	"context"
	"errors"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

type proposalRecord struct {
	ID          string   `json:"id"`
	Step        string   `json:"step"`
	Observation int64    `json:"observation"`
	Effects     []string `json:"effects,omitempty"`
	Explanation string   `json:"explanation"`
}

type decisionRecord struct {
	Proposal  string           `json:"proposal"`
	Verdict   protocol.Verdict `json:"verdict"`
	DecidedBy string           `json:"decided_by"`
	Permit    string           `json:"permit,omitempty"`
	ExpiresAt time.Time        `json:"expires_at,omitzero"`
	Code      protocol.Code    `json:"code,omitempty"`
	Detail    string           `json:"detail,omitempty"`
}

const refused protocol.Verdict = "refuse"

var errInFlight = errors.New("the last step's dispatch has no outcome yet")

// Propose decides on one step, in one commit that also takes the last step's result.
func (s *Site) Propose(ctx context.Context, sessionID string, p protocol.Proposal) (protocol.Decision, error) {
	if err := checkShape(p); err != nil {
		return protocol.Decision{}, err
	}
	propose := func(s *Site) (protocol.Decision, error) { return s.propose(ctx, sessionID, p) }
	decision, err := onNewest(ctx, s, propose)
	if errors.Is(err, errInFlight) {
		if _, err = s.await(ctx, sessionID, limits.Wait, inFlight); err == nil {
			decision, err = onNewest(ctx, s, propose)
		}
	}
	return decision, err
}

// propose is a proposal's way from check to review to permit.
func (s *Site) propose(ctx context.Context, sessionID string, p protocol.Proposal) (protocol.Decision, error) {
	model := &consultation{Site: s}
	return s.answerOnce(ctx, sessionID, p, model, func(t *turn, job decide.Job) (none protocol.Decision, err error) {
		if err := t.checkHolds(t.Subject); err != nil {
			return none, err
		}
		verdict, err := t.CheckProposal(t, job, p)
		if err != nil {
			return none, err
		}
		if verdict == protocol.Allow {
			if _, err := s.charges(t, job.Values, t.Task.Quotes, t.Unsent(job)); err != nil {
				return none, err
			}
			if err := model.consult(t, job, p.Explanation, false); err != nil {
				return none, err
			}
		}
		return s.permitStep(t, job, verdict, p), nil
	})
}

// answerOnce takes the last step's result, and records what judge answers. A proposal that is
// repeated gets its first answer.
func (s *Site) answerOnce(
	ctx context.Context, sessionID string, p protocol.Proposal, model *consultation, judge func(*turn, decide.Job) (protocol.Decision, error),
) (protocol.Decision, error) {
	var answer decide.Answer
	err := model.decide(ctx, sessionID, func(t *turn) error {
		var repeated bool
		if answer, repeated = t.Answered(p.ID); repeated {
			return nil
		}
		if err := t.CheckLive(t); err != nil {
			return err
		}
		if t.InFlight() {
			return errInFlight
		}
		job, err := s.job(t)
		if err != nil {
			return err
		}
		t.report(job, p.Previous)
		model.decidedBy = byRules
		decision, err := judge(t, job)
		if answer = (decide.Answer{Proposal: p.ID, Decision: decision, Refusal: protocol.AsProblem(err)}); err != nil && answer.Refusal == nil {
			return err
		}
		s.recordProposal(t, job, p, answer, model.decidedBy)
		return nil
	}, func(t *turn, job decide.Job, refusal *protocol.Problem) {
		s.recordProposal(t, job, p, decide.Answer{Proposal: p.ID, Refusal: refusal}, byModel)
	})
	if err == nil && answer.Refusal != nil {
		err = answer.Refusal
	}
	return answer.Decision, err
}

func (s *Site) permitStep(t *turn, job decide.Job, verdict protocol.Verdict, p protocol.Proposal) protocol.Decision {
	decision := t.Carry(t, verdict, newID("p"))
	if s.panel != nil && t.Task.Local != nil {
		t.Task.Local.Explanation = job.Mask(p.Explanation)
	}
	if t.Task.Approval != nil && !job.NeedsApproval() {
		t.closeApproval(protocol.ApprovalUsed) // It was a pause's, and was for this one proposal.
	}
	return decision
}

func checkShape(p protocol.Proposal) error {
	effects := 0
	for _, effect := range p.Effects {
		effects += len(effect) + 1
	}
	switch {
	case p.ID == "" || len(p.ID) > limits.ClientID:
		return protocol.Refuse(protocol.BadRequest, "A proposal needs an id of at most %d bytes.", limits.ClientID)
	case max(len(p.Explanation), len(p.Step), effects) > limits.Explanation:
		return protocol.Refuse(protocol.TooLarge, "An explanation, a step or a list of effects may have %d bytes.", limits.Explanation)
	}
	return nil
}

// recordProposal leaves the arguments out: they either are the task's inputs, or are refused by name.
func (s *Site) recordProposal(t *turn, job decide.Job, p protocol.Proposal, answer decide.Answer, decidedBy string) {
	t.Remember(answer)
	t.Observation = max(t.Observation, p.Observation.Sequence)
	if t.Task != nil {
		t.Task.Proposals++
	}
	decision := decisionRecord{
		Proposal: p.ID, Verdict: answer.Decision.Verdict, DecidedBy: decidedBy, Permit: answer.Decision.Permit, ExpiresAt: answer.Decision.ExpiresAt,
	}
	if answer.Refusal != nil {
		t.Refusals++
		decision.Verdict, decision.Code, decision.Detail = refused, answer.Refusal.Code, answer.Refusal.Detail
	}
	t.record(evidence.Observation, "", s.configured(p.Observation))
	t.record(evidence.Proposal, "", proposalRecord{p.ID, p.Step, p.Observation.Sequence, p.Effects, job.Mask(p.Explanation)})
	t.record(evidence.Decision, "", decision)
	t.tell(func(o Observer) { o.Decided(decision.Verdict) })
}

// configured keeps the counts and flags of an observation, and takes every text from the site
// file, so that no client can write page text into the record.
func (s *Site) configured(claimed page.Observation) page.Observation {
	route, _ := s.File.Route(claimed.Route)
	seen := page.Observation{Sequence: claimed.Sequence, AgeMS: claimed.AgeMS, Route: route.Name, Template: route.Path.String()}
	for _, control := range route.Controls {
		state := claimed.Control(control.Name)
		state.Title, state.Locator = control.Title, control.Locator
		seen.Controls = append(seen.Controls, state)
	}
	return seen
}

// Report takes a step's result, and returns the state once no dispatch is in flight.
func (s *Site) Report(ctx context.Context, sessionID string, result protocol.StepResult) (protocol.State, error) {
	state, err := onNewest(ctx, s, func(s *Site) (state protocol.State, err error) {
		err = s.change(sessionID, func(t *turn) error {
			job, err := s.job(t)
			if err == nil && t.CheckLive(t) == nil {
				t.report(job, &result)
			}
			state = s.state(t)
			return err
		})
		return state, err
	})
	if err != nil || !inFlight(state) {
		return state, err
	}
	return s.await(ctx, sessionID, limits.Wait, inFlight)
}

func (t *turn) report(job decide.Job, result *protocol.StepResult) {
	if result != nil && t.Report(job, *result) {
		t.record(evidence.Result, "", *result)
	}
}
