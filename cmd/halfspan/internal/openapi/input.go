package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/shopspring/decimal"

	"halfspan/workflows/limits"
)

// A field is a parameter or a member of a body.
type field struct {
	name, description string
	schema            *openapi3.Schema // merged
	required          bool
	encoding          string   // empty outside the body
	join              string   // a list's separator
	parents, inside   []string // the objects around it, and around its members
}

func (f field) path(separator string) string {
	return strings.Join(append(slices.Clone(f.parents), f.name), separator)
}

func (d *description) isCredential(name string) bool {
	for _, scheme := range cmp.Or(d.Components, &openapi3.Components{}).SecuritySchemes {
		if scheme != nil && scheme.Value != nil && strings.EqualFold(scheme.Value.Name, name) {
			return true
		}
	}
	return looksSecret(name) || impersonation.MatchString(words(name))
}

// input declares the field's input and returns its name. An error completes a sentence about the field.
func (o *drafter) input(f field) (string, error) {
	if o.isCredential(f.name) || f.schema.Format == "password" {
		return "", errors.New("looks like a credential or a way to act as someone else")
	}
	if f.name == "_method" {
		return "", errors.New("changes the request's method")
	}
	input, choices, err := o.bounds(f)
	if err != nil {
		return "", err
	}
	name := o.taken.claim(f.path("_"))
	if len(choices) > 0 {
		condition := "inputs." + name + " == " + strings.Join(choices, " || inputs."+name+" == ")
		if !f.required {
			condition = "!has(inputs." + name + ") || " + condition
		}
		o.require(condition, name+" must be one of "+strings.Join(choices, ", ")+".")
	}
	if !f.required {
		set(input, "optional", bare(true))
	}
	setIfAny(input, "description", summary(cmp.Or(f.description, f.schema.Description)))
	set(o.inputs, name, input)
	return name, nil
}

// bounds also returns the only values that a number may have, since an enum input is text.
func (o *drafter) bounds(f field) (input *node, choices []string, err error) {
	s := f.schema
	switch kind(s) {
	case "boolean":
		return set(inline(), "type", text("boolean")), nil, nil
	case "integer", "number":
		return o.number(s)
	case "string":
		input, err = textBounds(f)
		return input, nil, err
	case "array":
		item := merged(s.Items)
		if !isScalar(item) {
			return nil, nil, errors.New("is a list of more than plain values")
		}
		items, choices, err := o.bounds(field{schema: item})
		if err != nil || len(choices) > 0 {
			return nil, nil, cmp.Or(err, errors.New("is a list of numbers from a set"))
		}
		return lengths(set(set(inline(), "type", text("list")), "items", items), "min", s.MinItems, "max", s.MaxItems), nil, nil
	case "object", "":
		return nil, nil, errors.New("is an object, or has no single type")
	}
	return nil, nil, fmt.Errorf("has the unknown type %q", kind(s))
}

func lengths(input *node, minKey string, shortest uint64, maxKey string, longest *uint64) *node {
	if shortest > 0 {
		set(input, minKey, count(shortest))
	}
	if longest != nil {
		set(input, maxKey, count(*longest))
	}
	return input
}

func textBounds(f field) (*node, error) {
	s := f.schema
	if s.Format == "binary" {
		return nil, errors.New("is a file")
	}
	if len(s.Enum) > 0 {
		choices := sequence()
		for _, value := range s.Enum {
			choices.Content = append(choices.Content, text(fmt.Sprint(value)))
		}
		return set(set(inline(), "type", text("enum")), "enum", choices), nil
	}
	input := lengths(set(inline(), "type", text("string")), "min_length", s.MinLength, "max_length", s.MaxLength)
	if pattern := s.Pattern; pattern != "" {
		if _, err := regexp.Compile(pattern); err != nil {
			return nil, fmt.Errorf("has a pattern that cannot be enforced (%w)", err)
		}
		// A schema's pattern may match any part of the text, and an input's must match all of it.
		if !strings.HasPrefix(pattern, "^") || !strings.HasSuffix(pattern, "$") {
			pattern = ".*(?:" + pattern + ").*"
		}
		set(input, "pattern", text(pattern))
	} else if f.encoding != "" && prose.MatchString(words(f.name)) {
		set(input, "multiline", bare(true))
	}
	return input, nil
}

// exact returns what was typed where the library read this float.
func (d *description) exact(float *float64) (span, bool) {
	if float == nil || math.IsNaN(*float) || math.Abs(*float) >= math.Pow10(limits.Digits-limits.Scale-2) {
		return span{}, false
	}
	if typed, ok := d.typed[*float]; ok {
		return typed, true
	}
	return span{decimal.NewFromFloat(*float), decimal.NewFromFloat(*float)}, true
}

func (d *description) scale(s *openapi3.Schema) int32 {
	if kind(s) == "integer" {
		return 0
	}
	step, ok := d.exact(s.MultipleOf)
	if !ok {
		return 2
	}
	_, places, _ := strings.Cut(step.low.String(), ".")
	return int32(min(len(places), limits.Scale))
}

// number rounds bounds inwards, so that it never allows what the schema does not.
func (d *description) number(s *openapi3.Schema) (input *node, choices []string, err error) {
	scale := d.scale(s)
	input = set(inline(), "type", text("integer"))
	if kind(s) == "number" {
		input = set(set(inline(), "type", text("decimal")), "scale", bare(scale))
	}
	var floors, ceilings []decimal.Decimal
	unit := decimal.New(1, -scale)
	bound := func(low, high *float64, openLow, openHigh bool) {
		if n, ok := d.exact(low); ok && openLow {
			floors = append(floors, n.high.RoundFloor(scale).Add(unit))
		} else if ok {
			floors = append(floors, n.high.RoundCeil(scale))
		}
		if n, ok := d.exact(high); ok && openHigh {
			ceilings = append(ceilings, n.low.RoundCeil(scale).Sub(unit))
		} else if ok {
			ceilings = append(ceilings, n.low.RoundFloor(scale))
		}
	}
	for _, part := range s.AllOf {
		p := part.Value
		bound(p.Min, p.Max, p.ExclusiveMin.IsTrue(), p.ExclusiveMax.IsTrue())
		bound(p.ExclusiveMin.Value, p.ExclusiveMax.Value, true, true)
	}
	if len(floors) > 0 {
		set(input, "min", bare(decimal.Max(floors[0], floors...)))
	}
	if len(ceilings) > 0 {
		set(input, "max", bare(decimal.Min(ceilings[0], ceilings...)))
	}
	for _, value := range s.Enum {
		float, err := strconv.ParseFloat(fmt.Sprint(value), 64)
		n, ok := d.exact(&float)
		if err != nil || !ok || !n.low.Equal(n.high) {
			return nil, nil, errors.New("has choices that are not exact numbers")
		}
		choices = append(choices, n.low.String())
	}
	return input, choices, nil
}
