package supervisor

import (
	"context"
	"slices"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// Await waits for a person's decision, or for an uncertain write to be settled. It never acts.
// progress, if set, is called now and then while it waits.
func (v *Supervisor) Await(ctx context.Context, id string, timeout time.Duration, progress func(waited time.Duration)) Result {
	return v.in(ctx, id, func(s *session) Result {
		r := s.await(ctx, timeout, progress)
		s.showTask(&r)
		s.showWrites(&r)
		return s.showIfAble(ctx, r)
	})
}

func (s *session) await(ctx context.Context, timeout time.Duration, progress func(time.Duration)) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.waits, cancel)()

	began := time.Now()
	state, err := s.sync(ctx)
	for err == nil {
		r := s.decision(state)
		left := timeout - time.Since(began)
		if (r.Status != Pending && r.Status != Uncertain) || left <= 0 {
			return r
		}
		if progress != nil {
			progress(time.Since(began))
		}
		state, err = s.readState(ctx, func() (protocol.State, error) { return s.guardian.State(ctx, min(left, limits.Progress)) })
	}
	if s.waits.Err() != nil {
		return Failure(protocol.Refuse(protocol.SessionEnded, "The session was closed during the wait."))
	}
	return Failure(err)
}

func (s *session) decision(state protocol.State) Result {
	if err := ended(state); err != nil {
		return Failure(err)
	}
	if s.task == nil && s.held != nil {
		return Failure(s.held)
	} else if s.task == nil {
		return s.standing()
	}
	if slices.ContainsFunc(s.task.Dispatches, func(d protocol.Dispatch) bool { return d.Outcome == protocol.Pending }) {
		return Result{Status: Pending, Detail: "The application has not answered yet.", Next: "Call await_decision again."}
	}
	var status protocol.ApprovalStatus
	if s.task.Approval != nil && judge(s.task.Dispatches).Status.Passed() {
		status = s.task.Approval.Status
	}
	switch {
	case status == protocol.ApprovalDenied:
		return decided(Denied, protocol.Refuse(protocol.ApprovalRefused, "A person denied the request."))
	case s.held != nil && status != protocol.ApprovalPending && judge(s.task.Dispatches).Status.Passed():
		return Failure(s.held)
	case s.task.Status != protocol.TaskOpen && (status != protocol.ApprovalExpired || len(s.task.Dispatches) > 0):
		return s.standing()
	case status == protocol.ApprovalExpired, status == protocol.ApprovalVoid:
		return decided(Expired, protocol.Refuse(protocol.ApprovalLapsed, "The approval's time ran out."))
	case status == protocol.ApprovalPending:
		return Result{Status: Pending, Next: "Make sure that your user has the approval link, then call await_decision again."}
	case s.task.Approval == nil:
		return Result{Status: Approved, Detail: "This task needs no approval.", Next: s.advice()}
	}
	return Result{Status: Approved, Next: s.advice()}
}

func decided(status Status, p *protocol.Problem) Result {
	r := Failure(p)
	r.Status = status
	return r
}
