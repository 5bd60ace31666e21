package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"halfspan/workflows/limits"
)

// A Role says what a person may do on the console.
type Role string

// Both roles answer approval requests. Only an owner invites others.
const (
	Owner Role = "owner"
	Admin Role = "admin"
)

// A Person has a passkey, or an invitation to create one.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// ErrPasskeyTaken means that a passkey with this ID is already enrolled.
var ErrPasskeyTaken = errors.New("the passkey is already enrolled")

// ErrTooManyPasskeys means that a person has as many passkeys as one may.
var ErrTooManyPasskeys = errors.New("the person has too many passkeys")

const (
	lockPeople     = `LOCK people IN SHARE ROW EXCLUSIVE MODE`
	ownerExists    = `EXISTS (SELECT FROM people WHERE role = 'owner')`
	openInvitation = `token_hash = $1 AND expires_at > halfspan_now() AND NOT (founding AND ` + ownerExists + `)`
)

// HasOwner reports whether an owner has enrolled.
func (s *Store) HasOwner(ctx context.Context) (exists bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT `+ownerExists).Scan(&exists)
	return exists, err
}

// AddInvitation stores an invitation and returns its expiry. A founding one ends early, as soon
// as any owner has enrolled. One that a passkey signed for ends with that passkey.
func (s *Store) AddInvitation(ctx context.Context, tokenHash []byte, p Person, founding bool, signedBy []byte, life time.Duration) (expiresAt time.Time, err error) {
	err = s.pool.QueryRow(ctx, `
		WITH pruned AS (DELETE FROM invitations WHERE expires_at <= halfspan_now())
		INSERT INTO invitations VALUES ($1, $2, $3, $4, $5, halfspan_now() + $6::interval, $7) RETURNING expires_at`,
		tokenHash, p.ID, p.Name, p.Role, founding, life, signedBy).Scan(&expiresAt)
	return expiresAt, err
}

// Invited returns whom an open invitation is for, or ErrNotFound.
func (s *Store) Invited(ctx context.Context, tokenHash []byte) (Person, error) {
	return one[Person](ctx, s, `SELECT person_id, name, role FROM invitations WHERE `+openInvitation, tokenHash)
}

// Enrol spends a challenge and an invitation on a passkey. It calls witness last,
// and changes nothing if that fails. A closed invitation is ErrNotFound.
func (s *Store) Enrol(ctx context.Context, tokenHash []byte, c Challenge, key Passkey, witness func() error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// Two founding invitations must not both find that there is no owner yet.
		if _, err := tx.Exec(ctx, lockPeople); err != nil {
			return err
		}
		if err := spendChallenge(ctx, tx, c); err != nil {
			return err
		}
		err := changeOneRow(ctx, tx, ErrNotFound, `
			WITH used AS (DELETE FROM invitations WHERE `+openInvitation+` RETURNING person_id, name, role)
			INSERT INTO people (id, name, role) TABLE used ON CONFLICT (id) DO UPDATE SET name = people.name`, tokenHash)
		if err != nil {
			return err
		}
		err = changeOneRow(ctx, tx, ErrTooManyPasskeys, `SELECT FROM passkeys WHERE person_id = $1 HAVING count(*) < $2`,
			key.Person.ID, limits.PasskeysPerPerson)
		if err != nil {
			return err
		}
		err = changeOneRow(ctx, tx, ErrPasskeyTaken, `INSERT INTO passkeys VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			key.ID, key.Person.ID, key.Credential, key.SignCount)
		if err != nil {
			return err
		}
		return witness()
	})
}

// changeOneRow runs a statement, and returns otherwise if that touched no row.
func changeOneRow(ctx context.Context, tx pgx.Tx, otherwise error, sql string, args ...any) error {
	tag, err := tx.Exec(ctx, sql, args...)
	if err == nil && tag.RowsAffected() == 0 {
		return otherwise
	}
	return err
}
