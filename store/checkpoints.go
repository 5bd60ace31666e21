package store

import (
	"context"
	"slices"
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

// Checkpoint covers every record of the given sessions that was committed before the call.
func (s *Store) Checkpoint(ctx context.Context, sessions []string, sign Notary) error {
	for some := range slices.Chunk(slices.Sorted(slices.Values(sessions)), limits.HeadsPerCheckpoint) {
		_, err := s.addCheckpoint(ctx, sign, func(tx pgx.Tx, d *CheckpointDraft) (err error) {
			d.Heads, err = heads(ctx, tx, `
				WITH changed AS (
					SELECT id, seq, head, after FROM sessions s, LATERAL (`+signedUpTo+`) signed(after)
					WHERE id = ANY($1) AND seq > after),
				noted AS (INSERT INTO checkpoint_heads (session_id, after, seq, checkpoint) SELECT id, after, seq, $2 FROM changed)
				SELECT id, seq, head FROM changed ORDER BY id`, some, d.Number)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

const signedUpTo = `SELECT coalesce(max(h.seq), 0) FROM checkpoint_heads h WHERE h.session_id = s.id`

// Sweep is Checkpoint for all the sessions whose ids come after past, and so takes time for each
// that is stored. If it fails, it returns the id to go on from, and otherwise "".
func (s *Store) Sweep(ctx context.Context, past string, sign Notary) (string, error) {
	for {
		var last *string
		var unsigned []string
		err := s.pool.QueryRow(ctx, `SELECT max(id), array_agg(id) FILTER (WHERE seq > (`+signedUpTo+`))
			FROM (SELECT id, seq FROM sessions WHERE id > $1 ORDER BY id LIMIT $2) s`,
			pgx.QueryExecModeCacheDescribe, past, limits.SweptSessions).Scan(&last, &unsigned)
		if err == nil {
			err = s.Checkpoint(ctx, unsigned, sign)
		}
		if err != nil {
			return past, err
		} else if last == nil {
			return "", nil
		}
		past = *last
	}
}

// RenewSigner says that a guardian still signs its own records, and reports whether another has
// stopped saying so. If so, the caller now answers for what that one left unsigned.
func (s *Store) RenewSigner(ctx context.Context, id string) (inherited bool, err error) {
	err = s.pool.QueryRow(ctx, `WITH
		renewed AS (INSERT INTO signers VALUES ($1, halfspan_now()) ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at),
		gone AS (DELETE FROM signers WHERE id IN (
			SELECT id FROM signers WHERE id <> $1 AND seen_at < halfspan_now() - $2::interval FOR UPDATE SKIP LOCKED) RETURNING id)
		SELECT count(*) > 0 FROM gone`, id, limits.SignerLapse).Scan(&inherited)
	return inherited, err
}

// AskForSweep has the change's records signed by a running guardian, as if a signer had stopped.
func (tx *Tx) AskForSweep() {
	tx.write(`INSERT INTO signers SELECT gen_random_uuid(), '-infinity' WHERE ` + stillCurrent)
}

// addCheckpoint commits what fill did together with its signed account, one guardian at a time.
// A draft that fill leaves empty is dropped.
func (s *Store) addCheckpoint(ctx context.Context, sign Notary, fill func(pgx.Tx, *CheckpointDraft) error) (d CheckpointDraft, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// The mode admits readers, so neither an export nor a backup waits or is waited for.
		if _, err := tx.Exec(ctx, `SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = off;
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
