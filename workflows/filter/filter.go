// Package filter keeps the listed fields of a JSON answer and drops all others. It works on
// tokens, so numbers pass digit for digit, and its errors quote nothing of the answer.
package filter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"halfspan/workflows/limits"
)

// Fields is an allow-list of dotted paths. The zero value lists nothing, and nil refuses every body.
type Fields struct {
	scalars bool // a path ends here
	whole   bool // a path ends here in .*
	members map[string]*Fields
}

var (
	errNoList    = errors.New("the operation lists no fields that may be returned")
	errMalformed = errors.New("the answer is not one well-formed JSON value in UTF-8")
	errRepeated  = errors.New("the answer has a name twice in one object")
	errTooDeep   = fmt.Errorf("the answer nests deeper than %d levels", limits.ReturnsDepth)
)

// Everything lets any body pass as it is.
func Everything() *Fields { return &Fields{whole: true} }

// All reports whether any body passes as it is.
func (f *Fields) All() bool { return f != nil && f.whole }

// Add lists a path such as payee.name, or payee.* for all that payee holds. A path leads through
// arrays without naming them.
func (f *Fields) Add(path string) error {
	path, whole := strings.CutSuffix(path, ".*")
	names := strings.Split(path, ".")
	switch {
	case strings.Contains(path, "*"):
		return errors.New("a * stands only at the end, as in payee.*; for the whole body, write returns: all")
	case strings.Contains(path, "[]"):
		return errors.New("a path leads through arrays by itself; write items.total, without brackets")
	case slices.ContainsFunc(names, func(name string) bool { return name == "" || name != strings.TrimSpace(name) }):
		return errors.New("write names with dots between them, as in payee.name")
	case len(names) > limits.ReturnsDepth:
		return fmt.Errorf("a path has at most %d names", limits.ReturnsDepth)
	}
	for _, name := range names {
		if f.members == nil {
			f.members = map[string]*Fields{}
		}
		if f.members[name] == nil {
			f.members[name] = &Fields{}
		}
		f = f.members[name]
	}
	f.scalars, f.whole = true, f.whole || whole
	return nil
}

// Apply returns the listed part of body. A body that is only a scalar gives {}. With an error it
// returns nothing, since parsers could disagree on what such a body holds.
func (f *Fields) Apply(body []byte) ([]byte, error) {
	switch {
	case f == nil:
		return nil, errNoList
	case f.whole:
		return body, nil
	}
	var out bytes.Buffer
	c := copier{jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimPrefix(body, []byte("\ufeff")))), jsontext.NewEncoder(&out)}
	kept := f
	if kind := c.from.PeekKind(); kind != '{' && kind != '[' {
		kept = nil
	}
	switch err := c.value(kept); {
	case errors.Is(err, errTooDeep):
		return nil, errTooDeep
	case errors.Is(err, jsontext.ErrDuplicateName):
		return nil, errRepeated
	case err != nil:
		return nil, errMalformed
	}
	if _, err := c.from.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errMalformed
	}
	if kept == nil {
		return []byte("{}"), nil
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// keeping returns f if it keeps a value of this kind, and otherwise nil.
func (f *Fields) keeping(kind jsontext.Kind) *Fields {
	if f == nil || f.whole || kind == '[' || (kind == '{' && f.members != nil) || (kind != '{' && f.scalars) {
		return f
	}
	return nil
}

func (f *Fields) member(name string) *Fields {
	if f == nil || f.whole {
		return f
	}
	return f.members[name]
}

type copier struct {
	from *jsontext.Decoder
	to   *jsontext.Encoder
}

// value reads the next value, and writes what kept lists of it. Where kept is nil it only reads.
func (c copier) value(kept *Fields) error {
	kind := c.from.PeekKind()
	if err := c.token(kept); err != nil || (kind != '{' && kind != '[') {
		return err
	}
	if c.from.StackDepth() > limits.ReturnsDepth {
		return errTooDeep
	}
	for next := c.from.PeekKind(); next != '}' && next != ']'; next = c.from.PeekKind() {
		var err error
		if kind == '{' {
			err = c.member(kept)
		} else {
			err = c.value(kept.keeping(next))
		}
		if err != nil {
			return err
		}
	}
	return c.token(kept)
}

func (c copier) member(of *Fields) error {
	token, err := c.from.ReadToken()
	if err != nil {
		return err
	}
	name := token.String()
	kept := of.member(name).keeping(c.from.PeekKind())
	if kept != nil {
		if err := c.to.WriteToken(jsontext.String(name)); err != nil {
			return err
		}
	}
	return c.value(kept)
}

func (c copier) token(kept *Fields) error {
	token, err := c.from.ReadToken()
	if err != nil || kept == nil {
		return err
	}
	return c.to.WriteToken(token)
}
