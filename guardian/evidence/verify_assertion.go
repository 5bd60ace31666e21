package evidence

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"
)

// Verify checks that the passkey, with its user verified, signed the terms with this hash. It does
// not say whose passkey that is.
func (a Assertion) Verify(termsHash []byte) error {
	var client protocol.CollectedClientData
	var authenticator protocol.AuthenticatorData
	if json.Unmarshal(a.ClientDataJSON, &client) != nil || authenticator.Unmarshal(a.AuthenticatorData) != nil {
		return errors.New("the passkey assertion is malformed")
	}
	relyingParty := sha256.Sum256([]byte(a.RPID))
	switch {
	case client.Type != protocol.AssertCeremony || client.Challenge != base64.RawURLEncoding.EncodeToString(Challenge(a.Nonce, termsHash)):
		return errors.New("the passkey signed other terms")
	case client.Origin != a.Origin || !bytes.Equal(authenticator.RPIDHash, relyingParty[:]):
		return errors.New("the passkey signed for another console")
	case !authenticator.Flags.UserPresent() || !authenticator.Flags.UserVerified():
		return errors.New("the passkey did not verify its user")
	}
	key, err := webauthncose.ParsePublicKey(a.PublicKey)
	if err != nil {
		return errors.New("the passkey's public key is malformed")
	}
	clientHash := sha256.Sum256(a.ClientDataJSON)
	if valid, err := webauthncose.VerifySignature(key, slices.Concat(a.AuthenticatorData, clientHash[:]), a.Signature); err != nil || !valid {
		return errors.New("the passkey's signature does not verify")
	}
	return nil
}
