package permit

import (
	"crypto/subtle"
	"strings"
)

// A Kind keeps one sort of token from passing for another.
type Kind string

// The kinds of token.
const (
	// Bearer authorizes a session's protocol calls.
	Bearer Kind = "hst1"
	// Marker names a browser's session, and authorizes nothing.
	Marker Kind = "hsm1"

	// Record lets an API agent read the record of one call, or withdraw it.
	Record Kind = "hsr1"
	// Consent and Offer carry what an API agent was asked or offered. Neither grants anything.
	Consent Kind = "hsd1"
	Offer   Kind = "hso1"

	// Clearance says that a client passed a challenge, and grants nothing.
	Clearance Kind = "hsc1"

	networkPermit Kind = "hsp1"
)

// Issue returns KIND.KEY.PAYLOAD.MAC, valid only for the site. The payload is readable.
func (k *Keys) Issue(kind Kind, site, payload string) string {
	return k.ring.Load().signer.issue(kind, site, encoding.EncodeToString([]byte(payload)))
}

// Open returns the payload of a token that Issue made, if it is unchanged to the letter.
func (k *Keys) Open(kind Kind, site, token string) (payload string, ok bool) {
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 4 {
		return "", false
	}
	for _, key := range k.ring.Load().trusted {
		if key.id == parts[1] && subtle.ConstantTimeCompare([]byte(key.issue(kind, site, parts[2])), []byte(token)) == 1 {
			decoded, err := encoding.DecodeString(parts[2])
			return string(decoded), err == nil
		}
	}
	return "", false
}

func (key signingKey) issue(kind Kind, site, encoded string) string {
	signed := string(kind) + "." + key.id + "." + encoded
	return signed + "." + encoding.EncodeToString(key.mac.sum(site, signed))
}
