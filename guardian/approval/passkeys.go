package approval

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"

	wire "github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

// A prompt is what a page passes to the browser's passkey dialog.
type prompt struct {
	Nonce     []byte `json:"nonce"`
	PublicKey any    `json:"publicKey"`
}

// A reply is the passkey's answer to a prompt.
type reply struct {
	Nonce      []byte          `json:"nonce"`
	Credential json.RawMessage `json:"credential"`
}

// holder is a person as the WebAuthn library sees them.
type holder struct {
	store.Person
	credentials []webauthn.Credential
}

func (h holder) WebAuthnID() []byte                         { return []byte(h.ID) }
func (h holder) WebAuthnName() string                       { return h.Name }
func (h holder) WebAuthnDisplayName() string                { return h.Name }
func (h holder) WebAuthnCredentials() []webauthn.Credential { return h.credentials }

// ceremony rebuilds what the library would have had the console remember since the prompt.
func ceremony(p purpose, nonce []byte, personID string) webauthn.SessionData {
	return webauthn.SessionData{
		Challenge: base64.RawURLEncoding.EncodeToString(p.challenge(nonce)), UserID: []byte(personID),
		UserVerification: wire.VerificationRequired, CredParams: webauthn.CredentialParametersDefault(),
	}
}

// askSignature prompts for the passkey of p's person, or for any if it names nobody.
func (c *Console) askSignature(ctx context.Context, p purpose) (prompt, error) {
	nonce, err := c.newNonce(ctx, p)
	if err != nil {
		return prompt{}, err
	}
	allowed, err := c.descriptors(ctx, p.Person)
	return prompt{nonce, wire.PublicKeyCredentialRequestOptions{
		Challenge: p.challenge(nonce), RelyingPartyID: c.origin.Hostname(), AllowedCredentials: allowed,
		UserVerification: wire.VerificationRequired, Timeout: int(limits.ChallengeLife.Milliseconds()),
	}}, err
}

// descriptors name a person's passkeys to a browser.
func (c *Console) descriptors(ctx context.Context, personID string) (named []wire.CredentialDescriptor, err error) {
	keys, err := c.Store.Passkeys(ctx, personID)
	for _, key := range keys {
		var credential webauthn.Credential
		if err := json.Unmarshal([]byte(key.Credential), &credential); err != nil {
			return nil, err
		}
		named = append(named, credential.Descriptor())
	}
	return named, err
}

// checkSignature returns who signed for p, having spent the challenge so that it never passes again.
func (c *Console) checkSignature(ctx context.Context, p purpose, answer reply) (none Signature, err error) {
	challenge, err := c.openNonce(ctx, p, answer.Nonce)
	if err != nil {
		return none, err
	}
	parsed, err := wire.ParseCredentialRequestResponseBytes(answer.Credential)
	if err != nil {
		return none, notAccepted(err)
	}
	key, err := c.Store.Passkey(ctx, parsed.RawID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return none, protocol.Refuse(protocol.Forbidden, "This console does not know that passkey. Choose another, or ask an owner for an invitation.")
	case err != nil:
		return none, err
	case p.Person != "" && key.Person.ID != p.Person:
		return none, protocol.Refuse(protocol.Forbidden, "That passkey belongs to someone else. Use the one that you signed in with.")
	}
	var credential webauthn.Credential
	if err := json.Unmarshal([]byte(key.Credential), &credential); err != nil {
		return none, err
	}
	user := holder{key.Person, []webauthn.Credential{credential}}
	if _, err := c.webauthn.ValidateLogin(user, ceremony(p, answer.Nonce, user.ID), parsed); err != nil {
		return none, notAccepted(err)
	}
	if err := c.Store.UsePasskey(ctx, challenge, key.ID, parsed.Response.AuthenticatorData.Counter); err != nil {
		if errors.Is(err, store.ErrPasskeyCloned) {
			c.Log.WarnContext(ctx, "a passkey's counter did not rise, so it may have been copied", "person", user.ID)
		}
		return none, explain(err)
	}
	raw := parsed.Raw.AssertionResponse
	return Signature{key.Person, evidence.Assertion{
		Nonce: answer.Nonce, CredentialID: key.ID, PublicKey: credential.PublicKey,
		AuthenticatorData: raw.AuthenticatorData, ClientDataJSON: raw.ClientDataJSON, Signature: raw.Signature,
		RPID: c.origin.Hostname(), Origin: c.origin.String(),
	}}, nil
}

func notAccepted(err error) error {
	return protocol.Refuse(protocol.Forbidden, "The passkey's answer was not accepted (%.200s). Try again, and unlock it with your fingerprint, face or PIN.", err)
}

// explain turns the store's reasons into a person's.
func explain(err error) error {
	switch {
	case errors.Is(err, store.ErrChallengeSpent):
		return protocol.Refuse(protocol.Forbidden, "That passkey prompt has expired or was already answered. Try again.")
	case errors.Is(err, store.ErrPasskeyCloned):
		return protocol.Refuse(protocol.Forbidden, "This passkey's counter did not rise, so it may have been copied. Have an owner revoke it, and invite you again.")
	case errors.Is(err, store.ErrTooManyPasskeys):
		return protocol.Refuse(protocol.Forbidden, "A person may have %d passkeys. Revoke one first.", limits.PasskeysPerPerson)
	case errors.Is(err, store.ErrPasskeyTaken):
		return protocol.Refuse(protocol.Forbidden, "That passkey is already enrolled. Create a new one.")
	case errors.Is(err, store.ErrNotFound):
		return protocol.Refuse(protocol.Forbidden, "This invitation is not valid. It may have been used, have expired, or date from before the first owner enrolled. Ask an owner for a new one.")
	}
	return err
}
