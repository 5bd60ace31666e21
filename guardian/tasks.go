package guardian

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

type taskRecord struct {
	Status     protocol.TaskStatus     `json:"status"`
	Workflow   string                  `json:"workflow"`
	Revision   string                  `json:"revision"`
	Generation int64                   `json:"generation"`
	Goal       string                  `json:"goal"`
	Inputs     match.Values            `json:"inputs"`
	Quotes     map[string]decide.Quote `json:"quotes,omitempty"`
}

// StartTask assigns a task in place of the open one, and asks for its approval if it needs one.
// login is the header of a request that carries the caller's login.
func (s *Site) StartTask(ctx context.Context, sessionID string, a protocol.Assignment, login http.Header) (protocol.State, error) {
	return onNewest(ctx, s, func(s *Site) (protocol.State, error) { return s.startTask(ctx, sessionID, a, login) })
}

func (s *Site) startTask(ctx context.Context, sessionID string, a protocol.Assignment, login http.Header) (state protocol.State, err error) {
	if err := s.Present(sessionID, s.Credentials(login)); err != nil {
		return state, err
	}
	job, refusal := s.newJob(a)
	inputsHash := s.hashValues(job.Values)
	a.Goal = job.Mask(a.Goal)

	// The first turn only looks, so that the application is not asked about a task that cannot start.
	var before decide.Login
	look := func(t *turn) (resumed bool, err error) {
		if err := t.CheckLive(t); err != nil {
			return false, err
		}
		if refusal != nil {
			return false, s.refuseTask(t, "", job, refusal)
		}
		state, before = protocol.State{}, t.Login
		if resumed = t.Resumes(t, a, inputsHash); resumed {
			state = s.state(t)
		}
		return resumed, nil
	}
	err = s.change(sessionID, func(t *turn) error {
		_, err := look(t)
		return err
	})
	if err != nil || state.Task != nil {
		return state, err
	}

	quotedFor := before
	task, refusal := s.newTask(ctx, sessionID, a, job, quotedFor, login)
	err = s.change(sessionID, func(t *turn) error {
		if resumed, err := look(t); resumed || err != nil {
			return err
		}
		if t.Login.ID != quotedFor.ID || t.Login.User != quotedFor.User {
			return protocol.Refuse(protocol.LoginChanged, "The login changed while the task was starting.")
		}
		if err := s.assign(t, job, task); err != nil {
			return s.refuseTask(t, subjectOf(job, task), job, err)
		}
		state = s.state(t)
		return nil
	})
	return state, err
}

func (s *Site) refuseTask(t *turn, subject string, job decide.Job, err error) error {
	if refusal := protocol.AsProblem(err); refusal != nil {
		s.remember(t, subject, "refused: "+string(refusal.Code), job)
	}
	return err
}

func (s *Site) newJob(a protocol.Assignment) (job decide.Job, err error) {
	if len(a.Goal) > limits.Goal {
		return job, protocol.Refuse(protocol.TooLarge, "A goal may have %d bytes.", limits.Goal)
	}
	workflow, err := s.workflow(a.Workflow)
	if err != nil {
		return job, err
	}
	return jobFor(workflow, a.Inputs)
}

func jobFor(workflow *workflows.Workflow, inputs protocol.Inputs) (job decide.Job, err error) {
	job.Workflow = workflow
	if job.Values, err = workflow.Bind(inputs); err == nil {
		job.Plan, err = job.Workflow.Plan(job.Values)
	}
	if err != nil {
		return job, protocol.Refuse(protocol.InvalidInput, "%.2000s", err)
	}
	for _, send := range job.Guarded() {
		if err := send.Operation.CheckInputRules(job.Values); err != nil {
			return job, protocol.Refuse(protocol.RuleFailed, "%s", err)
		}
	}
	return job, nil
}

// newTask asks the application about each operation, and the record about earlier tries.
func (s *Site) newTask(ctx context.Context, sessionID string, a protocol.Assignment, job decide.Job, held decide.Login, login http.Header) (decide.Task, error) {
	task := s.taskFor(a.Workflow, a.Goal, job)
	for _, send := range job.Guarded() {
		quote, err := s.quote(ctx, send.Operation, job, caller{subject: held.User}, login)
		if err != nil {
			return task, err
		}
		task.Quotes[send.Operation.Name] = quote
	}
	task.RepeatKey = s.g.keys.Fingerprint("repeat", s.origin, a.Workflow, cmp.Or(subjectOf(job, task), held.ID, sessionID), task.InputsHash)
	return task, s.checkRepeat(ctx, task.RepeatKey, a.Again)
}

func (s *Site) taskFor(workflow, goal string, job decide.Job) decide.Task {
	return decide.Task{
		ID: newID("t"), Workflow: workflow, Revision: job.Workflow.Revision, Goal: goal,
		InputsHash: s.hashValues(job.Values), Quotes: map[string]decide.Quote{}, Steps: len(job.Steps),
	}
}

func (s *Site) checkRepeat(ctx context.Context, key string, meant bool) error {
	earlier, err := s.g.store.LastRepeat(ctx, key, limits.RepeatWindow)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err != nil:
		return err
	case earlier.Outcome == string(protocol.Pending):
		return protocol.Refuse(protocol.UncertainDispatch, "The same task was just sent as dispatch %s, which has no outcome yet.", earlier.ID)
	case !meant:
		return protocol.Refuse(protocol.RepeatedTask, "The same task went through at %s. Set again to repeat it.", earlier.SentAt.UTC().Format("15:04:05 UTC"))
	}
	return nil
}

// assign makes the task the session's, unless a budget, an uncertain dispatch or a cap is in its way.
func (s *Site) assign(t *turn, job decide.Job, task decide.Task) error {
	if err := cmp.Or(t.checkHolds(t.Subject), t.checkHolds(subjectOf(job, task))); err != nil {
		return err
	}
	if _, err := s.charges(t, job.Values, task.Quotes, job.Guarded()); err != nil {
		return err
	}
	request, err := s.prepareApproval(t, job, task)
	if err != nil {
		return err
	}
	t.voidTask("Another task replaced it.")
	t.forgetSealed()
	t.Assign(&task)
	t.keepInputs(job)
	t.Subject = cmp.Or(subjectOf(job, task), t.Subject)
	t.record(evidence.Task, "", taskRecord{
		protocol.TaskOpen, task.Workflow, task.Revision, s.Generation, task.Goal, s.recordable(job), task.Quotes,
	})
	if request != nil {
		task.Approval = t.ask(request)
	}
	return nil
}

// job rebuilds the task's job. It is zero for a task that is void, and may be for one whose session has ended.
func (s *Site) job(t *turn) (job decide.Job, err error) {
	if t.Task == nil || t.Task.Void != "" || s.workflowOf(t) == nil {
		return job, nil
	}
	if job.Values, err = t.inputs(); errors.Is(err, errForgotten) && t.CheckLive(t) != nil {
		return job, nil
	} else if err != nil {
		return job, err
	}
	job.Workflow = s.workflowOf(t)
	job.Plan, err = job.Workflow.Plan(job.Values)
	return job, err
}
