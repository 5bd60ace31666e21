package guardian

import (
	"context"
	"errors"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// An Ending is what became of a dispatch.
type Ending struct {
	Dispatch   string            `json:"dispatch"`
	Outcome    protocol.Outcome  `json:"outcome"`
	HTTPStatus int               `json:"http_status,omitempty"`
	BodySHA256 string            `json:"body_sha256,omitempty"`
	Receipt    map[string]string `json:"receipt,omitempty"`
	Cause      string            `json:"cause,omitempty"`
	// SettledBy is reconcile, receipt or person, where the response did not tell.
	SettledBy string           `json:"settled_by,omitempty"`
	Person    *evidence.Person `json:"person,omitempty"`
}

// End records a dispatch's outcome without waiting for the commit. Any later call to this guardian
// sees it. If the database is away, End keeps trying until the dispatch would be overdue anyway.
func (s *Site) End(sessionID string, e Ending) {
	end := func(t *turn) error {
		if d, ok := t.Dispatch(e.Dispatch); ok {
			t.settle(d, e)
		}
		return nil
	}
	committed := s.g.queue(sessionID, end)
	s.g.recording.Go(func() {
		err := <-committed
		for deadline := time.Now().Add(limits.DispatchOverdue); err != nil && !errors.Is(err, store.ErrClosed) && time.Now().Before(deadline); {
			time.Sleep(limits.Poll / 4)
			err = s.g.change(sessionID, end)
		}
		if err != nil {
			s.g.log.Error("an outcome was not recorded", "dispatch", e.Dispatch, "outcome", e.Outcome, "http_status", e.HTTPStatus, "error", err)
		}
		s.g.waiters.wake(sessionID)
	})
}

// settle gives a dispatch its outcome. Only an uncertain one can be given another.
func (t *turn) settle(d *decide.Dispatch, e Ending) {
	if d.Settled() || d.Outcome == e.Outcome {
		return
	}
	if d.Outcome == protocol.Uncertain || e.Outcome == protocol.Uncertain {
		t.block(d, e.Outcome == protocol.Uncertain)
		t.Notify(t.ID)
	}
	if e.Outcome == protocol.Failed || e.Outcome == protocol.NotSent {
		t.refund(d.Charges)
	}
	d.Outcome, d.HTTPStatus, d.Receipt = e.Outcome, e.HTTPStatus, e.Receipt
	if d.Settled() {
		d.Charges, d.Blocks = nil, nil
	}
	t.tell(func(o Observer) { o.Ended(e.Outcome) })
	t.EndDispatch(d.ID, string(d.Outcome), d.HTTPStatus, d.Receipt)
	t.recordFor(d.Task, evidence.Outcome, d.Operation, e)
	if d.Outcome == protocol.Uncertain {
		t.announce(workflows.DispatchUncertain, d.ID)
	}
}

func (t *turn) markOverdue() {
	for _, d := range t.Dispatches {
		if d.Outcome == protocol.Pending && t.Now().Sub(d.SentAt) > limits.DispatchOverdue {
			t.settle(d, Ending{Dispatch: d.ID, Outcome: protocol.Uncertain, Cause: "No outcome was recorded in time."})
		}
	}
}

// markOverdue takes a turn in each session that a dead guardian left a dispatch in.
func (g *Guardian) markOverdue(ctx context.Context) error {
	overdue, err := g.store.OverdueDispatches(ctx, limits.DispatchOverdue, limits.ChangesPerCommit)
	var turns []<-chan error
	for _, d := range overdue {
		turns = append(turns, g.queue(d.SessionID, func(*turn) error { return nil }))
	}
	for _, committed := range turns {
		err = errors.Join(err, <-committed)
	}
	return err
}
