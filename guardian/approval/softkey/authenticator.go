package softkey

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"
)

// An Authenticator holds one discoverable ES256 credential in memory. A copy of it is a clone.
type Authenticator struct {
	// Unverified makes it sign like a key that checks no PIN.
	Unverified bool
	// Synced makes it keep no counter, like a passkey in a password manager.
	Synced bool

	key      *ecdsa.PrivateKey
	id, user []byte
	count    uint32
}

type encoded = protocol.URLEncodedBase64

// Options are the parts of a WebAuthn creation or request that an Authenticator reads.
type Options struct {
	Challenge encoded `json:"challenge"`
	RPID      string  `json:"rpId"`
	RP        struct {
		ID string `json:"id"`
	} `json:"rp"`
	User struct {
		ID encoded `json:"id"`
	} `json:"user"`
}

// A Credential is an answer in the JSON form that browsers give it.
type Credential struct {
	ID       encoded            `json:"id"`
	RawID    encoded            `json:"rawId"`
	Type     string             `json:"type"`
	Response map[string]encoded `json:"response"`
}

// Create makes the credential, as navigator.credentials.create would on a page at origin.
func (a *Authenticator) Create(origin string, o Options) (Credential, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Credential{}, err
	}
	point, err := key.PublicKey.Bytes()
	if err != nil {
		return Credential{}, err
	}
	public, err := webauthncbor.Marshal(webauthncose.EC2PublicKeyData{
		PublicKeyData: webauthncose.PublicKeyData{KeyType: int64(webauthncose.EllipticKey), Algorithm: int64(webauthncose.AlgES256)},
		Curve:         int64(webauthncose.P256), XCoord: point[1:33], YCoord: point[33:],
	})
	if err != nil {
		return Credential{}, err
	}
	a.key, a.id, a.user = key, []byte(rand.Text()), o.User.ID
	var noModel [16]byte
	data := slices.Concat(a.data(o.RP.ID, protocol.FlagAttestedCredentialData), noModel[:], []byte{0, byte(len(a.id))}, a.id, public)
	attestation, err := webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": map[string]any{}, "authData": data})
	return a.credential(map[string]encoded{
		"clientDataJSON": clientData(protocol.CreateCeremony, origin, o), "attestationObject": attestation,
	}), err
}

// Get signs the challenge, as navigator.credentials.get would on a page at origin.
func (a *Authenticator) Get(origin string, o Options) (Credential, error) {
	if a.key == nil {
		return Credential{}, errors.New("the software passkey has not been enrolled")
	}
	client, data := clientData(protocol.AssertCeremony, origin, o), a.data(o.RPID, 0)
	clientHash := sha256.Sum256(client)
	digest := sha256.Sum256(slices.Concat(data, clientHash[:]))
	signature, err := ecdsa.SignASN1(rand.Reader, a.key, digest[:])
	return a.credential(map[string]encoded{
		"clientDataJSON": client, "authenticatorData": data, "signature": signature, "userHandle": a.user,
	}), err
}

func (a *Authenticator) credential(response map[string]encoded) Credential {
	return Credential{ID: a.id, RawID: a.id, Type: "public-key", Response: response}
}

func (a *Authenticator) data(rpID string, flags protocol.AuthenticatorFlags) []byte {
	flags |= protocol.FlagUserPresent
	if !a.Unverified {
		flags |= protocol.FlagUserVerified
	}
	if a.Synced {
		flags |= protocol.FlagBackupEligible | protocol.FlagBackupState
	} else {
		a.count++
	}
	rp := sha256.Sum256([]byte(rpID))
	return binary.BigEndian.AppendUint32(append(rp[:], byte(flags)), a.count)
}

func clientData(kind protocol.CeremonyType, origin string, o Options) []byte {
	data, _ := json.Marshal(map[string]any{"type": kind, "challenge": o.Challenge, "origin": origin}) // strings always encode
	return data
}
