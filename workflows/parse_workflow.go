package workflows

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

func (b *builder) workflow(name text, spec *workflowSpec) {
	w := &Workflow{Name: b.name(name), Description: spec.Description.value}
	b.site.Workflows, b.site.workflows[w.Name] = append(b.site.Workflows, w), w
	if len(spec.Steps) == 0 {
		if spec.Steps != nil {
			b.fail(name, "the workflow %s needs at least one step", w.Name)
		}
		return
	}
	if !b.gatherInputs(w, spec) {
		b.steps(spec.Steps, nil, false)
		return
	}
	w.Steps = b.steps(spec.Steps, append(match.Inputs{}, w.Inputs...), false)
	b.start(w, spec)

	var sends []Send
	parts := object{"workflow": digest(spec), "login": b.digests["login"]}
	include := func(part string) { parts[part] = b.digests[part] }
	include("route " + w.Start)
	for _, step := range w.Steps {
		include("route " + step.Route)
		include("route " + step.Then)
		for _, send := range step.Sends {
			include("operation " + send.Operation.Name)
		}
		sends = append(sends, step.Sends...)
	}
	w.Effects, w.Revision = effectsOf(sends), hashOf(parts)
	b.example(w, spec)
}

// gatherInputs reports false if a step sends an unknown operation, whose inputs are then unknown too.
func (b *builder) gatherInputs(w *Workflow, spec *workflowSpec) (complete bool) {
	complete = true
	for _, step := range spec.Steps {
		complete = complete && !b.faulty[step.position]
		for _, send := range step.Sends {
			o := b.site.Operations[send.Operation.value]
			if complete = complete && o != nil; o == nil || slices.Contains(w.Operations, o) {
				continue
			}
			w.Operations = append(w.Operations, o)
			for _, in := range o.Inputs {
				if first := w.Inputs.Get(in.Name); first == nil {
					w.Inputs = append(w.Inputs, in)
				} else if b.inputDigests[first] != b.inputDigests[in] {
					b.fail(send.Operation, "%s and an earlier operation of this workflow define the input %s differently; make them the same, or rename one", o.Name, in.Name)
				}
			}
		}
	}
	for i, in := range b.inputs(spec.Inputs) {
		if w.Inputs.Get(in.Name) != nil {
			b.fail(spec.Inputs[i].Key, "the input %s already comes from an operation; remove it here", in.Name)
		}
		w.Inputs = append(w.Inputs, in)
	}
	return complete
}

func (b *builder) findRoute(name text) (page.Route, bool) {
	route, ok := b.routes[name.value]
	if !ok {
		b.unknownAmong(name, "route", b.spec.Routes.names)
	}
	return route, ok
}

func (b *builder) start(w *Workflow, spec *workflowSpec) {
	w.Start, w.start = w.Steps[0].Route, b.routes[w.Steps[0].Route]
	if t := spec.Start.Route; t.given() {
		w.Start = t.value
		w.start, _ = b.findRoute(t)
	}
	w.startParams = map[string]match.Text{}
	params := w.start.Params()
	for _, e := range spec.Start.Params {
		if w.startParams[e.Key.value] = b.text(e.Value, w.Inputs, match.InputScope); !slices.Contains(params, e.Key.value) && w.start.Name != "" {
			b.unknown(e.Key, "parameter of "+w.Start, params)
		}
	}
	for _, name := range params {
		if _, listed := w.startParams[name]; listed {
			continue
		}
		if in := w.Inputs.Get(name); in == nil || in.Optional {
			b.failAlso(cmp.Or(spec.Start.position, spec.position), "the route %s needs {%s}; add a required input of that name, or start.params", w.Start, name)
		}
		w.startParams[name] = match.TextOf(match.Ref{Scope: match.InputScope, Name: name})
	}
}

// A stepBuilder makes the steps of a workflow or of the login.
type stepBuilder struct {
	*builder
	inputs  match.Inputs // nil where they are not known
	inLogin bool
}

func (b *builder) steps(specs list[stepSpec], inputs match.Inputs, inLogin bool) []Step {
	if inLogin {
		inputs = match.Inputs{}
	}
	sb := stepBuilder{b, inputs, inLogin}
	taken := map[string]bool{}
	for _, spec := range specs {
		if spec.ID.given() && taken[b.name(spec.ID)] {
			b.fail(spec.ID, "two steps have the id %s", spec.ID.value)
		}
		taken[spec.ID.value] = true
	}
	var steps []Step
	for _, spec := range specs {
		step := sb.step(spec)
		if step.ID = spec.ID.value; step.ID == "" {
			step.ID = step.Control
			for n := 2; taken[step.ID]; n++ {
				step.ID = fmt.Sprintf("%s_%d", step.Control, n)
			}
			taken[step.ID] = true
		}
		steps = append(steps, step)
	}
	if len(steps) > limits.PlanSteps {
		b.fail(specs[0], "there are more than %d steps", limits.PlanSteps)
	}
	return steps
}

func (b stepBuilder) step(spec stepSpec) Step {
	step := Step{
		Input: spec.Input.value, Secret: spec.Secret.value, Optional: spec.Optional.on, AcceptDialog: spec.Dialog.value == "accept",
		Then: spec.Then.value, each: spec.Each.value, options: textMap(spec.Options),
	}
	if !spec.given() {
		return step
	}
	step.Action = page.Action(b.one(spec, "a step",
		option{"click", spec.Click}, option{"double_click", spec.DoubleClick}, option{"fill", spec.Fill}, option{"select", spec.Select},
		option{"check", spec.Check}, option{"press", spec.Press}, option{"upload", spec.Upload}))
	target := cmp.Or(spec.Click, spec.DoubleClick, spec.Fill, spec.Select, spec.Check, spec.Press, spec.Upload)
	refs := b.target(&step, target)
	if spec.Then.given() {
		b.findRoute(spec.Then)
	}
	for _, send := range spec.Sends {
		b.send(&step, send)
	}
	step.Effects = effectsOf(step.Sends)
	if b.inputs == nil || step.Action == "" {
		return step
	}
	if spec.Each.given() {
		if in := b.input(spec.Each, b.inputs); in != nil && in.Type != match.List {
			b.fail(spec.Each, "each needs a list, and %s is a %s", in.Name, in.Type)
		}
	}
	b.value(&step, spec)
	for _, ref := range append(refs, step.value.Refs()...) {
		switch {
		case ref.Scope == match.ItemScope && step.each == "":
			b.fail(target, "this step uses ${item}, so it needs each")
		case ref.Scope == match.InputScope && !b.faulty[spec.Input.position] && !b.faulty[spec.Value.position]:
			b.input(text{target.position, ref.Name}, b.inputs)
			step.needs = append(step.needs, ref.Name)
		}
	}
	return step
}

// target reads ROUTE.CONTROL, and returns the references in the control's locator.
func (b stepBuilder) target(step *Step, t text) []match.Ref {
	if !t.given() {
		return nil
	}
	var ok bool
	if step.Route, step.Control, ok = strings.Cut(t.value, "."); !ok {
		b.fail(t, "write the control as ROUTE.CONTROL")
		return nil
	}
	route, ok := b.findRoute(text{t.position, step.Route})
	if _, has := route.Control(step.Control); ok && !has {
		spec, _ := b.spec.Routes.get(step.Route)
		if !b.faulty[spec.position] {
			b.unknown(text{t.position, step.Control}, "control of "+step.Route, spec.Controls.names())
		}
	}
	return locatorRefs(route, step.Control)
}

// value reads what the step enters.
func (b stepBuilder) value(step *Step, spec stepSpec) {
	action := step.Action
	types := action == page.Fill || action == page.Select
	b.onlyIf(types || action == page.Check || action == page.Upload, "to fill, select, check and upload", option{"input", spec.Input})
	b.onlyIf(types || action == page.Check, "to fill, select and check", option{"value", spec.Value})
	b.onlyIf(types && b.inLogin, "to fill and select, in login.steps", option{"secret", spec.Secret})
	b.onlyIf(action == page.Press, "to press", option{"key", spec.Key})
	b.onlyIf(action == page.Select, "to select", option{"options", tableAt(spec.Options, spec)})
	if sources := givenOf(option{"input", spec.Input}, option{"value", spec.Value}, option{"secret", spec.Secret}); len(sources) > 1 {
		b.one(spec, "a step", sources...)
	}
	source := spec.Value
	switch {
	case spec.Secret.given():
		b.name(spec.Secret)
	case spec.Input.given() && spec.Input.value == step.each:
		source.value = "${item}"
	case spec.Input.given():
		b.enters(action, spec)
		step.value = match.TextOf(match.Ref{Scope: match.InputScope, Name: step.Input})
		return
	case source.given():
	case action == page.Press && spec.Key.given():
		source = spec.Key
	case action == page.Check:
		source.value = "true"
	case types && step.each != "":
		source.value = "${item}"
	case action != page.Click && action != page.DoubleClick:
		b.fail(spec, "%s needs %s", action, cmp.Or(map[page.Action]string{page.Press: "a key", page.Upload: "an input"}[action], "an input or a value"))
	}
	step.value = b.text(source, b.inputs, match.InputScope, match.ItemScope)
	if len(step.value.Refs()) > 0 {
		return
	}
	step.Value = step.filled(nil).Value
	if action == page.Check && step.Value != "true" && step.Value != "false" {
		b.fail(source, "check takes true or false")
	}
}

func (b stepBuilder) enters(action page.Action, spec stepSpec) {
	switch in := b.input(spec.Input, b.inputs); {
	case in == nil:
	case (action == page.Upload) != (in.Type == match.FileType):
		b.fail(spec.Input, "upload takes a file input, and nothing else does")
	case action == page.Check && in.Type != match.Boolean:
		b.fail(spec.Input, "check takes a boolean, and %s is a %s", in.Name, in.Type)
	case in.Type == match.List:
		b.fail(spec.Input, "%s is a list; add each: %s to enter its items in turn", in.Name, in.Name)
	case in.Type == match.Enum:
		for _, e := range spec.Options {
			if !slices.Contains(in.Choices, e.Key.value) {
				b.unknown(e.Key, "value of "+in.Name, in.Choices)
			}
		}
	}
}

func (b stepBuilder) send(step *Step, spec sendSpec) {
	o := b.site.Operations[spec.Operation.value]
	if o == nil {
		if spec.Operation.given() {
			b.unknownAmong(spec.Operation, "operation", func() []string { return slices.Sorted(maps.Keys(b.site.Operations)) })
		}
		return
	}
	if slices.ContainsFunc(step.Sends, func(s Send) bool { return s.Operation == o }) {
		b.fail(spec, "the step lists %s twice; write {operation: %s, times: 2}", o.Name, o.Name)
	}
	send := Send{Operation: o, Times: 1}
	times, isNumber := parseCount(spec.Times.value)
	switch each := o.Request.Each; {
	case each != nil && step.each != each.Name:
		send.Times, send.lengthOf = 0, each.Name
		b.onlyIf(spec.Times.value == each.Name, "as "+each.Name+" here, since "+o.Name+" is sent once for each of its items", option{"times", spec.Times})
	case !spec.Times.given():
	case isNumber:
		if send.Times = times; times == 0 || times > limits.Sends {
			send.Times = 1
			b.fail(spec.Times, "times is from 1 to %d", limits.Sends)
		}
	case b.inputs != nil:
		send.Times, send.lengthOf = 0, spec.Times.value
		if in := b.input(spec.Times, b.inputs); in != nil && in.Type != match.List {
			b.fail(spec.Times, "times is a number or a list input, and %s is a %s", in.Name, in.Type)
		}
	}
	step.Sends = append(step.Sends, send)
}
