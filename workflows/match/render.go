package match

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

var ordinaryHeaders = PassingHeaders()

// Render writes the request that has the pattern's form and these bound values, the same one every
// time. It leaves out each optional field that holds none of them. Its errors quote no value.
func (p *Pattern) Render(values Values) (Request, error) {
	r := &renderer{pattern: p, values: values}
	request, err := r.request()
	if err = cmp.Or(r.err, err); err != nil {
		return Request{}, err
	}
	// Some values cannot be written, such as an item that holds its list's separator.
	m, refusal := p.Match(Read(request), ordinaryHeaders)
	if refusal == nil {
		refusal = m.Check(values, "", nil)
	}
	if refusal != nil {
		return Request{}, errors.New("these inputs cannot be written as a request. " + refusal.Cause)
	}
	return request, nil
}

// A renderer makes the nodes that a walker would accept, and keeps the first error.
type renderer struct {
	pattern *Pattern
	values  Values
	inJSON  bool
	// list and item are set inside the rule for a list's items.
	list *Input
	item string
	err  error
}

func (r *renderer) request() (Request, error) {
	p := r.pattern
	request, params := Request{Method: p.Method, Header: http.Header{}}, map[string]string{}
	for _, f := range p.Params {
		for _, n := range r.present(place{"path parameter", f.Name}, f.Rule) {
			params[f.Name] = n.text
		}
	}
	request.RawQuery = writePairs(r.object(place{kind: "query field"}, p.Query))
	for _, f := range p.Headers {
		at := place{"header", f.Name}
		for _, n := range r.field(at, f.Rule) {
			if strings.Contains(n.text, "\n") || n.text != strings.Trim(n.text, " \t") {
				return request, fmt.Errorf("the %s of %s cannot hold a line break, or start or end with a space", at, p.Name)
			}
			request.Header.Add(f.Name, n.text)
		}
	}
	var err error
	if request.RawPath, err = p.Path.Fill(params); err != nil {
		return request, err
	}
	contentType := cmp.Or(p.ContentType, mediaTypes[p.Encoding])
	switch p.Encoding {
	case Form:
		request.Body = []byte(writePairs(r.object(place{kind: "field"}, p.Body.Fields)))
	case Multipart:
		request.Body, contentType, err = writeParts(r.object(place{kind: "field"}, p.Body.Fields))
	case JSON:
		r.inJSON = true
		request.Body, err = writeJSON(r.present(place{kind: "JSON field"}, p.Body)[0])
	case Raw:
		for _, n := range r.field(place{kind: "body"}, p.Body) {
			request.Body = []byte(n.text)
		}
	case Empty:
	}
	if contentType != "" && request.Header["Content-Type"] == nil {
		request.Header.Set("Content-Type", contentType)
	}
	return request, err
}

func (r *renderer) object(at place, rules Fields) *node {
	n := &node{kind: object}
	for _, f := range rules {
		for _, value := range r.field(at.inside(f.Name), f.Rule) {
			n.fields.add(f.Name, value)
		}
	}
	return n
}

// field returns every appearance of one name.
func (r *renderer) field(at place, rule *Rule) []*node {
	if r.omits(rule) {
		return nil
	}
	return r.present(at, rule)
}

func (r *renderer) omits(rule *Rule) bool {
	mayLack := rule.Optional || (rule.Input != nil && (rule.Empty == "" || rule.repeats()))
	given := false
	rule.Walk(func(inner *Rule) {
		for _, ref := range inner.Text.refs {
			name := ref.Name
			if inner.Input != nil {
				name = inner.Input.Name
			}
			_, has := r.values[name]
			given = given || has || (name == "" && r.list != nil && rule.Input == nil)
		}
	})
	return rule.Kind == Absent || (mayLack && !given)
}

// present is field for one that must be there. In JSON, one that repeats is an array.
func (r *renderer) present(at place, rule *Rule) []*node {
	nodes := r.appearances(at, rule)
	if r.inJSON && rule.repeats() {
		return []*node{{kind: array, items: nodes}}
	}
	return nodes
}

func (r *renderer) appearances(at place, rule *Rule) []*node {
	switch {
	case rule.Kind == Absent:
		return nil
	case rule.Kind == Const:
		return []*node{{kind: rule.ValueKind, text: rule.Value}}
	case rule.Kind == Object:
		return []*node{r.object(at, rule.Fields)}
	case rule.Kind == Sequence:
		return r.sequence(at, rule.Positions)
	case rule.Kind == Composed:
		return []*node{{kind: Quoted, text: rule.withLineEnds(rule.Text.Render(r.values, nil, ""))}}
	case rule.Kind == Carries && rule.Input != nil:
		return r.carried(at, rule)
	case rule.Kind == Carries && r.list != nil:
		return []*node{rule.write(r.list.Items, r.item)}
	}
	r.err = cmp.Or(r.err, fmt.Errorf("no input gives the %s of %s, so the agent must submit the request itself", at, r.pattern.Name))
	return nil
}

// sequence leaves positions out only at the end, since a gap would move those after it.
func (r *renderer) sequence(at place, positions []*Rule) []*node {
	end := len(positions)
	for end > 0 && r.omits(positions[end-1]) && (end > 1 || r.inJSON) {
		end--
	}
	var nodes []*node
	for i, rule := range positions[:end] {
		here := at.inside(strconv.Itoa(i))
		switch {
		case rule.Repeat > 0:
			nodes = append(nodes, r.appearances(here, rule)...)
		case r.inJSON && rule.Input != nil && r.omits(rule):
			nodes = append(nodes, &node{kind: Null})
		default:
			nodes = append(nodes, r.present(here, rule)...)
		}
	}
	return nodes
}

func (r *renderer) carried(at place, rule *Rule) []*node {
	in := rule.Input
	value, given := r.values[in.Name]
	switch {
	case rule.Checkbox != nil && value.Text == "true":
		return []*node{typed(*rule.Checkbox, rule.Unquoted)}
	case rule.Checkbox != nil:
		return nil
	case rule.repeats():
		return r.items(at, rule, value.List)
	case !given, value.empty() && (in.Type == List || (rule.Empty != "" && rule.Map == nil)):
		return []*node{typed(rule.Empty, rule.Unquoted)}
	case in.Type == List:
		var texts []string
		for _, item := range r.items(at, rule, value.List) {
			texts = append(texts, item.text)
		}
		return []*node{{kind: Quoted, text: strings.Join(texts, rule.Join)}}
	}
	return []*node{rule.write(in, value.Text)}
}

func (r *renderer) items(at place, rule *Rule, list []string) []*node {
	outerList, outerItem := r.list, r.item
	var nodes []*node
	for _, item := range list {
		if rule.Items == nil {
			nodes = append(nodes, rule.write(rule.Input.Items, item))
			continue
		}
		r.list, r.item = rule.Input, item
		nodes = append(nodes, r.present(at, rule.Items)...)
	}
	r.list, r.item = outerList, outerItem
	return nodes
}

// write is the reverse of walker.read.
func (r *Rule) write(in *Input, text string) *node {
	if r.Map != nil {
		text = r.Map[text]
	}
	switch {
	case !r.Text.bare():
		text = r.Text.literals[0] + text + r.Text.literals[1]
	case r.Map != nil:
		return typed(text, r.Unquoted)
	case in.Numeric() || in.Type == Boolean:
		return typed(text, []string{text})
	case plainNumber.MatchString(text):
		return typed(text, in.Unquoted)
	}
	return &node{kind: Quoted, text: r.withLineEnds(text)}
}

func (r *Rule) withLineEnds(text string) string {
	if r.LineEnds == CRLF {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// typed makes text a JSON number or boolean if it is among the unquoted, and otherwise a string.
func typed(text string, unquoted []string) *node {
	switch {
	case !slices.Contains(unquoted, text):
	case text == "true" || text == "false":
		return &node{kind: Bool, text: text}
	case plainNumber.MatchString(text):
		return &node{kind: Number, text: text}
	}
	return &node{kind: Quoted, text: text}
}
