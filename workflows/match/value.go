// Package match reads requests against the patterns of a site file. It recognises a request
// loosely, as any application might read it, and accepts only its one exact form. It does no I/O,
// and its messages name fields and never quote their values.
package match

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-json"
)

// A Value is an input in its one canonical form: a list if List is not nil, a file if File is
// not nil, and otherwise Text. A decimal has exactly its input's scale, and a boolean is "true"
// or "false". In JSON it is a string, an array of strings or an object.
type Value struct {
	Text string
	List []string
	File *File
}

// A File stands for a file's content.
type File struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"` // lower-case hex
}

// Values are inputs by name. An optional input that was not given is missing.
type Values map[string]Value

// Equal reports whether both are the same value.
func (v Value) Equal(other Value) bool {
	if v.File != nil || other.File != nil {
		return v.File != nil && other.File != nil && *v.File == *other.File
	}
	return v.Text == other.Text && (v.List == nil) == (other.List == nil) && slices.Equal(v.List, other.List)
}

// String is the value as a person reads it: its text, its items or its file's name.
func (v Value) String() string {
	switch {
	case v.File != nil:
		return v.File.Name
	case v.List != nil:
		return strings.Join(v.List, ", ")
	}
	return v.Text
}

func (v Value) empty() bool { return v.Text == "" && len(v.List) == 0 && v.File == nil }

// MarshalJSON writes a string, an array of strings or a file's object.
func (v Value) MarshalJSON() ([]byte, error) {
	switch {
	case v.File != nil:
		return json.Marshal(v.File)
	case v.List != nil:
		return json.Marshal(v.List)
	}
	return json.Marshal(v.Text)
}

// UnmarshalJSON reads what MarshalJSON wrote. Values from a client go through Inputs.Bind instead.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value{}
	switch {
	case bytes.HasPrefix(data, []byte("{")):
		return json.Unmarshal(data, &v.File)
	case bytes.HasPrefix(data, []byte("[")):
		return json.Unmarshal(data, &v.List)
	case bytes.HasPrefix(data, []byte(`"`)):
		return json.Unmarshal(data, &v.Text)
	}
	return errors.New("a canonical value is a string, an array of strings or an object")
}

// Equal reports whether both hold the same names with the same values.
func (vs Values) Equal(other Values) bool { return maps.EqualFunc(vs, other, Value.Equal) }

// Raw returns each value as JSON, which Inputs.Bind reads back unchanged.
func (vs Values) Raw() map[string]json.RawMessage {
	raw := make(map[string]json.RawMessage, len(vs))
	for name, v := range vs {
		raw[name], _ = v.MarshalJSON() // Strings and integers always marshal.
	}
	return raw
}
