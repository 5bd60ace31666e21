package browser

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// A Scope is what there is to look for.
type Scope struct {
	// Origin is the site's. A page elsewhere is no route. Empty means any.
	Origin string
	Routes []page.Route
	// Variables fill locators, by what stands in the braces: "inputs.amount", "item".
	Variables map[string]string
}

// A Look is an observation with what must stay in the supervisor: which elements were seen, under
// which visible names.
type Look struct {
	// Observation has no Sequence or AgeMS: those are the caller's to set.
	Observation page.Observation
	Address     *url.URL `json:"-"` // private: it has the query and the fragment
	At          time.Time

	scope     Scope
	route     page.Route
	document  string
	sightings map[string]sighting
}

// Changed returns a *ControlError of kind ErrChanged if the document, or the control's element,
// count or visible name, differs from the earlier look.
func (l *Look) Changed(earlier *Look, control string) error {
	now, then := l.sightings[control], earlier.sightings[control]
	var cause string
	switch {
	case l.document != earlier.document || !l.samePage(earlier):
		cause = "is on a page that has been replaced"
	case now.Count == 0 && then.Count != 0:
		cause = "was renamed or is no longer on the page"
	case now.Count != then.Count:
		cause = fmt.Sprintf("matched %d elements and now matches %d", then.Count, now.Count)
	case now.Count == 1 && (now.document != then.document || now.Element != then.Element):
		cause = "was replaced"
	case now.VisibleName != then.VisibleName:
		cause = "was renamed"
	default:
		return nil
	}
	return &ControlError{control, ErrChanged, cause}
}

// samePage tells /invoices/1 from /invoices/2 where a script draws both with the same elements.
// It ignores the parts of the address that the route does not name, which follow what is typed.
func (l *Look) samePage(other *Look) bool {
	a, b := l.Address, other.Address
	for key := range l.route.Query {
		if a.Query().Get(key) != b.Query().Get(key) {
			return false
		}
	}
	return l.route.Name == other.route.Name && a.Path == b.Path && (l.route.Fragment.IsZero() || a.Fragment == b.Fragment)
}

// Observe looks at the page once.
func (t *Tab) Observe(ctx context.Context, scope Scope) (*Look, error) {
	return inPage(ctx, t, func(ctx context.Context, top *world) (*Look, error) { return t.look(ctx, top, scope, looking{}) })
}

// Locate is Observe for the route and the address alone: it looks for no control.
func (t *Tab) Locate(ctx context.Context, scope Scope) (*Look, error) {
	return inPage(ctx, t, func(ctx context.Context, top *world) (*Look, error) {
		return t.look(ctx, top, scope, looking{routeOnly: true})
	})
}

// A looking is how a look differs from a plain one.
type looking struct {
	watch     bool   // awaitChange may follow
	routeOnly bool   // no control is looked for
	take      string // this control alone is looked for, and handed to the observer for an action
}

func (t *Tab) look(ctx context.Context, top *world, scope Scope, how looking) (*Look, error) {
	scope.Variables = maps.Clone(scope.Variables)
	assumed := top.address
	address, err := parseAddress(assumed)
	if err != nil {
		address = &url.URL{}
	}
	l := &Look{Address: address, At: time.Now(), scope: scope, sightings: map[string]sighting{}}
	var tie error
	if address.Host != "" && (scope.Origin == "" || sameOrigin(scope.Origin, address)) {
		l.route, tie = t.chooseRoute(ctx, top, page.Candidates(scope.Routes, address), scope.Variables)
	}
	var controls []page.Control
	var locators []page.Locator
	for _, control := range l.route.Controls {
		if !how.routeOnly && (how.take == "" || control.Name == how.take) {
			controls, locators = append(controls, control), append(locators, control.Locator)
		}
	}
	sightings, document, err := t.finder(top, l.route, scope.Variables).sight(ctx, locators, how)
	switch {
	case err != nil:
		return nil, err
	case top.address != assumed:
		return nil, errGone // A script changed the address, so the route may be another.
	case tie != nil:
		return nil, tie
	}
	l.document = document
	l.Observation = page.Observation{Route: l.route.Name, Template: l.route.Path.String(), Controls: []page.ControlState{}}
	for i, control := range controls {
		s := sightings[i]
		l.sightings[control.Name] = s
		l.Observation.Controls = append(l.Observation.Controls, page.ControlState{
			Name: control.Name, Title: control.Title, Locator: control.Locator, Count: s.Count,
			Hidden: s.Hidden, Disabled: s.Disabled, ReadOnly: s.ReadOnly, Covered: s.Covered, Checked: s.Checked,
		})
	}
	return l, nil
}

// chooseRoute returns the most specific candidate whose marker is there. Between equals, a marker
// that is shown beats one that is hidden.
func (t *Tab) chooseRoute(ctx context.Context, top *world, candidates []page.Route, variables map[string]string) (page.Route, error) {
	var shown, hidden []page.Route
	for _, route := range candidates {
		if found := slices.Concat(shown, hidden); len(found) > 0 && found[0].Compare(route) != 0 {
			break
		}
		marker := sighting{Count: 1}
		if route.Marker != nil {
			sightings, _, err := t.finder(top, route, variables).sight(ctx, []page.Locator{*route.Marker}, looking{})
			if err != nil {
				return page.Route{}, err
			}
			marker = sightings[0]
		}
		if marker.Hidden {
			hidden = append(hidden, route)
		} else if marker.Count > 0 {
			shown = append(shown, route)
		}
	}
	if len(shown) == 0 {
		shown = hidden
	}
	switch len(shown) {
	case 0:
		return page.Route{}, nil
	case 1:
		return shown[0], nil
	}
	return page.Route{}, fmt.Errorf("%w: give %s or %s a marker that the other lacks", ErrAmbiguousRoute, shown[0].Name, shown[1].Name)
}

// A Want is a state of the page to wait for. Empty fields ask for nothing.
type Want struct {
	Route    string      // this route is shown
	AnyRoute bool        // some configured route is shown
	NotRoute string      // this route is no longer shown
	Control  string      // this control of the shown route is usable...
	Action   page.Action // ...for this action
	OrDrawn  bool        // any control of the shown route will do instead of all that
	// Patience bounds the wait, and defaults to limits.PageWait. A control that is there but
	// unusable is given only limits.Obstacle once the page has nothing in flight.
	Patience time.Duration
	// Optional is for what may rightly never come: the wait ends once the page is at rest.
	Optional bool
}

// Drawn reports whether any control of the shown route is on the page.
func Drawn(o page.Observation) bool {
	return slices.ContainsFunc(o.Controls, func(c page.ControlState) bool { return c.Count > 0 })
}

// judge reports whether the page is as wanted, and if not whether only an obstacle is in the way.
func (w Want) judge(o page.Observation) (met, obstructed bool) {
	if w.OrDrawn && Drawn(o) {
		return true, false
	}
	if (w.Route != "" && o.Route != w.Route) || (w.AnyRoute && o.Route == "") || (w.NotRoute != "" && o.Route == w.NotRoute) {
		return false, false
	}
	control := o.Control(w.Control)
	met = w.Control == "" || control.Obstacle(w.Action) == ""
	return met, !met && control.Count > 0
}

// Wait observes until the page is as wanted or patience runs out, and returns the last look
// either way: running out is no error. If the page is already as wanted it costs one Observe.
func (t *Tab) Wait(ctx context.Context, scope Scope, want Want) (*Look, error) {
	if want.Patience == 0 {
		want.Patience = limits.PageWait
	}
	began := time.Now()
	unobstructed := began
	return inPage(ctx, t, func(ctx context.Context, top *world) (*Look, error) {
		for watching, rests := want.Optional, false; ; watching = true {
			l, err := t.look(ctx, top, scope, looking{watch: watching})
			if err != nil {
				return nil, err
			}
			met, obstructed := want.judge(l.Observation)
			if !obstructed || t.busy() {
				unobstructed = time.Now()
			}
			if met || rests || time.Since(began) >= want.Patience || time.Since(unobstructed) >= limits.Obstacle {
				return l, nil
			}
			if want.Optional {
				if rests, err = t.rests(ctx, top, began.Add(want.Patience)); err != nil {
					return nil, err
				}
			}
			if watching && !rests {
				if err := top.awaitChange(ctx); err != nil {
					return nil, err
				}
			}
		}
	})
}

// awaitChange returns when the document has changed since the last watching look, or it is time
// to look again anyway.
func (w *world) awaitChange(ctx context.Context) error {
	_, err := ask[any](ctx, w, "changed", limits.Recheck.Milliseconds())
	return err
}
