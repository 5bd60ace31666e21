package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"halfspan/workflows/limits"
)

// An EvidenceReader is given each checkpoint in order, and after each the records that it was the
// first to cover, by session. It must not keep the bytes.
type EvidenceReader interface {
	Checkpoint(line []byte) error
	Records(session string, lines []byte) error
}

// ReadEvidence streams one snapshot of all that checkpoints cover, or of one session if it is named.
// It returns ErrNotFound, having read nothing, if that session has no records.
func (s *Store) ReadEvidence(ctx context.Context, session string, to EvidenceReader) error {
	type checkpoint struct {
		Number int64
		Line   []byte
	}
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		// Index order is the order wanted, and the reader may be a slow pipe.
		if _, err := tx.Exec(ctx, `SET LOCAL jit = off; SET LOCAL enable_sort = off;
			SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
			return err
		}
		for past := int64(0); ; {
			rows, _ := tx.Query(ctx, `SELECT number, line FROM checkpoints
				WHERE number > $1 AND ($2 = '' OR number IN (SELECT checkpoint FROM checkpoint_heads WHERE session_id = $2))
				ORDER BY number LIMIT $3`, past, session, limits.CheckpointsPerRead) // CollectRows reports the error.
			page, err := pgx.CollectRows(rows, pgx.RowToStructByPos[checkpoint])
			if err == nil && len(page) == 0 && past == 0 && session != "" {
				return ErrNotFound
			} else if err != nil || len(page) == 0 {
				return err
			}
			for _, c := range page {
				if err := to.Checkpoint(c.Line); err != nil {
					return err
				}
				if err := readCovered(ctx, tx, c.Number, session, to); err != nil {
					return err
				}
				past = c.Number
			}
		}
	})
}

func readCovered(ctx context.Context, tx pgx.Tx, checkpoint int64, only string, to EvidenceReader) error {
	rows, _ := tx.Query(ctx, `SELECT h.session_id, e.lines FROM checkpoint_heads h,
		LATERAL (SELECT seq, lines FROM evidence WHERE session_id = h.session_id AND seq > h.after AND seq <= h.seq ORDER BY seq) e
		WHERE h.checkpoint = $1 AND $2 IN ('', h.session_id) ORDER BY h.session_id, e.seq`, checkpoint, only) // ForEachRow reports the error.
	var session string
	var lines []byte
	_, err := pgx.ForEachRow(rows, []any{&session, &lines}, func() error { return to.Records(session, lines) })
	return err
}
