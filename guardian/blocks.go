package guardian

import (
	"slices"

	"halfspan/guardian/decide"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/match"
)

// blockers are the uncertain dispatches that stand in the way of an operation.
type blockers struct {
	Dispatches []string `json:"dispatches,omitempty"`
}

// blockKeys name what an uncertain dispatch of op blocks: op for its subject, and its inputs for everyone.
func (s *Site) blockKeys(t *turn, op *workflows.Operation, subject string, values match.Values) []string {
	if op.OnlyReads() {
		return nil
	}
	prefix := "block " + s.origin + " " + op.Name
	return []string{prefix + " by " + t.who(subject), prefix + " with " + s.hashValues(inputsOf(op, values))}
}

func (s *Site) checkBlocks(t *turn, op *workflows.Operation, subject string, values match.Values) error {
	for _, key := range s.blockKeys(t, op, subject, values) {
		if in := store.Shared[blockers](t.Tx, key).Dispatches; len(in) > 0 {
			return protocol.Refuse(protocol.UncertainDispatch, "An earlier %s, dispatch %s, may or may not have gone through.", op.Name, in[0])
		}
	}
	return nil
}

// block puts a dispatch's blocks in force, or lifts them.
func (t *turn) block(d *decide.Dispatch, inForce bool) {
	for _, key := range d.Blocks {
		b := store.Shared[blockers](t.Tx, key)
		b.Dispatches = slices.DeleteFunc(b.Dispatches, func(id string) bool { return id == d.ID })
		if inForce {
			b.Dispatches = append(b.Dispatches, d.ID)
		}
	}
}
