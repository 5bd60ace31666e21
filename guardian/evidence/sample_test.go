package evidence

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

// signerOf makes the key whose seed is 32 of one byte.
func signerOf(seed byte) Signer {
	private := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	return Signer{fmt.Sprint("key", seed), ed25519.PublicKey(private[ed25519.SeedSize:]), func(m []byte) []byte { return ed25519.Sign(private, m) }}
}

// passkeySigns is an Ed25519 passkey, whose signatures are the same on every run.
func passkeySigns(terms []byte) *Assertion {
	key, rp := signerOf(9), sha256.Sum256([]byte("approvals.example.com"))
	a := &Assertion{
		Nonce: []byte("nonce"), CredentialID: []byte("credential"), RPID: "approvals.example.com", Origin: "https://approvals.example.com",
		PublicKey:         slices.Concat([]byte{0xa4, 1, 1, 3, 0x27, 0x20, 6, 0x21, 0x58, 32}, []byte(key.Public)),
		AuthenticatorData: append(rp[:], 0x05, 0, 0, 0, 1),
	}
	a.ClientDataJSON = fmt.Appendf(nil, `{"type":"webauthn.get","challenge":%q,"origin":%q}`,
		base64.RawURLEncoding.EncodeToString(Challenge(a.Nonce, TermsHash(terms))), a.Origin)
	client := sha256.Sum256(a.ClientDataJSON)
	a.Signature = key.Sign(slices.Concat(a.AuthenticatorData, client[:]))
	return a
}

type object = map[string]any

// sample is an export with a key rotation, a pruned session and an approval. edit changes the
// approval's two records before they are chained and signed.
func sample(edit func(request, answer object)) []byte {
	terms := json.RawMessage(`{"session":"s_a","goal":"Pay 25.00 to Zoë"}`)
	request := object{"id": "a_1", "status": "pending", "terms": terms, "terms_hash": TermsHash(terms)}
	answer := object{"id": "a_1", "status": "approved", "terms_hash": TermsHash(terms), "assertion": passkeySigns(terms)}
	edit(request, answer)

	heads, unsigned := map[string]Head{}, map[string][]byte{}
	add := func(session string, kind Kind, operation string, data object) {
		head := heads[session]
		line := head.Append(Record[any]{Session: session, At: noon, Kind: kind, Operation: operation, Data: data})
		heads[session], unsigned[session] = head, slices.Concat(unsigned[session], line, []byte("\n"))
	}
	list := func(sessions ...string) (listed []SessionHead) {
		for _, s := range sessions {
			listed = append(listed, SessionHead{s, heads[s].Seq, heads[s].Hash})
		}
		return listed
	}
	var out bytes.Buffer
	var previous []byte
	export := NewExport(&out, signerOf(2), noon, "")
	sign := func(by Signer, c Checkpoint) {
		previous = by.Checkpoint(c, noon, previous)
		_ = export.Checkpoint(previous)
		for _, head := range c.Heads {
			if head.Session != "s_b" {
				_ = export.Records(head.Session, unsigned[head.Session])
			}
		}
		clear(unsigned)
	}
	for _, session := range []string{"s_a", "s_b", "s_c"} {
		add(session, Session, "", object{"status": "live"})
	}
	add("s_a", Approval, "", request)
	sign(signerOf(1), Checkpoint{Number: 1, Heads: list("s_a", "s_b", "s_c")})
	add("s_a", Approval, "", answer)
	add("s_a", Dispatch, "transfer", object{"id": "d_1"})
	add("s_a", Outcome, "transfer", object{"id": "d_1", "outcome": "succeeded"})
	sign(signerOf(2), Checkpoint{Number: 2, Heads: list("s_a")})
	sign(signerOf(2), Checkpoint{Number: 3, Pruned: list("s_b")})
	_ = export.Close()
	return out.Bytes()
}
