package guardian

import (
	"context"
	"errors"
	"time"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

type dispatchRecord struct {
	ID      string          `json:"id"`
	Step    string          `json:"step"`
	Ordinal int             `json:"ordinal"`
	Request string          `json:"request"` // its digest
	Charges []decide.Charge `json:"charges,omitempty"`
}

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

// Permitted returns the claims of an authentic permit for this site.
func (s *Site) Permitted(token string) (permit.Claims, bool) { return s.g.keys.Verify(s.origin, token) }

// CatchUp returns the site's newest generation, having loaded it if a permit shows that another
// guardian already has.
func (s *Site) CatchUp(ctx context.Context, claims permit.Claims) (*Site, error) {
	if claims.Generation <= s.Generation {
		return s, nil
	}
	err := s.g.follow(ctx, s.origin, s.Generation)
	return s.g.Site(s.File.Origin.Host), err
}

// Consume checks a permit against the bytes received, and in one commit spends it, charges its
// budgets, uses up its grant and records the dispatch. Only after a nil error may the request be
// sent, once, and then End must follow.
func (s *Site) Consume(ctx context.Context, claims permit.Claims, op *workflows.Operation, request match.Request, login []decide.Credential) (dispatchID string, err error) {
	if claims.Operation != op.Name || claims.Request != s.digest(op, request, login) {
		return "", protocol.Refuse(protocol.PermitInvalid, "The permit is for another request.")
	}
	id, slot := claims.DispatchID(), decide.Slot{Step: claims.Step, Operation: claims.Operation, Ordinal: claims.Ordinal}
	outdated := protocol.Refuse(protocol.PermitExpired, "The permit has expired, or the site's rules have changed since it was issued.")
	err = s.g.change(claims.Session, func(t *turn) error {
		if t.Task == nil || t.Task.ID != claims.Task {
			return protocol.Refuse(protocol.NoOpenTask, "The permit's task has been replaced.")
		}
		if err := t.checkMandate(); err != nil {
			return err
		}
		if t.Mandate != nil && op.ReadGrant != nil { // Each use takes the next ordinal, until none is left.
			claims.Ordinal = min(len(t.TaskDispatches()), op.ReadGrant.Uses-1)
			id, slot.Ordinal = claims.DispatchID(), claims.Ordinal
		}
		if err := t.CheckDispatch(t, claims.Local, slot, login); err != nil {
			return err
		}
		if !t.Before(claims.ExpiresAt()) || claims.Generation != s.Generation || standingOf(t.Tx, s.origin).Generation != s.Generation {
			return outdated
		}
		if err := t.checkHolds(t.Subject); err != nil {
			return err
		}
		job, err := s.job(t)
		if err != nil {
			return err
		}
		costs, err := s.charges(t, job.Values, t.Task.Quotes, []workflows.Send{{Operation: op, Times: 1}})
		if err != nil {
			return err
		}

		subject := t.Task.Quotes[op.Name].Subject
		d := &decide.Dispatch{
			ID: id, Task: claims.Task, Local: claims.Local, Slot: slot, SentAt: t.Now(), Outcome: protocol.Pending,
			Charges: t.pay(costs), Blocks: s.blockKeys(t, op, subject, job.Values),
		}
		t.AddDispatch(store.Dispatch{ID: id, SessionID: t.ID, Site: s.origin, Task: d.Task, Step: d.Step, Operation: op.Name, Subject: subject, RepeatKey: t.Task.RepeatKey})
		t.record(evidence.Dispatch, op.Name, dispatchRecord{id, d.Step, d.Ordinal, claims.Request, d.Charges})
		s.remember(t, "", "sent "+op.Name, job)
		if t.Dispatched(job, d) {
			t.closeApproval(protocol.ApprovalUsed)
		}
		return nil
	})
	if refusal := protocol.AsProblem(err); refusal != nil && refusal.Code == protocol.NoOpenTask {
		return "", s.g.spent(ctx, id, refusal)
	}
	return id, err
}

// spent says so if a permit whose task is gone was used before that.
func (g *Guardian) spent(ctx context.Context, id string, otherwise error) error {
	row, err := g.store.Dispatch(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return otherwise
	} else if err != nil {
		return err
	}
	d := decide.Dispatch{
		ID: id, Slot: decide.Slot{Step: row.Step, Operation: row.Operation},
		Outcome: protocol.Outcome(row.Outcome), HTTPStatus: row.HTTPStatus, Receipt: row.Receipt,
	}
	return d.Refusal()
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
