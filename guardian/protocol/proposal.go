package protocol

import (
	"time"

	"halfspan/workflows/page"
)

// A Proposal asks to do a task's next step.
type Proposal struct {
	// ID is the client's choice. A repeat returns the first answer.
	ID   string `json:"id"`
	Task string `json:"task"`
	Step string `json:"step"`
	// Arguments are by input name. Those omitted are the task's; those given must equal them.
	Arguments   Inputs           `json:"arguments,omitempty"`
	Effects     []string         `json:"effects,omitempty"`
	Explanation string           `json:"explanation"`
	Observation page.Observation `json:"observation"`
	// Previous reports on the last allowed step. It counts even if this proposal is refused.
	Previous *StepResult `json:"previous,omitempty"`
}

// A Decision answers a proposal that passed. It executes nothing.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	// Permit is the local permit, for one action.
	Permit    string    `json:"permit,omitempty"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Verdict is the kind of a decision. Refusals are a Problem instead.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	// Skip passes over an optional step whose control is absent. It needs no result.
	Skip Verdict = "skip"
)

// A StepResult gives up a local permit, and says whether its step was done.
type StepResult struct {
	Permit string `json:"permit"`
	// Done moves the task on, unless the guardian's record lacks one of the step's dispatches.
	// A step that is not done, and dispatched nothing, may be proposed again.
	Done bool `json:"done"`
}

// A HeldRequest is a request that a step is about to send, byte for byte.
type HeldRequest struct {
	// Permit is the step's local permit.
	Permit  string              `json:"permit"`
	Method  string              `json:"method"`
	URL     string              `json:"url"`
	Headers map[string][]string `json:"headers"` // with Cookie and Content-Type
	// Body is base64 on the wire. A body that is UTF-8 may be given as Text instead.
	Body []byte `json:"body,omitempty"`
	Text string `json:"text,omitempty"`
}

// A Clearance lets a held request go.
type Clearance struct {
	// Permit goes in PermitHeader. It is empty when the request is a read or an unguarded write.
	Permit    string    `json:"permit,omitempty"`
	Operation string    `json:"operation,omitempty"`
	Dispatch  string    `json:"dispatch,omitempty"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}
