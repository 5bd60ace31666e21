package workflows

import (
	"encoding/json"
	"fmt"
	"slices"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// A Workflow is a job that an agent may be given.
type Workflow struct {
	Name        string
	Description string
	// Revision hashes the workflow with its routes, its operations and the login. Addresses,
	// comments and layout do not change it.
	Revision string
	// Inputs are its operations' inputs, then its own.
	Inputs match.Inputs
	// Operations are those that its steps send, guarded or not, in order of first use.
	Operations []*Operation
	Effects    []string
	Example    match.Values // nil if the file gives none
	// ExampleAsGiven has each file's content, where Example has only its size and hash.
	ExampleAsGiven map[string]json.RawMessage
	Start          string // a route
	// Steps are as declared, for the manifest: not unrolled, and without what depends on inputs.
	Steps []Step

	start       page.Route
	startParams map[string]match.Text
}

// A Step is one action on one control.
type Step struct {
	ID      string
	Action  page.Action
	Route   string
	Control string
	Input   string // the input that it enters, if any
	Secret  string // the client's secret that a sign-in step enters
	// Value is the text to type, the option to select, "true" or "false" to check, the key to
	// press, or the name of the file to upload.
	Value        string
	Item         string // fills ${item}, in a step that repeats over a list
	Optional     bool
	AcceptDialog bool
	Then         string
	Sends        []Send
	Effects      []string

	each    string
	value   match.Text
	options map[string]string
	needs   []string // the inputs without which the step is dropped
}

// A Send is a request that a step causes.
type Send struct {
	Operation *Operation
	// Times is exactly how often. Outside a Plan it is 0 where it is a list's length.
	Times int
	// Items has an entry for each time, where the operation is sent once for each item of a
	// list. It is the item to pass to Check.
	Items []string

	lengthOf string
}

// Bind checks a task's inputs and returns their canonical forms. Its error is a *match.BindError.
func (w *Workflow) Bind(given map[string]json.RawMessage) (match.Values, error) {
	return w.Inputs.Bind(given)
}

// NeedsApproval reports whether any of its operations does.
func (w *Workflow) NeedsApproval() bool {
	return slices.ContainsFunc(w.Operations, func(o *Operation) bool { return o.Approval != nil })
}

// A Plan is a workflow made concrete by a task's inputs.
type Plan struct {
	Start page.Target
	Steps []Step
}

// Plan unrolls repeats, fills in values and drops the steps of inputs that were not given. The
// values come from Bind. An error means that they cannot be used, and quotes none of them.
func (w *Workflow) Plan(values match.Values) (Plan, error) {
	plan := Plan{Start: page.Target{Route: w.Start}}
	if len(w.startParams) > 0 {
		plan.Start.Params = map[string]string{}
	}
	for name, text := range w.startParams {
		plan.Start.Params[name] = text.Render(values, nil, "")
	}
	if _, err := w.start.Address(plan.Start.Params); err != nil {
		return Plan{}, err
	}
	for _, step := range w.Steps {
		if slices.ContainsFunc(step.needs, func(name string) bool { _, given := values[name]; return !given }) {
			continue
		}
		if step.each == "" {
			plan.Steps = append(plan.Steps, step.filled(values))
			continue
		}
		for i, item := range values[step.each].List {
			repeat := step
			repeat.ID, repeat.Item = fmt.Sprintf("%s[%d]", step.ID, i), item
			plan.Steps = append(plan.Steps, repeat.filled(values))
		}
	}
	if len(plan.Steps) == 0 || len(plan.Steps) > limits.PlanSteps {
		return Plan{}, fmt.Errorf("these inputs give %d steps, and a task has 1 to %d", len(plan.Steps), limits.PlanSteps)
	}
	return plan, nil
}

func (s Step) filled(values match.Values) Step {
	s.Value = s.value.Render(values, nil, s.Item)
	if label, ok := s.options[s.Value]; ok {
		s.Value = label
	}
	declared := s.Sends
	s.Sends = nil
	for _, send := range declared {
		if send.lengthOf != "" {
			send.Times = len(values[send.lengthOf].List)
		}
		switch each := send.Operation.Request.Each; {
		case each == nil:
		case s.each == each.Name:
			send.Items = slices.Repeat([]string{s.Item}, send.Times)
		default:
			send.Items = values[each.Name].List
		}
		if send.Times > 0 {
			s.Sends = append(s.Sends, send)
		}
	}
	s.Effects = effectsOf(s.Sends)
	return s
}

func effectsOf(sends []Send) []string {
	var effects []string
	for _, send := range sends {
		effects = append(effects, send.Operation.Effects...)
	}
	slices.Sort(effects)
	return slices.Compact(effects)
}
