package supervisor

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"mime"
	"path"
	"slices"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/page"
)

// A FileInput is how a caller gives a file: with its content as either Text or Base64.
type FileInput struct {
	Name   string  `json:"name"`
	Type   string  `json:"type,omitempty"` // by default, what the name's extension suggests
	Text   *string `json:"text,omitempty"`
	Base64 []byte  `json:"base64,omitzero"`
}

// TakesFiles reports whether an input of the workflow is a file or a list of files.
func TakesFiles(w protocol.Workflow, input string) bool {
	return slices.ContainsFunc(w.Inputs, func(in protocol.Input) bool { return in.Name == input && in.Type == "file" }) ||
		slices.ContainsFunc(w.Steps, func(s protocol.Step) bool { return s.Input == input && s.Action == page.Upload })
}

// takeFiles parts the inputs into what the guardian is told, and the content that stays here.
func takeFiles(w protocol.Workflow, inputs protocol.Inputs) (protocol.Inputs, map[string][]browser.File, error) {
	told, files := protocol.Inputs{}, map[string][]browser.File{}
	maps.Copy(told, inputs)
	for name, value := range inputs {
		if !TakesFiles(w, name) || string(value) == "null" {
			continue
		}
		described := []protocol.File{}
		for _, item := range itemsOf(value) {
			file, err := readFile(item)
			if err != nil {
				return nil, nil, protocol.Refuse(protocol.InvalidInput, "Input %s must be a file: {name, type?, text|base64}.", name)
			}
			sum := sha256.Sum256(file.Content)
			files[name] = append(files[name], file)
			described = append(described, protocol.File{Name: file.Name, Type: file.Type, Size: int64(len(file.Content)), SHA256: hex.EncodeToString(sum[:])})
		}
		var description any = described
		if !isList(value) {
			description = described[0]
		}
		told[name], _ = json.Marshal(description) // Strings and numbers always encode.
	}
	return told, files, nil
}

func readFile(value json.RawMessage) (browser.File, error) {
	var in FileInput
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		return browser.File{}, err
	}
	if in.Name == "" || (in.Text == nil) == (in.Base64 == nil) {
		return browser.File{}, errors.New("a file needs a name and one content")
	}
	if in.Text != nil {
		in.Base64 = []byte(*in.Text)
	}
	suggested, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(in.Name)), ";")
	// A page's File holds its type in lower case, and that is what the request will carry.
	kind := strings.ToLower(cmp.Or(in.Type, suggested, "application/octet-stream"))
	return browser.File{Name: in.Name, Type: kind, Content: in.Base64}, nil
}

func isList(value json.RawMessage) bool { return bytes.HasPrefix(bytes.TrimSpace(value), []byte("[")) }

// itemsOf returns a list's items, or any other value as the only item.
func itemsOf(value json.RawMessage) []json.RawMessage {
	var items []json.RawMessage
	if !isList(value) || json.Unmarshal(value, &items) != nil {
		return []json.RawMessage{value}
	}
	return items
}

// textsOf returns a value, or each of its items, as a page would show it.
func textsOf(value json.RawMessage) []string {
	var texts []string
	for _, item := range itemsOf(value) {
		var text string
		if json.Unmarshal(item, &text) != nil {
			text = string(item)
		}
		texts = append(texts, text)
	}
	return texts
}
