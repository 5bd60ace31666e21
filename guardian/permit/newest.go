package permit

import "crypto/ed25519"

// Newest returns the newest key in use, which signs evidence. What it signs must begin with a
// label of its own, since the same key signs the guardian's calls.
func (k *Keys) Newest() (public PublicKey, sign func(message []byte) []byte) {
	key := k.ring.Load().signer
	return key.public(), func(message []byte) []byte { return ed25519.Sign(key.private, message) }
}
