package store

import (
	"context"
	"time"
)

// A Notification is one message that one receiver has not yet accepted.
type Notification struct {
	ID, Receiver, Event, SessionID string
	// About is the ID of the approval, hold, session or dispatch.
	About      string
	OccurredAt time.Time
	Attempts   int
}

const notificationColumns = `id, receiver, event, session_id, about, occurred_at, attempts`

// AddNotification queues a message about the change's session, if the change commits.
func (tx *Tx) AddNotification(id, receiver, event, about string) {
	tx.write(`INSERT INTO notifications (`+notificationColumns+`, due_at) SELECT $1, $2, $3, $4, $5, $6, 0, $6 WHERE `+stillCurrent,
		id, receiver, event, tx.sessionID, about, tx.Now())
}

// LeaseNotifications takes up to limit of a receiver's due messages, and keeps them from others for a time.
func (s *Store) LeaseNotifications(ctx context.Context, receiver string, limit int, lease time.Duration) ([]Notification, error) {
	return all[Notification](ctx, s, `WITH due AS MATERIALIZED (
			SELECT id FROM notifications WHERE receiver = $1 AND due_at <= (SELECT halfspan_now())
			ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED)
		UPDATE notifications SET attempts = attempts + 1, due_at = halfspan_now() + $3::interval
		WHERE id IN (SELECT id FROM due) RETURNING `+notificationColumns, receiver, limit, lease)
}

// RetryNotification ends a lease, unless another guardian has taken the message since.
func (s *Store) RetryNotification(ctx context.Context, n Notification, after time.Duration) error {
	_, err := s.pool.Exec(ctx, `UPDATE notifications SET due_at = halfspan_now() + $3::interval WHERE id = $1 AND attempts = $2`, n.ID, n.Attempts, after)
	return err
}

// FinishNotification forgets a message that was accepted.
func (s *Store) FinishNotification(ctx context.Context, id string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM notifications WHERE id = $1`, id)
	return err
}

// AbandonNotifications forgets the messages older than age, and counts them.
func (s *Store) AbandonNotifications(ctx context.Context, age time.Duration) (int64, error) {
	deleted, err := s.pool.Exec(ctx, `DELETE FROM notifications WHERE occurred_at < (SELECT halfspan_now() - $1::interval)`, age)
	return deleted.RowsAffected(), err
}
