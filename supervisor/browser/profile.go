package browser

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	profilePrefix = "halfspan-browser-"
	lockFile      = "halfspan.lock"
	// claimFile is written once the lock is held, so that a sweep spares a profile being made.
	claimFile = "halfspan.claimed"
)

// A profile is a temporary folder, locked for as long as the process that made it lives.
type profile struct {
	path string
	lock *flock.Flock
}

func newProfile() (*profile, error) {
	path, err := os.MkdirTemp("", profilePrefix)
	if err != nil {
		return nil, err
	}
	p := &profile{path, flock.New(filepath.Join(path, lockFile))}
	if err = p.lock.Lock(); err == nil {
		err = os.WriteFile(filepath.Join(path, claimFile), nil, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, p.remove())
	}
	return p, nil
}

func (p *profile) remove() error {
	return errors.Join(p.lock.Close(), os.RemoveAll(p.path))
}

// sweepProfiles removes the profiles of processes that were killed. What it cannot read or remove
// is another user's.
func sweepProfiles(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), profilePrefix) {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if _, err := os.Stat(filepath.Join(path, claimFile)); err != nil {
			continue
		}
		p := profile{path, flock.New(filepath.Join(path, lockFile))}
		if abandoned, _ := p.lock.TryLock(); abandoned {
			_ = p.remove()
		}
	}
}
