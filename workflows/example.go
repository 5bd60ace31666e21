package workflows

import (
	"encoding/json"

	"halfspan/workflows/match"
)

func (b *builder) example(w *Workflow, spec *workflowSpec) {
	// After another problem, a default or a bound may be missing through no fault of the example.
	if spec.Example == nil || len(b.problems) > 0 {
		return
	}
	given := map[string]json.RawMessage{}
	w.ExampleAsGiven = map[string]json.RawMessage{}
	for _, e := range spec.Example {
		if in := b.input(e.Key, w.Inputs); in != nil {
			w.ExampleAsGiven[in.Name], given[in.Name] = e.Value.json, describeFile(e.Value.json)
			if _, err := in.Bind(given[in.Name]); err != nil {
				b.fail(e.Value, "the example's %s %v", in.Name, err)
			}
		}
	}
	var err error
	if w.Example, err = w.Bind(given); err != nil && len(b.problems) == 0 {
		b.fail(tableAt(spec.Example, spec), "the example is incomplete. %v", err)
	}
}

// describeFile turns a file that is written out with its text into what a task is given for it.
// Any other value stays as it is.
func describeFile(value json.RawMessage) json.RawMessage {
	var file struct {
		Name, Type string
		Text       *string
	}
	if json.Unmarshal(value, &file) == nil && file.Text != nil {
		content := []byte(*file.Text)
		value, _ = json.Marshal(match.File{Name: file.Name, Type: file.Type, Size: int64(len(content)), SHA256: sha256Hex(content)}) // It holds texts and a number.
	}
	return value
}
