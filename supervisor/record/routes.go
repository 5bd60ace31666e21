package record

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"halfspan/workflows/page"
)

// A route is one of the site's, or one that this recording adds.
type route struct {
	page.Route
	added  bool
	marker *step // whose control tells an added route from others at its address

	entry        *node // in the file, once it is added to
	controlNames namespace
	places       map[page.Locator]int // of the first control with each locator
}

func newRoute(known page.Route) *route {
	r := &route{Route: known, controlNames: newNamespace(), places: map[page.Locator]int{}}
	for i, c := range slices.Backward(known.Controls) {
		r.controlNames.taken[c.Name], r.places[c.Locator] = true, i
	}
	return r
}

// literalPath is the only path that a route fits, unescaped, or empty if it has parameters.
func (r *route) literalPath() string {
	if len(r.Path.Params()) > 0 {
		return ""
	}
	path, _ := url.PathUnescape(r.Path.String()) // A template's escapes are valid.
	return path
}

func (d *drafter) know(r *route) { d.routes[r.literalPath()] = append(d.routes[r.literalPath()], r) }

var (
	number = regexp.MustCompile(`^\d+$`)
	word   = regexp.MustCompile(`^[a-zA-Z][a-zA-Z_./-]{0,31}$`)
	// selector names the fields by which one script chooses what to do.
	selector = regexp.MustCompile(`(?i)^_?(do|action|act|op|cmd|view|mode|tab|route|controller|module|task|method|type)$`)
)

// pattern turns the ids and secrets in a path into parameters.
func (d *drafter) pattern(escaped string) page.Template {
	return templateOf(escaped, func(segment, suggested string) string {
		if number.MatchString(segment) || looksRandom(segment) || d.secrets.in(segment) {
			return suggested
		}
		return ""
	})
}

// templateOf asks, for each segment of a path, which parameter stands for it, if any.
func templateOf(escaped string, parameter func(segment, suggested string) string) page.Template {
	segments := strings.Split("/"+strings.TrimPrefix(escaped, "/"), "/")
	suggested := "id"
	for i, raw := range segments {
		segment, _ := url.PathUnescape(raw) // One that is badly escaped stays as it is.
		free := unused(suggested, func(name string) bool { return slices.Contains(segments, "{"+name+"}") })
		if name := parameter(segment, free); name != "" && segment != "" && !slices.Contains(segments, "{"+name+"}") {
			segments[i], suggested = "{"+name+"}", "id"
		} else {
			suggested = identifier(strings.TrimSuffix(segment, "s")+"_id", "id")
		}
	}
	template, _ := page.ParseTemplate(strings.Join(segments, "/")) // The loader reports an empty path, with its place.
	return template
}

// fragmentOf is the fragment if it names a page, and not a place on one.
func fragmentOf(address *url.URL) string {
	fragment, _, _ := strings.Cut(address.EscapedFragment(), "?")
	if !strings.Contains(fragment, "/") {
		return ""
	}
	return fragment
}

func samePlace(a, b *url.URL) bool { return a.Path == b.Path && fragmentOf(a) == fragmentOf(b) }

func selectors(address *url.URL) map[string]string {
	query := map[string]string{}
	for key, values := range address.Query() {
		if selector.MatchString(key) && len(values) == 1 && word.MatchString(values[0]) {
			query[key] = values[0]
		}
	}
	return query
}

// placeOf drafts a route for an address.
func (d *drafter) placeOf(address *url.URL, query map[string]string) *route {
	r := newRoute(page.Route{Path: d.pattern(address.EscapedPath()), Query: query})
	r.added = true
	if fragment := fragmentOf(address); fragment != "" {
		r.Fragment = d.pattern(fragment)
	}
	words := []string{lastWords(r.Path.String() + "/" + r.Fragment.String())}
	for _, key := range slices.Sorted(maps.Keys(query)) {
		words = append(words, selectors(address)[key])
	}
	r.Name = identifier(strings.Join(words, " "), "home")
	return r
}

// lastWords are the last two literal segments of a template, which say the most.
func lastWords(template string) string {
	words := slices.DeleteFunc(strings.Split(strings.TrimSuffix(template, "/"), "/"), func(s string) bool { return identifier(s, "") == "" || s[0] == '{' })
	joined := strings.Join(words[max(0, len(words)-2):], " ")
	return strings.TrimSuffix(joined, path.Ext(joined))
}

func (d *drafter) addRoute(r *route) *route {
	entry := block("path", r.Path.String())
	r.Name, r.entry = d.routeNames.claim(r.Name), entry
	if len(r.Query) > 0 {
		query := inline()
		for _, key := range slices.Sorted(maps.Keys(r.Query)) {
			put(query, key, text(r.Query[key]))
		}
		put(entry, "query", query)
	}
	if !r.Fragment.IsZero() {
		put(entry, "fragment", text(r.Fragment.String()))
	}
	put(d.section("routes"), r.Name, entry)
	if r.marker != nil {
		r.Marker = new(r.marker.Locator)
		put(entry, "marker", d.locatorNode(r.marker.Locator))
	}
	return r
}

// routeFor returns the route that the supervisor would take a step's page for, or nil.
func (d *drafter) routeFor(s *step) (best *route) {
	for _, r := range slices.Concat(d.routes[cmp.Or(s.page.Path, "/")], d.routes[""]) {
		fits := r.Fits(s.page) && (r.Marker == nil || slices.Contains(s.Present, *r.Marker))
		if fits && (best == nil || r.Compare(best.Route) > 0) {
			best = r
		}
	}
	return best
}

// taskRoutes adds the routes that the task lacks. It never adds one that would take a page from
// a route of the owner's, unless the task could not start without it.
func (d *drafter) taskRoutes(task []*step) {
	for i, s := range task {
		known, query := d.routeFor(s), map[string]string{}
		if known != nil {
			maps.Copy(query, known.Query)
		}
		size := len(query)
		if known == nil || known.added {
			maps.Insert(query, maps.All(selectors(s.page)))
		}
		for key, values := range s.page.Query() {
			if _, listed := query[key]; i == 0 && !listed && len(values) == 1 && !d.hidden(key, values[0]) && !strings.HasPrefix(values[0], "{") {
				query[key] = values[0]
			}
		}
		if known == nil || len(query) > size || (known.added && known.Fragment.IsZero() && fragmentOf(s.page) != "") {
			d.know(d.addRoute(d.placeOf(s.page, query)))
		}
	}
	for _, s := range task {
		s.route = d.routeFor(s)
	}
}

// control returns the name of a step's control, which it adds unless the route has it.
func (d *drafter) control(s *step) string {
	var known []int
	for _, locator := range s.Same {
		if i, has := s.route.places[locator]; has {
			known = append(known, i)
		}
	}
	if len(known) > 0 {
		return s.route.Controls[slices.Min(known)].Name
	}
	locator := s.Locator
	if s.Frame != nil {
		locator.Frame = d.addControl(s.route, "frame", *s.Frame, false)
	}
	if s.Within != nil {
		within := *s.Within
		within.Frame, locator.Frame = locator.Frame, ""
		locator.Within = d.addControl(s.route, identifier(d.secrets.from(within.CSS), "part"), within, false)
	}
	return d.addControl(s.route, identifier(d.secrets.from(cmp.Or(s.Title, s.Field)), string(s.Action)), locator, s.Fragile)
}

func (d *drafter) addControl(r *route, name string, locator page.Locator, fragile bool) string {
	if i, has := r.places[locator]; has {
		return r.Controls[i].Name
	}
	name, r.places[locator] = r.controlNames.claim(name), len(r.Controls)
	r.Controls = append(r.Controls, page.Control{Name: name, Locator: locator})
	entry := d.locatorNode(locator)
	if fragile {
		d.decide(entry, r.Name+"."+name, "found only by its position; give it a steadier locator")
	} else if locator.Row != "" {
		d.decide(entry, r.Name+"."+name, "always this row; write ${inputs.NAME} to let a task choose")
	}
	if r.entry == nil {
		r.entry = section(d.section("routes"), r.Name)
	}
	put(section(r.entry, "controls"), name, entry)
	return name
}

func (d *drafter) locatorNode(l page.Locator) *node {
	safe := d.secrets.from
	return inline("role", l.Role, "name", safe(l.Name), "label", safe(l.Label), "placeholder", safe(l.Placeholder), "test_id", safe(l.TestID),
		"css", safe(l.CSS), "text", safe(l.Text), "row", safe(l.Row), "within", l.Within, "frame", l.Frame)
}
