package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A keptCheckpoint was stored away from the database, and so shows what the database has lost since.
type keptCheckpoint struct {
	Checkpoint
	hash string
}

func (v *verifier) keep(file io.Reader) error {
	lines := scanLines(file)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		st, err := v.readTrusted(line)
		if err != nil {
			return err
		} else if st.Kind != checkpointKind {
			return fmt.Errorf("it holds a %q line: give what halfspan audit checkpoint printed", st.Kind)
		}
		if v.kept != nil {
			return errors.New("it holds more than one checkpoint: give one at a time")
		}
		v.kept = &keptCheckpoint{st.Checkpoint, hashOf(line)}
	}
	if lines.Err() == nil && v.kept == nil {
		return errors.New("its file is empty")
	}
	return lines.Err()
}

func (v *verifier) missesKept() *Fault {
	heads := v.kept.headsOf(v.Only)
	if v.Only != "" && len(heads) == 0 {
		return v.fault("the kept checkpoint does not name this export's one session: check it against a full export")
	}
	fault := v.fault("the export lacks the kept checkpoint %d: the database lost or rewrote its tail, or the export is older than that checkpoint", v.kept.Number)
	for _, head := range heads {
		if c := v.chains[head.Session]; c == nil || c.Seq < head.Seq || (c.Seq == head.Seq && c.Hash != head.Hash) {
			fault.Session = head.Session
			break
		}
	}
	return fault
}
