package workflows

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// Options replace a site file's addresses, as for staging. They change no revision.
type Options struct{ Origin, Upstream string }

// Parse loads a site file. name is only for messages. The error is Problems.
func Parse(name string, data []byte, options Options) (*Site, error) {
	r := &report{file: name, faulty: map[position]bool{}, unquoted: map[position]bool{}}
	var spec siteSpec
	if !decode(r, data, &spec) {
		return nil, r.err()
	}
	b := &builder{
		atPath: map[string]match.Neighbours{},
		report: r, spec: &spec,
		routes: map[string]page.Route{}, digests: map[string]string{}, inputDigests: map[*match.Input]string{},
		budgets: map[string]Budget{}, forms: map[string]string{}, untyped: map[*match.Input]bool{},
		site: &Site{
			Name: spec.Site.value, Source: bytes.Clone(data), Revision: sha256Hex(data),
			Operations: map[string]*Operation{}, workflows: map[string]*Workflow{},
		},
	}
	b.addresses(options)
	b.settings()
	b.traffic()
	b.review()
	b.notify()
	b.api()
	b.buildRoutes()
	for _, e := range spec.Unguarded {
		b.operation(e.Key, &operationSpec{unguardedSpec: e.Value}, false)
	}
	for _, e := range spec.Operations {
		b.operation(e.Key, &e.Value, true)
	}
	b.forbidCommandsInReads()
	b.login()
	for _, e := range spec.Workflows {
		b.workflow(e.Key, &e.Value)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	b.site.routes = b.routes
	b.site.sift()
	return b.site, nil
}

// A builder checks what a decoded file means, and makes the Site. It goes on after a problem with
// whatever it has, so that one pass finds them all.
type builder struct {
	*report
	spec *siteSpec
	site *Site

	routes       map[string]page.Route
	digests      map[string]string // of each "route NAME" and "operation NAME", and of "login"
	inputDigests map[*match.Input]string
	untyped      map[*match.Input]bool // those whose type is unknown, which is already reported
	budgets      map[string]Budget
	forms        map[string]string // from a request's digest to the first operation that has it
	atPath       map[string]match.Neighbours
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]*$`)
	// An identifier can follow "inputs." in a rule.
	identifier  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	headerName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
	requestLine = regexp.MustCompile(`^(?:([A-Za-z]+|\*)\s+)?(\S+)$`)
	methods     = strings.Fields("GET POST PUT PATCH DELETE HEAD OPTIONS PROPFIND PROPPATCH MKCOL COPY MOVE LOCK UNLOCK REPORT QUERY")
)

func (b *builder) name(t text) string {
	if !plainName.MatchString(t.value) || len(t.value) > limits.Name {
		b.fail(t, "a name has up to %d letters, digits, _ and -", limits.Name)
	}
	return t.value
}

func (b *builder) identifier(t text) string {
	if !identifier.MatchString(t.value) || len(t.value) > limits.Name {
		b.fail(t, "this name has up to %d letters, digits and _, and starts with a letter", limits.Name)
	}
	return t.value
}

func (b *builder) header(t text) string {
	if t.given() && !headerName.MatchString(t.value) {
		b.fail(t, "%q is no header name", t.value)
	}
	return http.CanonicalHeaderKey(t.value)
}

// variable reads the name of an environment variable. The file is kept in the database, so a
// secret that is pasted in its place must not load.
func (b *builder) variable(t text) string {
	if t.given() && !identifier.MatchString(t.value) {
		b.fail(t, "write the name of an environment variable, and not the secret")
	}
	return t.value
}

// duration reads a time such as 90s, 24h or 7d.
func duration(t text) (time.Duration, bool) {
	if days, inDays := strings.CutSuffix(t.value, "d"); inDays {
		n, ok := parseCount(days)
		return time.Duration(n) * day, ok && n <= limits.BudgetDays
	}
	d, err := time.ParseDuration(t.value)
	return d, err == nil && d > 0
}

const day = 24 * time.Hour

// unquotedOf lists the texts that the file writes as numbers or booleans.
func (b *builder) unquotedOf(texts ...text) []string {
	return values(slices.DeleteFunc(slices.Clone(texts), func(t text) bool { return !b.unquoted[t.position] }))
}

func (b *builder) template(where located, source string) page.Template {
	template, err := page.ParseTemplate(source)
	if err != nil {
		b.fail(where, "the path %v", err)
	}
	return template
}

func (b *builder) templates(texts list[text]) []page.Template {
	var templates []page.Template
	for _, t := range texts {
		templates = append(templates, b.template(t, t.value))
	}
	return templates
}

// requestLine reads METHOD /path. The method is empty for any, where that is allowed.
func (b *builder) requestLine(t text, anyMethod bool) (string, page.Template) {
	if !t.given() {
		return "", page.Template{}
	}
	m := requestLine.FindStringSubmatch(strings.TrimSpace(t.value))
	if m == nil {
		b.fail(t, "write a method and a path, as in POST /transfers")
		return "", page.Template{}
	}
	method := strings.ToUpper(m[1])
	switch {
	case anyMethod && (method == "" || method == "*" || method == "ANY"):
		method = ""
	case method == "":
		b.fail(t, "write a method before the path, as in POST %s", m[2])
	case !slices.Contains(methods, method):
		b.unknown(text{t.position, m[1]}, "method", methods)
	}
	if strings.Contains(m[2], "?") {
		b.fail(t, "the path holds a query; list its fields under query instead")
	}
	return method, b.template(t, m[2])
}

// text reads a text whose references may have the given scopes. It checks those to inputs.
func (b *builder) text(t text, inputs match.Inputs, scopes ...string) match.Text {
	parsed, err := match.ParseText(t.value)
	if err != nil {
		b.fail(t, "%v", err)
	}
	for _, ref := range parsed.Refs() {
		if !slices.Contains(scopes, ref.Scope) {
			b.fail(t, "%s cannot be used here", strings.Trim(ref.Scope+"."+ref.Name, "."))
		} else if ref.Scope == match.InputScope {
			b.input(text{t.position, ref.Name}, inputs)
		}
	}
	return parsed
}

// input finds the input that t names, or reports it and returns nil.
func (b *builder) input(t text, inputs match.Inputs) *match.Input {
	in := inputs.Get(t.value)
	if in == nil {
		b.unknown(t, "input", inputs.Names())
	}
	return in
}

// An option is a key that may or may not be given.
type option struct {
	name  string
	value located
}

func givenOf(options ...option) []option {
	return slices.DeleteFunc(options, func(o option) bool { return !o.value.at().given() })
}

// one returns the name of the only option that is given, and reports none or several.
func (b *builder) one(where located, what string, options ...option) string {
	var names []string
	for _, o := range options {
		names = append(names, o.name)
	}
	switch given := givenOf(options...); len(given) {
	case 0:
		b.fail(where, "%s needs one of: %s", what, strings.Join(names, ", "))
	case 1:
		return given[0].name
	default:
		b.fail(given[1].value, "%s has both %s and %s; keep one", what, given[0].name, given[1].name)
	}
	return ""
}

// onlyIf reports each of the options that is given although it does not apply.
func (b *builder) onlyIf(applies bool, when string, options ...option) {
	for _, o := range givenOf(options...) {
		if !applies {
			b.fail(o.value, "%s applies only %s", o.name, when)
		}
	}
}

// tableAt locates a table by its first name, or by its owner if it is empty.
func tableAt[T any](t table[T], owner located) position {
	switch {
	case t == nil:
		return position{}
	case len(t) == 0:
		return owner.at()
	}
	return t[0].Key.position
}

func listAt[T located](l list[T]) position {
	if len(l) == 0 {
		return position{}
	}
	return l[0].at()
}
