package match

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"halfspan/workflows/limits"
)

type jsonReader struct {
	jsontext.Decoder
	source bytes.Buffer
	room   int // for further values
	// exactNames allows names that differ only in letter case.
	exactNames bool
}

// parseJSON reads one value from a client. It refuses repeated names, also in another letter
// case, since parsers disagree on which one wins.
func parseJSON(data []byte) (*node, *Refusal) {
	return readJSON(data, limits.Fields, false)
}

// parseServedJSON reads one value from the application.
func parseServedJSON(data []byte) (*node, *Refusal) {
	return readJSON(bytes.TrimPrefix(data, []byte("\ufeff")), len(data), true)
}

func malformedJSON() *Refusal {
	return Refuse(Ambiguous, "The body is not one well-formed JSON value in UTF-8.")
}

var (
	jsonReaders = sync.Pool{New: func() any { return new(jsonReader) }}
	// Repeats are found by container, where the message can name them.
	allowRepeats = jsontext.AllowDuplicateNames(true)
)

func readJSON(data []byte, room int, exactNames bool) (*node, *Refusal) {
	j, _ := jsonReaders.Get().(*jsonReader)
	j.source, j.room, j.exactNames = *bytes.NewBuffer(data), room, exactNames
	j.Reset(&j.source, allowRepeats)
	defer func() {
		j.source = bytes.Buffer{}
		j.Reset(&j.source) // The pool must not keep the body.
		jsonReaders.Put(j)
	}()
	n, refusal := j.value()
	if refusal != nil {
		return nil, refusal
	}
	if _, err := j.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, malformedJSON()
	}
	return n, nil
}

func (j *jsonReader) value() (*node, *Refusal) {
	if j.room--; j.room < 0 {
		return nil, tooManyFields()
	}
	token, err := j.ReadToken()
	if err != nil {
		return nil, malformedJSON()
	}
	switch token.Kind() {
	case '"':
		return &node{kind: Quoted, text: token.String()}, nil
	case '0':
		return &node{kind: Number, text: token.String()}, nil
	case 't', 'f':
		return &node{kind: Bool, text: token.String()}, nil
	case 'n':
		return &node{kind: Null}, nil
	case '{':
		return j.container(object, '}')
	default:
		return j.container(array, ']')
	}
}

func (j *jsonReader) container(kind Kind, end jsontext.Kind) (*node, *Refusal) {
	if j.StackDepth() > limits.JSONDepth {
		return nil, Refuse(TooLarge, "The JSON nests deeper than %d levels.", limits.JSONDepth)
	}
	n, start, seen := &node{kind: kind}, j.InputOffset(), map[string]bool{}
	for j.PeekKind() != end {
		var name string
		if kind == object {
			token, err := j.ReadToken()
			if err != nil {
				return nil, malformedJSON()
			}
			name = token.String()
			key := name
			if !j.exactNames {
				key = fold(name)
			}
			if seen[key] {
				return nil, Refuse(Ambiguous, "The JSON has the name %s twice in one object.", quoteName(name))
			}
			seen[key] = true
		}
		child, refusal := j.value()
		switch {
		case refusal != nil:
			return nil, refusal
		case kind == object:
			n.fields.add(name, child)
		default:
			n.items = append(n.items, child)
		}
	}
	if _, err := j.ReadToken(); err != nil {
		return nil, malformedJSON()
	}
	n.size = int(j.InputOffset()-start) + 1
	return n, nil
}

// at follows a dotted path such as items.0.id, and returns nil if it leads nowhere.
func (n *node) at(path string) *node {
	if path == "" {
		return n
	}
	if whole := n.fields.get(path); len(whole) == 1 {
		return whole[0]
	}
	step, rest, _ := strings.Cut(path, ".")
	if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(n.items) {
		return n.items[i].at(rest)
	}
	if members := n.fields.get(step); len(members) == 1 {
		return members[0].at(rest)
	}
	return nil
}

// A Document is a JSON response, which is parsed when the first field is asked for.
type Document struct {
	Body []byte
	root parsed
}

// Field returns the text of the scalar at a dotted path. A null is "".
func (d *Document) Field(path string) (string, bool) {
	if !d.root.done() {
		d.root.node, d.root.refusal = parseServedJSON(d.Body)
	}
	if d.root.refusal != nil {
		return "", false
	}
	n := d.root.at(path)
	if n == nil || !n.scalar() {
		return "", false
	}
	return n.text, true
}
