package record

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"halfspan/supervisor/browser"
	"halfspan/workflows"
	"halfspan/workflows/page"
)

// A Target is what a recording is drafted for.
type Target struct {
	Address  *url.URL        // that the recording opened
	Site     *workflows.Site // to add to, or nil
	Workflow string          // or empty
}

// A Result is a whole site file.
type Result struct {
	YAML     []byte
	Workflow string
	// Decisions are the guesses that the file marks for its owner.
	Decisions []string
	// Secrets are the names that the sign-in asks a secrets file for.
	Secrets []string
}

const decisionMark = "DECIDE"

type drafter struct {
	recording browser.Recording
	target    Target
	site      *workflows.Site // empty for a new file
	upstream  string
	secrets   secrets
	root      *node

	loginHeader string
	renewal     *browser.Exchange
	routes      []*route
	inputs      []*input
	answers     []field // to the task's writes so far
	decisions   []string
	notes       []string // decisions that belong to no line
}

// Draft adds one workflow, and whatever it lacks, to a site file. It changes nothing that is there.
func Draft(recording browser.Recording, target Target) (Result, error) {
	d := &drafter{recording: recording, target: target, site: cmp.Or(target.Site, &workflows.Site{}), upstream: originOf(target.Address), secrets: secretsOf(recording)}
	document, err := d.open()
	if err != nil {
		return Result{}, err
	}
	if recording.Truncated {
		d.note("The recording grew too large, and lacks its end. Record a shorter task.")
	}
	signIn, rest := d.splitSignIn(d.timeline())
	task := d.task(rest)
	if len(task) == 0 {
		return Result{}, errors.New("no task was recorded at " + d.upstream + ": sign in if need be, and do the task before you close the window")
	}

	var result Result
	d.loginHeader = d.site.Login.Header
	for _, s := range d.site.Login.Steps {
		if s.Secret != "" {
			result.Secrets = append(result.Secrets, s.Secret)
		}
	}
	if signIn != nil && len(d.site.Login.Steps) == 0 && d.listed(signIn.write) == nil {
		d.loginHeader = cmp.Or(d.loginHeader, signIn.header)
		d.section("login")
		result.Secrets = d.writeSignIn(signIn, d.signInRoutes(signIn, task))
		for _, x := range signIn.steps[len(signIn.steps)-1].writes[1:] {
			d.leaveOut(x, "followed the sign-in")
		}
	}
	if x := d.renewal; x != nil && d.listed(x) == nil {
		rules := &ruler{drafter: d, name: d.operationName("renew_sign_in"), exchange: x}
		request := rules.request(block())
		d.decide(get(request, "request"), rules.name, "it seems only to renew the login, so it needs no permit")
		put(d.section("unguarded"), rules.name, request)
	}
	d.taskRoutes(task)
	d.gatherInputs(task)
	result.Workflow = d.workflow(task)
	result.Decisions = slices.Concat(d.decisions, d.notes)
	result.YAML, err = render(document)
	return result, err
}

func (d *drafter) open() (*node, error) {
	if d.target.Site == nil {
		origin := text("http://127.0.0.1:8080")
		if d.target.Address.Port() == "8080" {
			origin.Value = "http://127.0.0.1:8081"
		}
		name := text(d.target.Address.Hostname())
		name.LineComment, origin.LineComment = "# the name that approvers see", "# what browsers see"
		d.root = block("site", name, "origin", origin, "upstream", d.upstream)
		return d.root, nil
	}
	source, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), d.site.Source)
	source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")) // The parser reads a CRLF after a comment as two lines.
	var document node
	if err := errors.Join(err, yaml.Unmarshal(source, &document)); err != nil {
		return nil, err
	}
	d.root = document.Content[0]
	keepBlankLines(d.root, source)
	for _, r := range d.site.Routes {
		r.Controls = slices.Clone(r.Controls)
		d.routes = append(d.routes, &route{Route: r})
	}
	return &document, nil
}

// section returns a top-level mapping, to add to.
func (d *drafter) section(key string) *node {
	missing := get(d.root, key) == nil
	found := section(d.root, key)
	if missing {
		spaceAbove(d.root.Content[len(d.root.Content)-2])
	}
	return found
}

// decide marks a value as a guess that the owner must judge.
func (d *drafter) decide(n *node, subject, question string) *node {
	n.LineComment = "# " + decisionMark + ": " + question
	d.decisions = append(d.decisions, oneLine(subject)+": "+question)
	return n
}

func (d *drafter) note(text string) {
	if text = oneLine(d.secrets.from(text)); !slices.Contains(d.notes, text) {
		d.notes = append(d.notes, text)
	}
}

// oneLine keeps a page's text from breaking out of a comment, or steering a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
}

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
