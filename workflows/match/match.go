package match

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Match is a request that has a pattern's exact form, with values that are in bounds.
type Match struct {
	// Values are the inputs that can be read from it. That leaves out those that appear only in a
	// template with several references, or only as Item.
	Values Values
	// Item is the list item that it carries, if its pattern is sent once for each.
	Item string

	pattern *Pattern
	reading *Reading
	claims  []claim
}

// A claim is what one field says about the task.
type claim struct {
	field place
	must  string // ends the sentence that refuses it
	holds func(task) bool
}

type task struct {
	values   Values
	item     string
	baseline Hashes
}

// Check refuses a request whose fields are not the task's values. item is the list item that
// this request is for, if any, and baseline is what the application served, if anything.
func (m *Match) Check(values Values, item string, baseline Hashes) *Refusal {
	for _, c := range m.claims {
		if !c.holds(task{values, item, baseline}) {
			return Refuse(Mismatch, "The %s of %s %s.", c.field, m.pattern.Name, c.must)
		}
	}
	return nil
}

// BoundHeaders lists the headers that a permit must bind, present or not.
func (m *Match) BoundHeaders() []string { return m.pattern.BoundHeaders() }

// Field returns the text of a field at the top level of the body, or else of the query.
func (m *Match) Field(name string) string {
	for _, part := range m.reading.parts() {
		if len(part.fields.get(name)) == 1 {
			return part.fields.get(name)[0].text
		}
	}
	return ""
}

// Match accepts a request only in the pattern's exact form, with no header that is neither listed
// nor passing.
func (p *Pattern) Match(r *Reading, passing HeaderSet) (*Match, *Refusal) {
	w := walker{Match: &Match{Values: Values{}, pattern: p, reading: r}}
	if refusal := w.request(&passing); refusal != nil {
		return nil, refusal
	}
	return w.Match, nil
}

// MatchAnyone asks of a person's request only that it has the pattern's fields, each readable in
// one way, and that the given inputs are in the given bounds. It returns those inputs.
func (p *Pattern) MatchAnyone(r *Reading, bounded Inputs) (Values, *Refusal) {
	w := walker{Match: &Match{Values: Values{}, pattern: p, reading: r}, anyone: true, bounded: bounded}
	return w.Values, w.request(nil)
}

func (w *walker) request(passing *HeaderSet) *Refusal {
	p, r := w.pattern, w.reading
	if refusal := r.CheckPlain(); refusal != nil {
		return refusal
	}
	params, ok := p.Path.Match(r.RawPath)
	switch {
	case !ok:
		return Refuse(Ambiguous, "The path resembles that of %s, and is not exactly %s.", p.Name, p.Path)
	case r.Method != p.Method:
		return Refuse(Ambiguous, "The path is that of %s, whose method is %s.", p.Name, p.Method)
	}
	query, refusal := r.parsedQuery()
	if refusal != nil {
		return refusal
	}
	body, refusal := p.readBody(r)
	if refusal != nil {
		return refusal
	}
	for _, f := range p.Params {
		w.field(place{"path parameter", f.Name}, f.Rule, []*node{{text: params[f.Name]}})
	}
	w.object(place{kind: "query field"}, p.Query, query)
	if body != nil {
		w.bodyAndQuery(body, query)
	}
	for _, f := range p.Headers {
		var lines []*node
		for _, line := range r.Header[f.Name] {
			lines = append(lines, &node{text: line})
		}
		w.field(place{"header", f.Name}, f.Rule, lines)
	}
	if w.refusal != nil {
		return w.refusal
	}
	return p.checkHeaders(r.Header, passing)
}

func (w *walker) bodyAndQuery(body, query *node) {
	p := w.pattern
	switch p.Encoding {
	case Raw:
		w.field(place{kind: "body"}, p.Body, []*node{body})
	case JSON:
		w.field(place{kind: "JSON field"}, p.Body, []*node{body})
	default:
		w.object(place{kind: "field"}, p.Body.Fields, body)
	}
	// A name that is listed in both places must not be free in one and bound in the other.
	for _, name := range query.fields.names {
		inQuery, inBody := p.Query.get(name), p.Body.Fields.get(name)
		if inQuery == nil || inBody == nil || (inQuery.Kind == Opaque) == (inBody.Kind == Opaque) || body.fields.get(name) == nil {
			continue
		}
		if !slices.EqualFunc(query.fields.get(name), body.fields.get(name), func(a, b *node) bool { return a.text == b.text }) {
			w.refuse(Ambiguous, place{"field", name}, "differs between the query and the body")
		}
	}
}

// readBody returns nil for a pattern without a body.
func (p *Pattern) readBody(r *Reading) (*node, *Refusal) {
	encoding, refusal := r.encoding()
	switch {
	case refusal != nil:
		return nil, refusal
	case p.Encoding == Empty && len(r.Body) > 0:
		return nil, Refuse(Mismatch, "The request has a body, and %s has none.", p.Name)
	case p.Encoding == Empty:
		return nil, nil
	case p.ContentType != "" && p.ContentType != r.content.media:
		return nil, Refuse(Mismatch, "The Content-Type header of %s must be %s.", p.Name, p.ContentType)
	case p.Encoding == JSON && p.ContentType != "":
		return parseJSON(r.Body)
	case p.Encoding == Raw && p.Body.Input != nil && p.Body.Input.Type == FileType:
		return &node{kind: upload, mediaType: r.content.media, content: r.Body}, nil
	case p.Encoding == Raw && p.Body.Kind != Opaque && !utf8.Valid(r.Body):
		return nil, Refuse(Ambiguous, "The body is not UTF-8.")
	case p.Encoding == Raw:
		return &node{text: string(r.Body)}, nil
	case p.Encoding != encoding:
		return nil, Refuse(Mismatch, "The Content-Type header of %s must be %s.", p.Name, mediaTypes[p.Encoding])
	}
	return r.parsedBody()
}

var mediaTypes = map[Encoding]string{Form: "application/x-www-form-urlencoded", Multipart: "multipart/form-data", JSON: "application/json"}

// A place names a field in messages.
type place struct{ kind, name string }

func (p place) String() string {
	if p.name == "" {
		return strings.Replace(p.kind, "JSON field", "JSON body", 1)
	}
	return p.kind + " " + quoteName(p.name)
}

func (p place) inside(name string) place {
	if p.name != "" {
		name = p.name + "." + name
	}
	return place{p.kind, name}
}
