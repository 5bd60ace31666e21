package record

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// A ruler gives each field of one request its rule.
type ruler struct {
	*drafter
	name     string
	exchange *browser.Exchange
	signIn   *signIn  // set for the sign-in, which has no inputs
	cause    *step    // nil for the sign-in and its renewal
	held     []*input // by its fields so far
	fields   []field
}

// entered reports whether an input was there when the request was sent.
func (r *ruler) entered(in *input) bool {
	return r.cause != nil && (in.step == nil || in.step.At <= r.cause.At)
}

// distinctive is the length from which equal text is no coincidence.
const distinctive = 4

// request adds the request's line and fields to an operation.
func (r *ruler) request(operation *node) *node {
	x, content := r.exchange, bodyOf(r.exchange)
	query := pairs(x.URL.RawQuery)
	r.fields = slices.Concat(leaves(content.fields), query)
	params := block()
	template := templateOf(x.URL.EscapedPath(), func(segment, suggested string) string {
		f := field{name: suggested, value: segment}
		if in := r.source(f); in != nil && (in.step == nil || len(segment) >= distinctive) {
			return r.hold(in)
		}
		if r.secrets.in(segment) || r.answered(f) {
			put(params, suggested, r.opaque(f, "comes from an earlier answer, or is a secret"))
			return suggested
		}
		return ""
	})
	put(operation, "request", text(x.Method+" "+template.String()))
	put(operation, "params", params)
	put(operation, "query", r.table(query))
	put(operation, "headers", r.table(r.ownHeaders()))
	switch content.key {
	case "json", "raw":
		rule := r.rule(content.fields[0])
		if content.fields[0].shape == object {
			rule = get(rule, "fields")
		}
		if content.mediaType != "application/json" {
			put(operation, "content_type", text(content.mediaType))
		}
		put(operation, content.key, rule)
	case "form", "multipart":
		put(operation, content.key, r.withClearedBoxes(r.table(content.fields)))
	}
	if x.BodyUnavailable {
		r.decide(get(operation, "request"), r.name, "the browser could not show its body; list the fields yourself")
	}
	return operation
}

// ownHeaders are those that would be refused unless they were listed.
func (r *ruler) ownHeaders() (fields []field) {
	passing := slices.Concat(match.OrdinaryHeaders(), r.site.Headers, []string{r.loginHeader})
	for _, name := range slices.Sorted(maps.Keys(r.exchange.Header)) {
		passes := slices.ContainsFunc(passing, func(pattern string) bool {
			fits, _ := path.Match(http.CanonicalHeaderKey(pattern), name) // Header names hold no brackets.
			return fits
		})
		if !passes {
			fields = append(fields, field{name: name, value: r.exchange.Header.Get(name)})
		}
	}
	return fields
}

// table gives a repeated field one rule for each position.
func (r *ruler) table(fields []field) *node {
	var names []string
	rules := map[string][]*node{}
	for _, f := range fields {
		if rules[f.name] == nil {
			names = append(names, f.name)
		}
		rules[f.name] = append(rules[f.name], r.rule(f))
	}
	table := block()
	for _, name := range names {
		if len(rules[name]) == 1 {
			put(table, r.secrets.from(name), rules[name][0])
		} else {
			put(table, r.secrets.from(name), positions(rules[name]))
		}
	}
	return table
}

func positions(rules []*node) *node {
	n := sequence(rules...)
	if !slices.ContainsFunc(rules, func(rule *node) bool {
		return rule.LineComment != "" || (rule.Kind != yaml.ScalarNode && rule.Style == 0)
	}) {
		n.Style = yaml.FlowStyle
	}
	return n
}

// withClearedBoxes lists the boxes that the owner cleared, for which a form sends no field.
func (r *ruler) withClearedBoxes(table *node) *node {
	for _, in := range r.byValue["false"] {
		if r.entered(in) && in.is(page.Check) && in.value == "false" && in.step.Field != "" && get(table, in.step.Field) == nil && in.definition == nil {
			put(table, in.step.Field, inline("input", r.hold(in), "checkbox", r.secrets.from(in.step.Options[0])))
		}
	}
	return table
}

func (r *ruler) rule(f field) *node {
	switch {
	case f.shape == object && len(f.inner) == 0:
		return inline("fields", inline())
	case f.shape == object:
		return block("fields", r.table(f.inner))
	case f.shape == array:
		var rules []*node
		for _, item := range f.inner {
			rules = append(rules, r.rule(item))
		}
		return positions(rules)
	case r.signIn != nil:
		return r.signInRule(f)
	}
	if in := r.source(f); in != nil {
		switch {
		case in.is(page.Upload):
			return inline("file", r.hold(in))
		case in.is(page.Check) && f.shape == plain:
			return inline("input", r.hold(in), "checkbox", r.secrets.from(f.value))
		}
		return inline("input", r.hold(in))
	}
	switch {
	case f.value == "":
		return constant(f)
	case tokenName.MatchString(f.name) && f.shape == plain, r.secrets.in(f.value):
		return r.opaque(f, "looks like a token")
	case r.answered(f):
		return r.opaque(f, "comes from an earlier answer")
	}
	switch template := r.template(f); {
	case template != nil:
		return template
	case looksRandom(f.value), timestamp.MatchString(f.value), strings.Contains(f.value, r.upstream), !utf8.ValidString(f.value), f.shape == file:
		return r.opaque(f, "seems to vary")
	case f.value == r.exchange.Sent.Format("2006-01-02"):
		return r.decide(constant(f), r.name+"."+f.name, "the day of the recording; make it an input")
	}
	return constant(f)
}

// signInRule fixes only plain words, so that a password in any disguise stays out of the file,
// and the request cannot be turned to another use.
func (r *ruler) signInRule(f field) *node {
	typed := slices.ContainsFunc(r.signIn.steps, func(s *step) bool { return s.Action == page.Fill && s.Value == f.value })
	form := r.signIn.steps[0].page
	switch {
	case f.value != "" && typed:
		return inline("opaque", bare(opaqueSize(f)))
	case f.value != "" && r.hidden(f.name, f.value):
		return r.opaque(f, "looks like a token")
	case f.value == "" || f.shape == literal || selector.MatchString(f.name):
	case form.Query().Get(f.name) == f.value || strings.Contains(f.value, "/"):
		rule := r.opaque(f, "seems to name the page to return to")
		put(rule, "optional", bare(true))
		return rule
	case len(f.value) > 1 && !word.MatchString(strings.ReplaceAll(f.value, " ", "")):
		return r.opaque(f, "is not what you typed")
	}
	return constant(f)
}

func constant(f field) *node {
	switch {
	case f.shape == literal:
		return bare(f.value)
	case strings.Contains(f.value, "${") || slices.Contains([]string{"absent", "unchanged", "opaque"}, f.value):
		return inline("const", f.value)
	}
	return text(f.value)
}

func opaqueSize(f field) int { return max(limits.RecordOpaque, 2*len(f.value)) }

func (r *ruler) opaque(f field, why string) *node {
	return r.decide(inline("opaque", bare(opaqueSize(f))), r.name+"."+r.secrets.from(f.name), why+"; keep it opaque only if it cannot change what the request does")
}

// hidden reports whether a value must not be written, or would not come again.
func (d *drafter) hidden(name, value string) bool {
	return tokenName.MatchString(name) || d.secrets.in(value) || looksRandom(value) || timestamp.MatchString(value)
}

func (r *ruler) hold(in *input) string {
	if !slices.Contains(r.held, in) {
		r.held = append(r.held, in)
	}
	return in.name
}

// source finds the input that a field holds. Equal text is not enough where the input's own field
// is in the request too and the text is short, or where the field says what the request does.
func (r *ruler) source(f field) (best *input) {
	bestRank, name := 0, identifier(f.name, "")
	for _, in := range r.byValue[valueKey(f.value)] {
		named := name == in.name || (in.step != nil && in.step.Field != "" && in.step.Field == f.name)
		var fits bool
		switch {
		case in.is(page.Upload) || f.shape == file:
			fits = in.is(page.Upload) && f.shape == file && f.value == in.value
		case in.is(page.Check):
			fits = named && (f.value == in.value || (in.value == "true" && f.value == in.step.Options[0]))
		case in.step == nil:
			fits = f.value == in.value && (named || f.name == "id" || len(f.value) >= distinctive)
		default:
			elsewhere := slices.ContainsFunc(r.fields, func(other field) bool { return other.name == in.step.Field && in.equals(other.value) })
			fits = in.equals(f.value) && (named || (!selector.MatchString(f.name) && (!elsewhere || len(f.value) >= distinctive)))
		}
		rank := 1
		if named {
			rank += 2
		}
		if !slices.Contains(r.held, in) {
			rank++
		}
		if fits && r.entered(in) && rank > bestRank {
			best, bestRank = in, rank
		}
	}
	return best
}

// template explains a field that has typed text inside it, and that no other field holds whole.
func (r *ruler) template(f field) *node {
	var replacements []string
	rest := f.value
	var inside []*input
	for _, in := range r.inputs {
		holdsWhole := func(other field) bool { return in.equals(other.value) }
		if len(in.value) >= distinctive && len(in.value) <= len(rest) && in.is(page.Fill) && r.entered(in) &&
			strings.Count(rest, in.value) == 1 && !slices.ContainsFunc(r.fields, holdsWhole) {
			replacements, inside = append(replacements, in.value, "${inputs."+in.name+"}"), append(inside, in)
			rest = strings.Replace(rest, in.value, " ", 1)
		}
	}
	if len(inside) == 0 || r.hidden(f.name, rest) || r.secrets.in(f.value) || f.shape != plain {
		return nil
	}
	for _, in := range inside {
		r.hold(in)
	}
	return inline("template", strings.NewReplacer(append(replacements, "${", "$${")...).Replace(f.value))
}

// answered reports whether the application made the value up in answer to an earlier write.
func (r *ruler) answered(f field) bool {
	return r.madeUp[f.value] && (len(f.value) >= 2*distinctive || (idName.MatchString(f.name) && number.MatchString(f.value)))
}
