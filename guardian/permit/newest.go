package permit

import "crypto/ed25519"

// Newest returns the key that signs evidence. What it signs must begin with a label of its own,
// since the same key signs the guardian's calls.
func (k *Keys) Newest() (public PublicKey, sign func(message []byte) []byte) {
	last := len(k.signing) - 1
	private := k.signing[last].private
	return k.PublicKeys()[last], func(message []byte) []byte { return ed25519.Sign(private, message) }
}
