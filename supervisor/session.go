package supervisor

import (
	"context"
	"slices"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/page"
)

// A session is one tab and its session at the guardian. Its fields belong to whoever has the turn,
// except traffic, which has a lock of its own.
type session struct {
	core
	tab     *browser.Tab
	traffic *traffic

	manifest   *protocol.Manifest
	manifestAt time.Time
	// loadedAt is when the page was loaded, and zero once a task's step has touched it.
	loadedAt time.Time
	// strayed means that the first page of a task that has not begun may have been left.
	strayed bool
	// signInErr is kept, since trying a wrong password again may lock the account.
	signInErr error
	signIns   int
	kept      *keptLogin

	files map[string][]browser.File // by input
	shown shown
	// sought is the last step whose control was looked for.
	sought protocol.Step
}

// shown is the latest observation that the agent was given.
type shown struct {
	id   string
	look *browser.Look
	item string
}

func (s *session) close(ctx context.Context) error {
	_ = s.tab.Close() // It fails only if the tab is gone already.
	return s.leave(ctx)
}

func (s *session) lapsed() bool { return gone(s.tab) || time.Now().After(s.guardian.ExpiresAt) }

func (s *session) leave(ctx context.Context) error {
	s.endWaits()
	return part(ctx, s.guardian)
}

// adopt makes the manifest the session's, and the tab's rules follow it.
func (s *session) adopt(m *protocol.Manifest) {
	s.manifest, s.manifestAt = m, time.Now()
	s.traffic.follow(m)
	s.tab.SetRules(browser.Rules{Origins: append([]string{s.origin}, m.OtherOrigins...), Console: m.Console, Hold: s.traffic.hold})
}

func (s *session) reloadManifest(ctx context.Context) error {
	m, err := s.client.Manifest(ctx)
	if err == nil {
		s.adopt(m)
	}
	return err
}

func (s *session) route(name string) (page.Route, bool) {
	i := slices.IndexFunc(s.manifest.Routes, func(r page.Route) bool { return r.Name == name })
	if i < 0 {
		return page.Route{}, false
	}
	return s.manifest.Routes[i], true
}

// workflowNamed returns the zero Workflow if there is none.
func workflowNamed(m *protocol.Manifest, name string) protocol.Workflow {
	i := slices.IndexFunc(m.Workflows, func(w protocol.Workflow) bool { return w.Name == name })
	if i < 0 {
		return protocol.Workflow{}
	}
	return m.Workflows[i]
}

// underWay reports whether leaving the page would lose a task's progress.
func (s *session) underWay() bool { return len(s.ahead()) > 0 && s.task.Next > 0 }

func (s *session) scope() browser.Scope {
	variables := map[string]string{"item": s.nextStep().Item}
	if s.task != nil {
		for name, value := range s.task.Inputs {
			if texts := textsOf(value); len(texts) == 1 {
				variables["inputs."+name] = texts[0]
			}
		}
	}
	return browser.Scope{Origin: s.origin, Routes: s.manifest.Routes, Variables: variables}
}

// show adds a fresh observation to r, and what the page has to say if all is not well. The error
// is for calls that are about the page; the others keep their answer when the page is gone.
func (s *session) show(ctx context.Context, r *Result) error {
	r.Untrusted.Notices = append(s.tab.Notices(), s.traffic.takeNotices()...)
	look, err := s.tab.Observe(ctx, s.scope())
	if err != nil {
		return err
	}
	s.shown = shown{s.newObservationID(), look, s.nextStep().Item}
	controls := append([]page.ControlState{}, look.Observation.Controls...)
	for i := range controls {
		controls[i].Locator = page.Locator{} // The agent names steps, and has no use for these.
	}
	r.Observation = &Observation{ID: s.shown.id, Route: look.Observation.Route, Controls: controls}
	if r.Code != "" || r.Status == Responded {
		r.Untrusted.Alerts, _ = s.tab.Alerts(ctx, s.manifest.Alerts) // They only explain.
	}
	return nil
}

// showIfAble is show for a result that stands whatever became of the page.
func (s *session) showIfAble(ctx context.Context, r Result) Result {
	if err := s.show(ctx, &r); err != nil && ctx.Err() == nil && r.Code != protocol.BrowserFailed {
		r.add("The page cannot be observed: %s", problemOf(err).Detail)
	}
	return r
}
