package supervisor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

const doNotRepeat = "Do not repeat it. Call await_decision to see whether it settles, and tell your user."

// sync gives the guardian any result that it is owed, and takes its record of the task. It goes on
// briefly after ctx has ended, since a caller who leaves still needs to know what was sent.
func (s *core) sync(ctx context.Context) (protocol.State, error) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(limits.Parting, cancel) })()

	if s.owed != nil {
		state, err := s.readState(lingering, func() (protocol.State, error) { return s.guardian.Report(lingering, *s.owed) })
		if mayPass(err) {
			return state, err
		}
		if s.owed = nil; err == nil {
			return state, nil
		}
	}
	return s.readState(lingering, func() (protocol.State, error) { return s.guardian.State(lingering, 0) })
}

// readState makes a call that is harmless to repeat until the guardian answers it.
func (s *core) readState(ctx context.Context, call func() (protocol.State, error)) (protocol.State, error) {
	state, err := call()
	for try := 0; mayPass(err) && try < limits.Retries; try++ {
		select {
		case <-ctx.Done():
			return state, err
		case <-time.After(limits.RetryPause):
		}
		state, err = call()
	}
	if err == nil && state.Task == nil && s.oneTask {
		return state, protocol.Refuse(protocol.NoOpenTask, "The site no longer has a record of the call.")
	}
	if err == nil {
		s.task = state.Task
	}
	return state, err
}

// mayPass reports whether err is an outage, and not an answer.
func mayPass(err error) bool {
	p := protocol.AsProblem(err)
	return err != nil && (p == nil || p.Code == protocol.Unavailable || p.Code == protocol.RateLimited)
}

// afterWrite says how a step ended once one of its requests has left with a permit. The guardian's
// record decides; what the browser saw, pageErr, only explains a write that the record lacks.
func (s *session) afterWrite(ctx context.Context, step protocol.Step, pageErr error) Result {
	s.owed.Done = true
	at, task := s.task.Next, s.task.ID
	if _, err := s.sync(ctx); err != nil || s.task == nil || s.task.ID != task {
		return unrecorded(step.ID, err)
	}
	own := slices.DeleteFunc(slices.Clone(s.task.Dispatches), func(d protocol.Dispatch) bool { return d.Step != step.ID })
	r := judge(own)
	switch {
	case !r.Status.Passed():
		return r
	case s.task.Next > at:
		// The write stands wherever the page ends. The next step or the observation shows where.
		if pageErr == nil {
			_ = s.reachThen(ctx, step)
		}
		return r
	case len(own) > 0 && (pageErr == nil || problemOf(pageErr).Code == protocol.NothingSent):
		return Result{Status: Failed, Code: protocol.DispatchFailed, Detail: "The step did not finish, but some of its writes were made.", Next: "Do not repeat it. Tell your user."}
	case pageErr == nil:
		return Failure(refuse(protocol.NothingSent, "Tell your user.", "The site has no record of the request of step %s.", step.ID))
	}
	return Failure(pageErr)
}

// unrecorded is the outcome of a step whose record cannot be had. err may be nil.
func unrecorded(step string, err error) Result {
	r := Result{Status: Uncertain, Code: protocol.UncertainDispatch, Next: doNotRepeat}
	r.add("The request of step %s left with a permit, and the site's record of it cannot be read.", step)
	if err != nil {
		r.add("%s", problemOf(err).Detail)
	}
	return r
}

// judge returns the worst outcome among the dispatches.
func judge(dispatches []protocol.Dispatch) Result {
	for _, outcome := range []protocol.Outcome{protocol.Uncertain, protocol.Pending, protocol.Failed, protocol.NotSent, protocol.Responded} {
		i := slices.IndexFunc(dispatches, func(d protocol.Dispatch) bool { return d.Outcome == outcome })
		if i < 0 {
			continue
		}
		r := Result{HTTPStatus: dispatches[i].HTTPStatus}
		switch operation := dispatches[i].Operation; outcome {
		case protocol.Responded:
			r.Status, r.Next = Responded, "Do not repeat it. Read the page to confirm it."
			r.add("The application answered %s with HTTP %d. Success is unconfirmed.", operation, r.HTTPStatus)
		case protocol.Failed:
			r.Status, r.Code, r.Next = Failed, protocol.DispatchFailed, "Tell your user. A new task can try again once the cause is mended."
			r.add("The application rejected %s, with HTTP %d.", operation, r.HTTPStatus)
		case protocol.NotSent:
			r.Status, r.Code, r.Next = Failed, protocol.DispatchFailed, "Start the task again once the application is up."
			r.add("The application could not be reached, so %s was not sent.", operation)
		default:
			r.Status, r.Code, r.Next = Uncertain, protocol.UncertainDispatch, doNotRepeat
			r.add("It is not known whether %s took effect.", operation)
		}
		return r
	}
	return Result{Status: Done}
}

// standing sums up the task from the guardian's record.
func (s *core) standing() Result {
	if s.task == nil {
		return Failure(protocol.Refuse(protocol.NoOpenTask, "The session has no task."))
	}
	r := judge(s.task.Dispatches)
	switch {
	case !r.Status.Passed():
	case s.task.Status == protocol.TaskOpen:
		r.add("The proposed steps ran, but the task is NOT finished.")
		r.Next = "Call propose with the remaining steps and this observation's id."
	case s.task.Status == protocol.TaskDone, s.task.Status == protocol.TaskResponded:
		r.Next = cmp.Or(r.Next, "The task is finished. Tell your user.")
	default:
		return Failure(protocol.Refuse(protocol.NoOpenTask, "The task has ended as %s. %s", s.task.Status, s.task.Cause))
	}
	return r
}

// showWrites adds the receipt, and keeps a refusal from hiding a write that was made before it.
func (s *core) showWrites(r *Result) {
	if s.task == nil {
		return
	}
	var made []string
	for _, d := range s.task.Dispatches {
		if d.Outcome == protocol.Succeeded || d.Outcome == protocol.Responded {
			made = append(made, d.Operation+" ("+string(d.Outcome)+")")
		}
		if r.Receipt == nil && len(d.Receipt) > 0 {
			r.Receipt = map[string]string{}
		}
		maps.Copy(r.Receipt, d.Receipt)
	}
	if len(made) > 0 && !r.Status.Passed() {
		r.add("This task has already sent, and must not repeat: %s.", strings.Join(slices.Compact(made), ", "))
	}
}

// ended returns the refusal for a session that may no longer act.
func ended(state protocol.State) error {
	switch state.Status {
	case protocol.SessionLive:
		return nil
	case protocol.SessionTerminated:
		return protocol.Refuse(protocol.Terminated, "The site has terminated this session.")
	default:
		return protocol.Refuse(protocol.SessionEnded, "The session is %s.", state.Status)
	}
}
