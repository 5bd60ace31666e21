package workflows

import (
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

func (b *builder) inputs(specs table[inputSpec]) match.Inputs {
	var inputs match.Inputs
	for _, e := range specs {
		in := b.buildInput(b.identifier(e.Key), e.Value)
		e.Value.Description = text{}
		inputs, b.inputDigests[in] = append(inputs, in), digest(&e.Value)
	}
	return inputs
}

func (spec inputSpec) inputType() match.Type {
	switch {
	case spec.Enum != nil && (!spec.Type.given() || spec.Type.value == string(match.String)):
		return match.Enum
	case spec.Type.given():
		return match.Type(spec.Type.value)
	case spec.Items != nil:
		return match.List
	}
	return match.String
}

func (b *builder) buildInput(name string, spec inputSpec) *match.Input {
	in := &match.Input{
		Name: name, Type: spec.inputType(), Description: spec.Description.value,
		Optional: spec.Optional.on, Sensitive: spec.Sensitive.on, Multiline: spec.Multiline.on,
	}
	if spec.Type.given() && b.faulty[spec.Type.position] {
		b.untyped[in] = true
		in.Type, in.MaxLength = match.String, limits.Line
		return in
	}
	known := len(b.problems)
	b.typeDefaults(in, spec)
	b.onlyIf(in.Type == match.Decimal, "to a decimal", option{"scale", spec.Scale})
	b.onlyIf(in.Type == match.String, "to a string", option{"multiline", spec.Multiline})
	if spec.Items != nil {
		b.onlyIf(in.Type == match.List, "to a list", option{"items", spec.Items})
	}
	b.bounds(in, spec.boundsSpec)
	if in.Type == match.Enum && len(in.Choices) == 0 {
		b.fail(spec, "an enum needs its values, as in enum: [a, b]")
	}
	if spec.Default.json == nil || len(b.problems) > known {
		return in
	}
	b.onlyIf(false, "to an input without a default", option{"optional", spec.Optional})
	value, err := in.Bind(spec.Default.json)
	if err != nil {
		b.fail(spec.Default, "the default %v", err)
	}
	in.Default = &value
	return in
}

// typeDefaults bounds an input that says nothing of its own bounds.
func (b *builder) typeDefaults(in *match.Input, spec inputSpec) {
	switch in.Type {
	case match.String:
		if in.MaxLength = limits.Line; in.Multiline {
			in.MaxLength = limits.Text
		}
	case match.Decimal:
		if in.Scale, in.Min = 2, &decimal.Zero; spec.Scale.given() {
			in.Scale = min(spec.Scale.n, limits.Scale)
		}
		if spec.Scale.n > limits.Scale {
			b.fail(spec.Scale, "a decimal has at most %d places", limits.Scale)
		}
	case match.Integer:
		in.Min = &decimal.Zero
	case match.FileType:
		in.MaxLength = limits.FileSize
	case match.List:
		var items inputSpec
		if spec.Items != nil {
			items = *spec.Items
		}
		in.MaxLength, in.Items = limits.Items, b.buildInput(in.Name, items)
		if in.Items.Type == match.List || in.Items.Type == match.FileType {
			b.fail(items, "a list's items are strings, enums, numbers or booleans")
		}
		b.onlyIf(false, "to the list itself", option{"default", items.Default}, option{"optional", items.Optional}, option{"sensitive", items.Sensitive})
	case match.Enum, match.Boolean:
	}
}

func (b *builder) bounds(in *match.Input, spec boundsSpec) {
	b.onlyIf(in.Type == match.String, "to a string", option{"min_length", spec.MinLength}, option{"max_length", spec.MaxLength}, option{"pattern", spec.Pattern})
	b.onlyIf(in.Type == match.Enum, "to an enum", option{"enum", listAt(spec.Enum)})
	b.onlyIf(in.Type == match.FileType, "to a file", option{"types", listAt(spec.Types)})
	b.onlyIf(in.Numeric() || in.Type == match.List || in.Type == match.FileType, "to a number, a list or a file; a string has min_length and max_length",
		option{"min", spec.Min}, option{"max", spec.Max})

	for _, t := range spec.Enum {
		if slices.Contains(in.Choices, t.value) {
			b.fail(t, "%q is listed twice", t.value)
		}
		in.Choices = append(in.Choices, t.value)
	}
	in.Unquoted = b.unquotedOf(spec.Enum...)
	for _, t := range spec.Types {
		if !strings.Contains(t.value, "/") {
			b.fail(t, "write a media type, such as application/pdf or image/*")
		}
		in.FileTypes = append(in.FileTypes, strings.ToLower(t.value))
	}
	if spec.Pattern.given() {
		var err error
		if in.Pattern, err = match.WholePattern(spec.Pattern.value); err != nil {
			b.fail(spec.Pattern, "%v", err)
		}
	}
	switch {
	case in.Numeric():
		in.Min, in.Max = b.numberBound(spec.Min, in, in.Min), b.numberBound(spec.Max, in, in.Max)
	case in.Type == match.String:
		if in.MinLength = spec.MinLength.n; spec.MaxLength.given() {
			in.MaxLength = spec.MaxLength.n
		}
	default:
		in.MinLength, in.MaxLength = b.lengthBound(spec.Min, in, 0), b.lengthBound(spec.Max, in, in.MaxLength)
	}
	if in.MinLength > in.MaxLength || (in.Min != nil && in.Max != nil && in.Min.GreaterThan(*in.Max)) {
		b.fail(spec, "no value is within these bounds (%s)", in.Bounds())
	}
}

func (b *builder) number(t text) decimal.Decimal {
	number, ok := match.ParseNumber(t.value)
	if !ok {
		b.fail(t, "write the number in plain digits, such as 1000 or 0.50")
	}
	return number
}

func (b *builder) numberBound(t text, in *match.Input, otherwise *decimal.Decimal) *decimal.Decimal {
	if !t.given() {
		return otherwise
	}
	number := b.number(t)
	if _, places, _ := strings.Cut(t.value, "."); len(places) > in.Scale {
		b.fail(t, "the bound has more decimal places than the %d that %s has", in.Scale, in.Name)
	}
	if b.faulty[t.position] {
		return otherwise
	}
	return &number
}

func (b *builder) lengthBound(t text, in *match.Input, otherwise int) int {
	if !t.given() {
		return otherwise
	}
	parse, expected := parseCount, "a whole number"
	if in.Type == match.FileType {
		parse, expected = parseSize, expectedSize
	}
	n, ok := parse(t.value)
	if !ok {
		b.fail(t, "expected %s", expected)
		return otherwise
	}
	return n
}

// unbounded returns an input of the same type that takes whatever a person may send.
func unbounded(in *match.Input) *match.Input {
	free := &match.Input{Name: in.Name, Type: in.Type, Optional: in.Optional, Scale: in.Scale, Multiline: true}
	if in.Type == match.Enum {
		free.Type = match.String
	}
	if !in.Numeric() {
		free.MaxLength = limits.BodyCeiling
	}
	if in.Items != nil {
		free.MaxLength, free.Items = limits.Fields, unbounded(in.Items)
	}
	return free
}
