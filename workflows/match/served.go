package match

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Hashes are the values that an application served for unchanged fields, by field.
type Hashes map[string]string

// Served hashes the pattern's unchanged fields as they stand in a served document. within picks a
// form by id or name in HTML, or an object by dotted path in JSON.
func (p *Pattern) Served(contentType string, body []byte, within string) (Hashes, error) {
	var names []string
	p.Walk(func(rule *Rule) {
		if rule.Kind == Unchanged {
			names = append(names, rule.Served)
		}
	})
	if strings.Contains(strings.ToLower(contentType), "json") {
		return p.servedJSON(body, within, names)
	}
	document, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("reading the served page: %w", err)
	}
	return servedForm(document, within, names)
}

func (p *Pattern) servedJSON(body []byte, within string, names []string) (Hashes, error) {
	root, refusal := parseServedJSON(body)
	if refusal != nil {
		return nil, refusal
	}
	if root = root.at(within); root == nil {
		return nil, fmt.Errorf("the served JSON has nothing at %s", within)
	}
	hashes := Hashes{}
	for _, name := range names {
		var nodes []*node
		if n := root.at(name); n != nil && p.Encoding != JSON && n.scalar() {
			nodes = []*node{{text: n.text}}
		} else if n != nil {
			nodes = []*node{n}
		}
		hashes[name] = hashNodes(nodes)
	}
	return hashes, nil
}

// servedForm reads the form that has the most of the named controls. Forms that tie must agree.
func servedForm(document *html.Node, within string, names []string) (Hashes, error) {
	var best Hashes
	most, tied := 0, false
	for _, controls := range formControls(document, within) {
		hashes, found := Hashes{}, 0
		for _, name := range names {
			var nodes []*node
			for _, control := range controls[name] {
				for _, value := range submitted(control) {
					nodes = append(nodes, &node{text: value})
				}
			}
			hashes[name] = hashNodes(nodes)
			found += min(1, len(controls[name]))
		}
		if found > most {
			best, most, tied = hashes, found, false
		} else if found == most && !maps.Equal(best, hashes) {
			tied = true
		}
	}
	switch {
	case best == nil:
		return nil, errors.New("the served page has no form with the unchanged fields")
	case tied:
		return nil, errors.New("several forms on the served page have the unchanged fields; name one with baseline.within")
	}
	return best, nil
}

// formControls returns each form's controls by name.
func formControls(document *html.Node, within string) map[*html.Node]map[string][]*html.Node {
	byID := map[string]*html.Node{}
	var controls []*html.Node
	for n := range document.Descendants() {
		if id := attribute(n, "id"); n.DataAtom == atom.Form && byID[id] == nil {
			byID[id] = n
		}
		if (n.DataAtom == atom.Input || n.DataAtom == atom.Textarea || n.DataAtom == atom.Select) && ancestor(n, atom.Template) == nil {
			controls = append(controls, n)
		}
	}
	forms := map[*html.Node]map[string][]*html.Node{}
	for _, control := range controls {
		form := ancestor(control, atom.Form)
		if id := attribute(control, "form"); id != "" {
			form = byID[id]
		}
		if form == nil || (within != "" && within != attribute(form, "id") && within != attribute(form, "name")) {
			continue
		}
		if forms[form] == nil {
			forms[form] = map[string][]*html.Node{}
		}
		name := attribute(control, "name")
		forms[form][name] = append(forms[form][name], control)
	}
	return forms
}

// submitted returns what a browser sends for a control that nobody touched.
func submitted(control *html.Node) []string {
	kind := strings.ToLower(attribute(control, "type"))
	fieldset := ancestor(control, atom.Fieldset)
	switch {
	case has(control, "disabled") || (fieldset != nil && has(fieldset, "disabled")):
		return nil
	case control.DataAtom == atom.Textarea:
		return []string{textOf(control)}
	case control.DataAtom == atom.Select:
		return selected(control)
	case kind == "checkbox" || kind == "radio":
		if !has(control, "checked") {
			return nil
		}
		if !has(control, "value") {
			return []string{"on"}
		}
	case kind == "submit" || kind == "button" || kind == "reset" || kind == "image":
		return nil
	}
	return []string{attribute(control, "value")}
}

func selected(control *html.Node) []string {
	var enabled, chosen []string
	for option := range control.Descendants() {
		if option.DataAtom != atom.Option || has(option, "disabled") {
			continue
		}
		value := attribute(option, "value")
		if !has(option, "value") {
			value = strings.Join(strings.Fields(textOf(option)), " ")
		}
		if enabled = append(enabled, value); has(option, "selected") {
			chosen = append(chosen, value)
		}
	}
	switch {
	case has(control, "multiple"):
		return chosen
	case len(chosen) > 0:
		return chosen[len(chosen)-1:]
	}
	return enabled[:min(1, len(enabled))]
}

func ancestor(n *html.Node, kind atom.Atom) *html.Node {
	for above := range n.Ancestors() {
		if above.DataAtom == kind {
			return above
		}
	}
	return nil
}

func has(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for below := range n.Descendants() {
		if below.Type == html.TextNode {
			text.WriteString(below.Data)
		}
	}
	return text.String()
}

func hashNodes(nodes []*node) string {
	hash := sha256.New()
	for _, n := range nodes {
		n.writeCanonical(hash)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// writeCanonical ignores what a page changes when it sends a value back: the order of an object's
// names, zeros at the end of a number, and a form's line ends.
func (n *node) writeCanonical(out io.Writer) {
	text := n.text
	if n.kind == Plain {
		text = unixLines(text)
	} else if number, ok := ParseNumber(text); ok && n.kind == Number {
		text = number.String()
	}
	_, _ = fmt.Fprintf(out, "%d %d %d:%s", n.kind, cmp.Or(len(n.items), len(n.fields.names)), len(text), text)
	for _, item := range n.items {
		item.writeCanonical(out)
	}
	for _, name := range slices.Sorted(slices.Values(n.fields.names)) {
		_, _ = fmt.Fprintf(out, "%d:%s", len(name), name)
		n.fields.get(name)[0].writeCanonical(out)
	}
}
