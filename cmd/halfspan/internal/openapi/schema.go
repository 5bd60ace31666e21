package openapi

import (
	"cmp"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"halfspan/workflows/limits"
)

// reach returns the schemas at refs and all that next leads to from them, each once.
func reach(refs openapi3.SchemaRefs, next func(*openapi3.Schema) openapi3.SchemaRefs) []*openapi3.Schema {
	var found []*openapi3.Schema
	seen := map[*openapi3.Schema]bool{}
	for queue := slices.Clone(refs); len(queue) > 0; queue = queue[1:] {
		if ref := queue[0]; ref != nil && ref.Value != nil && !seen[ref.Value] {
			seen[ref.Value] = true
			found, queue = append(found, ref.Value), append(queue, next(ref.Value)...)
		}
	}
	return found
}

// merged folds into one schema its allOf, and a choice between one schema and null.
func merged(ref *openapi3.SchemaRef) *openapi3.Schema {
	m := &openapi3.Schema{Properties: openapi3.Schemas{}}
	for _, s := range reach(openapi3.SchemaRefs{ref}, parts) {
		m.Type, m.Format, m.Description = cmp.Or(m.Type, s.Type), cmp.Or(m.Format, s.Format), cmp.Or(m.Description, s.Description)
		m.Pattern, m.MultipleOf, m.Items = cmp.Or(m.Pattern, s.Pattern), cmp.Or(m.MultipleOf, s.MultipleOf), both(m.Items, s.Items)
		m.MinLength, m.MaxLength = max(m.MinLength, s.MinLength), least(m.MaxLength, s.MaxLength)
		m.MinItems, m.MaxItems = max(m.MinItems, s.MinItems), least(m.MaxItems, s.MaxItems)
		m.ReadOnly, m.Required = m.ReadOnly || s.ReadOnly, append(m.Required, s.Required...)
		// Numeric bounds are worked out from the parts, in exact numbers.
		m.AllOf = append(m.AllOf, s.NewRef())
		if m.Enum == nil && s.Const != nil {
			m.Enum = []any{s.Const}
		} else if m.Enum == nil {
			m.Enum = slices.DeleteFunc(slices.Clone(s.Enum), func(value any) bool { return value == nil })
		}
		for name := range s.Properties {
			m.Properties[name] = both(m.Properties[name], s.Properties[name])
		}
	}
	return m
}

func parts(s *openapi3.Schema) openapi3.SchemaRefs {
	choices := slices.DeleteFunc(slices.Concat(s.OneOf, s.AnyOf), func(ref *openapi3.SchemaRef) bool {
		return ref == nil || ref.Value == nil || ref.Value.Type.Is("null")
	})
	if len(choices) != 1 {
		return s.AllOf
	}
	return append(choices, s.AllOf...)
}

func both(a, b *openapi3.SchemaRef) *openapi3.SchemaRef {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return (&openapi3.Schema{AllOf: openapi3.SchemaRefs{a, b}}).NewRef()
}

func least(a, b *uint64) *uint64 {
	if a == nil || (b != nil && *b < *a) {
		return b
	}
	return a
}

// kind is the schema's one type besides null, or else empty.
func kind(s *openapi3.Schema) string {
	types := slices.DeleteFunc(slices.Clone(s.Type.Slice()), func(t string) bool { return t == "null" })
	if len(types) == 1 {
		return types[0]
	}
	if len(types) == 0 && len(s.Enum) > 0 {
		if _, isText := s.Enum[0].(string); isText {
			return "string"
		}
	}
	return ""
}

// count holds a length to what a request can carry, since generators write 2147483647 for no bound.
func count(n uint64) *node { return bare(min(n, limits.Text)) }
