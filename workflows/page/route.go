package page

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// A Route is a page with its controls.
type Route struct {
	Name string   `json:"name"`
	Path Template `json:"path"`
	// Query maps each key that must be present to its literal value, or to a {param}.
	Query map[string]string `json:"query,omitempty"`
	// Fragment matches the text after #, read as a path whose leading slash is optional.
	Fragment Template `json:"fragment,omitzero"`
	// Marker must be in the DOM. Only the browser can tell.
	Marker   *Locator  `json:"marker,omitempty"`
	Controls []Control `json:"controls,omitempty"`
}

// A Target is a route with values for its parameters.
type Target struct {
	Route  string            `json:"route"`
	Params map[string]string `json:"params,omitempty"`
}

// Control returns the named control.
func (r Route) Control(name string) (Control, bool) {
	i := slices.IndexFunc(r.Controls, func(c Control) bool { return c.Name == name })
	if i < 0 {
		return Control{}, false
	}
	return r.Controls[i], true
}

// Params lists the parameters of the path, the query and the fragment, sorted.
func (r Route) Params() []string {
	names := append(r.Path.Params(), r.Fragment.Params()...)
	for _, value := range r.Query {
		if name, ok := queryParam(value); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// DependsOnTask reports whether it takes a task's inputs to open the route, or to find any of its controls.
func (r Route) DependsOnTask() bool {
	fixed := func(c Control) bool {
		l := c.Locator // One that is inside another control is found only where that one is.
		return l.Within == "" && l.Frame == "" && !strings.Contains(l.Name+l.Label+l.Placeholder+l.TestID+l.CSS+l.Text+l.Row, "${")
	}
	return len(r.Params()) > 0 || (len(r.Controls) > 0 && !slices.ContainsFunc(r.Controls, fixed))
}

// Fits reports whether the address could be this route. A Marker is still to be looked for.
func (r Route) Fits(address *url.URL) bool {
	if _, ok := r.Path.Match(cmp.Or(address.EscapedPath(), "/")); !ok {
		return false
	}
	query := address.Query()
	for key, want := range r.Query {
		_, anyValue := queryParam(want)
		if got := query[key]; len(got) != 1 || (!anyValue && got[0] != want) {
			return false
		}
	}
	if r.Fragment.IsZero() {
		return true
	}
	fragment, _, _ := strings.Cut(address.EscapedFragment(), "?")
	_, ok := r.Fragment.Match("/" + strings.TrimPrefix(fragment, "/"))
	return ok
}

// Read returns the parameters in the path and the query of an address that Fits.
func (r Route) Read(address *url.URL) map[string]string {
	params := map[string]string{}
	inPath, _ := r.Path.Match(cmp.Or(address.EscapedPath(), "/"))
	maps.Copy(params, inPath)
	for key, value := range r.Query {
		if name, ok := queryParam(value); ok {
			params[name] = address.Query().Get(key)
		}
	}
	return params
}

// Address returns the route's path, query and fragment for params.
func (r Route) Address(params map[string]string) (string, error) {
	address, err := r.Path.Fill(params)
	if err != nil {
		return "", err
	}
	query := url.Values{}
	for key, value := range r.Query {
		if name, ok := queryParam(value); ok {
			if value, ok = params[name]; !ok {
				return "", fmt.Errorf("route %s needs a value for %s", r.Name, name)
			}
		}
		query.Set(key, value)
	}
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	if r.Fragment.IsZero() {
		return address, nil
	}
	fragment, err := r.Fragment.Fill(params)
	return address + "#" + fragment, err
}

// Compare is positive when r is more specific than other. Two routes that fit one page and
// compare equal are a tie.
func (r Route) Compare(other Route) int {
	return cmp.Or(
		r.Path.Compare(other.Path),
		cmp.Compare(r.markers(), other.markers()),
		r.Fragment.Compare(other.Fragment),
		cmp.Compare(r.queryLiterals(), other.queryLiterals()),
		cmp.Compare(len(r.Query), len(other.Query)),
	)
}

// Candidates returns the routes that fit the address, the most specific first.
func Candidates(routes []Route, address *url.URL) []Route {
	var fitting []Route
	for _, r := range routes {
		if r.Fits(address) {
			fitting = append(fitting, r)
		}
	}
	slices.SortStableFunc(fitting, func(a, b Route) int { return b.Compare(a) })
	return fitting
}

func (r Route) markers() int {
	if r.Marker == nil {
		return 0
	}
	return 1
}

func (r Route) queryLiterals() (n int) {
	for _, value := range r.Query {
		if _, ok := queryParam(value); !ok {
			n++
		}
	}
	return n
}

func queryParam(value string) (string, bool) {
	name, opens := strings.CutPrefix(value, "{")
	name, closes := strings.CutSuffix(name, "}")
	return name, opens && closes
}
