package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Member is a person with their passkeys, the oldest first.
type Member struct {
	Person
	Passkeys []PasskeySummary `json:"passkeys"`
}

// A PasskeySummary is a passkey as lists show it.
type PasskeySummary struct {
	// ID is short enough to type, which a credential ID is not.
	ID           string     `json:"id"`
	CredentialID []byte     `json:"credential_id"`
	CreatedAt    time.Time  `json:"created_at"`
	LastUsedAt   *time.Time `json:"last_used_at"`
}

// Has reports whether id is the member's own, or one of their passkeys'.
func (m Member) Has(id string) bool {
	return m.ID == id || slices.ContainsFunc(m.Passkeys, func(k PasskeySummary) bool { return k.ID == id })
}

const selectMembers = `SELECT p.id, name, role, json_agg(json_build_object(
		'id', 'k_' || left(encode(sha256(k.id), 'hex'), 16), 'credential_id', encode(k.id, 'base64'),
		'created_at', created_at, 'last_used_at', last_used_at) ORDER BY created_at)
	FROM people p JOIN passkeys k ON person_id = p.id GROUP BY p.id ORDER BY enrolled_at`

// People lists everyone who has enrolled, the earliest first.
func (s *Store) People(ctx context.Context) ([]Member, error) {
	return all[Member](ctx, s, selectMembers)
}

// A Revocation names what to revoke.
type Revocation struct {
	// ID is a person's or a passkey's.
	ID string
	// SignedBy, if set, is the credential that asks for it, which must still be enrolled.
	SignedBy      []byte
	EvenLastOwner bool
}

// Revoked is what a revocation took away.
type Revoked struct {
	Person   Person           `json:"person"`
	Passkeys []PasskeySummary `json:"passkeys"`
	// Removed means that the person has no passkey left, and so is gone.
	Removed bool `json:"removed"`
}

// ErrLastOwner means that a revocation would leave no owner.
var ErrLastOwner = errors.New("no owner would be left")

// Revoke deletes a passkey, or all of a person's, and ends that person's console sessions and the
// invitations that they made. It calls witness last, and changes nothing if that fails.
func (s *Store) Revoke(ctx context.Context, r Revocation, witness func(Revoked) error) (revoked Revoked, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// Two owners must not remove each other.
		if _, err := tx.Exec(ctx, lockPeople); err != nil {
			return err
		}
		if r.SignedBy != nil {
			if err := changeOneRow(ctx, tx, ErrNotFound, `SELECT FROM passkeys WHERE id = $1`, r.SignedBy); err != nil {
				return err
			}
		}
		rows, _ := tx.Query(ctx, selectMembers) // CollectRows reports the error.
		members, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Member])
		if err != nil {
			return err
		}
		if revoked, err = r.among(members); err != nil {
			return err
		}
		person, deletions := revoked.Person.ID, &pgx.Batch{}
		// A founding invitation that was never used would open again once there is no owner.
		deletions.Queue(`DELETE FROM invitations WHERE founding OR signed_by IN (SELECT id FROM passkeys WHERE person_id = $1)`, person)
		deletions.Queue(`DELETE FROM console_sessions WHERE person_id = $1`, person)
		deletions.Queue(`DELETE FROM passkeys WHERE id = ANY($1)`, column(revoked.Passkeys, func(k PasskeySummary) []byte { return k.CredentialID }))
		deletions.Queue(`DELETE FROM people WHERE id = $1 AND $2`, person, revoked.Removed)
		if err := tx.SendBatch(ctx, deletions).Close(); err != nil {
			return err
		}
		return witness(revoked)
	})
	return revoked, err
}

func (r Revocation) among(members []Member) (Revoked, error) {
	i := slices.IndexFunc(members, func(m Member) bool { return m.Has(r.ID) })
	if i < 0 {
		return Revoked{}, ErrNotFound
	}
	member := members[i]
	keys := slices.DeleteFunc(slices.Clone(member.Passkeys), func(k PasskeySummary) bool { return r.ID != member.ID && r.ID != k.ID })
	revoked := Revoked{member.Person, keys, len(keys) == len(member.Passkeys)}
	anotherOwner := slices.ContainsFunc(members, func(m Member) bool { return m.Role == Owner && m.ID != member.ID })
	if revoked.Removed && member.Role == Owner && !anotherOwner && !r.EvenLastOwner {
		return Revoked{}, ErrLastOwner
	}
	return revoked, nil
}
