package guardian

import (
	"context"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/guardian/review"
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

func (c *consultation) askModel(ctx context.Context) review.Opinion {
	began := time.Now()
	opinion := c.panel.Judge(ctx, c.question)
	result := string(opinion.Verdict)
	if opinion.Failed {
		result = "failed"
	}
	if c.g.observer != nil {
		c.g.observer.Reviewed(result, time.Since(began))
	}
	return opinion
}
