package openapi

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"halfspan/workflows/limits"
)

// A place is a path in an answer, with every schema that may describe what stands there.
type place struct {
	path    []string
	schemas openapi3.SchemaRefs
	above   []*openapi3.Schema
}

var returnable = regexp.MustCompile(`^[\w@$:-]+$`)

// returns lists only plain values, and never a .* that would pass fields unread.
// It goes level by level, so that the bound on fields drops the deepest.
func (o *drafter) returns(operation *node, answers openapi3.SchemaRefs) {
	var shown, private, unlisted []string
	queue := []place{{schemas: answers}}
	for seen := 0; len(queue) > 0 && seen < limits.ImportedFields; seen, queue = seen+1, queue[1:] {
		at := queue[0]
		path, shapes := strings.Join(at.path, "."), reach(at.schemas, variants)
		members := membersOf(shapes)
		switch depth := len(at.path); {
		case depth > 0 && (looksPrivate(at.path[depth-1]) || slices.ContainsFunc(shapes, isPrivate)):
			private = append(private, path)
		case depth > 0 && !returnable.MatchString(at.path[depth-1]):
			unlisted = append(unlisted, path)
		case depth > 0 && len(members) == 0 && slices.ContainsFunc(shapes, isScalar):
			shown = append(shown, path)
		case len(members) == 0 || depth == limits.ImportedDepth || at.repeats(shapes):
			if len(at.schemas) > 0 {
				unlisted = append(unlisted, path)
			}
		default:
			above := slices.Concat(at.above, shapes)
			for _, name := range slices.Sorted(maps.Keys(members)) {
				queue = append(queue, place{append(slices.Clone(at.path), name), members[name], above})
			}
		}
	}
	if len(queue) > 0 {
		o.notes = append(o.notes, "the answer has too many fields, so the deepest are not returned")
	}
	if slices.Equal(unlisted, []string{""}) {
		o.notes = append(o.notes, "the answer has no named fields, so it is withheld")
	} else if len(unlisted) > 0 {
		o.notes = append(o.notes, "not returned, as free-form, recursive, too deep or oddly named: "+strings.Join(unlisted, ", "))
	}

	list := sequence()
	for _, path := range slices.Sorted(slices.Values(shown)) {
		list.Content = append(list.Content, text(path))
	}
	setIfAny(operation, "returns", list)
	if len(private) > 0 {
		lastKey := operation.Content[len(operation.Content)-2]
		lastKey.HeadComment = "Not returned, as they look personal or secret: " + printable(strings.Join(private, ", "))
	}
}

// variants are the schemas that share a path with s. Arrays add nothing to a path.
func variants(s *openapi3.Schema) openapi3.SchemaRefs {
	return slices.Concat(s.AllOf, s.OneOf, s.AnyOf, s.PrefixItems, openapi3.SchemaRefs{s.Items})
}

func membersOf(shapes []*openapi3.Schema) map[string]openapi3.SchemaRefs {
	members := map[string]openapi3.SchemaRefs{}
	for _, s := range shapes {
		for name, ref := range s.Properties {
			members[name] = append(members[name], ref)
		}
	}
	return members
}

// repeats reports whether every object here is one that it is already inside.
func (p place) repeats(shapes []*openapi3.Schema) bool {
	return !slices.ContainsFunc(shapes, func(s *openapi3.Schema) bool { return len(s.Properties) > 0 && !slices.Contains(p.above, s) })
}

func isScalar(s *openapi3.Schema) bool {
	return slices.Contains([]string{"string", "integer", "number", "boolean"}, kind(s))
}

func isPrivate(s *openapi3.Schema) bool { return s.WriteOnly || looksPrivate(s.Format) }
