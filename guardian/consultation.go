package guardian

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review"
	"halfspan/workflows/limits"
)

// Who decided.
const (
	byRules  = "rules"
	byModel  = "rules and model"
	byPerson = "rules and person"
)

var errAskModel = errors.New("the model must be asked")

// A consultation carries a case out of one turn, and the model's opinion into the next. Nothing
// is locked in between, and the second turn makes every check again.
type consultation struct {
	*Site
	// asked is the task and step that the case is of.
	asked     [2]string
	subject   string
	question  review.Case
	opinion   *review.Opinion
	decidedBy string
}

// decide takes a turn, and a second one after asking the model if the first calls for that.
// If the model objects, stopped is called in place of do, to record what was asked.
func (c *consultation) decide(ctx context.Context, sessionID string, do func(*turn) error, stopped func(*turn, decide.Job, *protocol.Problem)) error {
	err := c.change(sessionID, do)
	if !errors.Is(err, errAskModel) {
		return err
	}
	// An allow waits for the verdicts that were asked for before it, so that an agent gains nothing
	// by asking in many sessions at once.
	earlier, applied := c.g.reviews.join(c.subject)
	defer applied()
	// A client must not be able to discard a verdict by hanging up.
	c.opinion = new(c.askModel(context.WithoutCancel(ctx)))
	if c.opinion.Verdict == review.Allow {
		<-earlier
		return c.change(sessionID, func(t *turn) error {
			t.record(evidence.Review, "", c.opinion)
			return do(t)
		})
	}
	// An objection stands even if the site file has changed meanwhile.
	err = c.g.change(sessionID, func(t *turn) error {
		job, _ := c.job(t) // It serves only to mask the record, and stop reports its error.
		t.record(evidence.Review, "", c.opinion)
		err := c.stop(t, *c.opinion)
		if refusal := protocol.AsProblem(err); refusal != nil {
			stopped(t, job, refusal)
		}
		return err
	})
	if c.opinion.Verdict == review.Terminate && protocol.AsProblem(err) != nil {
		c.g.mirror.setTerminated(sessionID, true)
	}
	return err
}

// consult comes after a step has passed every programmed check. It returns nil if the step may go
// on. atRequest says whether this is the review of the step's held request, or its proposal.
func (c *consultation) consult(t *turn, job decide.Job, explanation string, atRequest bool) error {
	c.decidedBy = byRules
	step := job.Steps[t.Task.Next]
	if c.panel == nil || job.NeedsApproval() != atRequest || (c.File.Review.EffectsOnly && len(step.Effects)+len(t.Unsent(job)) == 0) {
		return nil
	}
	if t.Task.Approval.Excuses(step.ID) {
		c.decidedBy = byPerson
		return nil
	}
	if about := [2]string{t.Task.ID, step.ID}; c.opinion == nil {
		c.asked = about
	} else if c.asked == about {
		c.decidedBy = byModel
		return nil
	} else {
		return protocol.Refuse(protocol.WrongStep, "The task moved on while its step was being reviewed.")
	}

	c.question = review.NewCase(job.Workflow, step, job.Values)
	c.question.Goal, c.question.Explanation, c.question.History = job.Mask(t.Task.Goal), job.Mask(explanation), t.history()
	c.question.Facts = map[string]string{}
	for _, send := range job.Guarded() {
		maps.Copy(c.question.Facts, t.Task.Quotes[send.Operation.Name].Facts)
		maps.Copy(c.question.Facts, send.Operation.Facts)
	}
	for name, fact := range c.question.Facts {
		c.question.Facts[name] = job.Mask(fact)
	}

	c.subject = t.reviewed("")
	one, settings := decimal.NewFromInt(1), c.File.Review
	calls := []cost{{"calls " + c.subject, limits.ModelCallWindow, one}, {"calls " + t.Site, limits.ModelCallWindow, one}}
	if !t.affords(calls[0], int64(settings.SubjectCalls)) || !t.affords(calls[1], int64(settings.SiteCalls)) {
		opinion := c.panel.Unanswered("the cap on calls to it has been reached")
		t.record(evidence.Review, "", opinion)
		return c.stop(t, opinion)
	}
	t.pay(calls)
	return errAskModel
}

// stop holds the subject even if the task or the session has ended meanwhile, since the agent may
// have ended it to get away.
func (c *consultation) stop(t *turn, opinion review.Opinion) error {
	q := c.question
	h := Hold{ID: newID("h"), Verdict: opinion.Verdict, Reason: opinion.Reason, Workflow: q.Workflow, Goal: q.Goal, Step: q.Step}
	for _, name := range slices.Sorted(maps.Keys(q.Inputs)) {
		h.Inputs = append(h.Inputs, decide.Term{Label: name, Value: q.Inputs[name]})
	}
	job, err := c.job(t)
	if err != nil {
		return err
	}
	c.remember(t, "", "review said "+string(opinion.Verdict), job)
	if opinion.Verdict == review.Terminate {
		t.hold(h, nil)
		t.terminate(opinion.Reason)
		return protocol.Refuse(protocol.Terminated, "The site's review terminated this session.")
	}
	if refusal := t.checkHolds(t.Subject); refusal != nil {
		return refusal // A review that ran beside this one has paused it already.
	}
	if t.CheckOpen(t) != nil || job.Workflow == nil || c.asked != [2]string{t.Task.ID, job.Steps[t.Task.Next].ID} {
		t.hold(h, nil)
		return t.pausedBy(nil)
	}

	// The new request takes the place of any grant, and so covers the task's terms too.
	terms, err := c.terms(t, job, *t.Task)
	if err != nil {
		return err
	}
	terms.Pause = &decide.Pause{Step: q.Step, Action: terms.Steps[t.Task.Next], Reason: opinion.Reason, Explanation: q.Explanation}
	t.closeApproval(protocol.ApprovalVoid)
	t.Task.Local, t.Task.Approval = nil, t.ask(&draft{terms: terms})
	t.Task.Approval.Hold, t.Task.Approval.Step = h.ID, q.Step
	t.hold(h, t.Task.Approval.View(t))
	return t.pausedBy(t.Task.Approval.View(t))
}

func (c *consultation) askModel(ctx context.Context) review.Opinion {
	began := time.Now()
	opinion := c.panel.Judge(ctx, c.question)
	result := string(opinion.Verdict)
	if opinion.Failed {
		result = "failed"
	}
	if c.g.observer != nil {
		c.g.observer.Reviewed(result, time.Since(began))
	}
	return opinion
}
