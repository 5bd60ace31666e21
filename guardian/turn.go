package guardian

import (
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// session is the document on a session's row.
type session struct {
	decide.Session
	Chain evidence.Head `json:"chain"`
}

func (s *session) Index() store.SessionIndex {
	return store.SessionIndex{
		Site: s.Site, Status: string(s.Status), Subject: s.Subject, Address: s.Address,
		OpenedAt: s.OpenedAt, ExpiresAt: s.ExpiresAt, Seq: s.Chain.Seq, Head: s.Chain.Hash,
	}
}

// A turn is one change to one session. It runs inside store.Change, so it does no I/O and may run
// more than once.
type turn struct {
	*store.Tx
	*session
	g *Guardian
}

// queue runs do on a session whose overdue dispatches have first been marked uncertain.
func (g *Guardian) queue(sessionID string, do func(*turn) error) <-chan error {
	return g.store.Queue(sessionID, func(tx *store.Tx) error {
		t := &turn{tx, store.Session[session](tx), g}
		t.markOverdue()
		return do(t)
	})
}

func (g *Guardian) change(sessionID string, do func(*turn) error) error {
	return <-g.queue(sessionID, do)
}

// change is a turn under this generation of the policy. A refusal by do is recorded.
func (s *Site) change(sessionID string, do func(*turn) error) error {
	return s.g.change(sessionID, func(t *turn) error {
		if standingOf(t.Tx, s.origin).Generation != s.Generation {
			return errSuperseded
		}
		if t.HasOpenTask() && s.workflowOf(t) == nil {
			t.voidTask("Its workflow has changed.")
		}
		if t.Status == protocol.SessionLive && (t.Refusals >= limits.RefusalsPerSession || t.Chain.Seq >= limits.RecordsPerSession) {
			t.end(protocol.SessionClosed, "It reached its limit of records or refusals.")
		}
		err := do(t)
		if refusal := protocol.AsProblem(err); refusal != nil {
			t.recordRefusal(refusal, "")
		}
		return err
	})
}

// workflowOf returns the task's workflow, or nil if that revision is no longer published.
func (s *Site) workflowOf(t *turn) *workflows.Workflow {
	var workflow *workflows.Workflow
	if t.Mandate == nil {
		workflow = s.published[t.Task.Workflow]
	} else if op := s.File.Operations[t.Task.Workflow]; op != nil {
		workflow = op.Call
	}
	if workflow == nil || workflow.Revision != t.Task.Revision {
		return nil
	}
	return workflow
}

// record appends to the session's evidence, under its current task.
func (t *turn) record(kind evidence.Kind, operation string, data any) {
	var task string
	if t.Task != nil {
		task = t.Task.ID
	}
	t.recordFor(task, kind, operation, data)
}

func (t *turn) recordFor(task string, kind evidence.Kind, operation string, data any) {
	line := t.Chain.Append(evidence.Record[any]{Session: t.ID, At: t.Now(), Kind: kind, Task: task, Operation: operation, Data: data})
	t.Append(t.Chain.Seq, line)
	t.g.unsigned.note(t.Tx, t.ID)
}

type refusalRecord struct {
	Code    protocol.Code `json:"code"`
	Detail  string        `json:"detail"`
	Request string        `json:"request,omitempty"`
}

func (t *turn) recordRefusal(refusal *protocol.Problem, request string) {
	if t.ID != "" && t.Refusals < limits.RefusalsPerSession {
		t.Refusals++
		t.record(evidence.Refusal, "", refusalRecord{refusal.Code, refusal.Detail, request})
	}
}

// statusRecord is of a session, task or approval that moved to another status.
type statusRecord struct {
	ID        string           `json:"id,omitempty"`
	Status    string           `json:"status"`
	Cause     string           `json:"cause,omitempty"`
	Person    *evidence.Person `json:"person,omitempty"`
	ExpiresAt time.Time        `json:"expires_at,omitzero"`
}

// voidTask ends the open task, with its permits and its grant.
func (t *turn) voidTask(cause string) {
	if !t.HasOpenTask() {
		return
	}
	t.Task.Void, t.Task.Local = cause, nil
	t.forgetSealed()
	t.record(evidence.Task, "", statusRecord{Status: string(protocol.TaskVoid), Cause: cause})
	t.closeApproval(protocol.ApprovalVoid)
	if t.Task.Approval != nil {
		t.Notify(t.ID)
	}
}

func (t *turn) end(status protocol.SessionStatus, cause string) {
	t.voidTask("Its session was " + string(status) + ".")
	t.forgetSealed()
	t.Status = status
	t.record(evidence.Session, "", statusRecord{Status: string(status), Cause: cause})
}
