package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"halfspan/workflows/limits"
)

// PruneShared deletes the shared documents whose time is up. One that is in use is left for later.
func (s *Store) PruneShared(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM shared WHERE key IN (
		SELECT key FROM shared WHERE keep_until < (SELECT halfspan_now()) FOR UPDATE SKIP LOCKED)`)
	return err
}

// A Pruner deletes, whole, the sessions that expired and made their last record more than Keep
// ago, or KeepIdle ago if they never had a task. Each deletion commits with the checkpoint that
// tells of it. It spares a session that belongs to no site, one with an unsettled dispatch and one
// with a record that no checkpoint covers. Bindings and terminations stay, so that an agent's
// login never comes to look like a person's.
//
// It remembers how far it has looked, so only its first run reads the sessions that are being kept.
type Pruner struct {
	Store          *Store
	Keep, KeepIdle time.Duration
	Sign           Notary

	idle, all pass
}

// A pass goes through the sessions once, oldest first.
type pass struct {
	pastTime time.Time
	pastID   string
	// spared are those behind it that it must come back to.
	spared []string
}

const neverHadTask = `strpos(state, '"task":{') = 0`

// Prune returns how many sessions it deleted.
func (p *Pruner) Prune(ctx context.Context) (int, error) {
	idle, err := p.advance(ctx, &p.idle, p.KeepIdle, neverHadTask)
	if err != nil {
		return idle, err
	}
	others, err := p.advance(ctx, &p.all, p.Keep, `true`)
	return idle + others, err
}

// advance takes a pass up to the sessions that have surely been expired for keep, and removes
// those that meet the condition and are due.
func (p *Pruner) advance(ctx context.Context, at *pass, keep time.Duration, condition string) (pruned int, err error) {
	if pruned, at.spared, err = p.remove(ctx, at.spared); err != nil {
		return pruned, err
	}
	type row struct {
		OpenedAt time.Time
		ID       string
		Meets    bool
	}
	for {
		rows, err := all[row](ctx, p.Store, `SELECT opened_at, id, site <> '' AND `+condition+` FROM sessions
			WHERE (opened_at, id) > ($1, $2) AND opened_at < (SELECT halfspan_now() - $3::interval) ORDER BY opened_at, id LIMIT $4`,
			pgx.QueryExecModeCacheDescribe, at.pastTime, at.pastID, keep+limits.SessionLife, limits.SweptSessions)
		if err != nil || len(rows) == 0 {
			return pruned, err
		}
		last := rows[len(rows)-1]
		rows = slices.DeleteFunc(rows, func(r row) bool { return !r.Meets })
		removed, spared, err := p.remove(ctx, column(rows, func(r row) string { return r.ID }))
		if pruned += removed; err != nil {
			return pruned, err
		}
		*at = pass{last.OpenedAt, last.ID, append(at.spared, spared...)}
	}
}

// remove deletes those of the sessions that are due, and returns those that may still be there.
func (p *Pruner) remove(ctx context.Context, ids []string) (removed int, spared []string, err error) {
	for some := range slices.Chunk(ids, limits.HeadsPerCheckpoint) {
		var left []string
		draft, err := p.Store.addCheckpoint(ctx, p.Sign, func(tx pgx.Tx, d *CheckpointDraft) error {
			if err := p.removeDue(ctx, tx, some, d); err != nil {
				return err
			}
			return tx.QueryRow(ctx, `SELECT array_agg(id) FROM sessions WHERE id = ANY($1)`, some).Scan(&left)
		})
		if err != nil {
			return removed, ids, err
		}
		removed, spared = removed+len(draft.Pruned), append(spared, left...)
	}
	return removed, spared, nil
}

func (p *Pruner) removeDue(ctx context.Context, tx pgx.Tx, ids []string, d *CheckpointDraft) (err error) {
	d.Pruned, err = heads(ctx, tx, `
		SELECT id, seq, head FROM sessions s,
			LATERAL (SELECT CASE WHEN `+neverHadTask+` THEN $3::timestamptz ELSE $2::timestamptz END AS cutoff) c
		WHERE id = ANY($1) AND id NOT IN (SELECT session_id FROM dispatches WHERE outcome IN ('pending', 'uncertain'))
		AND CASE WHEN expires_at < cutoff THEN
			seq = (`+signedUpTo+`)
			AND (SELECT substring(lines FROM '"at":"([^"]+)"') FROM evidence e WHERE e.session_id = s.id ORDER BY e.seq DESC LIMIT 1)::timestamptz < cutoff
		END
		ORDER BY id FOR UPDATE OF s SKIP LOCKED`, ids, d.At.Add(-p.Keep), d.At.Add(-min(p.Keep, p.KeepIdle)))
	if err != nil || len(d.Pruned) == 0 {
		return err
	}
	// The evidence names each dispatch, which spares every write an index of dispatches by session.
	_, err = tx.Exec(ctx, `WITH
		e AS (DELETE FROM evidence WHERE session_id = ANY($1) RETURNING lines),
		h AS (DELETE FROM checkpoint_heads WHERE session_id = ANY($1)),
		d AS (DELETE FROM dispatches WHERE session_id = ANY($1)
			AND id = ANY(ARRAY(SELECT split_part(named[1], '"', 4) FROM e, regexp_matches(lines, '"id":"d_[^"]+"', 'g') named))),
		a AS (DELETE FROM approvals WHERE session_id = ANY($1))
		DELETE FROM sessions WHERE id = ANY($1)`, column(d.Pruned, func(h Head) string { return h.Session }))
	return err
}
