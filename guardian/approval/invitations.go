package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

const (
	invitePath = "/invite/"
	// PeoplePath is the page on which an owner invites others.
	PeoplePath = "/people"
)

// ErrOwnerExists means that an invitation now needs an owner's passkey, or a recovery.
var ErrOwnerExists = errors.New("an owner has already enrolled")

// An Invitee is whom to invite. The zero value is an owner named "Owner".
type Invitee struct {
	Name string     `json:"name"`
	Role store.Role `json:"role"`
}

// An Invitation lets whoever holds its URL create one passkey. Nothing else keeps the URL.
type Invitation struct {
	URL string `json:"invite"`
	Invitee
	ExpiresAt time.Time `json:"expires_at"`
}

// invitedRecord has one authority: an owner, a recovery's reason, or neither before the first owner.
type invitedRecord struct {
	Person store.Person  `json:"person"`
	By     *store.Person `json:"by,omitempty"`
	Reason string        `json:"reason,omitempty"`
	// SignedBy is the credential with which By signed.
	SignedBy []byte `json:"signed_by,omitempty"`
}

// Invite makes an invitation while there is no owner, and returns ErrOwnerExists after that.
func Invite(ctx context.Context, o Options, who Invitee) (Invitation, error) {
	c, err := New(o)
	if err != nil {
		return Invitation{}, err
	}
	exists, err := c.store.HasOwner(ctx)
	if err != nil {
		return Invitation{}, err
	}
	if exists {
		return Invitation{}, ErrOwnerExists
	}
	return c.issue(ctx, who, "invitation", invitedRecord{})
}

// Recover makes an invitation without an owner's passkey, and puts the reason into the evidence.
func Recover(ctx context.Context, o Options, who Invitee, reason string) (Invitation, error) {
	if reason = strings.TrimSpace(reason); reason == "" || !isLine(reason, limits.RecoveryReason) {
		return Invitation{}, protocol.Refuse(protocol.BadRequest, "A recovery needs a reason: one line of at most %d characters.", limits.RecoveryReason)
	}
	c, err := New(o)
	if err != nil {
		return Invitation{}, err
	}
	return c.issue(ctx, who, "recovery", invitedRecord{Reason: reason})
}

// issue invites a new person.
func (c *Console) issue(ctx context.Context, who Invitee, kind string, record invitedRecord) (Invitation, error) {
	who, err := who.checked()
	if err != nil {
		return Invitation{}, err
	}
	record.Person = store.Person{ID: "p_" + strings.ToLower(rand.Text()[:20]), Name: who.Name, Role: who.Role}
	return c.record(ctx, kind, record, limits.InvitationLife)
}

// record writes the evidence first, so that no invitation exists without it.
func (c *Console) record(ctx context.Context, kind string, record invitedRecord, life time.Duration) (Invitation, error) {
	if err := c.guardian.Audit(ctx, kind, record); err != nil {
		return Invitation{}, err
	}
	token := strings.ToLower(rand.Text())
	founding := record.By == nil && record.Reason == ""
	expiresAt, err := c.store.AddInvitation(ctx, hashToken(token), record.Person, founding, record.SignedBy, life)
	if err != nil {
		return Invitation{}, err
	}
	return Invitation{c.origin.String() + invitePath + token, Invitee{record.Person.Name, record.Person.Role}, expiresAt.UTC()}, nil
}

func (i Invitee) checked() (Invitee, error) {
	i.Role = cmp.Or(store.Role(strings.ToLower(strings.TrimSpace(string(i.Role)))), store.Owner)
	title, known := map[store.Role]string{store.Owner: "Owner", store.Admin: "Admin"}[i.Role]
	if !known {
		return i, protocol.Refuse(protocol.BadRequest, "The role must be owner or admin.")
	}
	if i.Name = cmp.Or(strings.TrimSpace(i.Name), title); !isLine(i.Name, limits.PersonName) {
		return i, protocol.Refuse(protocol.BadRequest, "A name must be one line of at most %d characters.", limits.PersonName)
	}
	return i, nil
}

func isLine(text string, most int) bool {
	return utf8.ValidString(text) && utf8.RuneCountInString(text) <= most && !strings.ContainsFunc(text, unicode.IsControl)
}

type ownersInvitation struct {
	Invitee
	reply
}

// readInvitation also returns the purpose that ties the owner's signature to this name and role.
func readInvitation(r *http.Request, by store.Person) (body ownersInvitation, p purpose, err error) {
	if by.Role != store.Owner {
		return body, p, protocol.Refuse(protocol.Forbidden, "Only an owner can invite people.")
	}
	if body, err = Decode[ownersInvitation](r); err == nil {
		body.Invitee, err = body.checked()
	}
	return body, purpose{Kind: "invite", Person: by.ID, About: string(body.Role) + " " + body.Name}, err
}

func (c *Console) beginInvitation(r *http.Request, by store.Person) (any, error) {
	_, p, err := readInvitation(r, by)
	if err != nil {
		return nil, err
	}
	return c.askSignature(r.Context(), p)
}

func (c *Console) inviteAsOwner(r *http.Request, by store.Person) (any, error) {
	body, p, err := readInvitation(r, by)
	if err != nil {
		return nil, err
	}
	_, signed, err := c.checkSignature(r.Context(), p, body.reply)
	if err != nil {
		return nil, err
	}
	return c.issue(r.Context(), body.Invitee, "invitation", invitedRecord{By: &by, SignedBy: signed.CredentialID})
}
