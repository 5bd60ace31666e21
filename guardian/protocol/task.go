package protocol

import (
	"time"

	"halfspan/workflows/page"
)

// Opened answers the opening of a session. The marker comes beside it, as a cookie.
type Opened struct {
	Session   string    `json:"session"`
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// An Assignment asks for a task. It replaces the open one, unless it is the same.
type Assignment struct {
	Workflow string `json:"workflow"`
	Goal     string `json:"goal"`
	Inputs   Inputs `json:"inputs"`
	// Again confirms that repeating a recent task is meant. It also starts over an open task
	// that is past its first step.
	Again bool `json:"again,omitempty"`
}

// State is the guardian's record of a session.
type State struct {
	Session string        `json:"session"`
	Status  SessionStatus `json:"status"`
	Task    *Task         `json:"task,omitempty"`
}

// SessionStatus says whether a session may still act.
type SessionStatus string

// The session statuses.
const (
	SessionLive       SessionStatus = "live"
	SessionClosed     SessionStatus = "closed"
	SessionExpired    SessionStatus = "expired"
	SessionTerminated SessionStatus = "terminated"
)

// A Task is a goal and inputs assigned to one workflow revision.
type Task struct {
	ID       string     `json:"id"`
	Workflow string     `json:"workflow"`
	Status   TaskStatus `json:"status"`
	// Cause says why a task is void.
	Cause string `json:"cause,omitempty"`
	// Inputs are in their one canonical form, with defaults filled in.
	Inputs Inputs      `json:"inputs"`
	Start  page.Target `json:"start"`
	// Steps are the workflow's, with repeats unrolled and values filled in.
	Steps []Step `json:"steps"`
	// Next indexes Steps, and is its length once every step has run.
	Next       int        `json:"next"`
	Approval   *Approval  `json:"approval,omitempty"`
	Dispatches []Dispatch `json:"dispatches,omitempty"`
}

// TaskStatus sums up a task's steps and dispatches.
type TaskStatus string

// The task statuses.
const (
	TaskOpen      TaskStatus = "open"
	TaskDone      TaskStatus = "done"      // every step ran and every dispatch succeeded
	TaskResponded TaskStatus = "responded" // every step ran, but no rule confirms some dispatch
	TaskFailed    TaskStatus = "failed"    // a dispatch failed or was not sent
	TaskUncertain TaskStatus = "uncertain" // a dispatch may or may not have taken effect
	TaskVoid      TaskStatus = "void"      // its login or its workflow changed
)

// An Approval is a request for a person's signature. Its URL only locates it.
type Approval struct {
	URL    string         `json:"url"`
	Status ApprovalStatus `json:"status"`
	// ExpiresAt ends the wait while it is pending, and the grant once it is approved.
	ExpiresAt time.Time `json:"expires_at"`
}

// ApprovalStatus is where an approval request stands.
type ApprovalStatus string

// The approval statuses.
const (
	ApprovalPending  ApprovalStatus = "pending"
	ApprovalApproved ApprovalStatus = "approved"
	ApprovalDenied   ApprovalStatus = "denied"
	ApprovalExpired  ApprovalStatus = "expired"
	ApprovalUsed     ApprovalStatus = "used"
	ApprovalVoid     ApprovalStatus = "void" // its task was replaced or ended first
)

// A Dispatch is one permitted request that the proxy took on to send.
type Dispatch struct {
	ID         string  `json:"id"`
	Step       string  `json:"step"`
	Operation  string  `json:"operation"`
	Outcome    Outcome `json:"outcome"`
	HTTPStatus int     `json:"http_status,omitempty"`
	// Receipt holds what the operation's success rule captured, such as a reference number.
	Receipt map[string]string `json:"receipt,omitempty"`
}

// Outcome is what became of a dispatch.
type Outcome string

// The outcomes.
const (
	Pending   Outcome = "pending"
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Responded Outcome = "responded"
	NotSent   Outcome = "not_sent"
	Uncertain Outcome = "uncertain"
)
