package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"halfspan/workflows/limits"
)

// A Head is the end of one session's evidence.
type Head struct {
	Session string
	Seq     int64
	Hash    string
}

// A CheckpointDraft is what the next checkpoint must say.
type CheckpointDraft struct {
	Number int64
	At     time.Time
	// Previous is the line of the checkpoint before, if there is one.
	Previous      []byte
	Heads, Pruned []Head
}

// A Notary signs a draft.
type Notary func(CheckpointDraft) (line []byte, publicKey string)

// Checkpoint covers every record that was committed before the call.
func (s *Store) Checkpoint(ctx context.Context, sign Notary) error {
	for past := ""; ; {
		draft, err := s.addCheckpoint(ctx, sign, func(tx pgx.Tx, d *CheckpointDraft) (err error) {
			d.Heads, err = heads(ctx, tx, `
				WITH changed AS (
					SELECT id, seq, head FROM sessions s WHERE id > $1 AND seq > 0
					AND NOT EXISTS (SELECT FROM checkpoint_heads h WHERE h.session_id > $1 AND h.session_id = s.id AND h.seq >= s.seq)
					ORDER BY id LIMIT $2),
				noted AS (
					INSERT INTO checkpoint_heads (session_id, after, seq, checkpoint)
					SELECT id, (SELECT coalesce(max(h.seq), 0) FROM checkpoint_heads h WHERE h.session_id = id), seq, $3 FROM changed)
				SELECT * FROM changed ORDER BY id`, past, limits.HeadsPerCheckpoint, d.Number)
			return err
		})
		if err != nil || len(draft.Heads) < limits.HeadsPerCheckpoint {
			return err
		}
		past = draft.Heads[len(draft.Heads)-1].Session
	}
}

// addCheckpoint commits what fill did together with its signed account, one guardian at a time.
// A draft that fill leaves empty is dropped.
func (s *Store) addCheckpoint(ctx context.Context, sign Notary, fill func(pgx.Tx, *CheckpointDraft) error) (d CheckpointDraft, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// The mode admits readers, so neither an export nor a backup waits or is waited for.
		if _, err := tx.Exec(ctx, `SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_custom_plan;
			LOCK checkpoints IN SHARE ROW EXCLUSIVE MODE`); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, `SELECT halfspan_now(), (SELECT coalesce(max(number), 0) + 1 FROM checkpoints),
			(SELECT line FROM checkpoints ORDER BY number DESC LIMIT 1)`).Scan(&d.At, &d.Number, &d.Previous); err != nil {
			return err
		}
		if err := fill(tx, &d); err != nil || len(d.Heads)+len(d.Pruned) == 0 {
			return err
		}
		line, publicKey := sign(d)
		_, err := tx.Exec(ctx, `INSERT INTO checkpoints (number, public_key, line) VALUES ($1, $2, $3)`, d.Number, publicKey, string(line))
		return err
	})
	return d, err
}

func heads(ctx context.Context, tx pgx.Tx, sql string, args ...any) ([]Head, error) {
	rows, _ := tx.Query(ctx, sql, args...) // CollectRows reports the error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Head])
}

// LatestCheckpoint returns the newest checkpoint's line.
func (s *Store) LatestCheckpoint(ctx context.Context) (string, error) {
	row, err := one[struct{ Line string }](ctx, s, `SELECT line FROM checkpoints ORDER BY number DESC LIMIT 1`)
	return row.Line, err
}

// CheckpointKeys returns the public keys that have signed checkpoints, in order of first use.
func (s *Store) CheckpointKeys(ctx context.Context) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT public_key FROM checkpoints GROUP BY 1 ORDER BY min(number)`) // CollectRows reports the error.
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
