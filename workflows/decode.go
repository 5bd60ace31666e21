package workflows

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"halfspan/workflows/limits"
)

// A key is one tagged field of a spec type.
type key struct {
	reflect.StructField
	name     string // empty for a field that is only ever written in place of the mapping
	options  []string
	doc      string
	choices  []string
	required bool
}

var keyCache sync.Map

func keysOf(t reflect.Type) []key {
	if cached, ok := keyCache.Load(t); ok {
		keys, _ := cached.([]key)
		return keys
	}
	var keys []key
	for _, field := range reflect.VisibleFields(t) {
		if tag, ok := field.Tag.Lookup("key"); ok {
			parts := strings.Split(tag, ",")
			keys = append(keys, key{field, parts[0], parts[1:], field.Tag.Get("doc"), strings.Fields(field.Tag.Get("oneof")), slices.Contains(parts[1:], "required")})
		}
	}
	keyCache.Store(t, keys)
	return keys
}

// standIns names the option of the field that takes each kind of node in place of the mapping.
var standIns = map[yaml.Kind]string{yaml.ScalarNode: "short", yaml.SequenceNode: "sequence", yaml.MappingNode: "mapping"}

// A decoder fills spec types from YAML nodes, strictly.
type decoder struct {
	*report
	room, depth int
	exhausted   bool
}

// decode returns false if the file is too broken for its meaning to be checked.
func decode(r *report, data []byte, spec *siteSpec) bool {
	if len(data) > limits.SiteFile {
		r.fail(position{}, "the file is larger than %d MB; split the site, or check that this is the right file", limits.SiteFile>>20)
		return false
	}
	// The library reads UTF-8 and UTF-16, by the byte order mark.
	var document, second yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(data))
	err := documents.Decode(&document)
	if errors.Is(err, io.EOF) || (err == nil && len(document.Content) == 0) {
		r.fail(position{}, "the file is empty; it needs site, origin and upstream")
		return false
	}
	if err == nil {
		err = documents.Decode(&second)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		r.syntax(err)
		return false
	case len(second.Content) > 0 && second.Content[0].ShortTag() != "!!null":
		r.fail(positionOf(second.Content[0]), "a second document starts here; a file describes one site")
	}
	d := &decoder{report: r, room: limits.SiteFileValues}
	d.decodeInto(document.Content[0], spec)
	return !d.exhausted && spec.given()
}

func (r *report) syntax(err error) {
	at, cause := position{}, err.Error()
	if failure, ok := errors.AsType[*yaml.LoadError](err); ok {
		at, cause = position{failure.Mark.Line, failure.Mark.Column}, failure.Message
	}
	r.fail(at, "this is not valid YAML: %s; %s", cause, SyntaxHint(cause))
}

// SyntaxHint says what usually mends the fault that the YAML library words as cause.
func SyntaxHint(cause string) string {
	switch {
	case strings.Contains(cause, "',' or"):
		return "inside {...} or [...], put quotes around text that holds a brace, a bracket or a comma"
	case strings.Contains(cause, "tab char"), strings.Contains(cause, "cannot start any token"):
		return "indent with spaces and not tabs, leave out any ``` line, and quote text that starts with @, % or `"
	case strings.Contains(cause, "mapping values"):
		return "check the indentation, quote text that holds a colon, and retype any pasted no-break space here or on the line above"
	case strings.Contains(cause, "UTF") || strings.Contains(cause, "control char"):
		return "save the file as UTF-8"
	}
	return "check the indentation and the quotes"
}

func positionOf(n *yaml.Node) position { return position{n.Line, n.Column} }

func (d *decoder) decodeInto(n *yaml.Node, target any) { d.decode(n, reflect.ValueOf(target).Elem()) }

// enter resolves an alias and counts the node. Each call is followed by one of leave.
func (d *decoder) enter(n *yaml.Node) *yaml.Node {
	d.room, d.depth = d.room-1, d.depth+1
	if !d.exhausted && (d.room < 0 || d.depth > limits.SiteFileDepth) {
		d.exhausted = true
		d.failAlso(positionOf(n), "with its aliases expanded, the file has more than %d values or %d levels; use fewer aliases",
			limits.SiteFileValues, limits.SiteFileDepth)
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (d *decoder) leave() { d.depth-- }

func (d *decoder) decode(n *yaml.Node, target reflect.Value) {
	n = d.enter(n)
	defer d.leave()
	if d.exhausted {
		return
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	switch value := target.Addr().Interface().(type) {
	case leaf:
		if expected := value.read(d, n); expected != "" {
			d.fail(positionOf(n), "expected %s", expected)
		}
	case tabular:
		d.table(n, target)
	default:
		if target.Kind() == reflect.Slice {
			d.list(n, target)
		} else if !d.structure(n, target) {
			return
		}
	}
	if placed, ok := target.Addr().Interface().(interface{ place(position) }); ok {
		placed.place(positionOf(n))
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func (d *decoder) list(n *yaml.Node, target reflect.Value) {
	items := n.Content
	if n.Kind != yaml.SequenceNode && !isNull(n) {
		items = []*yaml.Node{n}
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		d.decode(item, target.Index(i))
	}
}

func (d *decoder) table(n *yaml.Node, target reflect.Value) {
	if n.Kind != yaml.MappingNode && !isNull(n) {
		d.fail(positionOf(n), "expected a mapping of names, as in name: value")
		return
	}
	pairs := d.pairs(n)
	target.Set(reflect.MakeSlice(target.Type(), len(pairs), len(pairs)))
	for i, p := range pairs {
		target.Index(i).Field(0).Set(reflect.ValueOf(p.key))
		d.decode(p.value, target.Index(i).Field(1))
	}
}

type pair struct {
	key   text
	value *yaml.Node
}

// pairs lists a mapping's entries, with those of << merged in beneath its own.
func (d *decoder) pairs(n *yaml.Node) []pair {
	var own, merged []pair
	seen := map[string]position{}
	for i := 0; i+1 < len(n.Content) && !d.exhausted; i += 2 {
		name, value := d.enter(n.Content[i]), n.Content[i+1]
		first, repeated := seen[name.Value]
		switch {
		case name.Kind != yaml.ScalarNode:
			d.fail(positionOf(name), "expected a name before the colon")
		case repeated:
			d.fail(positionOf(name), "duplicate key %q; it is first given on line %d", name.Value, first.line)
		case name.ShortTag() == "!!merge":
			merged = append(merged, d.merge(value)...)
		default:
			seen[name.Value] = positionOf(name)
			own = append(own, pair{text{positionOf(name), name.Value}, value})
		}
		d.leave()
	}
	return append(slices.DeleteFunc(merged, func(p pair) bool {
		_, overridden := seen[p.key.value]
		seen[p.key.value] = p.key.position
		return overridden
	}), own...)
}

func (d *decoder) merge(n *yaml.Node) (merged []pair) {
	n = d.enter(n)
	defer d.leave()
	switch {
	case d.exhausted:
	case n.Kind == yaml.MappingNode:
		return d.pairs(n)
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			merged = append(merged, d.merge(item)...)
		}
	default:
		d.fail(positionOf(n), "expected a mapping to merge")
	}
	return merged
}

func (d *decoder) structure(n *yaml.Node, target reflect.Value) (ok bool) {
	keys := keysOf(target.Type())
	var names []string
	for _, k := range keys {
		if slices.Contains(k.options, standIns[n.Kind]) && (!isNull(n) || n.Value != "") {
			d.field(k, n, target)
			return true
		}
		if k.name != "" {
			names = append(names, k.name)
		}
	}
	if n.Kind != yaml.MappingNode {
		d.fail(positionOf(n), "expected a mapping%s", exampleKeys(names))
		return false
	}
	pairs, misspelt := d.pairs(n), false
	for _, p := range pairs {
		i := slices.IndexFunc(keys, func(k key) bool { return k.name == p.key.value && k.name != "" })
		switch {
		case i >= 0:
			d.field(keys[i], p.value, target)
		case d.depth > 1 || !strings.HasPrefix(p.key.value, "x-"): // Top-level x- keys hold anchors.
			d.unknown(p.key, "key", names)
			misspelt = true
		}
	}
	for _, k := range keys {
		if k.required && !misspelt && !slices.ContainsFunc(pairs, func(p pair) bool { return p.key.value == k.name }) {
			d.failAlso(positionOf(n), "missing key %q: %s", k.name, k.doc)
		}
	}
	// What the misspelt key would have said is missing, and that needs no second message.
	d.faulty[positionOf(n)] = d.faulty[positionOf(n)] || misspelt
	return true
}

func exampleKeys(names []string) string {
	if len(names) == 0 {
		return " or a list"
	}
	return " with keys such as " + strings.Join(names[:min(3, len(names))], ", ")
}

func (d *decoder) field(k key, n *yaml.Node, target reflect.Value) {
	field := target.FieldByIndex(k.Index)
	d.decode(n, field)
	if t, ok := field.Addr().Interface().(*text); ok && len(k.choices) > 0 && t.given() && !slices.Contains(k.choices, t.value) {
		d.unknown(*t, k.name, k.choices)
	}
}
