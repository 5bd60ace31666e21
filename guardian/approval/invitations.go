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
	exists, err := o.Store.HasOwner(ctx)
	if err != nil {
		return Invitation{}, err
	}
	if exists {
		return Invitation{}, ErrOwnerExists
	}
	return o.inviteNew(ctx, who, invitedRecord{})
}

// Recover makes an invitation without an owner's passkey, and puts the reason into the evidence.
func Recover(ctx context.Context, o Options, who Invitee, reason string) (Invitation, error) {
	reason, err := checkedReason("A recovery", reason)
	if err != nil {
		return Invitation{}, err
	}
	return o.inviteNew(ctx, who, invitedRecord{Reason: reason})
}

func checkInvitation(_ *http.Request, by store.Person, who Invitee) error {
	if by.Role != store.Owner {
		return protocol.Refuse(protocol.Forbidden, "Only an owner can invite people.")
	}
	_, err := who.checked()
	return err
}

func (c *Console) inviteAsOwner(r *http.Request, who Invitee, signed Signature) (any, error) {
	return c.inviteNew(r.Context(), who, invitedRecord{By: &signed.By, SignedBy: signed.CredentialID})
}

// addPasskey answers a person's signature with a brief invitation to themselves.
func (c *Console) addPasskey(r *http.Request, _ struct{}, signed Signature) (any, error) {
	return c.invite(r.Context(), invitedRecord{Person: signed.By, By: &signed.By, SignedBy: signed.CredentialID}, limits.ChallengeLife)
}

func (o Options) inviteNew(ctx context.Context, who Invitee, record invitedRecord) (Invitation, error) {
	who, err := who.checked()
	if err != nil {
		return Invitation{}, err
	}
	record.Person = store.Person{ID: "p_" + strings.ToLower(rand.Text()[:20]), Name: who.Name, Role: who.Role}
	return o.invite(ctx, record, limits.InvitationLife)
}

// invite writes the evidence first, so that no invitation exists without it.
func (o Options) invite(ctx context.Context, record invitedRecord, life time.Duration) (Invitation, error) {
	origin, err := parseOrigin(o.Origin)
	if err != nil {
		return Invitation{}, err
	}
	kind := "invitation"
	if record.Reason != "" {
		kind = "recovery"
	}
	if err := o.Guardian.Audit(kind, record); err != nil {
		return Invitation{}, err
	}
	token := strings.ToLower(rand.Text())
	founding := record.By == nil && record.Reason == ""
	expiresAt, err := o.Store.AddInvitation(ctx, hashToken(token), record.Person, founding, record.SignedBy, life)
	if err != nil {
		return Invitation{}, err
	}
	return Invitation{origin.String() + invitePath + token, Invitee{record.Person.Name, record.Person.Role}, expiresAt.UTC()}, nil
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

// checkedReason is for what is done on the command line, where a reason stands in for a passkey.
func checkedReason(act, reason string) (string, error) {
	if reason = strings.TrimSpace(reason); reason == "" || !isLine(reason, limits.RecoveryReason) {
		return "", protocol.Refuse(protocol.BadRequest, "%s needs a reason: one line of at most %d characters.", act, limits.RecoveryReason)
	}
	return reason, nil
}

func isLine(text string, most int) bool {
	return utf8.ValidString(text) && utf8.RuneCountInString(text) <= most && !strings.ContainsFunc(text, unicode.IsControl)
}
