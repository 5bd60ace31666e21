package decide

import (
	"net/http"
	"slices"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
)

// A Dispatch is a permitted request that the proxy took on to send.
type Dispatch struct {
	ID    string `json:"id"`
	Task  string `json:"task"`
	Local string `json:"local"`
	Slot
	SentAt     time.Time         `json:"sent_at"`
	Outcome    protocol.Outcome  `json:"outcome"`
	HTTPStatus int               `json:"http_status,omitempty"`
	Receipt    map[string]string `json:"receipt,omitempty"`
	// Charges are refunded if it fails, and Blocks are put in force while it is uncertain.
	Charges []Charge `json:"charges,omitempty"`
	Blocks  []string `json:"blocks,omitempty"`
}

// Settled reports whether the outcome is final.
func (d *Dispatch) Settled() bool {
	return d.Outcome != protocol.Pending && d.Outcome != protocol.Uncertain
}

// View is what the agent may know of the dispatch.
func (d *Dispatch) View() protocol.Dispatch {
	return protocol.Dispatch{ID: d.ID, Step: d.Step, Operation: d.Operation, Outcome: d.Outcome, HTTPStatus: d.HTTPStatus, Receipt: d.Receipt}
}

// Refusal answers an attempt to send the dispatch again.
func (d *Dispatch) Refusal() *protocol.Problem {
	refusal := protocol.Refuse(protocol.AlreadyDispatched, "Step %s has already sent %s; its outcome is %s.", d.Step, d.Operation, d.Outcome)
	refusal.Dispatch = new(d.View())
	return refusal
}

// Dispatch finds a dispatch that the session still holds.
func (s *Session) Dispatch(id string) (*Dispatch, bool) {
	return find(s.Dispatches, func(d *Dispatch) bool { return d.ID == id })
}

// TaskDispatches returns the task's dispatches, which are the session's last.
func (s *Session) TaskDispatches() []*Dispatch {
	first := slices.IndexFunc(s.Dispatches, func(d *Dispatch) bool { return s.Task != nil && d.Task == s.Task.ID })
	if first < 0 {
		return nil
	}
	return s.Dispatches[first:]
}

func (s *Session) taskHas(outcome protocol.Outcome) bool {
	return slices.ContainsFunc(s.TaskDispatches(), func(d *Dispatch) bool { return d.Outcome == outcome })
}

// Dispatched records d, and moves past its step once that has nothing left to send. It reports
// whether d was the last send that needed the grant.
func (s *Session) Dispatched(job Job, d *Dispatch) (usedGrant bool) {
	s.Dispatches = append(s.Dispatches, d)
	left := s.Unsent(job)
	for _, later := range job.Steps[s.Task.Next+1:] {
		left = append(left, guardedSends(later)...)
	}
	if len(s.Unsent(job)) == 0 {
		s.Task.Local = nil
		s.Task.Next++
	}
	return s.Task.Approval.Live() && !slices.ContainsFunc(left, func(send workflows.Send) bool { return send.Operation.Approval != nil })
}

// A Response is what came back from the application for a dispatch.
type Response struct {
	// Unsent means that no connection opened.
	Unsent bool
	// Status is 0 if the response was lost or cut off.
	Status int
	Header http.Header
	// Body is decoded. Unreadable means that it was too large or in an unknown coding.
	Body       []byte
	Unreadable bool
}

// Judge gives a response its outcome. Only the operation's own rules can make that a success or a failure.
func Judge(op *workflows.Operation, r Response) (outcome protocol.Outcome, receipt map[string]string) {
	outcome, receipt = judge(op, r)
	if outcome == protocol.Uncertain && op.OnlyReads() {
		return protocol.Failed, nil
	}
	return outcome, receipt
}

func judge(op *workflows.Operation, r Response) (protocol.Outcome, map[string]string) {
	if r.Unsent {
		return protocol.NotSent, nil
	}
	if r.Status == 0 || (r.Unreadable && op.JudgeReadsBody()) {
		return protocol.Uncertain, nil
	}
	switch verdict, receipt := op.Judge(r.Status, r.Header, r.Body); {
	case verdict == workflows.Succeeded:
		return protocol.Succeeded, receipt
	case verdict == workflows.Failed:
		return protocol.Failed, nil
	case verdict == workflows.NoRule && r.Status < http.StatusInternalServerError:
		return protocol.Responded, nil
	}
	return protocol.Uncertain, nil
}
