package store

import (
	"context"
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

// PruneSessions deletes, whole, the sessions that expired and made their last record more than keep
// ago, or keepIdle ago if they never had a task. Each deletion commits with the checkpoint that
// tells of it. It spares a session that belongs to no site, one with an unsettled dispatch and one
// with a record that no checkpoint covers. Bindings and terminations stay, so that an agent's
// login never comes to look like a person's.
func (s *Store) PruneSessions(ctx context.Context, keep, keepIdle time.Duration, sign Notary) (pruned int, err error) {
	for past := ""; ; {
		draft, err := s.addCheckpoint(ctx, sign, func(tx pgx.Tx, d *CheckpointDraft) (err error) {
			d.Pruned, err = heads(ctx, tx, `
				SELECT id, seq, head FROM sessions s,
					LATERAL (SELECT CASE WHEN strpos(state, '"task":{') > 0 THEN $2::timestamptz ELSE $3::timestamptz END AS cutoff) c
				WHERE id > $1 AND site <> '' AND expires_at < $3
				AND id NOT IN (SELECT session_id FROM dispatches WHERE outcome IN ('pending', 'uncertain'))
				AND CASE WHEN expires_at < cutoff THEN
					EXISTS (SELECT FROM checkpoint_heads h WHERE h.session_id = s.id AND h.seq = s.seq)
					AND (SELECT substring(lines FROM '"at":"([^"]+)"') FROM evidence e WHERE e.session_id = s.id ORDER BY e.seq DESC LIMIT 1)::timestamptz < cutoff
				END
				ORDER BY id LIMIT $4 FOR UPDATE OF s SKIP LOCKED`,
				past, d.At.Add(-keep), d.At.Add(-min(keep, keepIdle)), limits.HeadsPerCheckpoint)
			if err != nil || len(d.Pruned) == 0 {
				return err
			}
			_, err = tx.Exec(ctx, `WITH
				e AS (DELETE FROM evidence WHERE session_id = ANY($1)),
				h AS (DELETE FROM checkpoint_heads WHERE session_id = ANY($1)),
				d AS (DELETE FROM dispatches WHERE session_id = ANY($1)),
				a AS (DELETE FROM approvals WHERE session_id = ANY($1))
				DELETE FROM sessions WHERE id = ANY($1)`, column(d.Pruned, func(h Head) string { return h.Session }))
			return err
		})
		if err != nil {
			return pruned, err
		}
		if pruned += len(draft.Pruned); len(draft.Pruned) < limits.HeadsPerCheckpoint {
			return pruned, nil
		}
		past = draft.Pruned[len(draft.Pruned)-1].Session
	}
}
