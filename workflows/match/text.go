package match

import (
	"fmt"
	"regexp"
	"strings"
)

// A Text is literal text with references, as in "${inputs.amount} USD". $${ stands for ${.
type Text struct {
	literals []string // one more than refs: the text before, between and after them
	refs     []Ref
}

// A Ref is ${inputs.NAME}, ${facts.NAME} or ${item}, which has no Name.
type Ref struct{ Scope, Name string }

// The scopes of a Ref.
const (
	InputScope = "inputs"
	FactScope  = "facts"
	ItemScope  = "item"
)

var (
	opening   = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	reference = regexp.MustCompile(`^\$\{(?:(inputs|facts)\.([A-Za-z_]\w*)|(item))\}$`)
)

// ParseText reads a text and its references.
func ParseText(source string) (Text, error) {
	t, done := Text{literals: []string{""}}, 0
	for _, span := range opening.FindAllStringIndex(source, -1) {
		found := source[span[0]:span[1]]
		t.literals[len(t.refs)] += source[done:span[0]]
		done = span[1]
		if found == "$${" {
			t.literals[len(t.refs)] += "${"
			continue
		}
		m := reference.FindStringSubmatch(found)
		if m == nil {
			return Text{}, fmt.Errorf("%q is no reference; write ${inputs.NAME}, ${facts.NAME} or ${item}", found)
		}
		t.refs, t.literals = append(t.refs, Ref{Scope: m[1] + m[3], Name: m[2]}), append(t.literals, "")
	}
	t.literals[len(t.refs)] += source[done:]
	return t, nil
}

// TextOf is a text that holds only the reference.
func TextOf(ref Ref) Text { return Text{literals: []string{"", ""}, refs: []Ref{ref}} }

// Refs lists the references in order. The caller must not change them.
func (t Text) Refs() []Ref { return t.refs }

// Render fills the references in. An input that was not given is empty. What is filled in is
// never read for further references.
func (t Text) Render(values Values, facts map[string]string, item string) string {
	var out strings.Builder
	for i, literal := range t.literals {
		out.WriteString(literal)
		if i == len(t.refs) {
			break
		}
		switch ref := t.refs[i]; ref.Scope {
		case InputScope:
			out.WriteString(values[ref.Name].String())
		case FactScope:
			out.WriteString(facts[ref.Name])
		default:
			out.WriteString(item)
		}
	}
	return out.String()
}

// inner returns what lies between the text's first and last literals.
func (t Text) inner(text string) (string, bool) {
	text, opens := strings.CutPrefix(text, t.literals[0])
	text, closes := strings.CutSuffix(text, t.literals[len(t.refs)])
	return text, opens && closes
}

func (t Text) bare() bool { return len(t.refs) == 1 && t.literals[0] == "" && t.literals[1] == "" }
