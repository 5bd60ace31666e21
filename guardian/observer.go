package guardian

import (
	"time"

	"halfspan/guardian/protocol"
)

// An Observer is told once of each thing that has happened. It must not block.
type Observer interface {
	Decided(protocol.Verdict)
	Ended(protocol.Outcome)
	Reviewed(result string, took time.Duration)
}

// tell waits for the commit, since a turn may run twice or come to nothing.
func (t *turn) tell(event func(Observer)) {
	if observer := t.g.observer; observer != nil {
		t.AfterCommit(func() { event(observer) })
	}
}
