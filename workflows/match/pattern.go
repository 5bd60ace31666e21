package match

import (
	"slices"
	"strings"

	"halfspan/workflows/page"
)

// A Pattern is the one exact form of a request. Fill it in, then call Seal.
type Pattern struct {
	Name    string // of its operation, for messages
	Method  string
	Path    page.Template
	Params  Fields // one for each parameter of Path
	Query   Fields
	Headers Fields // by canonical name

	Encoding Encoding
	// Body is an Object for a form, an Object or a Sequence for JSON, and one value if raw.
	Body *Rule
	// ContentType is the media type of a raw or JSON body. It is empty for a file's own, or any JSON type.
	ContentType string
	// Each is the list for each of whose items the request is sent, if its rules use ${item}.
	Each *Input

	meant        string // Method, or the one that a listed _method names
	marks        []Mark
	bodyMarks    int      // how many of the marks, from the first, are in the body
	inputNames   []string // in loose form
	boundHeaders []string
}

// Fields are a closed list.
type Fields []Field

// A Field is a rule with the name that it applies to.
type Field struct {
	Name string
	*Rule
}

func (fs Fields) get(name string) *Rule {
	for _, f := range fs {
		if f.Name == name {
			return f.Rule
		}
	}
	return nil
}

// RuleKind says what a rule asks of its field.
type RuleKind int

// The kinds of rule.
const (
	Const     RuleKind = iota + 1 // is Value
	Opaque                        // is any text up to Size bytes
	Absent                        // is not there
	Unchanged                     // is what the application served
	Carries                       // holds Input, or the request's item where Input is nil
	Composed                      // is Text, which has several references
	Object                        // has exactly Fields
	Sequence                      // repeats, or is an array, with a rule for each position
	Received                      // is what an earlier dispatch of the task captured
)

// LineEnds says how a field writes the line ends of a multiline input.
type LineEnds int

// By default a form may use either kind throughout, and JSON uses LF.
const (
	AnyLineEnds LineEnds = iota
	LF
	CRLF
)

// A Rule says what one field may hold.
type Rule struct {
	Kind     RuleKind
	Optional bool
	Repeat   int // how often a Const or an Opaque may appear, if it may repeat

	Value     string // of a Const
	ValueKind Kind   // how JSON writes Value
	// Identifies overrides whether a Const tells this request from others at its path.
	Identifies *bool

	Size   int  // of an Opaque
	Nested bool // an Opaque may be a JSON object or array

	Served  string // an Unchanged field's name or dotted path in the baseline
	Receipt string // the OPERATION.NAME that a Received field holds

	Input    *Input
	Text     Text              // around the input, or around each item of a list
	Map      map[string]string // from an input's value to the field's
	Empty    string            // what the field holds when the input is empty or not given
	Join     string            // between a list's items; without it the field repeats
	AnyOrder bool              // a list's items need not come in the task's order
	Checkbox *string           // what a ticked box sends
	Unquoted []string          // those of Map's texts, Empty and Checkbox that JSON writes as numbers or booleans
	LineEnds LineEnds
	Items    *Rule // for each item of a list in a JSON array

	Fields    Fields
	Positions []*Rule
}

// Walk visits the rule and all rules inside it.
func (r *Rule) Walk(visit func(*Rule)) {
	if r == nil {
		return
	}
	visit(r)
	r.Items.Walk(visit)
	for _, f := range r.Fields {
		f.Walk(visit)
	}
	for _, position := range r.Positions {
		position.Walk(visit)
	}
}

// Walk visits every rule of the pattern.
func (p *Pattern) Walk(visit func(*Rule)) {
	for _, f := range slices.Concat(p.Params, p.Query, p.Headers) {
		f.Walk(visit)
	}
	p.Body.Walk(visit)
}

// HasField reports whether the query, or the top level of the body, lists the field.
func (p *Pattern) HasField(name string) bool {
	return p.Query.get(name) != nil || (p.Body != nil && p.Body.Fields.get(name) != nil)
}

// RouteQuery returns the required query fields as a page.Route lists them.
func (p *Pattern) RouteQuery() map[string]string {
	query := map[string]string{}
	for _, f := range p.Query {
		switch {
		case f.Optional || f.Kind == Absent:
		case f.Kind == Const:
			query[f.Name] = f.Value
		default:
			query[f.Name] = "{value}"
		}
	}
	return query
}

// Seal works out how the pattern is recognised. Only Neighbours may change it afterwards.
func (p *Pattern) Seal() {
	p.meant = p.Method
	if p.Body != nil {
		p.learn("", p.Body, true)
	}
	inBody := len(p.marks)
	p.bodyMarks = inBody
	for _, f := range p.Query {
		p.learn(f.Name, f.Rule, true)
	}
	// Where the body and the query both have a name, applications go by the body.
	p.marks = append(p.marks[:inBody], slices.DeleteFunc(p.marks[inBody:], func(m Mark) bool {
		return slices.ContainsFunc(p.marks[:inBody], func(other Mark) bool { return other.name == m.name })
	})...)
	for _, f := range p.Headers {
		p.boundHeaders = append(p.boundHeaders, f.Name)
		if mark, ok := f.mark(""); ok {
			mark.name = headerMark + plainHeaderName(f.Name)
			p.marks = append(p.marks, mark)
		}
	}
	slices.Sort(p.boundHeaders)
}

func (p *Pattern) learn(name string, rule *Rule, required bool) {
	required = required && !rule.Optional
	switch mark, isMark := rule.mark(name); {
	case name == "_method" && rule.Kind == Const && required:
		p.meant = strings.ToUpper(rule.Value)
	case isMark && required && name != "":
		p.marks = append(p.marks, mark)
	case rule.Kind == Carries || rule.Kind == Composed:
		base, _ := looseName(name)
		p.inputNames = append(p.inputNames, base)
	}
	for _, f := range rule.Fields {
		p.learn(f.Name, f.Rule, required)
	}
	for _, position := range rule.Positions {
		p.learn(name, position, required && position.Kind == Object)
	}
}

// mark says how a Const identifies its request. An empty one is taken for a stray field.
func (r *Rule) mark(name string) (Mark, bool) {
	if r.Kind != Const || r.Optional || r.Repeat > 0 || (r.Identifies != nil && !*r.Identifies) {
		return Mark{}, false
	}
	mark := NewMark(name, r.Value)
	mark.firm = r.Identifies != nil
	if mark.values[0] == "" {
		mark.values = nil
		return mark, mark.firm
	}
	return mark, true
}
