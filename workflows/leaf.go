package workflows

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"halfspan/workflows/match"
)

// A leaf is a value of the format that reads itself.
type leaf interface {
	// read returns what was expected, if the node is not that.
	read(d *decoder, n *yaml.Node) (expected string)
	schema() object
	// content is what a revision hashes.
	content(spelling) any
}

type object = map[string]any

// A text is any scalar, exactly as it was typed, so that 500.00 never passes through a float.
type text struct {
	position
	value string
}

func (t *text) read(d *decoder, n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode || n.ShortTag() == "!!null" {
		if n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle != 0 {
			return "text (put quotes around text that starts with a brace)"
		}
		if isNull(n) {
			return "text, and the value is empty; give one, or remove the key"
		}
		return "text"
	}
	t.value = n.Value
	if n.ShortTag() != "!!str" {
		d.unquoted[positionOf(n)] = true
	}
	return ""
}

func (*text) schema() object              { return object{"type": []string{"string", "number", "boolean"}} }
func (t *text) content(same spelling) any { return same.plain(t.value) }

// A scalar also knows how JSON would write it.
type scalar struct {
	text
	kind match.Kind
}

func (s *scalar) read(_ *decoder, n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode {
		return "one value"
	}
	s.value, s.kind = n.Value, match.Quoted
	switch n.ShortTag() {
	case "!!null":
		s.value, s.kind = "", match.Null
	case "!!bool":
		s.kind = match.Bool
	case "!!int", "!!float":
		s.kind = match.Number
	}
	return ""
}

func (*scalar) schema() object {
	return object{"type": []string{"string", "number", "boolean", "null"}}
}

func (s *scalar) content(same spelling) any {
	if s.kind == match.Quoted {
		same = "" // It names a field.
	}
	return []string{strconv.Itoa(int(s.kind)), same.plain(s.value)}
}

func (s scalar) isTrue() bool { return s.kind == match.Bool && strings.EqualFold(s.value, "true") }

type flag struct {
	position
	on bool
}

func (f *flag) read(_ *decoder, n *yaml.Node) string {
	switch strings.ToLower(n.Value) {
	case "true", "yes", "on":
		f.on = true
	case "false", "no", "off":
	default:
		return "true or false"
	}
	return ""
}

func (*flag) schema() object         { return object{"type": "boolean"} }
func (f *flag) content(spelling) any { return strconv.FormatBool(f.on) }
func (f flag) orTrue() bool          { return f.on || !f.given() }

type count struct {
	position
	n int
}

var wholeNumber = regexp.MustCompile(`^(0|[1-9][0-9]{0,8})$`)

func parseCount(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && wholeNumber.MatchString(text)
}

func (c *count) read(_ *decoder, n *yaml.Node) string {
	var ok bool
	if c.n, ok = parseCount(n.Value); !ok {
		return "a whole number"
	}
	return ""
}

func (*count) schema() object         { return object{"type": "integer", "minimum": 0} }
func (c *count) content(spelling) any { return strconv.Itoa(c.n) }

// A size is bytes, or KB or MB of 1,024.
type size struct{ count }

const (
	sizePattern  = `^([0-9]{1,9}) ?(?:([KkMm])i?)?[Bb]?$`
	expectedSize = "a size up to 1024MB, such as 512, 64KB or 10MB"
)

var sizeText = regexp.MustCompile(sizePattern)

func parseSize(text string) (int, bool) {
	m := sizeText.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	n, _ := strconv.ParseInt(m[1], 10, 64)
	n <<= map[string]int{"k": 10, "m": 20}[strings.ToLower(m[2])]
	return int(n), n <= 1<<30
}

func (s *size) read(_ *decoder, n *yaml.Node) string {
	var ok bool
	if s.n, ok = parseSize(n.Value); !ok {
		return expectedSize
	}
	return ""
}

func (*size) schema() object {
	return object{"type": []string{"integer", "string"}, "minimum": 0, "pattern": sizePattern}
}

// An anyValue is an input's value: a scalar, a list of scalars, or a file's mapping.
type anyValue struct {
	position
	json json.RawMessage
}

func (a *anyValue) read(d *decoder, n *yaml.Node) string {
	var value any
	switch n.Kind {
	case yaml.SequenceNode:
		var items list[text]
		d.decodeInto(n, &items)
		value = append([]string{}, values(items)...)
	case yaml.MappingNode:
		var fields table[text]
		d.decodeInto(n, &fields)
		value = textMap(fields)
	default:
		var one text
		if expected := one.read(d, n); expected != "" {
			return `a value; write "" for empty text`
		}
		value = one.value
	}
	a.json, _ = json.Marshal(value) //nolint:errchkjson // Strings always marshal.
	return ""
}

func (*anyValue) schema() object         { return object{} }
func (a *anyValue) content(spelling) any { return string(a.json) }

// A list may be written as its only item.
type list[T any] []T

func values(texts list[text]) []string {
	var all []string
	for _, t := range texts {
		all = append(all, t.value)
	}
	return all
}

// A table is a mapping with names of the owner's choice, in the file's order. It is nil only if
// the file does not give it.
type table[T any] []entry[T]

type entry[T any] struct {
	Key   text
	Value T
}

func (table[T]) isTable() {}

type tabular interface{ isTable() }

func (t table[T]) names() []string {
	names := make([]string, len(t))
	for i, e := range t {
		names[i] = e.Key.value
	}
	return names
}

func (t table[T]) get(name string) (value T, ok bool) {
	for _, e := range t {
		if e.Key.value == name {
			return e.Value, true
		}
	}
	return value, false
}

func textMap(t table[text]) map[string]string {
	if t == nil {
		return nil
	}
	m := make(map[string]string, len(t))
	for _, e := range t {
		m[e.Key.value] = e.Value.value
	}
	return m
}
