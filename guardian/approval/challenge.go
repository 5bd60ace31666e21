package approval

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
)

// A nonce is an expiry, random bytes, and a MAC over both and a purpose. Handing one out stores
// nothing, so anyone may ask for one; the database learns of it when a valid signature spends it.
const (
	expirySize = 8
	stampSize  = expirySize + 16
	nonceSize  = stampSize + sha256.Size
)

// A purpose is the one thing that a challenge can be signed for.
type purpose struct {
	// Path is that of the action.
	Path string
	// Person must be the signer. It is empty only for signing in.
	Person string
	Order  []byte
	// TermsHash is set only for approving.
	TermsHash []byte
}

// challenge is what the passkey signs. Only an approval's has the form that evidence accepts.
func (p purpose) challenge(nonce []byte) []byte {
	if p.TermsHash != nil {
		return evidence.Challenge(nonce, p.TermsHash)
	}
	return nonce
}

func (p purpose) seal(key string, stamp []byte) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(stamp)
	_ = json.NewEncoder(mac).Encode(p) // strings and bytes always encode
	return slices.Concat(stamp, mac.Sum(nil))
}

func (c *Console) newNonce(ctx context.Context, p purpose) ([]byte, error) {
	key, now, err := c.Store.ChallengeKey(ctx)
	if err != nil {
		return nil, err
	}
	stamp := make([]byte, stampSize)
	binary.BigEndian.PutUint64(stamp, uint64(now.Add(limits.ChallengeLife).Unix()))
	rand.Read(stamp[expirySize:])
	return p.seal(key, stamp), nil
}

// openNonce checks that a nonce was made for p. The store checks its expiry as it spends it.
func (c *Console) openNonce(ctx context.Context, p purpose, nonce []byte) (store.Challenge, error) {
	key, _, err := c.Store.ChallengeKey(ctx)
	if err != nil {
		return store.Challenge{}, err
	}
	if len(nonce) != nonceSize || !hmac.Equal(nonce, p.seal(key, nonce[:stampSize])) {
		return store.Challenge{}, protocol.Refuse(protocol.BadRequest, "The passkey answered a different question. Reload the page and try again.")
	}
	return store.Challenge{Nonce: nonce, ExpiresAt: time.Unix(int64(binary.BigEndian.Uint64(nonce)), 0)}, nil
}
