package store

import (
	"context"
	"time"
)

// An Approval locates a request for a person's signature. The session holds the authority.
type Approval struct {
	ID, SessionID, Status string
	// Terms are the exact bytes whose hash a passkey signs.
	Terms     string
	ExpiresAt time.Time
}

const selectApprovals = `SELECT id, session_id,
	CASE WHEN status IN ('pending', 'approved') AND expires_at <= halfspan_now() THEN 'expired' ELSE status END,
	terms, expires_at FROM approvals `

// AddApproval records a pending request of the change's session.
func (tx *Tx) AddApproval(id string, terms []byte, expiresAt time.Time) {
	tx.write(`INSERT INTO approvals (id, session_id, status, terms, expires_at)
		SELECT $1, $2, 'pending', $3, $4 WHERE `+stillCurrent, id, tx.sessionID, string(terms), expiresAt)
}

// UpdateApproval records where a request now stands.
func (tx *Tx) UpdateApproval(id, status string, expiresAt time.Time) {
	tx.write(`UPDATE approvals SET status = $2, expires_at = $3 WHERE id = $1 AND `+stillCurrent, id, status, expiresAt)
}

// Approval finds a request by its ID.
func (s *Store) Approval(ctx context.Context, id string) (Approval, error) {
	return one[Approval](ctx, s, selectApprovals+`WHERE id = $1`, id)
}

// WaitingApprovals lists up to limit pending requests, the first to expire first.
func (s *Store) WaitingApprovals(ctx context.Context, limit int) ([]Approval, error) {
	return all[Approval](ctx, s, selectApprovals+`WHERE status = 'pending' AND expires_at > (SELECT halfspan_now())
		ORDER BY expires_at LIMIT $1`, limit)
}
