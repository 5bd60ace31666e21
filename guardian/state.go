package guardian

import (
	"context"
	"slices"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// State returns the record of a session. While the session waits on a person or on an outcome, it
// first waits up to wait for that to change.
func (s *Site) State(ctx context.Context, sessionID string, wait time.Duration) (protocol.State, error) {
	var first *protocol.State
	return s.await(ctx, sessionID, min(wait, limits.Wait), func(now protocol.State) bool {
		if first == nil {
			first = &now
		}
		return undecided(now) && (first.Task.ID == now.Task.ID && first.Task.Status == now.Task.Status)
	})
}

func undecided(state protocol.State) bool {
	task := state.Task
	return task != nil && (inFlight(state) || task.Status == protocol.TaskUncertain ||
		(task.Approval != nil && task.Approval.Status == protocol.ApprovalPending))
}

func inFlight(state protocol.State) bool {
	return state.Task != nil && slices.ContainsFunc(state.Task.Dispatches, func(d protocol.Dispatch) bool { return d.Outcome == protocol.Pending })
}

// await reads the state until it is no longer waiting, or the time is up. It is woken by
// notifications, and polls because an outcome on another guardian sends none.
func (s *Site) await(ctx context.Context, sessionID string, wait time.Duration, waiting func(protocol.State) bool) (protocol.State, error) {
	woken, leave := s.g.waiters.join(sessionID)
	defer leave()
	timeUp := time.After(wait)
	for poll := 5 * time.Millisecond; ; poll = min(2*poll, limits.Poll) {
		state, err := onNewest(ctx, s, func(s *Site) (state protocol.State, err error) {
			err = s.change(sessionID, func(t *turn) error {
				state = s.state(t)
				return nil
			})
			return state, err
		})
		if err != nil || !waiting(state) || wait <= 0 {
			return state, err
		}
		if !inFlight(state) {
			poll = limits.Poll
		}
		select {
		case <-woken:
		case <-time.After(poll):
		case <-timeUp:
			wait = 0
		case <-ctx.Done():
			return state, nil
		}
	}
}

func (s *Site) state(t *turn) protocol.State {
	state := protocol.State{Session: t.ID, Status: t.StatusAt(t)}
	if t.ID == "" {
		state.Status = protocol.SessionExpired
	}
	task := t.Task
	if task == nil {
		return state
	}
	state.Task = &protocol.Task{
		ID: task.ID, Workflow: task.Workflow, Status: t.TaskStatus(), Cause: task.Void,
		Inputs: task.Inputs.Raw(), Steps: []protocol.Step{}, Next: task.Next, Approval: task.Approval.View(t),
	}
	if job, err := s.job(t); err == nil && job.Workflow != nil {
		state.Task.Inputs, state.Task.Start, state.Task.Steps = job.Values.Raw(), job.Start, wireSteps(job.Steps)
	}
	for _, d := range t.TaskDispatches() {
		state.Task.Dispatches = append(state.Task.Dispatches, d.View())
	}
	return state
}
