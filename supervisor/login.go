package supervisor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

// A Visit is a person's signing in.
type Visit struct {
	// Finished ends it, as closing the window does.
	Finished <-chan struct{}
	// Say tells the person what to do, and of each request that was refused.
	Say func(line string)
}

// Login lets a person sign in at a site, and returns the file that keeps the sign-in. The window
// carries a session's marker, so the login is supervised from its first moment.
func (v *Supervisor) Login(ctx context.Context, site string, visit Visit) (file string, err error) {
	if err := os.MkdirAll(string(v.logins), 0o700); err != nil {
		return "", fmt.Errorf("cannot make the folder for sign-ins: %w", err)
	}
	s, address, err := v.connect(ctx, site, "")
	if err != nil {
		return "", err
	}
	defer v.CloseSession(context.WithoutCancel(ctx), s.guardian.Session)
	s.tab.SetRules(browser.Rules{AnyOrigin: true, Console: s.manifest.Console, Hold: func(ctx context.Context, r *browser.Request) browser.Verdict {
		if originOf(r.URL) != s.origin {
			return browser.Verdict{Allow: true} // The person's identity provider.
		}
		return s.traffic.hold(ctx, r)
	}})
	if err := s.tab.Navigate(ctx, address.String()); err != nil && !gone(s.tab) {
		return "", err
	}
	visit.Say("Sign in to " + s.origin + " in the window. Then close it, or press Enter here.")
	saved, err := s.attend(ctx, visit)
	if err != nil {
		return "", err
	}
	return v.logins.File(s.origin), v.logins.change(ctx, s.origin, func(string) ([]byte, error) { return saved, nil })
}

// attend follows the sign-in until the person has finished. It looks all along, since a page's
// storage cannot be read once its window is closed.
func (s *session) attend(ctx context.Context, visit Visit) (saved []byte, err error) {
	signedOut := false
	for last := false; ; {
		if now, err := s.currentLogin(ctx, saved); err == nil && !bytes.Equal(now, saved) {
			saved, signedOut = now, false
		}
		brief, cancel := context.WithTimeout(ctx, limits.Parting)
		if look, err := s.tab.Observe(brief, s.scope()); err == nil {
			signedOut = s.asksToSignIn(look)
		}
		cancel()
		for _, notice := range s.traffic.takeNotices() {
			visit.Say(fmt.Sprintf("Stopped %q. If signing in needs it, the site file must list it under unguarded.", notice.Text))
		}
		if last {
			break
		}
		select {
		case <-ctx.Done():
			return nil, errors.New("interrupted, so nothing was saved")
		case <-visit.Finished:
			last = true
		case <-s.tab.Done():
			last = true
		case <-time.After(limits.Recheck):
		}
	}
	if saved == nil || signedOut {
		return nil, errors.New("nobody signed in, so nothing was saved: run it again, and finish signing in before you end it")
	}
	return saved, nil
}
