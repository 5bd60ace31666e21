package match

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"halfspan/workflows/limits"
)

// Inputs are in the order of the site file.
type Inputs []*Input

// A BindError lists every bad input by name, and quotes no value.
type BindError struct {
	// Missing names the required inputs that were not given.
	Missing []string
	// Causes has a sentence for each bad input, the missing ones included.
	Causes []string
}

func (e *BindError) Error() string { return strings.Join(e.Causes, " ") }

// Get returns the named input, or nil.
func (ins Inputs) Get(name string) *Input {
	for _, in := range ins {
		if in.Name == name {
			return in
		}
	}
	return nil
}

// Names lists the inputs' names in order.
func (ins Inputs) Names() []string {
	names := make([]string, len(ins))
	for i, in := range ins {
		names[i] = in.Name
	}
	return names
}

// Bind checks values as models and people type them, and returns their canonical forms with
// defaults filled in. A null counts as not given. Its error is a *BindError.
func (ins Inputs) Bind(given map[string]json.RawMessage) (Values, error) {
	values, failure := Values{}, &BindError{}
	for _, in := range ins {
		value, isGiven, problem := in.bind(given[in.Name])
		switch {
		case problem != "":
			failure.Causes = append(failure.Causes, fmt.Sprintf("Input %s %s.", in.Name, problem))
		case isGiven:
			values[in.Name] = value
		case in.Default != nil:
			values[in.Name] = *in.Default
		case !in.Optional:
			failure.Missing = append(failure.Missing, in.Name)
			failure.Causes = append(failure.Causes, fmt.Sprintf("Input %s is missing (%s: %s).", in.Name, in.Type, in.Bounds()))
		}
	}
	if unknown := ins.unknown(given); len(unknown) > 0 {
		known := cmp.Or(strings.Join(ins.Names(), ", "), "none")
		failure.Causes = append(failure.Causes, fmt.Sprintf("There is no input %s; the inputs are: %s.", strings.Join(unknown, " or "), known))
	}
	if len(failure.Causes) > 0 {
		return nil, failure
	}
	return values, nil
}

// Differing names the arguments that are not the task's values, however they are spelled.
// Arguments that were omitted do not differ.
func (ins Inputs) Differing(task Values, arguments map[string]json.RawMessage) []string {
	var names []string
	for _, in := range ins {
		value, isGiven, problem := in.bind(arguments[in.Name])
		want, has := task[in.Name]
		if problem != "" || (isGiven && (!has || !value.Equal(want))) {
			names = append(names, in.Name)
		}
	}
	return append(names, ins.unknown(arguments)...)
}

func (ins Inputs) unknown(given map[string]json.RawMessage) []string {
	var names []string
	for name := range given {
		if ins.Get(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	names = names[:min(len(names), limits.ListedNames)]
	for i, name := range names {
		names[i] = quoteName(name)
	}
	return names
}

// quoteName makes a name from a client safe to put in a message.
func quoteName(name string) string {
	if len(name) > limits.Name {
		name = strings.ToValidUTF8(name[:limits.Name], "") + "..."
	}
	return strconv.Quote(name)
}

// Bind checks one value as Inputs.Bind does. Its error continues a sentence about the value.
func (in *Input) Bind(raw json.RawMessage) (Value, error) {
	value, isGiven, problem := in.bind(raw)
	if problem == "" && !isGiven {
		problem = in.outOfBounds()
	}
	if problem != "" {
		return Value{}, errors.New(string(problem))
	}
	return value, nil
}

func (in *Input) bind(raw json.RawMessage) (value Value, isGiven bool, problem flaw) {
	if len(raw) == 0 {
		return Value{}, false, ""
	}
	n, refusal := parseJSON(raw)
	switch {
	case refusal != nil:
		return Value{}, true, "must be one plain JSON value"
	case n.kind == Null:
		return Value{}, false, ""
	case in.Type == List:
		value.List, problem = in.bindList(n)
	case in.Type == FileType:
		value.File, problem = in.bindFile(n)
	case n.kind == Quoted && n.text == "" && in.Optional && in.Type != String:
		return Value{}, false, ""
	default:
		value.Text, problem = in.bindScalar(n)
	}
	return value, true, problem
}

func (in *Input) bindScalar(n *node) (string, flaw) {
	if !n.scalar() || n.kind == Null {
		return "", flaw("must be one value (" + in.Bounds() + ")")
	}
	text := n.text
	switch in.Type {
	case Integer, Decimal:
		text = in.dropSpareZeros(strings.TrimSpace(text))
	case Boolean:
		text = strings.ToLower(strings.TrimSpace(text))
	case Enum:
		text = in.choice(text)
	default:
		if n.kind == Number && strings.ContainsAny(text, "eE") {
			return "", "must be text in quotes, since a number with an exponent has several spellings"
		}
		text = unixLines(text)
	}
	return in.exact(text)
}

// sparePlaces is how many zeros after a point can only be spare: 1.000 may be a thousand.
const sparePlaces = 2

// dropSpareZeros reads 25.0 and 25.00 as a whole number.
func (in *Input) dropSpareZeros(text string) string {
	whole, fraction, _ := strings.Cut(text, ".")
	if len(fraction) <= in.Scale || len(fraction) > sparePlaces || strings.Trim(fraction[in.Scale:], "0") != "" {
		return text
	}
	return strings.TrimSuffix(whole+"."+fraction[:in.Scale], ".")
}

// choice returns the one choice that text means, in any letter case or with spare zeros, or else text.
func (in *Input) choice(text string) string {
	typed := strings.TrimSpace(text)
	number, isNumber := ParseNumber(typed)
	isNumber = isNumber && -number.Exponent() <= sparePlaces
	meant := slices.DeleteFunc(slices.Clone(in.Choices), func(choice string) bool {
		if isNumber {
			listed, ok := ParseNumber(choice)
			return !ok || -listed.Exponent() > sparePlaces || !listed.Equal(number)
		}
		return !strings.EqualFold(choice, typed)
	})
	if len(meant) != 1 || slices.Contains(in.Choices, text) {
		return text
	}
	return meant[0]
}

func (in *Input) bindList(n *node) ([]string, flaw) {
	// A command line gives a list as JSON in a string, and a model often gives one item bare.
	if n.kind == Quoted && strings.HasPrefix(n.text, "[") {
		if inner, refusal := parseJSON([]byte(n.text)); refusal == nil {
			n = inner
		}
	}
	items := n.items
	if n.kind != array {
		items = []*node{n}
	}
	if len(items) < in.MinLength || len(items) > in.MaxLength {
		return nil, in.outOfBounds()
	}
	list := make([]string, len(items))
	for i, item := range items {
		var problem flaw
		if list[i], problem = in.Items.bindScalar(item); problem != "" {
			return nil, flaw(fmt.Sprintf("has an item, number %d, that %s", i+1, problem))
		}
	}
	return list, ""
}

func (in *Input) bindFile(n *node) (*File, flaw) {
	text := func(name string) string {
		if members := n.fields.get(name); len(members) == 1 {
			return members[0].text
		}
		return ""
	}
	size, err := strconv.ParseInt(text("size"), 10, 64)
	if err != nil || len(n.fields.names) != 4 {
		return nil, "must be an object with name, type, size and sha256"
	}
	media, _, _ := strings.Cut(strings.ToLower(text("type")), ";")
	file := &File{Name: text("name"), Type: cmp.Or(media, octetStream), Size: size, SHA256: strings.ToLower(text("sha256"))}
	return file, in.checkFile(file)
}

const octetStream = "application/octet-stream"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func unixLines(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return lineEnds.Replace(text)
}
