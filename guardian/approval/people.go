package approval

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

var peopleTemplate = ParsePage(files, "pages/people.html")

// revokedRecord has one authority: a person's signature, or a reason given on the command line.
type revokedRecord struct {
	store.Revoked
	By     *store.Person `json:"by,omitempty"`
	Reason string        `json:"reason,omitempty"`
}

func (c *Console) peoplePage(r *http.Request, viewer store.Person) (View, error) {
	people, err := c.store.People(r.Context())
	owners := 0
	for _, member := range people {
		if member.Role == store.Owner {
			owners++
		}
	}
	return View{peopleTemplate, "People", struct {
		People            []store.Member
		Viewer            string
		IsOwner, OneOwner bool
		NameLimit         int
	}{people, viewer.ID, viewer.Role == store.Owner, owners == 1, limits.PersonName}}, err
}

func adding(person store.Person) purpose { return purpose{Kind: "add passkey", Person: person.ID} }

func (c *Console) beginAdding(r *http.Request, person store.Person) (any, error) {
	return c.askSignature(r.Context(), adding(person))
}

// addPasskey answers a person's signature with a brief invitation to themselves.
func (c *Console) addPasskey(r *http.Request, person store.Person) (any, error) {
	answer, err := Decode[reply](r)
	if err != nil {
		return nil, err
	}
	_, signed, err := c.checkSignature(r.Context(), adding(person), answer)
	if err != nil {
		return nil, err
	}
	return c.record(r.Context(), "invitation", invitedRecord{Person: person, By: &person, SignedBy: signed.CredentialID}, limits.ChallengeLife)
}

type revocation struct {
	// ID is a person's or a passkey's.
	ID string `json:"id"`
	reply
}

// readRevocation also returns the purpose that ties the signature to what is revoked.
func (c *Console) readRevocation(r *http.Request, by store.Person) (body revocation, p purpose, err error) {
	if body, err = Decode[revocation](r); err != nil {
		return body, p, err
	}
	people, err := c.store.People(r.Context())
	if err != nil {
		return body, p, err
	}
	own := slices.ContainsFunc(people, func(m store.Member) bool { return m.ID == by.ID && m.Has(body.ID) })
	if !own && by.Role != store.Owner {
		return body, p, protocol.Refuse(protocol.Forbidden, "Only an owner can revoke what is someone else's.")
	}
	return body, purpose{Kind: "revoke", Person: by.ID, About: body.ID}, nil
}

func (c *Console) beginRevoking(r *http.Request, by store.Person) (any, error) {
	_, p, err := c.readRevocation(r, by)
	if err != nil {
		return nil, err
	}
	return c.askSignature(r.Context(), p)
}

func (c *Console) revokeAsPerson(r *http.Request, by store.Person) (any, error) {
	body, p, err := c.readRevocation(r, by)
	if err != nil {
		return nil, err
	}
	_, signed, err := c.checkSignature(r.Context(), p, body.reply)
	if err != nil {
		return nil, err
	}
	o := Options{Guardian: c.guardian, Store: c.store}
	revoked, err := revoke(r.Context(), o, store.Revocation{ID: body.ID, SignedBy: signed.CredentialID}, revokedRecord{By: &by})
	switch {
	case errors.Is(err, store.ErrLastOwner):
		return nil, protocol.Refuse(protocol.Forbidden, "That would leave no owner. Add another passkey, or enrol another owner, first.")
	case errors.Is(err, store.ErrNotFound):
		return nil, protocol.Refuse(protocol.NotFound, "That passkey or person is already gone. Reload the page.")
	}
	return revoked, err
}

// Revoke removes a passkey or a person without a signature, and puts the reason into the evidence.
// It needs no Origin.
func Revoke(ctx context.Context, o Options, what store.Revocation, reason string) (store.Revoked, error) {
	if reason = strings.TrimSpace(reason); reason == "" || !isLine(reason, limits.RecoveryReason) {
		return store.Revoked{}, protocol.Refuse(protocol.BadRequest, "Revoking needs a reason: one line of at most %d characters.", limits.RecoveryReason)
	}
	return revoke(ctx, o, what, revokedRecord{Reason: reason})
}

func revoke(ctx context.Context, o Options, what store.Revocation, record revokedRecord) (store.Revoked, error) {
	// Leaving the page must not undo what the evidence already says.
	ctx = context.WithoutCancel(ctx)
	return o.Store.Revoke(ctx, what, func(revoked store.Revoked) error {
		record.Revoked = revoked
		return o.Guardian.Audit(ctx, "revocation", record)
	})
}
