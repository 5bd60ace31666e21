package guardian

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"halfspan/guardian/company"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

// UncertainDispatches lists those that are still to be settled, the oldest first.
func (g *Guardian) UncertainDispatches(ctx context.Context) ([]store.Dispatch, error) {
	return g.store.UncertainDispatches(ctx, limits.ListedDispatches)
}

// Settle records a person's finding that an uncertain dispatch succeeded or failed.
func (g *Guardian) Settle(ctx context.Context, dispatchID string, outcome protocol.Outcome, by evidence.Person, note string) error {
	if len(note) > limits.Explanation {
		return protocol.Refuse(protocol.TooLarge, "A note may have %d bytes.", limits.Explanation)
	}
	return g.settle(ctx, "", Ending{Dispatch: dispatchID, Outcome: outcome, SettledBy: "person", Person: &by, Cause: note})
}

// TakeReceipt settles a dispatch of this site by the application's signed word.
func (s *Site) TakeReceipt(ctx context.Context, header http.Header, body []byte) error {
	if s.receipts == nil {
		return protocol.Refuse(protocol.NotFound, "This site's file has no receipts block.")
	}
	receipt, err := s.receipts.Read(header, body)
	if err != nil {
		return protocol.Refuse(protocol.Forbidden, "The receipt was not accepted: %s.", err)
	}
	return s.g.settle(ctx, s.origin, ending(receipt, "receipt"))
}

func ending(r company.Receipt, by string) Ending {
	return Ending{Dispatch: r.Dispatch, Outcome: protocol.Outcome(r.Outcome), Receipt: r.Receipt, SettledBy: by}
}

// settle sends nothing. A finding may be repeated, but never overturns a settled outcome. site, if
// given, is whose dispatch it must be.
func (g *Guardian) settle(ctx context.Context, site string, e Ending) error {
	if e.Outcome != protocol.Succeeded && e.Outcome != protocol.Failed {
		return protocol.Refuse(protocol.BadRequest, "A dispatch is settled as succeeded or as failed.")
	}
	var row store.Dispatch
	err := store.ErrNotFound
	if isID(e.Dispatch) {
		row, err = g.store.Dispatch(ctx, e.Dispatch)
	}
	if errors.Is(err, store.ErrNotFound) || (err == nil && site != "" && row.Site != site) {
		return protocol.Refuse(protocol.NotFound, "There is no such dispatch.")
	} else if err != nil {
		return err
	}
	defer g.waiters.wake(row.SessionID)
	return g.change(row.SessionID, func(t *turn) error {
		stands := protocol.Outcome(row.Outcome)
		if d, held := t.Dispatch(e.Dispatch); held {
			if d.Outcome == protocol.Uncertain || e.Person == nil { // Only the application knows of one in flight.
				e.HTTPStatus = d.HTTPStatus
				t.settle(d, e)
			}
			stands = d.Outcome
		}
		if stands != e.Outcome {
			return protocol.Refuse(protocol.AlreadyDispatched, "This dispatch's outcome is already %s.", stands)
		}
		return nil
	})
}

// A reconciler asks the application about uncertain dispatches, less often as each grows older.
type reconciler struct {
	g       *Guardian
	askedAt map[string]time.Time
}

func (r *reconciler) run(ctx context.Context) error {
	asked := map[string]time.Time{}
	var calls errgroup.Group
	calls.SetLimit(limits.Reconciliations)
	for _, site := range r.g.Sites() {
		rows, err := r.g.store.UncertainOf(ctx, site.origin, site.reconciled, limits.ListedDispatches)
		if err != nil {
			return errors.Join(err, calls.Wait())
		}
		for _, row := range rows {
			if asked[row.ID] = r.askedAt[row.ID]; time.Since(asked[row.ID]) < min(time.Since(row.SentAt)/4, limits.ReconcileInterval) {
				continue
			}
			asked[row.ID] = time.Now()
			calls.Go(func() error { return site.reconcile(ctx, row) })
		}
	}
	r.askedAt = asked
	return calls.Wait()
}

func (s *Site) reconcile(ctx context.Context, row store.Dispatch) error {
	call := s.File.Operations[row.Operation].Reconcile
	receipt, err := s.company.Reconcile(ctx, call.Method, call.Path, company.Inquiry{Dispatch: row.ID, Operation: row.Operation, Subject: row.Subject, SentAt: row.SentAt.UTC()})
	if err != nil || receipt.Outcome == company.Unknown {
		return err
	}
	return s.g.settle(ctx, s.origin, ending(receipt, "reconcile"))
}
