// Package evidence is the format of the append-only record. It must never be given a raw body,
// a cookie, a token or a password.
package evidence

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/goccy/go-json"
)

// Version is the record format's version.
const Version = 1

// AdminSession names the chain of what operators and subjects did.
const AdminSession = "admin"

// A Kind says what a record is of.
type Kind string

// The kinds of a session's records. The administrative chain has others.
const (
	Session     Kind = "session"
	Login       Kind = "login"
	Task        Kind = "task"
	Observation Kind = "observation"
	Proposal    Kind = "proposal"
	Decision    Kind = "decision"
	Approval    Kind = "approval"
	Permit      Kind = "permit"
	Result      Kind = "result"
	Dispatch    Kind = "dispatch"
	Outcome     Kind = "outcome"
	Refusal     Kind = "refusal"
	Review      Kind = "review"
	Hold        Kind = "hold"

	Agent      Kind = "agent"
	Delegation Kind = "delegation"
	Enrolment  Kind = "enrolment"
)

// A Record is one event. Data is its kind's own type when written, and raw JSON when read.
type Record[Data any] struct {
	Version   int       `json:"v"`
	Session   string    `json:"session"`
	Seq       int64     `json:"seq"`
	At        time.Time `json:"at"`
	Kind      Kind      `json:"kind"`
	Task      string    `json:"task,omitempty"`
	Operation string    `json:"operation,omitempty"`
	Data      Data      `json:"data"`
	Prev      string    `json:"prev"`
}

// A Head is the end of a session's chain.
type Head struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

const (
	hashMember = `,"hash":"`
	usualLine  = 640 // bytes
)

// Append chains the record to the head, and returns its line. The hash is of the line's own bytes
// up to its last member, so a verifier needs no canonical JSON. The line is Printable, and raw JSON
// in it keeps its bytes only if it was Printable already.
func (h *Head) Append(r Record[any]) []byte {
	r.Version, r.Seq, r.Prev = Version, h.Seq+1, h.Hash
	encoded := bytes.NewBuffer(make([]byte, 0, usualLine))
	if err := json.NewEncoder(encoded).Encode(&r); err != nil {
		panic(fmt.Errorf("a %s record does not encode: %w", r.Kind, err))
	}
	line := Printable(bytes.TrimSuffix(encoded.Bytes(), []byte("}\n")))
	sum := sha256.Sum256(line)
	h.Seq, h.Hash = r.Seq, hex.EncodeToString(sum[:])
	return append(line, hashMember+h.Hash+`"}`...)
}
