package supervisor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

func (s *session) asksToSignIn(look *browser.Look) bool {
	steps := s.manifest.Login.Steps
	return len(steps) > 0 && look.Observation.Route == steps[0].Route
}

// signIn runs the site's sign-in steps with the site's own secrets.
func (s *session) signIn(ctx context.Context) error {
	if s.signInErr != nil {
		return s.signInErr
	}
	steps := s.manifest.Login.Steps
	for _, step := range steps {
		if _, given := secretNamed(s.secrets, step.Secret); step.Secret != "" && !given && !step.Optional {
			return refuse(protocol.SignInFailed, "Ask your user to run halfspan login "+s.origin+" and then open the site again, or to add it to the file given with --secrets and restart Halfspan. Never ask for its value.",
				"Not signed in: there is no secret named %q for %s.", step.Secret, s.origin)
		}
	}
	// The application may have cleared the marker, and a login made without it would be unsupervised.
	if err := s.mark(ctx); err != nil {
		return err
	}
	s.kept = nil // A login made from secrets is this session's alone, and may be another person's.
	err := s.runSignIn(ctx, steps)
	if err == nil || ctx.Err() != nil || errors.Is(err, browser.ErrCrashed) {
		return err
	}
	s.signInErr = refuse(protocol.SignInFailed, "Ask your user to check the secrets file. Do not try again: it may lock the account.",
		"Signing in failed. %s", problemOf(err).Detail)
	return s.signInErr
}

func (s *session) runSignIn(ctx context.Context, steps []protocol.Step) error {
	for _, step := range steps {
		look, err := s.lookFor(ctx, step)
		if err != nil {
			return err
		}
		there := look.Observation.Route == step.Route
		if step.Optional && (!there || look.Observation.Control(step.Control).Count == 0) {
			continue
		}
		if !there {
			return fmt.Errorf("the site does not show %s", step.Route)
		}
		if step.Secret != "" {
			step.Value = s.secret(step.Secret)
		}
		if _, err := s.perform(ctx, look, step, ""); err != nil {
			return err
		}
		if err := s.reachThen(ctx, step); err != nil {
			return err
		}
	}
	return s.leaveSignIn(ctx, steps[0].Route, steps[len(steps)-1].Route)
}

// leaveSignIn waits for the sign-in pages to give way to the application.
func (s *session) leaveSignIn(ctx context.Context, first, last string) error {
	look, err := s.tab.Locate(ctx, s.scope())
	if err == nil && look.Observation.Route == last {
		want := browser.Want{NotRoute: last}
		if alerts, _ := s.tab.Alerts(ctx, s.manifest.Alerts); len(alerts) > 0 {
			want.Patience = limits.Glance // The site has most likely given its answer.
		}
		look, err = s.tab.Wait(ctx, s.scope(), want)
	}
	if err != nil {
		return err
	}
	if route := look.Observation.Route; route == first || route == last {
		return errors.New("the site still shows its sign-in page")
	}
	s.loadedAt = time.Now()
	s.signIns++
	return nil
}

// credentials returns the login that the browser holds. Cookies are those for the page that it
// shows, since an application under a path keeps its cookies there.
func (s *session) credentials(ctx context.Context) (protocol.Credentials, error) {
	address := s.origin
	if look, err := s.tab.Locate(ctx, s.scope()); err == nil && look.Address != nil && originOf(look.Address) == s.origin {
		address += look.Address.EscapedPath()
	}
	cookies, err := s.tab.Cookies(ctx, address)
	var pairs []string
	for _, cookie := range cookies {
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	return protocol.Credentials{Cookie: strings.Join(pairs, "; "), Header: s.traffic.loginHeader()}, err
}
