package workflows

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

var parameter = regexp.MustCompile(`\{[A-Za-z_]\w*(\.\.\.)?\}`)

func (b *builder) buildRoutes() {
	shapes := map[string]string{}
	for _, e := range b.spec.Routes {
		route := b.route(e.Key, e.Value)
		b.site.Routes, b.routes[route.Name] = append(b.site.Routes, route), route
		b.site.addPage(route.Path, route.Query)
		b.digests["route "+route.Name] = digest(&e.Value)

		shape := parameter.ReplaceAllString(fmt.Sprint(route.Path, route.Query, route.Fragment), "{$1}") + digest(&e.Value.Marker)
		if other, tied := shapes[shape]; tied && !route.Path.IsZero() {
			b.fail(e.Key, "the routes %s and %s fit the same pages; tell them apart by query, fragment or marker", other, route.Name)
		}
		shapes[shape] = route.Name
	}
}

func (b *builder) route(name text, spec routeSpec) page.Route {
	route := page.Route{Name: b.name(name), Query: textMap(spec.Query)}
	if spec.Path.given() {
		route.Path = b.template(spec.Path, spec.Path.value)
	}
	if fragment := spec.Fragment; fragment.given() {
		route.Fragment = b.template(fragment, "/"+strings.TrimPrefix(strings.TrimPrefix(fragment.value, "#"), "/"))
	}
	for _, e := range spec.Query {
		if value := e.Value.value; strings.ContainsAny(value, "{}") && parameter.FindString(value) != value {
			b.fail(e.Value, `a query value is literal text, or one whole "{parameter}"`)
		}
	}
	if spec.Marker.given() {
		marker := b.locator(spec.Marker, spec.Controls)
		route.Marker = &marker
	}
	for _, e := range spec.Controls {
		locator := b.locator(e.Value.locatorSpec, spec.Controls)
		title := cmp.Or(locator.Name, locator.Label, locator.Text, locator.Placeholder)
		if title == "" || strings.Contains(title, "${") {
			title = strings.ReplaceAll(e.Key.value, "_", " ")
		}
		route.Controls = append(route.Controls, page.Control{Name: b.name(e.Key), Title: cmp.Or(e.Value.Title.value, title), Locator: locator})
	}
	for _, e := range spec.Controls {
		if slices.ContainsFunc(containers(route, e.Key.value)[1:], func(c page.Control) bool { return c.Name == e.Key.value }) {
			b.fail(e.Key, "the control %s is inside itself, by within or frame", e.Key.value)
		}
	}
	return route
}

func (b *builder) locator(spec locatorSpec, controls table[controlSpec]) page.Locator {
	kinds := []option{{"role", spec.Role}, {"label", spec.Label}, {"placeholder", spec.Placeholder}, {"test_id", spec.TestID}, {"css", spec.CSS}}
	if len(givenOf(slices.Clone(kinds)...)) == 0 {
		kinds = append(kinds, option{"text", spec.Text})
	}
	b.onlyIf(spec.Role.given(), "with a role, as in {role: button, name: Save}", option{"name", spec.Name})
	if spec.given() && (spec.Role.given() || !spec.Name.given()) {
		b.one(spec, "a locator", kinds...)
	}
	for _, t := range []text{spec.Within, spec.Frame} {
		if _, ok := controls.get(t.value); t.given() && !ok {
			b.unknown(t, "control", controls.names())
		}
	}
	for _, t := range []text{spec.Role, spec.Name, spec.Label, spec.Placeholder, spec.TestID, spec.CSS, spec.Text, spec.Row} {
		parsed, err := match.ParseText(t.value)
		switch {
		case err != nil:
			b.fail(t, "%v", err)
		case t.given() && strings.TrimSpace(t.value) == "":
			b.fail(t, "a locator's text cannot be empty")
		case slices.ContainsFunc(parsed.Refs(), func(ref match.Ref) bool { return ref.Scope == match.FactScope }):
			b.fail(t, "a locator cannot use facts")
		}
	}
	return page.Locator{
		Role: strings.ToLower(spec.Role.value), Name: spec.Name.value, Label: spec.Label.value, Placeholder: spec.Placeholder.value,
		TestID: spec.TestID.value, CSS: spec.CSS.value, Text: spec.Text.value,
		Within: spec.Within.value, Frame: spec.Frame.value, Row: spec.Row.value,
	}
}

// containers returns the named control, then each that it is within or framed by, once.
func containers(route page.Route, name string) []page.Control {
	first, _ := route.Control(name)
	found, seen := []page.Control{first}, map[string]bool{"": true}
	for i := 0; i < len(found); i++ {
		for _, outer := range []string{found[i].Locator.Within, found[i].Locator.Frame} {
			if seen[outer] {
				continue
			}
			seen[outer] = true
			if control, ok := route.Control(outer); ok {
				found = append(found, control)
			}
		}
	}
	return found
}

// locatorRefs lists the references that must be filled in to find a control.
func locatorRefs(route page.Route, name string) []match.Ref {
	var refs []match.Ref
	for _, control := range containers(route, name) {
		l := control.Locator
		for _, source := range []string{l.Name, l.Label, l.Placeholder, l.TestID, l.CSS, l.Text, l.Row} {
			parsed, _ := match.ParseText(source) // The route reported any error.
			refs = append(refs, parsed.Refs()...)
		}
	}
	return refs
}
