package workflows

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// digest hashes what the spec that the pointer leads to says.
func digest(spec any) string { return hashOf(contentOf(reflect.ValueOf(spec), "")) }

// hashOf hashes strings, and slices and maps of them.
func hashOf(value any) string {
	encoded, _ := json.Marshal(value) //nolint:errchkjson // Such values always marshal.
	return sha256Hex(encoded)
}

func sha256Hex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// contentOf is what a spec says, without positions, the order of names or keys that it leaves
// out. So a new key in the format changes no revision.
func contentOf(spec reflect.Value, same spelling) any {
	spec = reflect.Indirect(spec)
	content := object{}
	switch value := spec.Addr().Interface().(type) {
	case leaf:
		return value.content(same)
	case tabular:
		for i := range spec.Len() {
			name, _ := reflect.TypeAssert[text](spec.Index(i).Field(0))
			content[same.plain(name.value)] = contentOf(spec.Index(i).Field(1), "")
		}
		return content
	}
	if spec.Kind() == reflect.Slice {
		items := make([]any, spec.Len())
		for i := range items {
			items[i] = contentOf(spec.Index(i), same)
		}
		return items
	}
	for _, k := range keysOf(spec.Type()) {
		if field := spec.FieldByIndex(k.Index); !field.IsZero() {
			content[cmp.Or(k.name, k.Name)] = contentOf(field, spelling(k.Tag.Get("same")))
		}
	}
	return content
}

// A spelling says which ways of writing a text mean the same, and so give the same revision.
type spelling string

func (s spelling) plain(written string) string {
	switch s {
	case "anycase":
		return strings.ToLower(written)
	case "prose":
		return strings.Join(strings.Fields(norm.NFC.String(written)), " ")
	case "request":
		if m := requestLine.FindStringSubmatch(strings.TrimSpace(written)); m != nil {
			return strings.ToUpper(m[1]) + " " + m[2]
		}
	}
	return written
}
