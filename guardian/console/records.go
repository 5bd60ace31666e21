package console

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/store"
)

// A record is read loosely, so that one of a kind or version that is unknown here still shows.
type record struct {
	evidence.Record[any]
	Line string `json:"-"`
}

func readRecords(passages []store.Passage) ([]record, error) {
	var records []record
	for _, passage := range passages {
		for line := range strings.Lines(passage.Lines) {
			r := record{Line: strings.TrimSpace(line)}
			decoder := json.NewDecoder(strings.NewReader(line))
			decoder.UseNumber()
			if err := decoder.Decode(&r); err != nil {
				return nil, fmt.Errorf("reading the evidence from record %d on: %w", passage.Seq, err)
			}
			records = append(records, r)
		}
	}
	return records, nil
}

// at follows a path of names with dots between them, and returns nil if it leads nowhere.
func at(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

func listAt(value any, path string) []any {
	list, _ := at(value, path).([]any)
	return list
}

func asText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // The template escapes.
	_ = encoder.Encode(value)    //nolint:errchkjson // It was decoded from JSON.
	return strings.TrimSpace(text.String())
}

func (r record) text(path string) string { return asText(at(r.Data, path)) }

// members lists an object's members by name.
func (r record) members(path string) (terms []decide.Term) {
	object, _ := at(r.Data, path).(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		terms = append(terms, decide.Term{Label: name, Value: asText(object[name])})
	}
	return terms
}
