package match

import (
	"strconv"
)

// A walker takes a request's fields through a pattern's rules, and keeps the first refusal.
type walker struct {
	*Match
	// anyone checks only the inputs in bounded, by the bounds given there.
	anyone  bool
	bounded Inputs
	refusal *Refusal
	// listItem takes ${item} inside the rule for a list's items.
	listItem *itemSlot
}

func (w *walker) refuse(kind RefusalKind, at place, problem flaw) {
	if w.refusal == nil {
		w.refusal = Refuse(kind, "The %s of %s %s.", at, w.pattern.Name, problem)
	}
}

func (w *walker) claim(at place, must string, holds func(task) bool) {
	if !w.anyone {
		w.claims = append(w.claims, claim{at, must, holds})
	}
}

func (w *walker) object(at place, rules Fields, n *node) {
	for _, name := range n.fields.names {
		if rules.get(name) == nil {
			w.refuse(Mismatch, at.inside(name), "is not listed")
			return
		}
	}
	for _, f := range rules {
		w.field(at.inside(f.Name), f.Rule, n.fields.get(f.Name))
	}
}

// field checks every appearance of one name.
func (w *walker) field(at place, rule *Rule, nodes []*node) {
	switch {
	case w.refusal != nil:
	case rule.Kind == Absent:
		if len(nodes) > 0 {
			w.refuse(Mismatch, at, "must be absent")
		}
	case rule.Kind == Unchanged:
		w.unchanged(at, rule, nodes)
	case len(nodes) == 0:
		w.missing(at, rule)
	case rule.repeats():
		w.repeated(at, rule, nodes)
	case len(nodes) > 1:
		w.refuse(Ambiguous, at, "is repeated")
	default:
		w.single(at, rule, nodes[0])
	}
}

func (r *Rule) repeats() bool {
	return r.Kind == Sequence || r.Repeat > 0 || (r.Kind == Carries && r.Input != nil && r.Input.Type == List && r.Join == "")
}

func (w *walker) missing(at place, rule *Rule) {
	mayLack := rule.Kind == Carries && rule.Input != nil && (rule.Input.Optional || rule.Checkbox != nil || rule.repeats())
	if !rule.Optional && !mayLack {
		w.refuse(Mismatch, at, "is missing")
		return
	}
	// Leaving a field out must not drop an input that the task has.
	switch rule.Kind {
	case Carries:
		w.carriesNothing(at, rule)
	case Composed:
		w.composed(at, rule, nil)
	case Received:
		w.receipt(at, rule, nil)
	default:
		for _, f := range rule.Fields {
			w.missing(at.inside(f.Name), optional(f.Rule))
		}
		for _, position := range rule.Positions {
			w.missing(at, optional(position))
		}
	}
}

func optional(rule *Rule) *Rule {
	relaxed := *rule
	relaxed.Optional = true
	return &relaxed
}

func (w *walker) repeated(at place, rule *Rule, nodes []*node) {
	if first := nodes[0]; first.inJSON() {
		if first.kind == Null && rule.Kind == Carries && rule.Input.Optional {
			w.carriesNothing(at, rule)
			return
		}
		if first.kind != array {
			w.refuse(Mismatch, at, "must be an array")
			return
		}
		nodes = first.items
	}
	switch rule.Kind {
	case Carries:
		w.carriesList(at, rule, nodes)
	case Sequence:
		w.sequence(at, rule.Positions, nodes)
	default:
		w.repeats(at, rule, nodes)
	}
}

func (w *walker) repeats(at place, rule *Rule, nodes []*node) {
	if len(nodes) > rule.Repeat {
		w.refuse(Mismatch, at, "is repeated too often")
	}
	for _, n := range nodes {
		w.single(at, rule, n)
	}
}

// sequence matches by position. In a form, a last rule that repeats takes all that is left.
func (w *walker) sequence(at place, positions []*Rule, nodes []*node) {
	for i, rule := range positions {
		here, take := at.inside(strconv.Itoa(i)), min(1, len(nodes))
		if rule.Repeat > 0 && i == len(positions)-1 {
			w.repeats(here, rule, nodes)
			return
		}
		if i == len(positions)-1 && take > 0 && !nodes[0].inJSON() && rule.repeats() {
			take = len(nodes)
		}
		w.field(here, rule, nodes[:take])
		nodes = nodes[take:]
	}
	if len(nodes) > 0 {
		w.refuse(Mismatch, at, "is repeated too often")
	}
}

func (w *walker) single(at place, rule *Rule, n *node) {
	switch rule.Kind {
	case Const:
		if !n.scalar() || (n.inJSON() && n.kind != rule.ValueKind) || n.text != rule.Value {
			w.refuse(Mismatch, at, "is not its fixed value")
		}
	case Opaque:
		w.opaque(at, rule, n)
	case Object:
		if n.kind != object {
			w.refuse(Mismatch, at, "must be an object")
			return
		}
		w.object(at, rule.Fields, n)
	case Composed:
		w.composed(at, rule, n)
	case Received:
		w.receipt(at, rule, n)
	default:
		w.carries(at, rule, n)
	}
}

func (w *walker) opaque(at place, rule *Rule, n *node) {
	switch {
	case n.kind == upload || (!n.scalar() && !rule.Nested):
		w.refuse(Mismatch, at, "must be plain text")
	case max(len(n.text), n.size) > rule.Size && !w.anyone:
		w.refuse(Mismatch, at, flaw("is longer than "+strconv.Itoa(rule.Size)+" bytes"))
	}
}

func (w *walker) unchanged(at place, rule *Rule, nodes []*node) {
	if w.anyone || (len(nodes) == 0 && rule.Optional) {
		return
	}
	w.claim(at, "has no baseline; load the page that holds it in this session first", func(t task) bool { return t.baseline[rule.Served] != "" })
	w.claim(at, "is not what the application served", func(t task) bool { return t.baseline[rule.Served] == hashNodes(nodes) })
}
