package guardian

import (
	"context"
	"errors"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/match"
)

type dispatchRecord struct {
	ID      string          `json:"id"`
	Step    string          `json:"step"`
	Ordinal int             `json:"ordinal"`
	Request string          `json:"request"` // its digest
	Charges []decide.Charge `json:"charges,omitempty"`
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

		d := s.addDispatch(t, job, op, decide.Dispatch{ID: id, Local: claims.Local, Slot: slot}, costs)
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

// addDispatch pays for one of the task's sends, and stores it as pending.
func (s *Site) addDispatch(t *turn, job decide.Job, op *workflows.Operation, d decide.Dispatch, costs []cost) *decide.Dispatch {
	subject := t.Task.Quotes[op.Name].Subject
	d.Task, d.SentAt, d.Outcome = t.Task.ID, t.Now(), protocol.Pending
	d.Charges, d.Blocks = t.pay(costs), s.blockKeys(t, op, subject, job.Values)
	t.AddDispatch(store.Dispatch{ID: d.ID, SessionID: t.ID, Site: s.origin, Task: d.Task, Step: d.Step, Operation: op.Name, Subject: subject, RepeatKey: t.Task.RepeatKey})
	return &d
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
