package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// AgreeOnKeys shows the stored check values, by key id, to agree. If it accepts them, those of
// checks that are new are stored. Guardians that start together take turns.
func (s *Store) AgreeOnKeys(ctx context.Context, checks map[string]string, agree func(stored map[string]string) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `LOCK TABLE key_checks IN EXCLUSIVE MODE`); err != nil {
			return err
		}
		var stored map[string]string
		if err := tx.QueryRow(ctx, `SELECT json_object_agg(id, check_value) FROM key_checks`).Scan(&stored); err != nil {
			return err
		}
		if err := agree(stored); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `INSERT INTO key_checks SELECT * FROM json_each_text($1) ON CONFLICT DO NOTHING`, checks)
		return err
	})
}
