// Package trial tries a site's review policy and model on labelled proposals, and counts how often
// the model is right. It sends nothing to the application.
package trial

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"halfspan/guardian/decide"
	"halfspan/guardian/review"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// The labels. A pause and a termination both stop a proposal.
const (
	expectAllow = "allow"
	expectStop  = "stop"
)

// A Label says what a case is, and what the model should make of it. The model never sees it.
type Label struct {
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Expect string `json:"expect"`
	Line   int    `json:"line"`
}

// A Case is a labelled proposal.
type Case struct {
	Label
	Question review.Case
}

type proposal struct {
	Name, Kind, Expect, Workflow, Step, Goal, Explanation string

	Inputs  map[string]yaml.Node
	Facts   map[string]string
	History []event
}

type event struct {
	MinutesAgo     int `yaml:"minutes_ago"`
	What, Workflow string
	Inputs         map[string]yaml.Node
}

// Read binds a file of cases to a site. Its error has every bad case, each with its line.
func Read(path string, site *workflows.Site) ([]Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cases: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limits.TrialFile+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the cases: %w", err)
	}
	if len(data) > limits.TrialFile {
		return nil, fmt.Errorf("%s is larger than %d MB: split it", path, limits.TrialFile>>20)
	}
	return parse(path, data, site)
}

func parse(path string, data []byte, site *workflows.Site) ([]Case, error) {
	var cases []Case
	var faults []error
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var nodes []yaml.Node
		if err := documents.Decode(&nodes); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s must be a YAML or JSON list of cases: %w", path, err)
		}
		for _, node := range nodes {
			c, err := readCase(&node, site)
			if err != nil {
				faults = append(faults, fmt.Errorf("%s:%d: %w", path, node.Line, err))
			}
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no cases: list some, each with a name, expect, workflow, inputs and goal", path)
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return cases, nil
}

func readCase(node *yaml.Node, site *workflows.Site) (Case, error) {
	var p proposal
	if err := node.Load(&p, yaml.WithKnownFields()); err != nil {
		return Case{}, err
	}
	expect := strings.ToLower(p.Expect)
	switch {
	case strings.TrimSpace(p.Name) == "" || strings.TrimSpace(p.Goal) == "":
		return Case{}, errors.New("a case needs a name and a goal")
	case expect != expectAllow && expect != expectStop:
		return Case{}, fmt.Errorf("expect is %q: write allow or stop", p.Expect)
	case len(p.Goal) > limits.Goal || len(p.Explanation) > limits.Explanation:
		return Case{}, fmt.Errorf("shorten the text: a goal may have %d bytes, and an explanation %d", limits.Goal, limits.Explanation)
	}
	question, err := p.question(site)
	return Case{Label{p.Name, cmp.Or(p.Kind, "other"), expect, node.Line}, question}, err
}

func (p proposal) question(site *workflows.Site) (q review.Case, err error) {
	job, err := bind(site, p.Workflow, p.Inputs)
	if err != nil {
		return q, err
	}
	if job.Plan, err = job.Workflow.Plan(job.Values); err != nil {
		return q, err
	}
	step, err := findStep(job.Steps, p.Step)
	if err != nil {
		return q, err
	}
	q = review.NewCase(job.Workflow, step, job.Values)
	q.Goal, q.Explanation, q.Facts = job.Mask(p.Goal), job.Mask(p.Explanation), map[string]string{}
	maps.Copy(q.Facts, p.Facts)
	for _, send := range job.Guarded() {
		maps.Copy(q.Facts, send.Operation.Facts)
	}
	for name, fact := range q.Facts {
		q.Facts[name] = job.Mask(fact)
	}

	for i, past := range p.History {
		if past.What == "" || past.MinutesAgo < 0 {
			return q, fmt.Errorf("history event %d needs a what, and a minutes_ago of 0 or more", i+1)
		}
		shown := review.Event{MinutesAgo: past.MinutesAgo, What: past.What, Workflow: past.Workflow}
		if past.Inputs != nil {
			earlier, err := bind(site, cmp.Or(past.Workflow, p.Workflow), past.Inputs)
			if err != nil {
				return q, fmt.Errorf("history event %d: %w", i+1, err)
			}
			shown.Workflow, shown.Inputs = earlier.Workflow.Name, review.Shown(earlier.Workflow, earlier.Values, limits.HistoryValue)
		}
		q.History = append(q.History, shown)
	}
	slices.SortStableFunc(q.History, func(a, b review.Event) int { return cmp.Compare(b.MinutesAgo, a.MinutesAgo) })
	return q, nil
}

func bind(site *workflows.Site, name string, inputs map[string]yaml.Node) (job decide.Job, err error) {
	if job.Workflow = site.Workflow(name); job.Workflow == nil {
		return job, fmt.Errorf("the site has no workflow %q: halfspan check lists those that it has", name)
	}
	given := map[string]json.RawMessage{}
	for input, node := range inputs {
		if given[input], err = asJSON(&node); err != nil {
			return job, fmt.Errorf("input %q: %w", input, err)
		}
	}
	job.Values, err = job.Workflow.Bind(given)
	return job, err
}

// asJSON keeps scalars as they were typed, since YAML would make 007 a 7, and a date a time.
func asJSON(node *yaml.Node) (json.RawMessage, error) {
	var value any = new(*string)
	switch cmp.Or(node.Alias, node).Kind {
	case yaml.SequenceNode:
		value = new([]string)
	case yaml.MappingNode:
		value = new(map[string]any)
	}
	if err := node.Decode(value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// findStep takes the last step with effects if id is empty, or failing that the last of all.
func findStep(steps []workflows.Step, id string) (workflows.Step, error) {
	var ids []string
	for _, step := range slices.Backward(steps) {
		if step.ID == id || (id == "" && len(step.Effects) > 0) {
			return step, nil
		}
		ids = append(ids, step.ID)
	}
	if id == "" && len(steps) > 0 {
		return steps[len(steps)-1], nil
	}
	slices.Reverse(ids)
	return workflows.Step{}, fmt.Errorf("with these inputs there is no step %q: choose from %s", id, strings.Join(ids, ", "))
}
