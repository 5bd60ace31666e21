package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Passkey is the public half of a person's WebAuthn credential.
type Passkey struct {
	ID []byte
	Person
	// Credential is the WebAuthn library's record, as JSON.
	Credential string
	SignCount  uint32
}

// A Challenge is one that a passkey has validly signed.
type Challenge struct {
	Nonce     []byte
	ExpiresAt time.Time
}

// Why a valid signature is still refused.
var (
	ErrChallengeSpent = errors.New("the challenge was used or has expired")
	ErrPasskeyCloned  = errors.New("the passkey's signature counter did not rise")
)

const selectPasskeys = `SELECT k.id, p.id, name, role, credential::text, sign_count FROM passkeys k JOIN people p ON p.id = person_id `

// Passkey finds a passkey by its credential ID, or returns ErrNotFound.
func (s *Store) Passkey(ctx context.Context, id []byte) (Passkey, error) {
	return one[Passkey](ctx, s, selectPasskeys+`WHERE k.id = $1`, id)
}

// Passkeys lists a person's passkeys.
func (s *Store) Passkeys(ctx context.Context, personID string) ([]Passkey, error) {
	return all[Passkey](ctx, s, selectPasskeys+`WHERE p.id = $1`, personID)
}

// ChallengeKey returns the key that marks this database's challenges, with the database's time.
func (s *Store) ChallengeKey(ctx context.Context) (key string, now time.Time, err error) {
	err = s.pool.QueryRow(ctx, `SELECT value, halfspan_now() FROM settings WHERE name = 'challenge key'`).Scan(&key, &now)
	return key, now, err
}

// UsePasskey spends a challenge and advances the counter of the passkey that signed it. Synced
// passkeys keep no counter, and always report zero.
func (s *Store) UsePasskey(ctx context.Context, c Challenge, id []byte, signCount uint32) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := spendChallenge(ctx, tx, c); err != nil {
			return err
		}
		return changeOneRow(ctx, tx, ErrPasskeyCloned,
			`UPDATE passkeys SET sign_count = $2, last_used_at = halfspan_now() WHERE id = $1 AND (sign_count < $2 OR sign_count = 0)`, id, signCount)
	})
}

// spendChallenge keeps a spent challenge a day past its expiry, in case the clock is set back.
func spendChallenge(ctx context.Context, tx pgx.Tx, c Challenge) error {
	return changeOneRow(ctx, tx, ErrChallengeSpent, `
		WITH pruned AS (DELETE FROM spent_challenges WHERE nonce IN (
			SELECT nonce FROM spent_challenges WHERE expires_at < (SELECT halfspan_now() - interval '1 day') FOR UPDATE SKIP LOCKED))
		INSERT INTO spent_challenges SELECT $1, $2::timestamptz WHERE $2 > halfspan_now() ON CONFLICT DO NOTHING`, c.Nonce, c.ExpiresAt)
}
