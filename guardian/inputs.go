package guardian

import (
	"maps"
	"slices"
	"strconv"

	"halfspan/guardian/decide"
	"halfspan/workflows"
	"halfspan/workflows/match"
)

// hashValues goes into stored keys, so it must not depend on how an encoder spells anything.
func (s *Site) hashValues(values match.Values) string {
	parts := []string{"inputs"}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch v := values[name]; {
		case v.File != nil:
			parts = append(parts, name, "file", v.File.Name, v.File.Type, strconv.FormatInt(v.File.Size, 10), v.File.SHA256)
		case v.List != nil:
			parts = append(append(parts, name, strconv.Itoa(len(v.List))), v.List...)
		default:
			parts = append(parts, name, "text", v.Text)
		}
	}
	return s.g.keys.Fingerprint(parts...)
}

// recordable is a job's inputs with a keyed hash in place of each sensitive one.
func (s *Site) recordable(job decide.Job) match.Values {
	values := match.Values{}
	for name, value := range job.Values {
		if job.Workflow.Inputs.Get(name).Sensitive {
			value = match.Value{Text: "hidden:" + s.hashValues(match.Values{name: value})}
		}
		values[name] = value
	}
	return values
}

func inputsOf(op *workflows.Operation, values match.Values) match.Values {
	own := maps.Clone(values)
	maps.DeleteFunc(own, func(name string, _ match.Value) bool { return op.Inputs.Get(name) == nil })
	return own
}
