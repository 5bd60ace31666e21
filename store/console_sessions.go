package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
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
	sessionStatus  = `CASE WHEN status = 'live' AND expires_at <= (SELECT halfspan_now()) THEN 'expired' ELSE status END`
	sessionColumns = `id, site, ` + sessionStatus + `, subject, address, opened_at, expires_at, seq`
)

// Session finds a session by its ID.
func (s *Store) Session(ctx context.Context, id string) (SessionSummary, error) {
	return one[SessionSummary](ctx, s, `SELECT `+sessionColumns+` FROM sessions WHERE id = $1 AND site <> ''`, id)
}

// Sessions lists agents' sessions, newest first. With no text, expired ones come latest to expire first.
func (s *Store) Sessions(ctx context.Context, search SessionSearch) ([]SessionSummary, error) {
	now, err := s.Now(ctx) // As a value, it tells the planner how few sessions are live.
	if err != nil {
		return nil, err
	}
	where, by, text := `site <> ''`, `opened_at`, strings.TrimSpace(search.Text)
	switch search.Status {
	case "":
	case "live":
		where += ` AND status = 'live' AND expires_at > @now`
	case "expired":
		where += ` AND status = 'live' AND expires_at <= @now`
		if text == "" {
			by = `expires_at` // In order of opening, every live session would be read first.
		}
	default:
		where += ` AND status = @status`
	}
	if search.After != "" {
		where += ` AND (` + by + `, id) < ((SELECT ` + by + ` FROM sessions WHERE id = @after), @after)`
	}
	newest := ` ORDER BY ` + by + ` DESC, id DESC LIMIT @limit`
	matching := func(condition string) string {
		return `(SELECT ` + sessionColumns + ` FROM sessions WHERE ` + where + ` AND ` + condition + newest + `)`
	}
	sql := matching(`true`)
	if text != "" { // Each part reads one index in order, which OR would not.
		sql = matching(`id IN (@text, lower(@text))`) + ` UNION ` + matching(`address = lower(@text)`) + ` UNION ` +
			matching(`left(lower(subject), 200) = left(lower(@text), 200) AND lower(subject) = lower(@text)`) + newest
	}
	// The best plan depends on how common the text and the status are, so none is kept.
	return all[SessionSummary](ctx, s, sql, pgx.QueryExecModeCacheDescribe, pgx.NamedArgs{
		"text": text, "status": search.Status, "after": search.After, "limit": search.Limit, "now": now,
	})
}
