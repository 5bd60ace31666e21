package limits

import "time"

// Web Bot Auth.
const (
	// Signatures bounds the work of one request; an agent and its relays add one each.
	Signatures = 4
	// SignedComponents is several times what agents cover.
	SignedComponents = 32
	// SignatureSkew is how far ahead of ours a signer's clock may be.
	SignatureSkew = time.Minute
	// KeyDirectory holds dozens of RSA keys, in bytes.
	KeyDirectory = 64 << 10
	// KeyFetch is how long a signed request may wait for its agent's keys.
	KeyFetch = 2 * time.Second
	// KeyRefetch is the least time between fetches, so that invented key ids cannot cause a flood.
	KeyRefetch = 10 * time.Second
	// KeyLife is how long keys are used before they are fetched again.
	KeyLife = time.Hour
)
