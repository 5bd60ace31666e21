package workflows

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

// A requestBuilder makes one pattern.
type requestBuilder struct {
	*builder
	pattern *match.Pattern
	inputs  match.Inputs
	each    text
	inTask  bool // the request is checked against a task, and so against its receipt
	// carried and composed name the inputs that its fields hold: readably, and only in a
	// template with several references.
	carried, composed []string
	unchanged         position // of its first unchanged field
	unread            bool     // some rule was too broken to read
}

// A fieldSite is where in a request a rule applies.
type fieldSite struct {
	encoding match.Encoding // Empty outside the body
	path     string
	list     *match.Input // whose items the rule describes
}

func (f fieldSite) inside(name string) fieldSite {
	if f.path != "" {
		name = f.path + "." + name
	}
	f.path = name
	return f
}

// head reads all but the body. Where freeParams is set, a path parameter needs no rule.
func (b *requestBuilder) head(spec requestSpec, freeParams bool) {
	p := b.pattern
	p.Method, p.Path = b.requestLine(spec.Request, false)
	if strings.HasPrefix(p.Path.String(), "/.halfspan/") {
		b.fail(spec.Request, "paths under /.halfspan/ are Halfspan's own")
	}
	for _, e := range spec.Params {
		if !slices.Contains(p.Path.Params(), e.Key.value) && !p.Path.IsZero() {
			b.unknown(e.Key, "path parameter", p.Path.Params())
		}
	}
	for _, name := range p.Path.Params() {
		rule, listed := spec.Params.get(name)
		switch at := spec.Request.position; {
		case listed:
		case b.inputs.Get(name) != nil:
			rule = fieldSpec{position: at, Input: text{at, name}}
		case freeParams:
			rule = fieldSpec{position: at, Opaque: size{count{at, limits.Line}}}
		default:
			b.failAlso(at, "nothing binds {%s}; add an input of that name, or a rule under params", name)
			continue
		}
		p.Params = append(p.Params, match.Field{Name: name, Rule: b.rule(rule, fieldSite{path: name})})
	}
	p.Query = b.fields(spec.Query, fieldSite{})
	for _, e := range spec.Headers {
		name := b.header(e.Key)
		if reservedHeader(name) {
			b.fail(e.Key, "the header %s cannot be listed: Halfspan handles it itself", name)
		}
		if slices.ContainsFunc(p.Headers, func(f match.Field) bool { return f.Name == name }) {
			b.fail(e.Key, "the header %s is listed twice", name)
		}
		p.Headers = append(p.Headers, match.Field{Name: name, Rule: b.rule(e.Value, fieldSite{path: e.Key.value})})
	}
}

func reservedHeader(name string) bool {
	return slices.Contains([]string{"Cookie", "Host", "Connection", "Content-Length", "Content-Encoding", "Transfer-Encoding"}, name) ||
		match.Overrides(name) || strings.HasPrefix(name, "Halfspan-") || strings.HasPrefix(name, "X-Forwarded-")
}

func (b *requestBuilder) body(spec *unguardedSpec) {
	p := b.pattern
	var raw position
	if spec.Raw != nil {
		raw = spec.Raw.position
	}
	bodies := givenOf(option{"form", tableAt(spec.Form, spec)}, option{"multipart", tableAt(spec.Multipart, spec)}, option{"json", spec.JSON}, option{"raw", raw})
	if len(bodies) > 0 {
		b.one(spec, "a request", slices.Clone(bodies)...)
		b.onlyIf(p.Method != http.MethodGet && p.Method != http.MethodHead, "to a method that has a body; use query", bodies[0])
		p.Encoding = match.Encoding(bodies[0].name)
	}
	p.ContentType, _, _ = strings.Cut(strings.ToLower(spec.ContentType.value), ";")
	b.onlyIf(p.Encoding == match.Raw || p.Encoding == match.JSON, "to a raw or JSON body", option{"content_type", spec.ContentType})
	switch at := (fieldSite{encoding: p.Encoding}); {
	case p.Encoding == match.Raw:
		p.Body = b.rule(*spec.Raw, at.inside("body"))
		if p.ContentType == "" && (p.Body.Input == nil || p.Body.Input.Type != match.FileType) {
			b.fail(spec.Raw, "a raw body needs a content_type")
		}
	case spec.JSON.Positions != nil:
		p.Body = b.rule(fieldSpec{position: spec.JSON.position, Positions: spec.JSON.Positions}, at)
	case p.Encoding != match.Empty:
		p.Body = &match.Rule{Kind: match.Object, Fields: b.fields(slices.Concat(spec.Form, spec.Multipart, spec.JSON.Fields), at)}
	}
}

func (b *requestBuilder) fields(specs table[fieldSpec], at fieldSite) match.Fields {
	var fields match.Fields
	for _, e := range specs {
		rule := b.rule(e.Value, at.inside(e.Key.value))
		if e.Key.value == "_method" && rule.Kind != match.Const && rule.Kind != match.Absent {
			b.fail(e.Key, "_method changes the request's method, so it must be a const")
		}
		fields = append(fields, match.Field{Name: e.Key.value, Rule: rule})
	}
	return fields
}

func (b *requestBuilder) rule(spec fieldSpec, at fieldSite) *match.Rule {
	rule := &match.Rule{Kind: match.Absent, Optional: spec.Optional.on, Repeat: spec.Repeat.n, Nested: spec.Nested.on}
	if !spec.given() {
		b.unread = true
		return rule
	}
	kind := "positions"
	if spec.Positions == nil {
		kinds := []option{
			{"input", spec.Input}, {"const", spec.Const}, {"opaque", spec.Opaque}, {"absent", spec.Absent},
			{"unchanged", spec.Unchanged}, {"receipt", spec.Receipt}, {"file", spec.File}, {"fields", tableAt(spec.Fields, spec)},
		}
		if !spec.Input.given() {
			kinds = append(kinds, option{"template", spec.Template})
		}
		kind = b.one(spec, "a field rule", kinds...)
	}
	switch kind {
	case "":
		b.unread = true
		return rule
	case "const":
		b.constant(rule, spec, at)
	case "opaque":
		rule.Kind, rule.Size = match.Opaque, spec.Opaque.n
	case "absent":
		b.onlyIf(spec.Absent.on, "as true; give the rule that the field follows instead", option{"absent", spec.Absent})
	case "unchanged":
		b.onlyIf(spec.Unchanged.isTrue() || spec.Unchanged.kind == match.Quoted, "as true, or as the field's name in the baseline", option{"unchanged", spec.Unchanged})
		if rule.Kind, rule.Served = match.Unchanged, spec.Unchanged.value; spec.Unchanged.isTrue() {
			rule.Served = at.path
		}
		b.unchanged = cmp.Or(b.unchanged, spec.position)
	case "receipt":
		b.receipt(rule, spec.Receipt)
	case "fields":
		b.onlyIf(at.encoding == match.JSON, "in JSON", option{"fields", spec})
		rule.Kind, rule.Fields = match.Object, b.fields(spec.Fields, at)
	case "positions":
		b.positions(rule, spec, at)
	default:
		b.carrier(rule, spec, at)
	}
	b.modifiers(rule, spec, at)
	return rule
}

func (b *requestBuilder) constant(rule *match.Rule, spec fieldSpec, at fieldSite) {
	rule.Kind, rule.Value, rule.ValueKind = match.Const, spec.Const.value, spec.Const.kind
	if at.encoding == match.JSON && rule.ValueKind == match.Bool {
		rule.Value = strings.ToLower(rule.Value)
	}
	if spec.Identifies.given() {
		rule.Identifies = &spec.Identifies.on
	}
	// A bare word is a const, so these slips would otherwise load and then match nothing.
	if spec.Const.position == spec.position && (strings.Contains(rule.Value, "${") || rule.Value == "absent" || rule.Value == "unchanged" || rule.Value == "opaque") {
		b.fail(spec, "a bare value is fixed text; write {template: ...}, {absent: true}, {unchanged: true} or {opaque: 64}, or else {const: ...}")
	}
}

func (b *requestBuilder) positions(rule *match.Rule, spec fieldSpec, at fieldSite) {
	rule.Kind = match.Sequence
	for i, position := range spec.Positions {
		inner := b.rule(position, at.inside(strconv.Itoa(i)))
		inForm := at.encoding != match.JSON
		many := inner.Repeat > 0 || (inForm && inner.Input != nil && inner.Input.Type == match.List && inner.Join == "")
		if (many && i < len(spec.Positions)-1) || (inForm && inner.Kind == match.Sequence) {
			b.fail(position, "only the last position may repeat, and positions nest only in JSON")
		}
		if inForm && inner.Kind == match.Unchanged && position.Unchanged.isTrue() {
			b.fail(position, "a repeated field is unchanged as a whole; put unchanged in place of the list")
		}
		rule.Positions = append(rule.Positions, inner)
	}
}

// carrier reads a rule whose field holds inputs.
func (b *requestBuilder) carrier(rule *match.Rule, spec fieldSpec, at fieldSite) {
	named := cmp.Or(spec.Input, spec.File)
	rule.Text = match.TextOf(match.Ref{Scope: match.InputScope, Name: named.value})
	if spec.Template.given() {
		rule.Text = b.text(spec.Template, b.inputs, match.InputScope, match.ItemScope)
	}
	refs := rule.Text.Refs()
	switch {
	case len(refs) == 0:
		b.fail(spec.Template, "this template has no ${inputs.NAME} or ${item}; use const for fixed text")
	case len(refs) > 1:
		rule.Kind = match.Composed
		for _, ref := range refs {
			b.composes(ref, spec, at)
		}
	case named.given():
		rule.Kind, rule.Input = match.Carries, b.input(named, b.inputs)
		if rule.Input != nil && refs[0].Name != named.value && (refs[0].Scope != match.ItemScope || rule.Input.Type != match.List) {
			b.fail(spec.Template, "the template must use ${inputs.%s}, or ${item} for a list", named.value)
		}
	case refs[0].Scope == match.InputScope:
		rule.Kind, rule.Input = match.Carries, b.inputs.Get(refs[0].Name)
	default:
		rule.Kind = match.Carries
		b.carriesItem(rule, spec, at)
		return
	}
	if rule.Input != nil {
		b.carried = append(b.carried, rule.Input.Name)
		b.carriesInput(rule, spec, at)
	}
}

func (b *requestBuilder) composes(ref match.Ref, spec fieldSpec, at fieldSite) {
	in := b.inputs.Get(ref.Name)
	switch {
	case ref.Scope == match.ItemScope && at.list != nil:
		b.fail(spec.Template, "inside items, ${item} must be a template's only reference")
	case ref.Scope == match.ItemScope:
		in = b.eachList(spec.Template)
	case in != nil && (in.Type == match.List || in.Type == match.FileType):
		b.fail(spec.Template, "%s is a %s, and needs a field of its own", in.Name, in.Type)
	}
	if in != nil {
		b.composed = append(b.composed, in.Name)
	}
}

func (b *requestBuilder) carriesItem(rule *match.Rule, spec fieldSpec, at fieldSite) {
	list := at.list
	if list == nil {
		list = b.eachList(spec.Template)
	}
	if list != nil {
		b.carried = append(b.carried, list.Name)
		b.mapping(rule, spec, list.Items)
	}
}

// eachList finds the list that ${item} stands for.
func (b *requestBuilder) eachList(where located) *match.Input {
	lists := slices.DeleteFunc(slices.Clone(b.inputs), func(in *match.Input) bool {
		return in.Type != match.List || (b.each.given() && in.Name != b.each.value)
	})
	if len(lists) != 1 {
		b.fail(where, "${item} needs one list input; name it with the operation's each key")
		return nil
	}
	b.pattern.Each = lists[0]
	return lists[0]
}

func (b *requestBuilder) carriesInput(rule *match.Rule, spec fieldSpec, at fieldSite) {
	in := rule.Input
	b.mapping(rule, spec, cmp.Or(in.Items, in))
	b.onlyIf(in.Type == match.FileType, "to a file input", option{"file", spec.File})
	if in.Type == match.FileType && ((at.encoding != match.Multipart && at.encoding != match.Raw) || spec.Template.given()) {
		b.fail(spec, "a file is a whole multipart part, or the raw body")
	}
	if spec.Checkbox.given() {
		rule.Checkbox = &spec.Checkbox.value
	}
	if spec.Items == nil || in.Type != match.List {
		return
	}
	at.list = in
	before := len(b.carried)
	rule.Items = b.rule(*spec.Items, at)
	if !slices.Contains(b.carried[before:], in.Name) {
		b.fail(spec.Items, `the rule for items must hold {template: "${item}"}`)
	}
}

func (b *requestBuilder) mapping(rule *match.Rule, spec fieldSpec, in *match.Input) {
	if spec.Map == nil {
		return
	}
	choices := in.Choices
	if in.Type == match.Boolean {
		choices = []string{"true", "false"}
	}
	rule.Map = textMap(spec.Map)
	sent := map[string]bool{}
	for _, e := range spec.Map {
		if !slices.Contains(choices, e.Key.value) && choices != nil {
			b.unknown(e.Key, "value of "+in.Name, choices)
		}
		if sent[e.Value.value] {
			b.fail(e.Value, "two values map to %q, so a request could not tell them apart", e.Value.value)
		}
		sent[e.Value.value] = true
		rule.Unquoted = append(rule.Unquoted, b.unquotedOf(e.Value)...)
	}
	if choices == nil || len(spec.Map) < len(choices) {
		b.fail(spec, "a map needs an enum or a boolean, and an entry for each of its values")
	}
}

// modifiers reads the keys that adjust a rule, and refuses those that would be ignored.
func (b *requestBuilder) modifiers(rule *match.Rule, spec fieldSpec, at fieldSite) {
	if b.faulty[spec.Input.position] || b.faulty[spec.Template.position] {
		return
	}
	is := func(t match.Type) bool { return rule.Input != nil && rule.Input.Type == t }
	rule.Empty, rule.Join, rule.AnyOrder = spec.Empty.value, spec.Join.value, spec.AnyOrder.on
	rule.Unquoted = append(rule.Unquoted, b.unquotedOf(spec.Empty, spec.Checkbox)...)
	if spec.CRLF.given() {
		rule.LineEnds = map[bool]match.LineEnds{true: match.CRLF, false: match.LF}[spec.CRLF.on]
	}
	b.onlyIf(rule.Kind == match.Const || rule.Kind == match.Opaque, "to a const or an opaque field", option{"repeat", spec.Repeat})
	b.onlyIf(rule.Kind == match.Const, "to a const", option{"identifies", spec.Identifies})
	b.onlyIf(rule.Kind == match.Opaque && at.encoding == match.JSON, "to an opaque JSON field", option{"nested", spec.Nested})
	b.onlyIf(rule.Kind == match.Carries && !spec.Checkbox.given(), "to a field with one input", option{"map", tableAt(spec.Map, spec)}, option{"empty", spec.Empty})
	b.onlyIf(rule.Kind == match.Carries || rule.Kind == match.Composed, "to a field with inputs", option{"crlf", spec.CRLF})
	b.onlyIf(is(match.List) && rule.Join != "", "to a list, and cannot be empty", option{"join", spec.Join})
	b.onlyIf(is(match.List), "to a list", option{"any_order", spec.AnyOrder})
	b.onlyIf(is(match.Boolean), "to a boolean", option{"checkbox", spec.Checkbox})
	if spec.Items != nil {
		b.onlyIf(is(match.List) && at.encoding == match.JSON && rule.Join == "", "to a list in a JSON array", option{"items", spec.Items})
	}
}
