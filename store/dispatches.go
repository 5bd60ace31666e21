package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Dispatch is the lasting record of one permitted request.
type Dispatch struct {
	ID, SessionID, Site, Task, Step, Operation, Subject string
	// RepeatKey is the same for tasks that would repeat one another.
	RepeatKey  string
	Outcome    string
	HTTPStatus int
	Receipt    map[string]string
	SentAt     time.Time
}

const dispatchColumns = `id, session_id, site, task, step, operation, subject, repeat_key, outcome, http_status, receipt, sent_at`

// AddDispatch records d. The commit fails if its ID was ever recorded before.
func (tx *Tx) AddDispatch(d Dispatch) { tx.batch.sent = append(tx.batch.sent, d) }

// EndDispatch sets a dispatch's outcome.
func (tx *Tx) EndDispatch(id, outcome string, httpStatus int, receipt map[string]string) {
	tx.batch.ended[id] = Dispatch{ID: id, Outcome: outcome, HTTPStatus: httpStatus, Receipt: receipt}
}

func (b *batch) queueDispatches(pipeline *pgx.Batch) {
	id := func(d Dispatch) string { return d.ID }
	if len(b.sent) > 0 {
		pipeline.Queue(`INSERT INTO dispatches (`+dispatchColumns+`)
			SELECT *, 'pending', 0, NULL, $9 FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[])
			WHERE `+stillCurrent,
			column(b.sent, id),
			column(b.sent, func(d Dispatch) string { return d.SessionID }),
			column(b.sent, func(d Dispatch) string { return d.Site }),
			column(b.sent, func(d Dispatch) string { return d.Task }),
			column(b.sent, func(d Dispatch) string { return d.Step }),
			column(b.sent, func(d Dispatch) string { return d.Operation }),
			column(b.sent, func(d Dispatch) string { return d.Subject }),
			column(b.sent, func(d Dispatch) string { return d.RepeatKey }),
			b.now)
	}
	if ended := slices.Collect(maps.Values(b.ended)); len(ended) > 0 {
		pipeline.Queue(`UPDATE dispatches SET (outcome, http_status, receipt) = (new.outcome, new.http_status, new.receipt)
			FROM unnest($1::text[], $2::text[], $3::integer[], $4::jsonb[]) AS new(id, outcome, http_status, receipt)
			WHERE dispatches.id = new.id AND `+stillCurrent,
			column(ended, id),
			column(ended, func(d Dispatch) string { return d.Outcome }),
			column(ended, func(d Dispatch) int { return d.HTTPStatus }),
			column(ended, func(d Dispatch) map[string]string { return d.Receipt }))
	}
}

// Dispatch finds a dispatch by its ID.
func (s *Store) Dispatch(ctx context.Context, id string) (Dispatch, error) {
	return one[Dispatch](ctx, s, `SELECT `+dispatchColumns+` FROM dispatches WHERE id = $1`, id)
}

// LastRepeat finds the latest dispatch with repeatKey, within the window, that is in flight or
// took effect.
func (s *Store) LastRepeat(ctx context.Context, repeatKey string, window time.Duration) (Dispatch, error) {
	return one[Dispatch](ctx, s, `SELECT `+dispatchColumns+` FROM dispatches
		WHERE repeat_key = $1 AND sent_at > (SELECT halfspan_now() - $2::interval) AND outcome IN ('pending', 'succeeded', 'responded')
		ORDER BY sent_at DESC LIMIT 1`, repeatKey, window)
}

// OverdueDispatches lists up to limit dispatches that are older than age and have no outcome.
func (s *Store) OverdueDispatches(ctx context.Context, age time.Duration, limit int) ([]Dispatch, error) {
	return all[Dispatch](ctx, s, `SELECT `+dispatchColumns+` FROM dispatches
		WHERE outcome = 'pending' AND sent_at < (SELECT halfspan_now() - $1::interval) ORDER BY sent_at LIMIT $2`, age, limit)
}

// UncertainDispatches lists up to limit of them, the oldest first.
func (s *Store) UncertainDispatches(ctx context.Context, limit int) ([]Dispatch, error) {
	return all[Dispatch](ctx, s, `SELECT `+dispatchColumns+` FROM dispatches WHERE outcome = 'uncertain' ORDER BY sent_at LIMIT $1`, limit)
}

// UncertainOf lists up to limit uncertain dispatches of a site's named operations, the newest first.
func (s *Store) UncertainOf(ctx context.Context, site string, operations []string, limit int) ([]Dispatch, error) {
	if len(operations) == 0 {
		return nil, nil
	}
	return all[Dispatch](ctx, s, `SELECT `+dispatchColumns+` FROM dispatches
		WHERE outcome = 'uncertain' AND site = $1 AND operation = ANY($2) ORDER BY sent_at DESC LIMIT $3`, site, operations, limit)
}
