package evidence

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"io"
	"slices"
	"time"
)

// An Export writes checkpoints, each followed by the records that it was the first to cover. It
// judges nothing, so that a damaged database still gives a file in which Verify can place the damage.
type Export struct {
	out    *bufio.Writer
	digest hash.Hash
	signer Signer
	at     time.Time
	only   string
	last   int64
	// awaited are the last checkpoint's sessions whose records have not begun.
	awaited []SessionHead
}

// NewExport begins an export of every session, or of only one. The first line is buffered, so an
// export that is abandoned here writes nothing.
func NewExport(w io.Writer, signer Signer, at time.Time, only string) *Export {
	e := &Export{out: bufio.NewWriterSize(w, 64<<10), digest: sha256.New(), signer: signer, at: at, only: only}
	_ = e.writeLine(signer.line(statement{Kind: exportKind, At: at, Only: only})) // The buffer keeps an error for the next write.
	return e
}

// Checkpoint adds a checkpoint's line.
func (e *Export) Checkpoint(line []byte) error {
	if err := e.markAbsent(len(e.awaited)); err != nil {
		return err
	}
	var c Checkpoint
	_ = json.Unmarshal(line, &c) // Verify reports a damaged line.
	e.last, e.awaited = c.Number, c.headsOf(e.only)
	return e.writeLine(line)
}

// Records adds whole lines of one of the last checkpoint's sessions, in the order of its heads.
func (e *Export) Records(session string, lines []byte) error {
	if len(e.awaited) > 0 && e.awaited[0].Session <= session {
		if i := slices.IndexFunc(e.awaited, func(h SessionHead) bool { return h.Session == session }); i >= 0 {
			if err := e.markAbsent(i); err != nil {
				return err
			}
			e.awaited = e.awaited[1:]
		}
	}
	return e.write(lines)
}

// Close adds the signed line that commits to all before it.
func (e *Export) Close() error {
	if err := e.markAbsent(len(e.awaited)); err != nil {
		return err
	}
	if err := e.writeLine(e.signer.line(statement{Kind: endKind, At: e.at, Last: e.last, Digest: hex.EncodeToString(e.digest.Sum(nil))})); err != nil {
		return err
	}
	return e.out.Flush()
}

func (e *Export) markAbsent(count int) error {
	for _, head := range e.awaited[:count] {
		if err := e.writeLine(absentLine(head.Session)); err != nil {
			return err
		}
	}
	e.awaited = e.awaited[count:]
	return nil
}

func (e *Export) writeLine(line []byte) error { return e.write(append(slices.Clip(line), '\n')) }

func (e *Export) write(lines []byte) error {
	e.digest.Write(lines)
	_, err := e.out.Write(lines)
	return err
}

// absentLine stands where a pruned session's records were.
func absentLine(session string) []byte {
	line, _ := json.Marshal(struct { //nolint:errchkjson // Strings and integers always encode.
		Version int    `json:"v"`
		Kind    Kind   `json:"kind"`
		Session string `json:"session"`
	}{Version, absentKind, session})
	return line
}

// headsOf returns one session's head, or all for "".
func (c Checkpoint) headsOf(only string) []SessionHead {
	return slices.DeleteFunc(slices.Clone(c.Heads), func(h SessionHead) bool { return only != "" && h.Session != only })
}
