package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

const selectKeyChecks = `SELECT json_object_agg(id, check_value) FROM key_checks`

// AgreeOnKeys shows the stored check values, by key id, to agree. If it accepts them, those of
// checks that are new are stored. Guardians that start together take turns.
func (s *Store) AgreeOnKeys(ctx context.Context, checks map[string]string, agree func(stored map[string]string) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `LOCK TABLE key_checks IN EXCLUSIVE MODE`); err != nil {
			return err
		}
		var stored map[string]string
		if err := tx.QueryRow(ctx, selectKeyChecks).Scan(&stored); err != nil {
			return err
		}
		if err := agree(stored); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `INSERT INTO key_checks SELECT * FROM json_each_text($1) ON CONFLICT DO NOTHING`, checks)
		return err
	})
}

// HoldKeys notes that a guardian is running with the keys that have these check values. It forgets
// the guardians that have been silent for longer than silence.
func (s *Store) HoldKeys(ctx context.Context, guardian, host string, checks []string, silence time.Duration) error {
	_, err := s.pool.Exec(ctx, `WITH forgotten AS (DELETE FROM key_holders WHERE guardian IN (
			SELECT guardian FROM key_holders WHERE guardian <> $1 AND seen_at < (SELECT halfspan_now() - $4::interval) FOR UPDATE SKIP LOCKED))
		INSERT INTO key_holders VALUES ($1, $2, $3, halfspan_now())
		ON CONFLICT (guardian) DO UPDATE SET checks = $3, seen_at = excluded.seen_at`, guardian, host, checks, silence)
	return err
}

// ReleaseKeys notes that a guardian has stopped.
func (s *Store) ReleaseKeys(ctx context.Context, guardian string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM key_holders WHERE guardian = $1`, guardian)
	return err
}

// HostsWithoutKey lists where guardians that were heard within silence lack the key with this check value.
func (s *Store) HostsWithoutKey(ctx context.Context, check string, silence time.Duration) (hosts []string, err error) {
	err = s.pool.QueryRow(ctx, `SELECT array_agg(DISTINCT host) FROM key_holders
		WHERE $1 <> ALL(checks) AND seen_at > (SELECT halfspan_now() - $2::interval)`, check, silence).Scan(&hosts)
	return hosts, err
}

// LiveSessionsFromBefore counts the live sessions that were opened before a time.
func (s *Store) LiveSessionsFromBefore(ctx context.Context, opened time.Time) (count int, err error) {
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM sessions
		WHERE status = 'live' AND opened_at < $1 AND expires_at > (SELECT halfspan_now())`, opened).Scan(&count)
	return count, err
}
