package approval

import (
	"context"
	"errors"
	"net/http"
	"slices"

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
	people, err := c.Store.People(r.Context())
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

type revocation struct {
	// ID is a person's or a passkey's.
	ID string `json:"id"`
}

func (c *Console) checkRevocation(r *http.Request, by store.Person, order revocation) error {
	people, err := c.Store.People(r.Context())
	own := slices.ContainsFunc(people, func(m store.Member) bool { return m.ID == by.ID && m.Has(order.ID) })
	if err == nil && !own && by.Role != store.Owner {
		return protocol.Refuse(protocol.Forbidden, "Only an owner can revoke what is someone else's.")
	}
	return err
}

func (c *Console) revokeAsPerson(r *http.Request, order revocation, signed Signature) (any, error) {
	revoked, err := c.revoke(r.Context(), store.Revocation{ID: order.ID, SignedBy: signed.CredentialID}, revokedRecord{By: &signed.By})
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
	reason, err := checkedReason("Revoking", reason)
	if err != nil {
		return store.Revoked{}, err
	}
	return o.revoke(ctx, what, revokedRecord{Reason: reason})
}

func (o Options) revoke(ctx context.Context, what store.Revocation, record revokedRecord) (store.Revoked, error) {
	// Leaving the page must not undo what the evidence already says.
	ctx = context.WithoutCancel(ctx)
	return o.Store.Revoke(ctx, what, func(revoked store.Revoked) error {
		record.Revoked = revoked
		return o.Guardian.Audit("revocation", record)
	})
}
