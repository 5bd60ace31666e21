package record

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"halfspan/workflows/page"
)

func (d *drafter) workflow(task []*step) string {
	first := task[0]
	ids := first.route.Read(first.page)
	fragment, _ := first.route.Fragment.Match("/" + strings.TrimPrefix(fragmentOf(first.page), "/"))
	maps.Copy(ids, fragment)
	starts := map[string]*input{}
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		starts[name] = d.addInput(name, ids[name], nil)
	}
	d.operations(task)

	own, example, steps := block(), block(), sequence()
	name := "task"
	for _, s := range task {
		steps.Content = append(steps.Content, d.taskStep(s, own))
		if len(s.sends) > 0 {
			name = s.sends[0]
		}
	}
	params := inline()
	for _, key := range slices.Sorted(maps.Keys(starts)) {
		if in := starts[key]; in.definition == nil {
			put(params, key, text(d.secrets.from(in.value)))
		} else if in.name != key {
			put(params, key, text("${inputs."+in.name+"}"))
		}
	}
	for _, in := range d.inputs {
		if in.definition != nil {
			put(example, in.name, d.example(in))
		}
	}
	name = unused(cmp.Or(d.target.Workflow, name), func(name string) bool { return get(get(d.root, "workflows"), name) != nil })
	words := strings.ReplaceAll(name, "_", " ")
	entry := block("description", strings.ToUpper(words[:1])+words[1:]+".", "inputs", own)
	if len(params.Content) > 0 {
		put(entry, "start", inline("route", first.route.Name, "params", params))
	}
	put(entry, "steps", steps)
	put(entry, "example", example)

	all := d.section("workflows")
	put(all, name, entry)
	key := all.Content[len(all.Content)-2]
	for _, note := range d.notes {
		key.HeadComment += "# " + decisionMark + ": " + note + "\n"
	}
	if key.HeadComment = strings.TrimSpace(key.HeadComment); len(all.Content) > 2 {
		spaceAbove(key)
	}
	return name
}

func (d *drafter) stepNode(s *step) *node {
	entry := inline(string(s.Action), s.route.Name+"."+d.control(s))
	if s.Action == page.Press {
		put(entry, "key", text(s.Value))
	}
	if s.Accepted {
		put(entry, "dialog", text("accept"))
	}
	return entry
}

// taskStep writes a step. An entry that no field holds is fixed, unless it is a file or a secret,
// which become inputs of the workflow's own.
func (d *drafter) taskStep(s *step, own *node) *node {
	entry, in := d.stepNode(s), s.input
	if in != nil && in.definition == nil && (in.is(page.Upload) || d.isSecret(in)) {
		put(own, in.name, d.define(in))
	}
	switch {
	case in != nil && in.definition != nil:
		put(entry, "input", text(in.name))
	case s.Action == page.Fill || s.Action == page.Select || (s.Action == page.Check && s.Value == "false"):
		put(entry, "value", text(strings.ReplaceAll(s.Value, "${", "$${")))
		if in != nil {
			d.decide(entry, in.name, "no field holds what you entered as it is, so it is fixed")
		}
	}
	sends, times := list(), map[string]int{}
	for _, name := range s.sends {
		times[name]++
	}
	for i, name := range s.sends {
		if times[name] == 1 {
			sends.Content = append(sends.Content, text(name))
		} else if slices.Index(s.sends, name) == i {
			sends.Content = append(sends.Content, inline("operation", name, "times", bare(times[name])))
		}
	}
	if len(sends.Content) == 1 {
		put(entry, "sends", sends.Content[0])
	} else if len(sends.Content) > 1 {
		put(entry, "sends", sends)
	}
	return entry
}
