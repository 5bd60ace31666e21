package decide

import (
	"maps"
	"slices"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/match"
)

// A Slot is one send of one operation by one step. It can be dispatched once.
type Slot struct {
	Step      string `json:"step"`
	Operation string `json:"operation"`
	Ordinal   int    `json:"ordinal,omitempty"`
}

// CheckRequest matches a held request against the step under way and the task's inputs, and
// returns the slot that it would fill. It changes nothing.
func (s *Session) CheckRequest(clock Clock, job Job, localPermit string, request workflows.Identified, login []Credential) (Slot, error) {
	op := request.Operation
	spent, wasSent := find(s.TaskDispatches(), func(d *Dispatch) bool { return d.Local == localPermit && d.Operation == op.Name })
	if err := s.checkUnderWay(clock, localPermit, login); err != nil {
		if wasSent {
			return Slot{}, spent.Refusal()
		}
		return Slot{}, err
	}
	step := job.Steps[s.Task.Next]
	send, declared := find(guardedSends(step), func(send workflows.Send) bool { return send.Operation == op })
	if !declared {
		return Slot{}, protocol.Refuse(protocol.RequestMismatch, "Step %s does not send %s.", step.ID, op.Name)
	}
	var baseline match.Hashes
	if op.Baseline != nil {
		baseline = s.Baseline(op.Baseline.Key(job.Values))
	}

	values := job.Values
	for _, d := range s.TaskDispatches() {
		if len(d.Receipt) > 0 {
			values = values.WithReceipt(d.Operation, d.Receipt)
		}
	}

	// Sends that are alike take the ordinals in turn, so that a page may make them all at once.
	free := s.freeOrdinals(step, send)
	turn, _ := slices.BinarySearch(free, s.Task.Local.Cleared[op.Name])
	refusal := protocol.Refuse(protocol.AlreadyDispatched, "Step %s has sent %s as often as it may.", step.ID, op.Name)
	for _, ordinal := range slices.Concat(free[turn:], free[:turn]) {
		item := step.Item
		if send.Items != nil {
			item = send.Items[ordinal]
		}
		mismatch := request.Check(values, item, baseline)
		if mismatch == nil {
			return Slot{step.ID, op.Name, ordinal}, nil
		}
		if refusal = Refusal(mismatch); send.Items == nil {
			break
		}
	}
	if len(free) == 0 && wasSent {
		refusal.Dispatch = new(spent.View())
	}
	return Slot{}, refusal
}

// CheckQuote compares a quote fetched for the final request with the task's. A refusal voids the task.
func (s *Session) CheckQuote(op *workflows.Operation, now Quote) *protocol.Problem {
	then := s.Task.Quotes[op.Name]
	if now.Subject != then.Subject {
		return protocol.Refuse(protocol.LoginChanged, "The login now belongs to someone else.")
	}
	if op.Approval != nil && !maps.Equal(now.Facts, then.Facts) {
		return protocol.Refuse(protocol.TermsChanged, "The facts of %s are no longer those that were approved.", op.Name)
	}
	return nil
}

// Clear notes that the slot has a network permit.
func (s *Session) Clear(slot Slot) {
	local := s.Task.Local
	if local.Cleared == nil {
		local.Cleared = map[string]int{}
	}
	local.Cleared[slot.Operation] = slot.Ordinal + 1
}

// CheckDispatch makes the last checks of a network permit, which was issued under localPermit.
func (s *Session) CheckDispatch(clock Clock, localPermit string, slot Slot, login []Credential) error {
	if spent, ok := find(s.TaskDispatches(), func(d *Dispatch) bool { return d.Slot == slot }); ok {
		return spent.Refusal()
	}
	return s.checkUnderWay(clock, localPermit, login)
}

func (s *Session) checkUnderWay(clock Clock, localPermit string, login []Credential) error {
	if err := s.CheckOpen(clock); err != nil {
		return err
	}
	if local := s.Task.Local; local == nil || local.ID != localPermit || !clock.Before(local.ExpiresAt) {
		return protocol.Refuse(protocol.PermitExpired, "The step's local permit has expired, or was given up or replaced.")
	}
	if err := s.Task.Approval.CheckGranted(clock); err != nil {
		return err
	}
	return s.Login.Check(login)
}

func (s *Session) freeOrdinals(step workflows.Step, send workflows.Send) []int {
	taken := make([]bool, send.Times)
	for _, d := range s.TaskDispatches() {
		if d.Step == step.ID && d.Operation == send.Operation.Name {
			taken[d.Ordinal] = true
		}
	}
	var free []int
	for ordinal, isTaken := range taken {
		if !isTaken {
			free = append(free, ordinal)
		}
	}
	return free
}

var refusalCodes = map[match.RefusalKind]protocol.Code{
	match.Forbidden:      protocol.Forbidden,
	match.Ambiguous:      protocol.AmbiguousRequest,
	match.Mismatch:       protocol.RequestMismatch,
	match.UnlistedWrite:  protocol.UnlistedWrite,
	match.TooLarge:       protocol.TooLarge,
	match.PermitRequired: protocol.PermitRequired,
	match.RuleFailed:     protocol.RuleFailed,
}

// Refusal gives the matcher's refusal its code.
func Refusal(r *match.Refusal) *protocol.Problem {
	return protocol.Refuse(refusalCodes[r.Kind], "%s", r.Cause)
}
