package store

import (
	"context"

	"halfspan/workflows/limits"
)

// AddConsoleSession signs a person in, until the session expires or its passkey is revoked, and ends
// their oldest sessions beyond the limit.
func (s *Store) AddConsoleSession(ctx context.Context, tokenHash []byte, personID string, signedBy []byte) error {
	_, err := s.pool.Exec(ctx, `
		WITH pruned AS (DELETE FROM console_sessions WHERE token_hash IN (
			SELECT token_hash FROM console_sessions WHERE person_id = $2 ORDER BY expires_at DESC OFFSET $4::int - 1))
		INSERT INTO console_sessions VALUES ($1, $2, halfspan_now() + $3::interval, $5)`,
		tokenHash, personID, limits.ConsoleSession, limits.ConsoleSessionsPerPerson, signedBy)
	return err
}

// ConsoleSession returns whose live session this is, or ErrNotFound.
func (s *Store) ConsoleSession(ctx context.Context, tokenHash []byte) (Person, error) {
	return one[Person](ctx, s, `SELECT id, name, role FROM console_sessions JOIN people ON id = person_id
		WHERE token_hash = $1 AND expires_at > halfspan_now()`, tokenHash)
}

// EndConsoleSession signs a browser out.
func (s *Store) EndConsoleSession(ctx context.Context, tokenHash []byte) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM console_sessions WHERE token_hash = $1`, tokenHash)
	return err
}
