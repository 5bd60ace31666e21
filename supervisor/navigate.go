package supervisor

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// routeAddress rebuilds an address from the route that it fits, so that nothing of it is visited
// but what the site file describes. An address that fits none gives the front page.
func routeAddress(routes []page.Route, address *url.URL) (rebuilt string, known bool) {
	for _, route := range page.Candidates(routes, address) {
		params := map[string]string{}
		inPath, _ := route.Path.Match(address.EscapedPath())
		fragment, _, _ := strings.Cut(address.EscapedFragment(), "?")
		inFragment, _ := route.Fragment.Match("/" + strings.TrimPrefix(fragment, "/"))
		for key, value := range route.Query {
			params[strings.Trim(value, "{}")] = address.Query().Get(key)
		}
		maps.Copy(params, inPath)
		maps.Copy(params, inFragment)
		if rebuilt, err := route.Address(params); err == nil {
			return rebuilt, true
		}
	}
	return "/", false
}

// load opens an address on the site, and waits for some route to show.
func (s *session) load(ctx context.Context, address string, patience time.Duration) (*browser.Look, error) {
	w := s.traffic.watch(protocol.Step{}, "")
	defer s.traffic.unwatch()
	s.loadedAt = time.Time{}
	err := s.navigate(ctx, address)
	if refusal := w.tally().refusal; refusal != nil {
		return nil, refusal
	}
	if err != nil {
		return nil, err
	}
	s.loadedAt = time.Now()
	look, err := s.tab.Wait(ctx, s.scope(), browser.Want{AnyRoute: true, Patience: patience, Optional: patience <= limits.Glance})
	if err != nil || !s.mayYetAskToSignIn(look) {
		return look, err
	}
	want := browser.Want{Route: s.manifest.Login.Steps[0].Route, OrDrawn: true, Patience: patience, Optional: true}
	if len(look.Observation.Controls) == 0 {
		want.Patience = limits.Glance // Nothing will tell that it has been drawn.
	}
	return s.tab.Wait(ctx, s.scope(), want)
}

// mayYetAskToSignIn reports whether only the address says which route this is. A script may still
// be deciding whether to draw it, or to turn to the sign-in page.
func (s *session) mayYetAskToSignIn(look *browser.Look) bool {
	route, known := s.route(look.Observation.Route)
	if !known || route.Marker != nil || len(s.manifest.Login.Steps) == 0 || s.asksToSignIn(look) {
		return false
	}
	return !browser.Drawn(look.Observation) && (len(route.Controls) > 0 || s.signIns == 0)
}

// navigate opens an address. A change of fragment alone keeps the document, and the old view would
// pass for the new one until the page has redrawn it.
func (s *session) navigate(ctx context.Context, address string) error {
	if !strings.Contains(address, "#") {
		return s.tab.Navigate(ctx, s.origin+address)
	}
	old, _ := s.tab.Text(ctx) // A page that cannot be read has no view to mistake.
	if err := s.tab.Navigate(ctx, s.origin+address); err != nil || old == "" {
		return err
	}
	return s.tab.AwaitRedraw(ctx, old, limits.Glance)
}

// land opens an address that need not be a route, and signs in if it can. A site that anyone may
// read never asks for that, so then it goes to the sign-in page and comes back.
func (s *session) land(ctx context.Context, address string) error {
	look, err := s.load(ctx, address, limits.Glance)
	if err != nil {
		return err
	}
	if s.asksToSignIn(look) {
		return s.signIn(ctx)
	}
	signInPage, due := s.unaskedSignIn()
	if !due {
		return nil
	}
	if look, err = s.load(ctx, signInPage, limits.PageWait); err == nil && s.asksToSignIn(look) {
		err = s.signIn(ctx)
	}
	if err == nil {
		_, err = s.load(ctx, address, limits.Glance)
	}
	return err
}

// unaskedSignIn returns the sign-in page's address, if the session has no login yet and has the secrets for one.
func (s *session) unaskedSignIn() (address string, due bool) {
	steps := s.manifest.Login.Steps
	hasSecret := func(step protocol.Step) bool { return s.secret(step.Secret) != "" }
	if s.signIns > 0 || s.kept != nil || !slices.ContainsFunc(steps, hasSecret) {
		return "", false
	}
	address, err := s.addressOf(page.Target{Route: steps[0].Route})
	return address, err == nil
}

// visit opens a route, and signs in on the way if the site asks for it.
func (s *session) visit(ctx context.Context, target page.Target) error {
	address, err := s.addressOf(target)
	if err != nil {
		return err
	}
	look, err := s.load(ctx, address, limits.PageWait)
	if err == nil && look.Observation.Route != target.Route && s.asksToSignIn(look) {
		if err := s.signIn(ctx); err != nil || s.isFreshAt(ctx, target) {
			return err
		}
		look, err = s.load(ctx, address, limits.PageWait)
	}
	if err != nil || look.Observation.Route == target.Route {
		return err
	}
	return s.reach(ctx, target.Route, limits.Glance)
}

// reach waits for a route to show.
func (s *session) reach(ctx context.Context, route string, patience time.Duration) error {
	look, err := s.tab.Wait(ctx, s.scope(), browser.Want{Route: route, Patience: patience})
	if err != nil || look.Observation.Route == route {
		return err
	}
	shows := "a page that is no configured route"
	if look.Observation.Route != "" {
		shows = look.Observation.Route
	}
	return refuse(protocol.WrongPage, "Read the page to learn why, and tell your user.", "The site shows %s instead of %s.", shows, route)
}

func (s *session) addressOf(target page.Target) (string, error) {
	const next = "Choose one of the routes that open_site listed, with its params."
	route, known := s.route(target.Route)
	if !known {
		return "", refuse(protocol.NotFound, next, "The site has no such route.")
	}
	address, err := route.Address(target.Params)
	if err != nil {
		return "", refuse(protocol.BadRequest, next, "%v.", err)
	}
	return address, nil
}

// isFreshAt reports whether the target is already showing, as it would be if loaded now.
func (s *session) isFreshAt(ctx context.Context, target page.Target) bool {
	return time.Since(s.loadedAt) < limits.FreshPage && s.isAt(ctx, target)
}

func (s *session) isAt(ctx context.Context, target page.Target) bool {
	look, err := s.tab.Locate(ctx, s.scope())
	if err != nil || look.Observation.Route != target.Route {
		return false
	}
	route, _ := s.route(target.Route)
	showing, _ := routeAddress([]page.Route{route}, look.Address)
	wanted, err := route.Address(target.Params)
	return err == nil && showing == wanted
}
