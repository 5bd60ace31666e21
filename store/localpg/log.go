//go:build unix

package localpg

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	logName = "postgres.log"
	// tailLines hold PostgreSQL's last complaint, with its detail and its hint.
	tailLines = 5
)

func (f *folder) logPath() string { return filepath.Join(filepath.Dir(f.path), logName) }

// newLog sets the last log aside, since it tells why a server crashed, and may be root's.
func (f *folder) newLog() (*os.File, error) {
	if err := os.Rename(f.logPath(), f.logPath()+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(f.logPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
}

func (f *folder) logTail() string {
	log, err := os.ReadFile(f.logPath())
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
