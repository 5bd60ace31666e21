package record

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"halfspan/supervisor/browser"
	"halfspan/workflows"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

func requestOf(x *browser.Exchange) match.Request {
	return match.Request{Method: x.Method, RawPath: x.URL.EscapedPath(), RawQuery: x.URL.RawQuery, Header: x.Header, Body: x.Body}
}

// listed returns what the site file already makes of a write, or nil.
func (d *drafter) listed(x *browser.Exchange) *workflows.Identified {
	if d.target.Site == nil {
		return nil
	}
	found, refusal := d.site.Identify(requestOf(x))
	if refusal != nil || found.Operation == nil {
		return nil
	}
	return &found
}

// adopt gives the recording's inputs the names and definitions that a listed operation has for them.
func (d *drafter) adopt(found *workflows.Identified) {
	definitions := get(get(get(d.root, "operations"), found.Operation.Name), "inputs")
	for _, name := range slices.Sorted(maps.Keys(found.Values)) {
		value := found.Values[name].Text
		if upload := found.Values[name].File; upload != nil {
			value = upload.Name
		}
		in := d.inputNamed(name)
		if in == nil || !in.equals(value) {
			same := d.byValue[valueKey(value)]
			switch i := slices.IndexFunc(same, func(other *input) bool { return other.definition == nil && other.equals(value) }); {
			case i < 0 && (value == "" || in != nil):
				continue
			case i < 0:
				in = d.addInput(name, value, nil)
			case in != nil:
				in.name = d.inputNames.claim(name)
				in = same[i]
			default:
				in = same[i]
			}
		}
		d.inputNames.taken[name] = true
		in.name, in.definition = name, get(definitions, name)
	}
}

// operations gives every write of the task an operation, which needs a permit.
func (d *drafter) operations(task []*step) {
	for _, s := range task {
		for _, x := range s.writes {
			if found := d.listed(x); found != nil {
				d.adopt(found)
			}
		}
	}
	drafted := map[string]string{}
	for _, s := range task {
		for i, x := range s.writes {
			if found := d.listed(x); found != nil {
				s.sends = append(s.sends, found.Operation.Name)
			} else {
				s.sends = append(s.sends, d.operation(s, x, i == 0, drafted))
			}
			d.learnFrom(x)
		}
	}
}

// learnFrom notes the values that the application made up in answer to a write.
func (d *drafter) learnFrom(x *browser.Exchange) {
	for _, f := range answerOf(x) {
		if idName.MatchString(f.name) || strings.HasPrefix(f.value, "/") {
			d.madeUp[f.value] = true
		}
	}
	if location, err := url.Parse(x.Response.Header.Get("Location")); err == nil {
		for segment := range strings.SplitSeq(location.Path, "/") {
			if number.MatchString(segment) || looksRandom(segment) {
				d.madeUp[segment] = true
			}
		}
	}
}

// operation drafts one, unless drafted, which holds names by form, has the same.
func (d *drafter) operation(s *step, x *browser.Exchange, first bool, drafted map[string]string) string {
	name := identifier(lastWords(d.pattern(x.URL.EscapedPath()).String()), "write")
	if first && s.Action == page.Click {
		name = identifier(d.secrets.from(s.Title), name)
	}
	name = d.operationNames.free(name)
	rules := &ruler{drafter: d, name: name, exchange: x, cause: s}
	decided := len(d.decisions)
	request := rules.request(block())
	var form strings.Builder
	walk(request, func(n *node) { form.WriteString(n.Value + "\x00") })
	if same := drafted[form.String()]; same != "" {
		d.decisions = d.decisions[:decided]
		return same
	}
	drafted[form.String()] = d.operationNames.claim(name)

	inputs := block()
	for _, in := range rules.held {
		put(inputs, in.name, d.define(in))
	}
	line := get(request, "request")
	if d.site.Guards(requestOf(x)) {
		d.decide(line, name, "the file lists or forbids a request like this; its bounds, budget and approval do not apply here")
	}
	operation := block("request", line, "effects", list(name), "inputs", inputs)
	operation.Content = append(operation.Content, request.Content[2:]...)
	if rule := d.success(x); rule != nil {
		put(operation, "succeeds", rule)
	} else {
		d.decide(get(operation, "effects"), name, "its answer does not show that it worked; add a succeeds rule")
	}
	operations := d.section("operations")
	if put(operations, name, operation); len(operations.Content) > 2 {
		spaceAbove(operations.Content[len(operations.Content)-2])
	}
	return name
}

// success drafts a rule from the answer. A page with 200 gives none, since a refusal looks the same.
func (d *drafter) success(x *browser.Exchange) *node {
	status, header := x.Response.Status, x.Response.Header
	if status < http.StatusOK || status >= http.StatusBadRequest || (status == http.StatusOK && !strings.Contains(header.Get("Content-Type"), "json")) {
		return nil
	}
	rule := inline("status", bare(status))
	if location, err := url.Parse(header.Get("Location")); err == nil && strings.HasPrefix(location.Path, "/") {
		put(rule, "location", text(d.receipt(location)))
	}
	answer, _ := parseJSON(x.JSON) // Without it the status must do.
	tests := inline()
	for _, f := range answer.inner {
		switch {
		case answer.shape != object || f.shape >= object || f.value == "" || strings.Contains(f.name, ".") || d.secrets.in(f.value):
		case slices.Contains([]string{"ok", "success"}, f.name) && f.value == "true":
			put(tests, f.name, bare(true))
		case slices.Contains([]string{"id", "uuid"}, f.name):
			put(tests, f.name, text("{"+f.name+"}"))
		case slices.Contains([]string{"redirect", "location", "url"}, f.name) && strings.HasPrefix(f.value, "/") && !strings.ContainsAny(f.value, "?#"):
			put(tests, f.name, text(d.receipt(&url.URL{Path: f.value})))
		}
	}
	if len(tests.Content) > 0 {
		put(rule, "json", tests)
	}
	return rule
}

// receipt turns what differs from one write to the next in an address into parameters.
func (d *drafter) receipt(address *url.URL) string {
	return templateOf(address.EscapedPath(), func(segment, suggested string) string {
		if d.typedWords[identifier(segment, "")] || strings.ContainsAny(segment, "0123456789") || d.hidden("", segment) {
			return suggested
		}
		return ""
	}).String()
}
