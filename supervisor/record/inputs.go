package record

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// An input is a value that the owner entered, or an id in the address where the task starts.
type input struct {
	name, value string
	step        *step // nil for an id
	// definition is set by the first operation that holds it.
	definition *node
}

var (
	decimalText = regexp.MustCompile(`^(0|[1-9]\d{0,14})(\.\d{1,8})?$`)
	moneyName   = regexp.MustCompile(`(?i)amount|price|total|cost|sum|fee`)
	countName   = regexp.MustCompile(`(?i)quantity|qty|count$`)
	idName      = regexp.MustCompile(`(^|[_-])(?i:ids?|uuid|number)$|[a-z]Ids?$`)
	// reserved are the words that a rule could not use as an input's name.
	reserved = strings.Fields("in as true false null if else for let var return import function const break continue loop package namespace void while")
)

func (in *input) is(action page.Action) bool { return in.step != nil && in.step.Action == action }

func (d *drafter) addInput(name, value string, s *step) *input {
	in := &input{name: d.inputNames.claim(name), value: value, step: s}
	d.inputs = append(d.inputs, in)
	sent := []string{valueKey(value)}
	if in.is(page.Check) && len(s.Options) > 0 {
		sent = slices.Compact(append(sent, valueKey(s.Options[0])))
	}
	for _, key := range sent {
		d.byValue[key] = append(d.byValue[key], in)
	}
	if words := identifier(value, ""); words != "" && in.is(page.Fill) {
		d.typedWords[words] = true
	}
	return in
}

// valueKey is the same for an input and for each field that could hold it.
func valueKey(value string) string {
	value = trimmedLines(value)
	if number, ok := match.ParseNumber(value); ok {
		return number.String()
	}
	return value
}

func trimmedLines(value string) string {
	return strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n"))
}

func (d *drafter) inputNamed(name string) *input {
	if i := slices.IndexFunc(d.inputs, func(in *input) bool { return in.name == name }); i >= 0 {
		return d.inputs[i]
	}
	return nil
}

// gatherInputs makes an input of each entry. A radio button stays a fixed choice.
func (d *drafter) gatherInputs(task []*step) {
	for _, s := range task {
		entered := s.Action == page.Fill || s.Action == page.Select || s.Action == page.Upload || s.Type == "checkbox"
		if !entered || s.Value == "" {
			continue
		}
		name := identifier(d.secrets.from(s.Field), "")
		if len(name) < 2 || looksRandom(s.Field) {
			name = identifier(d.secrets.from(s.Title), cmp.Or(map[page.Action]string{page.Upload: "file"}[s.Action], "value"))
		}
		s.input = d.addInput(name, s.Value, s)
	}
}

func (in *input) numeric() bool {
	if !in.is(page.Fill) || in.step.isPassword() || !decimalText.MatchString(in.value) {
		return false
	}
	return in.step.Type == "number" || strings.Contains(in.value, ".") || moneyName.MatchString(in.name) || countName.MatchString(in.name)
}

// equals reports whether a value is the same text, as a form or a script would send it.
func (in *input) equals(value string) bool {
	if in.numeric() {
		typed, _ := match.ParseNumber(in.value)
		sent, ok := match.ParseNumber(value)
		return ok && sent.Equal(typed)
	}
	return value != "" && trimmedLines(value) == strings.TrimSpace(in.value)
}

// define returns an input's type and bounds, which are the same wherever it is listed.
func (d *drafter) define(in *input) *node {
	if in.definition != nil {
		return detached(in.definition)
	}
	_, fraction, _ := strings.Cut(in.value, ".")
	var n *node
	switch {
	case in.step == nil:
		kind := "string"
		if number.MatchString(in.value) {
			kind = "integer"
		}
		n = d.decide(inline("type", kind), in.name, "a task may name any; bound it if only some are allowed")
	case in.is(page.Upload):
		n = inline("type", "file")
		if in.step.Type != "" {
			put(n, "types", list(in.step.Type))
		}
	case in.is(page.Check):
		n = inline("type", "boolean")
	case in.is(page.Select):
		options := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(in.step.Options))), d.secrets.in)
		if len(options) > limits.RecordOptions || !slices.Contains(options, in.value) {
			options = []string{d.secrets.from(in.value)}
		}
		n = d.decide(inline("enum", list(options...)), in.name, "list only the options that an agent may choose")
	case d.isSecret(in):
		n = d.decide(inline("type", "string", "sensitive", bare(true)), in.name, "the agent would have to know this secret, and the example lacks it")
	case in.numeric():
		n = inline("type", "integer")
		if fraction != "" || moneyName.MatchString(in.name) {
			n = inline("type", "decimal", "scale", bare(max(2, len(fraction))))
		}
		put(n, "max", bare(in.value))
		d.decide(n, in.name, "max is what you typed; set the most that an agent may enter")
	default:
		n = inline("type", "string")
		if in.step.Type == "textarea" {
			put(n, "multiline", bare(true))
		} else if length := utf8.RuneCountInString(in.value); length > limits.Line {
			put(n, "max_length", bare(length))
		}
	}
	in.definition = n
	return n
}

func (d *drafter) isSecret(in *input) bool {
	return d.secrets.in(in.value) || (in.is(page.Fill) && (in.step.isPassword() || tokenName.MatchString(in.name)))
}

func (d *drafter) example(in *input) *node {
	switch {
	case in.is(page.Upload):
		return inline("name", d.secrets.from(in.value), "type", cmp.Or(in.step.Type, "application/octet-stream"), "text", "An example.")
	case in.is(page.Check):
		return bare(in.value)
	case d.isSecret(in):
		return text("REDACTED")
	}
	return text(in.value)
}
