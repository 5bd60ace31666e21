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
	routes      map[string][]*route // by literalPath
	inputs      []*input
	byValue     map[string][]*input // by valueKey
	typedWords  map[string]bool     // each entry, as an address would spell it
	madeUp      map[string]bool     // the ids and paths in answers to the task's writes so far
	decisions   []string
	notes       []string // decisions that belong to no line

	routeNames, operationNames, inputNames namespace
}

func newDrafter(recording browser.Recording, target Target) *drafter {
	site := cmp.Or(target.Site, &workflows.Site{})
	d := &drafter{
		recording: recording, target: target, site: site, upstream: originOf(target.Address), secrets: secretsOf(recording),
		routes: map[string][]*route{}, byValue: map[string][]*input{}, typedWords: map[string]bool{}, madeUp: map[string]bool{},
		routeNames: newNamespace(), operationNames: newNamespace(slices.Collect(maps.Keys(site.Operations))...), inputNames: newNamespace(reserved...),
	}
	for _, r := range site.Routes {
		r.Name, r.Controls = d.routeNames.claim(r.Name), slices.Clone(r.Controls)
		d.know(newRoute(r))
	}
	return d
}

// Draft adds one workflow, and whatever it lacks, to a site file. It changes nothing that is there.
func Draft(recording browser.Recording, target Target) (Result, error) {
	d := newDrafter(recording, target)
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
		rules := &ruler{drafter: d, name: d.operationNames.claim("renew_sign_in"), exchange: x}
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
