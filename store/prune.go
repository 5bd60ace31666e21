package store

import "context"

// PruneShared deletes the shared documents whose time is up. One that is in use is left for later.
func (s *Store) PruneShared(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM shared WHERE key IN (
		SELECT key FROM shared WHERE keep_until < (SELECT halfspan_now()) FOR UPDATE SKIP LOCKED)`)
	return err
}
