package store

import (
	"context"
	"strings"
	"time"
)

// A SessionSummary is a session as lists show it.
type SessionSummary struct {
	ID        string    `json:"id"`
	Site      string    `json:"site"`
	Status    string    `json:"status"`
	Subject   string    `json:"subject"`
	Address   string    `json:"address"`
	OpenedAt  time.Time `json:"opened_at"`
	ExpiresAt time.Time `json:"expires_at"`
	// Records is how many records of evidence the session has.
	Records int64 `json:"records"`
}

// A SessionSearch chooses a page of sessions.
type SessionSearch struct {
	// Text, unless empty, is a whole id, subject or address, in any letter case.
	Text string
	// Status, unless empty, is the only status to list.
	Status string
	// After is the ID of the last session on the previous page.
	After string
	Limit int
}

// A session that ran out of time is not written again, so the clock decides whether it has expired.
const (
	sessionStatus  = `CASE WHEN status = 'active' AND expires_at <= (SELECT halfspan_now()) THEN 'expired' ELSE status END`
	sessionColumns = `id, site, ` + sessionStatus + `, subject, address, opened_at, expires_at, seq`
)

// Sessions lists sessions, newest first.
func (s *Store) Sessions(ctx context.Context, search SessionSearch) ([]SessionSummary, error) {
	return all[SessionSummary](ctx, s, `SELECT `+sessionColumns+` FROM sessions
		WHERE ($1 = '' OR id = $1 OR lower(subject) = lower($1) OR lower(address) = lower($1))
			AND ($2 = '' OR `+sessionStatus+` = $2)
			AND ($3 = '' OR (opened_at, id) < (SELECT opened_at, id FROM sessions WHERE id = $3))
		ORDER BY opened_at DESC, id DESC LIMIT $4`, strings.TrimSpace(search.Text), search.Status, search.After, search.Limit)
}
