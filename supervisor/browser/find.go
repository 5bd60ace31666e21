package browser

import (
	"context"
	"slices"

	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// A query is a locator as one document must resolve it: its containers' locators, then its own.
type query struct {
	Chain     []page.Locator    `json:"chain"`
	Variables map[string]string `json:"variables"`
}

// A sighting is what the observer saw of a query.
type sighting struct {
	Count       int    `json:"count"`
	Element     int    `json:"element"`
	VisibleName string `json:"visible_name"`
	Hidden      bool   `json:"hidden"`
	Disabled    bool   `json:"disabled"`
	ReadOnly    bool   `json:"read_only"`
	Covered     bool   `json:"covered"`
	Checked     bool   `json:"checked"`
	Kind        string `json:"kind"` // only of a control that was taken

	document string
	place    *place
	query    query
}

// A place is a document, with the way to it from the top one.
type place struct {
	*world
	parent *place
	owner  query // the frame element, in the parent
}

// A finder resolves one route's locators across frames, for one look.
type finder struct {
	tab       *Tab
	route     page.Route
	variables map[string]string
	places    map[string]*place // by the frame control's name; the top document has none
}

func (t *Tab) finder(top *world, route page.Route, variables map[string]string) *finder {
	return &finder{t, route, variables, map[string]*place{"": {world: top}}}
}

// resolve returns the document that a locator is to be looked for in, or nil if it is not there.
func (f *finder) resolve(ctx context.Context, locator page.Locator, depth int) (*place, query, error) {
	q := query{Chain: []page.Locator{locator}, Variables: f.variables}
	for locator.Within != "" {
		container, ok := f.route.Control(locator.Within)
		if !ok || len(q.Chain) > limits.LocatorDepth {
			return nil, q, nil
		}
		frame := locator.Frame
		locator = container.Locator
		q.Chain = slices.Insert(q.Chain, 0, locator)
		if locator.Frame == "" {
			locator.Frame = frame
		}
	}
	if p, ok := f.places[locator.Frame]; ok {
		return p, q, nil
	}
	frame, ok := f.route.Control(locator.Frame)
	if !ok || depth > limits.LocatorDepth {
		return nil, q, nil
	}
	parent, owner, err := f.resolve(ctx, frame.Locator, depth+1)
	if parent == nil {
		return nil, q, err
	}
	w, err := f.tab.frameOf(ctx, parent.world, "frame", owner)
	f.places[frame.Name] = nil
	if w != nil {
		f.places[frame.Name] = &place{w, parent, owner}
	}
	return f.places[frame.Name], q, err
}

// sight looks for locators, with one call to each document. It asks the top document last and
// always, which brings its address up to date, and returns its id.
func (f *finder) sight(ctx context.Context, locators []page.Locator, how looking) (sightings []sighting, document string, err error) {
	sightings = make([]sighting, len(locators))
	places := []*place{f.places[""]}
	for i, locator := range locators {
		s := &sightings[i]
		if s.place, s.query, err = f.resolve(ctx, locator, 0); err != nil {
			return nil, "", err
		}
		if s.place != nil && !slices.Contains(places, s.place) {
			places = append(places, s.place)
		}
	}
	for _, p := range slices.Backward(places) {
		var queries []query
		var wanted []*sighting
		for i := range sightings {
			if s := &sightings[i]; s.place == p {
				queries, wanted = append(queries, s.query), append(wanted, s)
			}
		}
		seen, err := ask[struct {
			Document  string     `json:"document"`
			Address   string     `json:"address"`
			Sightings []sighting `json:"sightings"`
		}](ctx, p.world, "look", map[string]any{"queries": queries, "watch": how.watch, "take": how.take != ""})
		if err != nil {
			return nil, "", err
		}
		for i, s := range seen.Sightings {
			s.document, s.place = seen.Document, p
			*wanted[i] = s
		}
		p.address, document = seen.Address, seen.Document
	}
	return sightings, document, nil
}
