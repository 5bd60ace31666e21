package supervisor

import (
	"context"
	"errors"
	"net/url"

	"golang.org/x/sync/errgroup"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
)

// Open starts a session at a site, which may be left empty if there is only one, and signs in if
// it can. A session that could not sign in is still open, and its Result has a Code.
func (v *Supervisor) Open(ctx context.Context, site string) Result {
	if origin, ok := v.apiOrigin(site); ok {
		return v.openAPI(ctx, origin)
	}
	s, address, err := v.connect(ctx, site, v.logins)
	if err != nil {
		return Failure(err)
	}
	r := v.in(ctx, s.guardian.Session, func(agentSession) Result { return s.arrive(ctx, address) })
	if r.Status != OK {
		v.CloseSession(context.WithoutCancel(ctx), s.guardian.Session)
	}
	return r
}

// introduce lists what a site offers to a new session.
func (s *core) introduce(id string, m *protocol.Manifest) Result {
	r := Result{Status: OK, Next: s.advice(), Session: id, Site: m.Site, Routes: []Route{}, Workflows: []Workflow{}}
	for _, route := range m.Routes {
		r.Routes = append(r.Routes, Route{route.Name, route.Params()})
	}
	for _, w := range m.Workflows {
		r.Workflows = append(r.Workflows, Workflow{w.Name, w.Description, append([]protocol.Input{}, w.Inputs...), w.Effects, w.Approval})
	}
	return r
}

func (s *session) arrive(ctx context.Context, address *url.URL) Result {
	r := s.introduce(s.guardian.Session, s.manifest)
	landing, known := routeAddress(s.manifest.Routes, address)
	if err := s.land(ctx, landing); err != nil {
		// The workflows' own pages may work even where the landing page does not.
		p := problemOf(err)
		r.Code, r.Detail = p.Code, p.Detail
		if p.Code == protocol.SignInFailed {
			r.Next = p.Next
		}
	}
	if !known && address.RequestURI() != "/" {
		r.add("The address is no configured route, so the site's front page was opened.")
	}
	if err := s.show(ctx, &r); err != nil {
		return Failure(err)
	}
	return r
}

// connect opens a session with a blank tab that carries its marker, and its sign-in from logins.
func (v *Supervisor) connect(ctx context.Context, site string, logins Logins) (*session, *url.URL, error) {
	address, err := v.site(site)
	if err != nil {
		return nil, nil, err
	}
	if err := v.makeRoom(ctx); err != nil {
		return nil, nil, err
	}
	s := &session{core: v.newCore(originOf(address))}
	if err = s.connect(ctx, v.tabs); err == nil {
		err = s.restoreLogin(ctx, logins)
	}
	if err != nil && s.tab != nil {
		_ = s.tab.Close() // The first error is the one to report.
	}
	if err != nil && s.guardian != nil {
		_ = s.leave(ctx)
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	v.opening--
	if err != nil {
		return nil, nil, err
	}
	v.sessions[s.guardian.Session] = s
	return s, address, nil
}

func (s *session) connect(ctx context.Context, tabs *tabSource) error {
	calls, cancel := context.WithTimeout(ctx, limits.SessionOpen)
	defer cancel()
	var manifest *protocol.Manifest
	var group errgroup.Group
	group.Go(func() (err error) { manifest, err = s.client.Manifest(calls); return err })
	group.Go(func() (err error) { s.guardian, err = s.client.Open(calls); return err })
	group.Go(func() (err error) {
		if s.tab, err = tabs.open(); err != nil && !errors.Is(err, browser.ErrNotInstalled) {
			return refuse(protocol.BrowserFailed, "Tell your user, or try again.", "The browser did not start: %v.", err)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	s.traffic = &traffic{origin: s.origin, guardian: s.guardian}
	s.adopt(manifest)
	return s.mark(ctx)
}

func (s *session) mark(ctx context.Context) error {
	return s.tab.SetCookie(ctx, s.origin, s.guardian.Marker.Name, s.guardian.Marker.Value)
}

// makeRoom reserves a place for a session, if need be that of one which has crashed or expired.
func (v *Supervisor) makeRoom(ctx context.Context) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for id, s := range v.sessions {
		if len(v.sessions)+v.opening >= limits.Sessions && s.lapsed() {
			delete(v.sessions, id)
			go func() { _ = s.close(ctx) }() // Nobody is left to tell.
		}
	}
	if len(v.sessions)+v.opening >= limits.Sessions {
		return refuse(protocol.RateLimited, "Use a session that is open, or call close_session on one.", "%d sessions are open, which is the limit.", limits.Sessions)
	}
	v.opening++
	return nil
}

// Workflow describes a published workflow without opening a session. It returns the zero
// Workflow if the site has none of that name.
func (v *Supervisor) Workflow(ctx context.Context, site, name string) (protocol.Workflow, error) {
	address, err := v.site(site)
	if err != nil {
		return protocol.Workflow{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, limits.SessionOpen)
	defer cancel()
	m, err := protocol.NewClient(originOf(address), v.transport).Manifest(ctx)
	if err != nil {
		return protocol.Workflow{}, err
	}
	if v.secrets.useAPI(originOf(address)) {
		m = operationsAsWorkflows(m)
	}
	return workflowNamed(m, name), nil
}
