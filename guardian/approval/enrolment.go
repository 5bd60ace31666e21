package approval

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	wire "github.com/go-webauthn/webauthn/protocol"

	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

const enrolPath = "/enrol"

var invitationTemplate = ParsePage(files, "pages/invitation.html")

type enrolment struct {
	// Invitation is the link, or only its token.
	Invitation string `json:"invitation"`
	reply
}

// enrolledRecord is what a verifier holds each approval's passkey against.
type enrolledRecord struct {
	Person       store.Person `json:"person"`
	CredentialID []byte       `json:"credential_id"`
	PublicKey    []byte       `json:"public_key"`
}

// invitationHash takes an invitation as people paste it.
func invitationHash(pasted string) []byte {
	if _, token, isLink := strings.Cut(pasted, invitePath); isLink {
		pasted = token
	}
	if end := strings.IndexAny(pasted, "?#"); end >= 0 {
		pasted = pasted[:end]
	}
	return hashToken(strings.ToLower(strings.Trim(pasted, " \t\r\n/.<>\"'")))
}

func (c *Console) invited(ctx context.Context, pasted string) (store.Person, error) {
	if strings.TrimSpace(pasted) == "" {
		return store.Person{}, protocol.Refuse(protocol.Forbidden, "Creating a passkey takes an invitation. Paste yours, or ask an owner for one.")
	}
	person, err := c.Store.Invited(ctx, invitationHash(pasted))
	return person, explain(err)
}

func enrolling(person store.Person) purpose { return purpose{Path: enrolPath, Person: person.ID} }

// invitationPage leaves the invitation open, since mail scanners and previews fetch links.
func (c *Console) invitationPage(r *http.Request, _ *store.Person) (View, error) {
	person, err := c.invited(r.Context(), chi.URLParam(r, "token"))
	return View{invitationTemplate, "Your invitation", person}, err
}

func (c *Console) beginEnrolment(_ http.ResponseWriter, r *http.Request) (any, error) {
	body, err := Decode[enrolment](r)
	if err != nil {
		return nil, err
	}
	person, err := c.invited(r.Context(), body.Invitation)
	if err != nil {
		return nil, err
	}
	nonce, err := c.newNonce(r.Context(), enrolling(person))
	if err != nil {
		return nil, err
	}
	// A device keeps one passkey for a person, so a second one there would silently replace the first.
	existing, err := c.descriptors(r.Context(), person.ID)
	if err != nil {
		return nil, err
	}
	if len(existing) >= limits.PasskeysPerPerson {
		return nil, explain(store.ErrTooManyPasskeys)
	}
	creation, _, err := c.webauthn.BeginRegistration(holder{Person: person}, func(o *wire.PublicKeyCredentialCreationOptions) error {
		o.Challenge, o.CredentialExcludeList = enrolling(person).challenge(nonce), existing
		return nil
	})
	if err != nil {
		return nil, err
	}
	return prompt{nonce, creation.Response}, nil
}

func (c *Console) enrol(w http.ResponseWriter, r *http.Request) (any, error) {
	ctx := r.Context()
	body, err := Decode[enrolment](r)
	if err != nil {
		return nil, err
	}
	person, err := c.invited(ctx, body.Invitation)
	if err != nil {
		return nil, err
	}
	challenge, err := c.openNonce(ctx, enrolling(person), body.Nonce)
	if err != nil {
		return nil, err
	}
	parsed, err := wire.ParseCredentialCreationResponseBytes(body.Credential)
	if err != nil {
		return nil, notAccepted(err)
	}
	credential, err := c.webauthn.CreateCredential(holder{Person: person}, ceremony(enrolling(person), body.Nonce, person.ID), parsed)
	if err != nil {
		return nil, notAccepted(err)
	}
	stored, err := json.Marshal(credential)
	if err != nil {
		return nil, err
	}
	key := store.Passkey{ID: credential.ID, Person: person, Credential: string(stored), SignCount: credential.Authenticator.SignCount}
	// The passkey now exists on the person's device, so leaving the page must not undo its half here.
	ctx = context.WithoutCancel(ctx)
	err = c.Store.Enrol(ctx, invitationHash(body.Invitation), challenge, key, func() error {
		return c.Guardian.Audit(string(evidence.Enrolment), enrolledRecord{person, credential.ID, credential.PublicKey})
	})
	if err != nil {
		return nil, explain(err)
	}
	return person, c.startSession(ctx, w, person, key.ID)
}
