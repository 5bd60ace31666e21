package evidence

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"halfspan/workflows/limits"
)

// Trust is what the reader of an export knows from elsewhere.
type Trust struct {
	// Keys, if there are any, are the only ones that may have signed.
	Keys []ed25519.PublicKey
	// Checkpoint, if set, holds the line of a checkpoint that the export must contain.
	Checkpoint io.Reader
}

// A Summary says what an export that verified holds.
type Summary struct {
	ExportedAt  time.Time `json:"exported_at"`
	Only        string    `json:"only,omitempty"`
	Records     int64     `json:"records"`
	Sessions    int64     `json:"sessions"`
	Approvals   int64     `json:"approvals"`
	Checkpoints int64     `json:"checkpoints"`
	Pruned      int64     `json:"pruned"`
	Keys        []string  `json:"keys"`
	// Enrolled means that the export has the administrative chain, and that chain enrols each approver's passkey.
	Enrolled bool `json:"passkeys_enrolled"`
}

// A Fault is the first place at which an export does not hold.
type Fault struct {
	Line    int64  `json:"line"`
	Session string `json:"session,omitempty"`
	Cause   string `json:"cause"`
}

func (f *Fault) Error() string {
	if f.Session == "" {
		return fmt.Sprintf("line %d: %s", f.Line, f.Cause)
	}
	return fmt.Sprintf("line %d, session %q: %s", f.Line, f.Session, f.Cause)
}

// A verifier always knows which line must come next, and so finds a fault where it is.
type verifier struct {
	Summary
	trusted []ed25519.PublicKey
	kept    *keptCheckpoint
	digest  hash.Hash
	line    int64

	begun, ended bool
	number       int64  // of the last checkpoint
	prev         string // its hash
	awaited      []SessionHead
	chains       map[string]*chain
	passkeys     passkeys
}

// Verify reads an export once. The error is a *Fault if the export could be read and does not hold.
func Verify(export io.Reader, trust Trust) (Summary, error) {
	v := &verifier{trusted: trust.Keys, digest: sha256.New(), chains: map[string]*chain{}}
	v.passkeys = passkeys{map[passkey]bool{}, map[passkey]*Fault{}}
	if trust.Checkpoint != nil {
		if err := v.keep(trust.Checkpoint); err != nil {
			return Summary{}, fmt.Errorf("the kept checkpoint cannot be used: %w", err)
		}
	}
	lines := scanLines(export)
	for v.line = 1; lines.Scan(); v.line++ {
		if line := lines.Bytes(); len(bytes.TrimSpace(line)) > 0 {
			if fault := v.next(line); fault != nil {
				return Summary{}, fault
			}
			v.digest.Write(line)
			v.digest.Write([]byte{'\n'})
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Summary{}, v.fault("it is longer than %d MiB, which no line of evidence is", limits.EvidenceLine>>20)
	case err != nil:
		return Summary{}, err
	case !v.begun:
		return Summary{}, v.fault("the file is empty: make one with halfspan audit export")
	case !v.ended:
		return Summary{}, v.fault("the file stops before its closing line: its tail was dropped, or the export did not finish")
	}
	return v.Summary, nil
}

// scanLines undoes what editors and shells add: a byte order mark, UTF-16 and CRLF.
func scanLines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), limits.EvidenceLine)
	return lines
}

func (v *verifier) fault(format string, args ...any) *Fault {
	f := &Fault{Line: v.line, Cause: fmt.Sprintf(format, args...)}
	if len(v.awaited) > 0 {
		f.Session = v.awaited[0].Session
	}
	return f
}

func (v *verifier) next(line []byte) *Fault {
	switch {
	case v.ended:
		return v.fault("it comes after the closing line: verify each export as a file of its own")
	case !v.begun && bytes.IndexByte(line, 0) >= 0:
		return v.fault("it is compressed, or UTF-16 with no byte order mark: give the export as plain UTF-8")
	case len(v.awaited) > 0:
		return v.record(line)
	}
	st, err := v.readTrusted(line)
	if err != nil {
		fault := v.fault("%s", err)
		fault.Session = sessionOf(line)
		return fault
	}
	if !slices.Contains(v.Keys, st.Key) {
		if len(v.Keys) == limits.EvidenceKeys {
			return v.fault("more than %d keys have signed this export", limits.EvidenceKeys)
		}
		v.Keys = append(v.Keys, st.Key)
	}
	switch {
	case !v.begun && st.Kind == exportKind:
		v.begun, v.ExportedAt, v.Only = true, st.At, st.Only
		return nil
	case !v.begun:
		return v.fault("an export's opening line belongs here, and this is a %q line: lines were dropped or moved", st.Kind)
	case st.Kind == checkpointKind:
		return v.checkpoint(st.Checkpoint, hashOf(line))
	case st.Kind == endKind:
		return v.end(st)
	}
	return v.fault("a checkpoint or the closing line belongs here, and this is a %q line", st.Kind)
}

func (v *verifier) readTrusted(line []byte) (statement, error) {
	st, err := readStatement(line)
	if err == nil && len(v.trusted) > 0 && !slices.ContainsFunc(v.trusted, func(k ed25519.PublicKey) bool { return FormatKey(k) == st.Key }) {
		err = fmt.Errorf("it is signed by key %q, which no --key gave: it is forged, or keys were rotated and each one that signed needs its own --key", st.KeyID)
	}
	return st, err
}

func (v *verifier) checkpoint(c Checkpoint, hash string) *Fault {
	// One session's export leaves out the checkpoints that do not name it.
	skips := v.Only != "" && c.Number > v.number+1
	if !skips && c.Number != v.number+1 {
		return v.fault("checkpoint %d belongs here, and this is %d: lines were dropped or moved", v.number+1, c.Number)
	} else if !skips && c.Prev != v.prev {
		return v.fault("checkpoint %d does not follow from the one before: one of them was replaced", c.Number)
	}
	v.number, v.prev, v.awaited = c.Number, hash, c.headsOf(v.Only)
	v.Checkpoints++
	if v.kept != nil && v.kept.hash == hash {
		v.kept = nil
	}
	for _, head := range c.Pruned {
		delete(v.chains, head.Session)
		v.Pruned++
	}
	return nil
}

func (v *verifier) end(st statement) *Fault {
	var first *Fault
	for session, c := range v.chains {
		if c.absentAt > 0 && (first == nil || c.absentAt < first.Line) {
			first = &Fault{c.absentAt, session, "its records are gone, and no checkpoint says that it was pruned"}
		}
	}
	switch {
	case st.Last != v.number:
		return v.fault("the closing line belongs after checkpoint %d, and comes after %d: lines were dropped or moved", st.Last, v.number)
	case first != nil:
		return first
	case st.Digest != hex.EncodeToString(v.digest.Sum(nil)):
		return v.fault("the closing line was signed for other lines: a checkpoint was dropped with its records, or it is another export's")
	case v.kept != nil:
		return v.missesKept()
	}
	if v.Enrolled = v.chains[AdminSession] != nil; v.Enrolled {
		if fault := v.passkeys.unenrolled(); fault != nil {
			return fault
		}
	}
	v.ended = true
	return nil
}
