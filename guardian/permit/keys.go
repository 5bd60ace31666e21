// Package permit holds the guardian's keys, and everything signed or hashed with them. It says
// whether something is authentic, never whether it is still valid: that is the database's to say.
package permit

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"sync"
	"sync/atomic"
)

var encoding = base64.RawURLEncoding.Strict()

// Keys are the contents of a key file.
type Keys struct {
	// The lasting key never rotates, since stored fingerprints must keep their meaning.
	fingerprint *macKey
	sealing     cipher.AEAD

	path     string
	ring     atomic.Pointer[ring]
	changing sync.Mutex
}

type signingKey struct {
	id      string
	mac     *macKey
	private ed25519.PrivateKey
}

const lastingID = "lasting"

func newKeys(path string, file keyFile) (*Keys, error) {
	block, err := aes.NewCipher(mac(file.Lasting, "sealing"))
	if err != nil {
		return nil, err
	}
	sealing, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	k := &Keys{fingerprint: newMACKey(mac(file.Lasting, "fingerprint")), sealing: sealing, path: path}
	k.ring.Store(newRing(file, "", nil))
	return k, nil
}

// Checks returns a value for each key id that identifies the key without revealing it.
func (k *Keys) Checks() map[string]string { return k.ring.Load().checks }

// Agree reports whether every key that the database knows is one of these.
func (k *Keys) Agree(stored map[string]string) error { return k.ring.Load().agree(stored) }

func (r *ring) agree(stored map[string]string) error {
	for id, check := range stored {
		if r.checks[id] != check {
			return lacksKey(id)
		}
	}
	return nil
}

func lacksKey(id string) error {
	return fmt.Errorf("the key file lacks this database's key %q: copy the key file from a guardian that uses this database, or from its backup", id)
}

// Fingerprint is a keyed hash of parts, for values that may be compared but not kept.
func (k *Keys) Fingerprint(parts ...string) string {
	return encoding.EncodeToString(k.fingerprint.sum(parts...)[:18])
}

// Seal encrypts a value that an open task needs and the database must not reveal.
func (k *Keys) Seal(plain []byte, context string) []byte {
	return k.sealing.Seal(nil, nil, plain, []byte(context))
}

// Unseal reverses Seal.
func (k *Keys) Unseal(sealed []byte, context string) ([]byte, error) {
	return k.sealing.Open(nil, nil, sealed, []byte(context))
}

// A PublicKey verifies what the guardian signs for others.
type PublicKey struct {
	ID  string            `json:"id"`
	Key ed25519.PublicKey `json:"key"`
}

// PublicKeys returns the public keys that are not retired, oldest first.
func (k *Keys) PublicKeys() []PublicKey {
	var keys []PublicKey
	for _, key := range k.ring.Load().trusted {
		keys = append(keys, key.public())
	}
	return keys
}

// SignWithEach signs message by every key, so that a verifier can change keys at its own pace.
func (k *Keys) SignWithEach(message []byte) [][]byte {
	var signatures [][]byte
	for _, key := range k.ring.Load().trusted {
		signatures = append(signatures, ed25519.Sign(key.private, message))
	}
	return signatures
}

// Newest returns the newest key in use, which signs evidence. What it signs must begin with a
// label of its own, since the same key signs the guardian's calls.
func (k *Keys) Newest() (public PublicKey, sign func(message []byte) []byte) {
	key := k.ring.Load().signer
	return key.public(), func(message []byte) []byte { return ed25519.Sign(key.private, message) }
}
