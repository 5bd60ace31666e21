package supervisor

import (
	"context"

	"halfspan/guardian/protocol"
	"halfspan/workflows/page"
)

// A Diagnosis is for the site's owner, never for an agent: its screenshot is not redacted.
type Diagnosis struct {
	// Step is the last one tried, and is zero if none was.
	Step    protocol.Step
	Locator page.Locator
	// Route and Path are the page's. Route is empty if it is no configured route.
	Route, Path string
	// Nearest are the elements most like a control that is not found.
	Nearest    []page.Locator
	Screenshot []byte
}

// diagnose tells what it can: the page may be gone.
func (s *session) diagnose(ctx context.Context) Diagnosis {
	route, _ := s.route(s.sought.Route)
	control, _ := route.Control(s.sought.Control)
	d := Diagnosis{Step: s.sought, Locator: control.Locator}
	d.Screenshot, _ = s.tab.Screenshot(ctx)
	look, err := s.tab.Observe(ctx, s.scope())
	if err != nil || look.Address == nil {
		return d
	}
	d.Route, d.Path = look.Observation.Route, look.Address.EscapedPath()
	if d.Route == route.Name && look.Observation.Control(control.Name).Count == 0 {
		d.Nearest, _ = s.tab.Nearest(ctx, look, control.Name)
	}
	return d
}
