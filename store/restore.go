package store

import (
	"context"
	"time"
)

// An UnfinishedSession may have done more than the database knows.
type UnfinishedSession struct{ ID, Site string }

// UnfinishedSessions lists up to limit sessions after the given ID that have a dispatch in flight,
// or that nothing had ended by the given time.
func (s *Store) UnfinishedSessions(ctx context.Context, at time.Time, after string, limit int) ([]UnfinishedSession, error) {
	return all[UnfinishedSession](ctx, s, `SELECT id, site FROM sessions WHERE id > $2
		AND (status = 'live' AND expires_at > $1 OR id IN (SELECT session_id FROM dispatches WHERE outcome = 'pending'))
		ORDER BY id LIMIT $3`, at, after, limit)
}
