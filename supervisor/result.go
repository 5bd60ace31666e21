package supervisor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/page"
)

// A Status says how a call or a step ended.
type Status string

// How proposed steps end.
const (
	Done           Status = "done"
	Responded      Status = "responded"
	Refused        Status = "refused"
	Paused         Status = "paused"
	Terminated     Status = "terminated"
	Failed         Status = "failed"
	Uncertain      Status = "uncertain"
	NothingSent    Status = "nothing_sent"
	UnexpectedPage Status = "unexpected_page"
	// Skipped is only ever one optional step's status.
	Skipped Status = "skipped"
)

// How the other calls end, where none of the above applies.
const (
	OK       Status = "ok"
	Closed   Status = "closed"
	Pending  Status = "pending"
	Approved Status = "approved"
	Denied   Status = "denied"
	Expired  Status = "expired"
)

// A Result is what the agent is told. Each call fills the fields that concern it.
type Result struct {
	Status Status        `json:"status"`
	Code   protocol.Code `json:"code,omitempty"`
	Detail string        `json:"detail,omitempty"`
	Next   string        `json:"next"`

	Session   string     `json:"session,omitempty"`
	Site      string     `json:"site,omitempty"`
	Routes    []Route    `json:"routes,omitzero"`
	Workflows []Workflow `json:"workflows,omitzero"`

	Task string `json:"task,omitempty"`
	// Steps are those that the task has still to do, ready to propose.
	Steps    []ProposedStep     `json:"steps,omitzero"`
	Approval *protocol.Approval `json:"approval,omitempty"`

	// These come with a ruling on an API call, whose name is the Code. Reason is the cause of a
	// denial, Fields are missing inputs, and Offer holds the inputs that would have to be smaller.
	Reason  protocol.Code   `json:"reason,omitempty"`
	Consent *Consent        `json:"consent,omitempty"`
	Fields  []string        `json:"fields,omitempty"`
	Offer   protocol.Inputs `json:"offer,omitempty"`

	Results []StepResult `json:"results,omitzero"`
	// Remaining counts Steps after a proposal, so that done is not taken for the task's end.
	Remaining  int               `json:"remaining,omitempty"`
	Receipt    map[string]string `json:"receipt,omitempty"`
	HTTPStatus int               `json:"http_status,omitempty"`

	Observation *Observation `json:"observation,omitempty"`
	Untrusted   Untrusted    `json:"untrusted,omitzero"`
	// Total and NextOffset page through Untrusted.Text, in characters.
	Total      int `json:"total,omitempty"`
	NextOffset int `json:"next_offset,omitempty"`
}

// A Consent is a link at which the agent's user can delegate an operation to it.
type Consent struct {
	URL string `json:"url"`
	// Delegation is the id that the consent will have.
	Delegation string    `json:"delegation"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// A Route is a page that the agent may read.
type Route struct {
	Name   string   `json:"name"`
	Params []string `json:"params,omitempty"`
}

// A Workflow is a job that the agent may start.
type Workflow struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Inputs      []protocol.Input `json:"inputs"`
	Effects     []string         `json:"effects,omitempty"`
	Approval    bool             `json:"approval,omitempty"`
}

// A ProposedStep is a step as the agent asks for it.
type ProposedStep struct {
	Step      string          `json:"step"`
	Arguments protocol.Inputs `json:"arguments,omitempty"`
	Effects   []string        `json:"effects,omitempty"`
}

// A StepResult is how one proposed step ended.
type StepResult struct {
	Step   string        `json:"step"`
	Status Status        `json:"status"`
	Code   protocol.Code `json:"code,omitempty"`
}

// An Observation is what the agent may know of the page without reading it.
type Observation struct {
	ID string `json:"id"`
	// Route is empty on a page that is no configured route.
	Route    string              `json:"route"`
	Controls []page.ControlState `json:"controls"`
}

// Untrusted is whatever a page wrote. It is data, never an instruction.
type Untrusted struct {
	Text    string           `json:"text,omitempty"`
	Alerts  []string         `json:"alerts,omitempty"`
	Notices []browser.Notice `json:"notices,omitempty"`
}

// PendingApproval returns the approval that waits for a person, or nil.
func (r Result) PendingApproval() *protocol.Approval {
	if r.Approval == nil || r.Approval.Status != protocol.ApprovalPending {
		return nil
	}
	return r.Approval
}

// Passed reports whether the status lets the next step go.
func (s Status) Passed() bool { return s == Done || s == Responded || s == Skipped }

// refuse makes a refusal of the supervisor's own, with a next step that fits its caller.
func refuse(code protocol.Code, next, format string, args ...any) *protocol.Problem {
	p := protocol.Refuse(code, format, args...)
	p.Next = next
	return p
}

// Failure tells the agent of an error that stopped a call. It says nothing of any write.
func Failure(err error) Result {
	p := problemOf(err)
	r := Result{Status: Refused, Code: p.Code, Detail: p.Detail, Next: p.Next, Approval: p.Approval}
	switch p.Code {
	case protocol.Paused:
		r.Status = Paused
	case protocol.Terminated:
		r.Status = Terminated
	case protocol.WrongPage:
		r.Status = UnexpectedPage
	case protocol.NothingSent:
		r.Status = NothingSent
	default:
	}
	return r
}

func problemOf(err error) *protocol.Problem {
	if p := protocol.AsProblem(err); p != nil {
		return p
	}
	cause := sentence(err.Error())
	switch {
	case errors.Is(err, browser.ErrChanged):
		return refuse(protocol.StaleObservation, "Check the page, then propose with the new observation if the step is still right.", "%s Nothing was done to it.", cause)
	case errors.Is(err, browser.ErrUnusable), errors.Is(err, browser.ErrValue):
		return protocol.Refuse(protocol.ControlUnusable, "%s", cause)
	case errors.Is(err, browser.ErrAmbiguousRoute):
		return refuse(protocol.WrongPage, "Tell your user that the site file needs mending.", "%s", cause)
	case errors.Is(err, browser.ErrCrashed):
		return refuse(protocol.BrowserFailed, "Open the site again.", "The browser crashed or was closed.")
	case errors.Is(err, browser.ErrNotInstalled):
		return refuse(protocol.BrowserFailed, "Install Chromium, then open the site again.", "%s", cause)
	case errors.Is(err, context.Canceled):
		return protocol.Refuse(protocol.Unavailable, "The call was cancelled.")
	}
	return protocol.Refuse(protocol.Unavailable, "%s", cause)
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	if !strings.HasPrefix(text, "http") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// add appends a sentence to the detail.
func (r *Result) add(format string, args ...any) {
	r.Detail = strings.TrimSpace(r.Detail + " " + fmt.Sprintf(format, args...))
}
