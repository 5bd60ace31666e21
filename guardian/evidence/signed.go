package evidence

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The kinds of an export's lines that are not records.
const (
	exportKind     Kind = "export"
	checkpointKind Kind = "checkpoint"
	absentKind     Kind = "absent"
	endKind        Kind = "end"
)

const (
	signatureMember = `,"signature":"`
	signatureLabel  = "halfspan evidence 1\x00"
)

// A SessionHead is a session with the end of its chain.
type SessionHead struct {
	Session string `json:"session"`
	Seq     int64  `json:"seq"`
	Hash    string `json:"hash"`
}

// A Checkpoint vouches for the sessions that changed, or were pruned, since the one before.
type Checkpoint struct {
	Number int64         `json:"number,omitempty"`
	Prev   string        `json:"prev,omitempty"`
	Heads  []SessionHead `json:"heads,omitempty"`
	Pruned []SessionHead `json:"pruned,omitempty"`
}

// A statement is a signed line: a checkpoint, or an export's first or last.
type statement struct {
	Version int       `json:"v"`
	Kind    Kind      `json:"kind"`
	At      time.Time `json:"at"`
	// Only is the one session that an export is of.
	Only string `json:"only,omitempty"`
	Checkpoint
	// Last is the number of the checkpoint before a closing line.
	Last   int64  `json:"last,omitempty"`
	Digest string `json:"digest,omitempty"`
	KeyID  string `json:"key_id"`
	Key    string `json:"key"`
}

// A Signer is one Ed25519 key.
type Signer struct {
	ID     string
	Public ed25519.PublicKey
	Sign   func(message []byte) []byte
}

// Checkpoint returns c's signed line, chained to the line of the checkpoint before, if there is one.
func (s Signer) Checkpoint(c Checkpoint, at time.Time, previous []byte) []byte {
	if len(previous) > 0 {
		c.Prev = hashOf(previous)
	}
	return s.line(statement{Kind: checkpointKind, At: at, Checkpoint: c})
}

func (s Signer) line(st statement) []byte {
	st.Version, st.At, st.KeyID, st.Key = Version, st.At.UTC(), s.ID, FormatKey(s.Public)
	body, _ := json.Marshal(st) //nolint:errchkjson // It holds only strings, integers and a time from the database.
	body = body[:len(body)-1]
	signature := s.Sign(slices.Concat([]byte(signatureLabel), body))
	return append(body, signatureMember+hex.EncodeToString(signature)+`"}`...)
}

// readStatement checks a line against the key that it names. It does not say whose key that is.
func readStatement(line []byte) (st statement, err error) {
	if json.Unmarshal(line, &st) != nil || st.Kind == "" {
		return st, errors.New("it is not a line of Halfspan evidence, or it was changed or cut short")
	}
	if st.Version != Version {
		return st, fmt.Errorf("it claims format version %d and this halfspan reads %d: it was changed, or needs a newer halfspan", st.Version, Version)
	}
	body, value, ok := cutLast(line, signatureMember, 2*ed25519.SignatureSize)
	if !ok {
		return st, fmt.Errorf("a signed line belongs here, and this %q line has no signature at its end: lines were dropped, moved or changed", st.Kind)
	}
	key, keyErr := ParseKey(st.Key)
	signature, err := hex.DecodeString(value)
	if keyErr != nil || err != nil || value != strings.ToLower(value) || !ed25519.Verify(key, slices.Concat([]byte(signatureLabel), body), signature) {
		return st, errors.New("its signature does not verify: the line was changed")
	}
	return st, nil
}

// cutLast splits a line before its last member, whose value has a fixed size.
func cutLast(line []byte, member string, size int) (body []byte, value string, ok bool) {
	rest, closed := bytes.CutSuffix(line, []byte(`"}`))
	if !closed || len(rest) < size {
		return nil, "", false
	}
	body, ok = bytes.CutSuffix(rest[:len(rest)-size], []byte(member))
	return body, string(rest[len(rest)-size:]), ok
}

func hashOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// FormatKey writes a public key as evidence and the command line do.
func FormatKey(key ed25519.PublicKey) string { return hex.EncodeToString(key) }

// ParseKey reverses FormatKey.
func ParseKey(text string) (ed25519.PublicKey, error) {
	key, err := hex.DecodeString(text)
	if err != nil || len(key) != ed25519.PublicKeySize {
		return nil, errors.New("a public key is 64 hexadecimal digits, as halfspan audit key prints it")
	}
	return key, nil
}
