package decide

import (
	"time"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// An Approval is a request for a person's signature, and once signed the task's grant. It lives
// in its task, so it cannot outlast the session, login, workflow revision, inputs or facts.
type Approval struct {
	ID        string                  `json:"id"`
	URL       string                  `json:"url"`
	Status    protocol.ApprovalStatus `json:"status"`
	ExpiresAt time.Time               `json:"expires_at"`
	TermsHash []byte                  `json:"terms_hash"`
	// Caps are what asking cost. An approval gives them back.
	Caps []Charge `json:"caps,omitempty"`
	// Hold is the pause that approving lifts, and Step is what may then skip the model once.
	Hold string `json:"hold,omitempty"`
	Step string `json:"step,omitempty"`
}

// Excuses reports whether a person has allowed this step in the model's place, and uses that up.
func (a *Approval) Excuses(step string) bool {
	if a == nil || a.Status != protocol.ApprovalApproved || a.Step != step {
		return false
	}
	a.Step = ""
	return true
}

// Live reports whether the approval is, or may still become, a grant.
func (a *Approval) Live() bool {
	return a != nil && (a.Status == protocol.ApprovalPending || a.Status == protocol.ApprovalApproved)
}

// StatusAt is Status, with expiry taken into account.
func (a *Approval) StatusAt(clock Clock) protocol.ApprovalStatus {
	if a.Live() && !clock.Before(a.ExpiresAt) {
		return protocol.ApprovalExpired
	}
	return a.Status
}

// View is what the agent may know of the approval.
func (a *Approval) View(clock Clock) *protocol.Approval {
	if a == nil {
		return nil
	}
	return &protocol.Approval{URL: a.URL, Status: a.StatusAt(clock), ExpiresAt: a.ExpiresAt}
}

// Answer records a person's answer to a pending request. Approving starts the grant.
func (a *Approval) Answer(clock Clock, approved bool) error {
	if status := a.StatusAt(clock); status != protocol.ApprovalPending {
		return protocol.Refuse(protocol.ApprovalLapsed, "This request is already %s.", status)
	}
	a.Status = protocol.ApprovalDenied
	if approved {
		a.Status, a.ExpiresAt = protocol.ApprovalApproved, clock.Now().Add(limits.Grant)
	}
	return nil
}

// CheckGranted refuses a task whose approval is not a grant. A used one passes: it was used up by
// the last send that needed it, and only steps that need none remain.
func (a *Approval) CheckGranted(clock Clock) error {
	if a == nil {
		return nil
	}
	var refusal *protocol.Problem
	switch a.StatusAt(clock) {
	case protocol.ApprovalApproved, protocol.ApprovalUsed:
		return nil
	case protocol.ApprovalPending:
		refusal = protocol.Refuse(protocol.ApprovalRequired, "A person has not yet approved this task.")
	case protocol.ApprovalDenied:
		refusal = protocol.Refuse(protocol.ApprovalRefused, "A person denied this task.")
	case protocol.ApprovalExpired, protocol.ApprovalVoid:
		fallthrough
	default:
		refusal = protocol.Refuse(protocol.ApprovalLapsed, "The approval is no longer in force.")
	}
	refusal.Approval = a.View(clock)
	return refusal
}
