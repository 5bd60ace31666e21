package supervisor

import (
	"context"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// Await waits for a person's decision, or for an uncertain write to be settled. It never acts.
// progress, if set, is called now and then while it waits.
func (v *Supervisor) Await(ctx context.Context, id string, timeout time.Duration, progress func(waited time.Duration)) Result {
	return v.in(ctx, id, func(s agentSession) Result { return s.await(ctx, timeout, progress) })
}

func (s *session) await(ctx context.Context, timeout time.Duration, progress func(time.Duration)) Result {
	r := s.keepAsking(ctx, timeout, progress, s.askRecord)
	s.showTask(&r)
	s.showWrites(&r)
	return s.showIfAble(ctx, r)
}

// keepAsking asks until nothing is left to wait for, or the time is up. Each question but the
// first may take wait to be answered.
func (s *core) keepAsking(ctx context.Context, timeout time.Duration, progress func(time.Duration), ask func(ctx context.Context, wait time.Duration) (r Result, waiting bool)) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.waits, cancel)()

	began := time.Now()
	r, waiting := ask(ctx, 0)
	for left := timeout - time.Since(began); waiting && left > 0; left = timeout - time.Since(began) {
		if progress != nil {
			progress(time.Since(began))
		}
		r, waiting = ask(ctx, min(left, limits.Progress))
	}
	if r.Code == protocol.Unavailable && s.waits.Err() != nil {
		return Failure(protocol.Refuse(protocol.SessionEnded, "The session was closed during the wait."))
	}
	return r
}

func (s *core) askRecord(ctx context.Context, wait time.Duration) (r Result, waiting bool) {
	state, err := s.stateAfter(ctx, wait)
	if err != nil {
		return Failure(err), false
	}
	r = s.decision(state)
	return r, r.Status == Pending || r.Status == Uncertain
}

// stateAfter reads the record once it has changed, or wait is over.
func (s *core) stateAfter(ctx context.Context, wait time.Duration) (protocol.State, error) {
	if wait == 0 {
		return s.sync(ctx)
	}
	return s.readState(ctx, func() (protocol.State, error) { return s.guardian.State(ctx, wait) })
}

func (s *core) decision(state protocol.State) Result {
	if err := ended(state); err != nil {
		return Failure(err)
	}
	if s.task == nil && s.held != nil {
		return Failure(s.held)
	} else if s.task == nil {
		return s.standing()
	}
	if s.inFlight() {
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
