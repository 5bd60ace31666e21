package supervisor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// An agentSession answers the tools, in a browser or through a site's API.
type agentSession interface {
	shared() *core
	start(ctx context.Context, a protocol.Assignment) Result
	observe(ctx context.Context) Result
	takeSteps(ctx context.Context, p Proposal) Result
	await(ctx context.Context, timeout time.Duration, progress func(time.Duration)) Result
	readText(ctx context.Context, reading Reading) Result
	// conclude ends every call, and redacts its result.
	conclude(ctx context.Context, r Result) Result
	// lapsed and close are called without the turn.
	lapsed() bool
	close(ctx context.Context) error
}

// A core is what every kind of session has: its turn, and the guardian's record of its task.
type core struct {
	turn     chan struct{}
	waits    context.Context
	endWaits context.CancelFunc

	origin   string
	secrets  map[string]string
	client   *protocol.Client
	guardian *protocol.Session

	task *protocol.Task
	// oneTask means that the record is of one API call, and so is gone if it lacks the task.
	oneTask bool
	// sensitive holds the values of every task so far: a page may show an earlier one's.
	sensitive []string
	// owed is the last allowed step's result, until the guardian has had it.
	owed *protocol.StepResult
	// held is the last refusal, if that was a pause whose end this session will not hear of.
	held     *protocol.Problem
	sequence int64
}

func (v *Supervisor) newCore(origin string) core {
	s := core{turn: make(chan struct{}, 1), origin: origin, secrets: v.secrets[origin], client: protocol.NewClient(origin, v.transport)}
	s.waits, s.endWaits = context.WithCancel(context.Background())
	return s
}

func (s *core) shared() *core { return s }

func (s *core) secret(name string) string {
	value, _ := secretNamed(s.secrets, name)
	return value
}

// part ends a session at the guardian, even if its caller has left.
func part(ctx context.Context, guardian *protocol.Session) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.Parting)
	defer cancel()
	return guardian.Close(ctx)
}

func (s *core) newObservationID() string {
	s.sequence++
	return fmt.Sprintf("o%d", s.sequence)
}

func (s *core) inFlight() bool {
	return slices.ContainsFunc(s.task.Dispatches, func(d protocol.Dispatch) bool { return d.Outcome == protocol.Pending })
}

// ahead returns the steps that the open task has still to do.
func (s *core) ahead() []protocol.Step {
	if s.task == nil || s.task.Status != protocol.TaskOpen {
		return nil
	}
	return s.task.Steps[min(max(s.task.Next, 0), len(s.task.Steps)):]
}

// nextStep returns the zero Step if there is none.
func (s *core) nextStep() protocol.Step {
	if ahead := s.ahead(); len(ahead) > 0 {
		return ahead[0]
	}
	return protocol.Step{}
}

// showTask adds the task and the steps that it has still to do.
func (s *core) showTask(r *Result) {
	if s.task == nil {
		return
	}
	r.Task, r.Steps = s.task.ID, []ProposedStep{}
	if r.Status == Uncertain {
		return // The record that lists them may be from before the write.
	}
	for _, step := range s.ahead() {
		r.Steps = append(r.Steps, ProposedStep{Step: step.ID, Effects: step.Effects})
	}
	if a := s.task.Approval; a != nil && a.Status == protocol.ApprovalPending && r.Approval == nil && r.Status != Paused {
		r.Approval = a
	}
}

// advice says how the task goes on.
func (s *core) advice() string {
	switch {
	case len(s.ahead()) == 0:
		return "Call start_task for a workflow, or read_page."
	case s.task.Approval != nil && s.task.Approval.Status == protocol.ApprovalPending:
		return "Give your user the approval link, then call await_decision."
	}
	return "Call propose with the steps and this observation's id."
}
