package decide

import (
	"slices"
	"strings"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/match"
)

// A Task is a goal and inputs assigned to one workflow revision.
type Task struct {
	ID       string `json:"id"`
	Workflow string `json:"workflow"`
	Revision string `json:"revision"`
	Goal     string `json:"goal"`
	// Inputs lack the sensitive ones. Sealed says that there are some, which are kept apart.
	Inputs match.Values `json:"inputs"`
	Sealed bool         `json:"sealed,omitempty"`
	// InputsHash is a keyed hash of them all.
	InputsHash string `json:"inputs_hash"`
	// Quotes has an entry for each operation that the task sends under a permit.
	Quotes map[string]Quote `json:"quotes,omitempty"`
	// RepeatKey is the same for tasks that would repeat one another.
	RepeatKey string    `json:"repeat_key"`
	Approval  *Approval `json:"approval,omitempty"`

	Steps     int          `json:"steps"`
	Next      int          `json:"next"`
	Local     *LocalPermit `json:"local,omitempty"`
	Proposals int          `json:"proposals,omitempty"`
	// Started is set by the first allowed step.
	Started bool `json:"started,omitempty"`
	// Void is why the task can go no further, as a sentence.
	Void string `json:"void,omitempty"`
}

// A Quote is whom an operation is done for, and its facts.
type Quote struct {
	// Subject is empty when neither a company check nor a sign-in names one.
	Subject string            `json:"subject,omitempty"`
	Facts   map[string]string `json:"facts,omitempty"`
}

// A LocalPermit allows the task's next step to be done once.
type LocalPermit struct {
	ID        string    `json:"id"`
	ExpiresAt time.Time `json:"expires_at"`
	// Explanation is kept for the review of the step's request.
	Explanation string `json:"explanation,omitempty"`
	// Cleared counts, by operation, the sends that already have a network permit.
	Cleared map[string]int `json:"cleared,omitempty"`
}

// A Job is a task's workflow made concrete by its inputs.
type Job struct {
	Workflow *workflows.Workflow
	Values   match.Values
	workflows.Plan
}

// Guarded returns what the job sends under permits, each operation once with its total.
func (j Job) Guarded() []workflows.Send {
	var totals []workflows.Send
	for _, step := range j.Steps {
		for _, send := range guardedSends(step) {
			if i := slices.IndexFunc(totals, func(t workflows.Send) bool { return t.Operation == send.Operation }); i >= 0 {
				totals[i].Times += send.Times
			} else {
				totals = append(totals, workflows.Send{Operation: send.Operation, Times: send.Times})
			}
		}
	}
	return totals
}

// NeedsApproval reports whether anything that the job sends does.
func (j Job) NeedsApproval() bool {
	return slices.ContainsFunc(j.Guarded(), func(send workflows.Send) bool { return send.Operation.Approval != nil })
}

func guardedSends(step workflows.Step) []workflows.Send {
	return slices.DeleteFunc(slices.Clone(step.Sends), func(s workflows.Send) bool { return !s.Operation.Guarded || s.Times == 0 })
}

// Assign makes task the session's one task.
func (s *Session) Assign(task *Task) {
	s.Task = task
	s.Dispatches = slices.DeleteFunc(s.Dispatches, (*Dispatch).Settled)
}

// TaskStatus sums up the task. What was dispatched counts for more than what happened afterwards.
func (s *Session) TaskStatus() protocol.TaskStatus {
	switch {
	case s.taskHas(protocol.Uncertain):
		return protocol.TaskUncertain
	case s.taskHas(protocol.Pending):
		return protocol.TaskOpen
	case s.taskHas(protocol.Failed), s.taskHas(protocol.NotSent):
		return protocol.TaskFailed
	case s.Task.Next == s.Task.Steps && s.taskHas(protocol.Responded):
		return protocol.TaskResponded
	case s.Task.Next == s.Task.Steps:
		return protocol.TaskDone
	case s.Task.Void != "":
		return protocol.TaskVoid
	}
	return protocol.TaskOpen
}

// HasOpenTask reports whether the session has a task with steps still to do.
func (s *Session) HasOpenTask() bool {
	return s.Task != nil && s.Task.Void == "" && s.Task.Next < s.Task.Steps && s.TaskStatus() == protocol.TaskOpen
}

// InFlight reports whether one of the task's dispatches has no outcome yet.
func (s *Session) InFlight() bool { return s.taskHas(protocol.Pending) }

// CheckOpen refuses unless the session is live and its task has steps still to do.
func (s *Session) CheckOpen(clock Clock) error {
	if err := s.CheckLive(clock); err != nil {
		return err
	}
	switch {
	case s.HasOpenTask():
		return nil
	case s.Task == nil:
		return protocol.Refuse(protocol.NoOpenTask, "This session has no task.")
	case s.TaskStatus() == protocol.TaskUncertain:
		return protocol.Refuse(protocol.UncertainDispatch, "The outcome of this task's write is not known.")
	case s.Task.Void != "":
		return protocol.Refuse(protocol.NoOpenTask, "The task is void. %s", s.Task.Void)
	}
	return protocol.Refuse(protocol.NoOpenTask, "The task has ended.")
}

// Resumes reports whether an assignment is the open task's own, made again.
func (s *Session) Resumes(clock Clock, a protocol.Assignment, inputsHash string) bool {
	t := s.Task
	if !s.HasOpenTask() || t.Workflow != a.Workflow || t.Goal != a.Goal || t.InputsHash != inputsHash || (a.Again && t.Started) {
		return false
	}
	if t.Approval == nil {
		return true
	}
	status := t.Approval.StatusAt(clock)
	return status != protocol.ApprovalDenied && status != protocol.ApprovalExpired
}

// Mask takes the job's sensitive inputs out of text in which an agent or an application repeats them.
func (j Job) Mask(text string) string {
	for name, value := range j.Values {
		if !j.Workflow.Inputs.Get(name).Sensitive {
			continue
		}
		for _, secret := range append([]string{value.Text}, value.List...) {
			if secret != "" {
				text = strings.ReplaceAll(text, secret, "(withheld)")
			}
		}
	}
	return text
}
