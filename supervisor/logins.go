package supervisor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

// Logins is the folder of the sign-ins that people made for later sessions, a file to an origin.
// The empty one holds none.
type Logins string

// File returns where an origin's sign-in is kept.
func (l Logins) File(origin string) string {
	return filepath.Join(string(l), strings.NewReplacer("://", "_", ":", "_").Replace(origin)+".json")
}

// change rewrites an origin's file, alone among all processes. A sign-in that holds nothing is removed.
func (l Logins) change(ctx context.Context, origin string, next func(file string) ([]byte, error)) error {
	lock := flock.New(filepath.Join(string(l), ".lock"), flock.SetPermissions(0o600))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, limits.Lull); err != nil {
		return err
	}
	saved, err := next(l.File(origin))
	if err != nil {
		return err
	}
	if saved == nil {
		return os.Remove(l.File(origin))
	}
	// The new file would take the mode of one that someone has opened up.
	if err := os.Chmod(l.File(origin), 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return maybe.WriteFile(l.File(origin), saved, 0o600)
}

// A keptLogin is a session's copy of a sign-in from Logins, as it last was in the browser.
type keptLogin struct {
	logins Logins
	last   []byte
}

// restoreLogin gives the blank tab the site's kept sign-in, if there is one.
func (s *session) restoreLogin(ctx context.Context, logins Logins) error {
	if logins == "" {
		return nil
	}
	saved, err := os.ReadFile(logins.File(s.origin))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = s.tab.ImportSignIn(ctx, saved)
	}
	if err != nil {
		return refuse(protocol.SignInFailed, fmt.Sprintf("Ask your user to run halfspan login %s again, or to remove the file.", s.origin),
			"%s cannot be used: %v.", logins.File(s.origin), err)
	}
	s.kept = &keptLogin{logins, saved}
	return nil
}

// keepLogin writes back what the application has changed of a kept sign-in.
func (s *session) keepLogin(ctx context.Context) error {
	if s.kept == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*limits.Parting)
	defer cancel()
	now, err := s.currentLogin(ctx, s.kept.last)
	if err != nil || bytes.Equal(now, s.kept.last) {
		return nil //nolint:nilerr // A browser that has gone has nothing newer.
	}
	err = s.kept.logins.change(ctx, s.origin, func(file string) ([]byte, error) {
		kept, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		return browser.MergeSignIn(kept, s.kept.last, now)
	})
	switch {
	case err == nil:
		s.kept.last = now
	case errors.Is(err, fs.ErrNotExist):
		s.kept = nil // Its owner has removed it.
		return nil
	}
	return err
}

// currentLogin leaves out the marker, and the cookies of any site that sessions may not visit.
func (s *session) currentLogin(ctx context.Context, earlier []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limits.Parting)
	defer cancel()
	return s.tab.FollowSignIn(ctx, earlier, append([]string{s.origin}, s.manifest.OtherOrigins...), s.guardian.Marker.Name)
}
