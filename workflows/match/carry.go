package match

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// An itemSlot gathers ${item} from the fields of one item of a list.
type itemSlot struct {
	bounds *Input // nil where the item is not checked
	text   *string
}

// bounds returns what the input is checked against, or nil if it is not checked.
func (w *walker) bounds(in *Input) *Input {
	if w.anyone {
		return w.bounded.Get(in.Name)
	}
	return in
}

// record notes that a field holds an input, or holds none where value is nil.
func (w *walker) record(at place, in *Input, value *Value) {
	must := "is not the task's " + in.Name
	if value == nil {
		w.claim(at, must, func(t task) bool { return t.values[in.Name].empty() })
		return
	}
	w.keep(at, in, *value)
	w.claim(at, must, func(t task) bool {
		want, given := t.values[in.Name]
		if !given && in.Type == Boolean {
			return value.Text == "false"
		}
		return want.Equal(*value) || (want.empty() && value.empty())
	})
}

// recordList is record for a list that has items. Their order counts unless the rule says otherwise.
func (w *walker) recordList(at place, rule *Rule, in *Input, list []string) {
	w.keep(at, in, Value{List: list})
	sorted := slices.Sorted(slices.Values(list))
	w.claim(at, "is not the task's "+in.Name, func(t task) bool {
		return slices.Equal(sorted, slices.Sorted(slices.Values(t.values[in.Name].List)))
	})
	if !rule.AnyOrder {
		w.claim(at, "has the task's "+in.Name+" in another order, and its rule lacks any_order", func(t task) bool {
			return slices.Equal(list, t.values[in.Name].List)
		})
	}
}

func (w *walker) keep(at place, in *Input, value Value) {
	if earlier, ok := w.Values[in.Name]; ok && !earlier.Equal(value) {
		w.refuse(Mismatch, at, flaw("differs from another field that holds "+in.Name))
	}
	w.Values[in.Name] = value
}

func (w *walker) carriesNothing(at place, rule *Rule) {
	if rule.Input == nil {
		w.refuse(Mismatch, at, "is missing")
		return
	}
	switch in := w.bounds(rule.Input); {
	case in == nil:
	case rule.Checkbox != nil:
		w.record(at, in, &Value{Text: "false"})
	case in.Optional:
		w.record(at, in, nil)
	case in.Type == List && in.MinLength == 0:
		w.record(at, in, &Value{List: []string{}})
	case in.Type == String && in.checkText("") == "":
		w.record(at, in, &Value{})
	default:
		w.refuse(Mismatch, at, "is empty")
	}
}

func (w *walker) carries(at place, rule *Rule, n *node) {
	if rule.Input == nil {
		w.carriesItem(at, rule, n)
		return
	}
	switch in := w.bounds(rule.Input); {
	case in == nil:
	case rule.Checkbox != nil:
		if !n.scalar() || n.text != *rule.Checkbox {
			w.refuse(Mismatch, at, "is not what the ticked box sends")
		}
		w.record(at, in, &Value{Text: "true"})
	case rule.holdsNothing(n):
		w.carriesNothing(at, rule)
	case in.Type == FileType:
		w.carriesFile(at, in, n)
	case in.Type == List && n.kind > Quoted:
		w.refuse(Mismatch, at, "must be text")
	case in.Type == List:
		var items []*node
		for item := range strings.SplitSeq(n.text, rule.Join) {
			if items = append(items, &node{text: item}); len(items) > in.MaxLength {
				break
			}
		}
		w.carriesList(at, rule, items)
	default:
		w.record(at, in, &Value{Text: w.read(at, rule, in, n)})
	}
}

func (r *Rule) holdsNothing(n *node) bool {
	if n.kind == Null {
		return r.Input.Optional
	}
	if _, mapped := r.unmap(n.text); mapped || !n.scalar() {
		return false
	}
	inner, framed := r.Text.inner(n.text)
	return n.text == r.Empty || (framed && inner == "" && r.Empty == "" && r.Input.Optional)
}

func (r *Rule) unmap(sent string) (string, bool) {
	for value, text := range r.Map {
		if text == sent {
			return value, true
		}
	}
	return "", false
}

// read returns the canonical value of a scalar in a field.
func (w *walker) read(at place, rule *Rule, in *Input, n *node) string {
	text, ok := w.lines(rule, n)
	if !ok {
		w.refuse(Mismatch, at, "has the wrong line ends")
	}
	if text, ok = rule.Text.inner(text); !ok {
		w.refuse(Mismatch, at, "does not fit its template")
	}
	if !rule.suits(in, n) {
		w.refuse(Mismatch, at, "has the wrong type")
	}
	if rule.Map != nil {
		if text, ok = rule.unmap(text); !ok {
			w.refuse(Mismatch, at, "is none of its mapped values")
		}
	}
	text, problem := in.exact(text)
	if problem != "" {
		w.refuse(Mismatch, at, problem)
	}
	return text
}

// suits refuses JSON types that an application would read as another value, such as "false".
func (r *Rule) suits(in *Input, n *node) bool {
	switch n.kind {
	case Plain:
		return true
	case Quoted:
		return in.Type != Boolean || r.Map != nil || !r.Text.bare()
	case Number:
		return in.Numeric() || r.Map != nil || (r.Input != nil && r.Input.Type == Enum) || in.Type == Enum
	case Bool:
		return in.Type == Boolean || r.Map != nil
	default:
		return false
	}
}

// lines returns a field's text with LF line ends, if it has the kind that its rule asks for.
func (w *walker) lines(rule *Rule, n *node) (string, bool) {
	text := unixLines(n.text)
	if w.anyone || !strings.Contains(text, "\n") {
		return text, true
	}
	isLF, isCRLF := text == n.text, strings.ReplaceAll(text, "\n", "\r\n") == n.text
	switch {
	case rule.LineEnds == CRLF:
		return text, isCRLF
	case rule.LineEnds == LF || n.inJSON():
		return text, isLF
	}
	return text, isLF || isCRLF
}

func (w *walker) carriesList(at place, rule *Rule, nodes []*node) {
	in := w.bounds(rule.Input)
	switch {
	case in == nil && rule.Items == nil:
		return
	case in != nil && len(nodes) == 0:
		w.carriesNothing(at, rule)
		return
	case in != nil && (len(nodes) < in.MinLength || len(nodes) > in.MaxLength):
		w.refuse(Mismatch, at, in.outOfBounds())
		return
	}
	list := make([]string, len(nodes))
	for i, n := range nodes {
		if rule.Items == nil {
			list[i] = w.read(at, rule, in.Items, n)
			continue
		}
		slot, outer := &itemSlot{}, w.listItem
		if in != nil {
			slot.bounds = in.Items
		}
		w.listItem = slot
		w.field(at, rule.Items, []*node{n})
		if w.listItem = outer; slot.text != nil {
			list[i] = *slot.text
		}
	}
	if in != nil {
		w.recordList(at, rule, in, list)
	}
}

func (w *walker) carriesItem(at place, rule *Rule, n *node) {
	if slot := w.listItem; slot != nil {
		if slot.bounds == nil {
			return
		}
		text := w.read(at, rule, slot.bounds, n)
		if slot.text != nil && *slot.text != text {
			w.refuse(Mismatch, at, "differs from another field of its item")
		}
		slot.text = &text
		return
	}
	list := w.bounds(w.pattern.Each)
	if list == nil {
		return
	}
	item := w.read(at, rule, list.Items, n)
	w.Item = item
	if w.anyone {
		w.record(at, list, &Value{List: []string{item}})
	}
	w.claim(at, "is not the item of "+list.Name+" that is due", func(t task) bool {
		return item == t.item && slices.Contains(t.values[list.Name].List, item)
	})
}

func (w *walker) carriesFile(at place, in *Input, n *node) {
	if n.kind != upload {
		w.refuse(Mismatch, at, "must be a file")
		return
	}
	sum := sha256.Sum256(n.content)
	file := File{Name: n.text, Type: n.mediaType, Size: int64(len(n.content)), SHA256: hex.EncodeToString(sum[:])}
	nameless := file.Name == "" // as a raw body is
	if nameless {
		file.Name = in.Name
	}
	if problem := in.checkFile(&file); problem != "" {
		w.refuse(Mismatch, at, problem)
	}
	w.Values[in.Name] = Value{File: &file}
	w.claim(at, "is not the task's "+in.Name, func(t task) bool {
		want, got := t.values[in.Name].File, file
		if want != nil && nameless {
			got.Name = want.Name
		}
		return want != nil && *want == got
	})
}

// composed checks a field whose inputs cannot be read back, so it is only compared with the task's.
func (w *walker) composed(at place, rule *Rule, n *node) {
	const must = "is not its template filled with the task's inputs"
	if n == nil {
		w.claim(at, must, func(t task) bool {
			return !slices.ContainsFunc(rule.Text.refs, func(ref Ref) bool { return ref.Scope == ItemScope || !t.values[ref.Name].empty() })
		})
		return
	}
	text, ok := w.lines(rule, n)
	if _, framed := rule.Text.inner(text); n.kind > Quoted || !ok || (!framed && !w.anyone) {
		w.refuse(Mismatch, at, "does not fit its template")
	}
	w.claim(at, must, func(t task) bool { return text == rule.Text.Render(t.values, nil, t.item) })
}
