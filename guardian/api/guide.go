package api

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"text/template"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

//go:embed agent.md
var guideText string

var guideTemplate = template.Must(template.New("agent.md").Funcs(template.FuncMap{
	"line": func(text string) string { return strings.Join(strings.Fields(text), " ") },
	"json": func(value any) (string, error) {
		encoded, err := json.Marshal(value)
		return string(encoded), err
	},
}).Parse(guideText))

// guideData is the manifest, with what an agent needs to make the pages' requests itself.
type guideData struct {
	protocol.Manifest
	site *workflows.Site
}

func guide(c *call) error {
	var text bytes.Buffer
	if err := guideTemplate.Execute(&text, guideData{c.site.Manifest(), c.site.File}); err != nil {
		return err
	}
	c.send("text/markdown; charset=utf-8", text.Bytes())
	return nil
}

// Route returns the named route.
func (g guideData) Route(name string) page.Route {
	route, _ := g.site.Route(name)
	return route
}

type guideStep struct {
	protocol.Step
	Path     page.Template
	Locator  page.Locator
	Requests []guideRequest
}

type guideRequest struct {
	protocol.Send
	Fields string
}

// Step adds where a step's control is, and what its requests hold.
func (g guideData) Step(step protocol.Step) guideStep {
	route := g.Route(step.Route)
	control, _ := route.Control(step.Control)
	described := guideStep{Step: step, Path: route.Path, Locator: control.Locator}
	for _, send := range step.Sends {
		described.Requests = append(described.Requests, guideRequest{send, describeRequest(g.site.Operations[send.Operation].Request)})
	}
	return described
}

func describeRequest(request *match.Pattern) string {
	var parts []string
	describe := func(place string, fields match.Fields) {
		if len(fields) > 0 {
			parts = append(parts, place+" "+describeFields(fields))
		}
	}
	describe("query", request.Query)
	describe("headers", request.Headers)
	if request.Body != nil && len(request.Body.Fields) > 0 {
		describe(string(request.Encoding), request.Body.Fields)
	} else if request.Body != nil {
		parts = append(parts, string(request.Encoding)+" body "+describeRule(request.Body))
	}
	return strings.Join(parts, "; ")
}

func describeFields(fields match.Fields) string {
	var described []string
	for _, field := range fields {
		if field.Kind != match.Absent {
			described = append(described, fmt.Sprintf("`%s` (%s)", field.Name, describeRule(field.Rule)))
		}
	}
	return strings.Join(described, ", ")
}

func describeRule(rule *match.Rule) string {
	switch {
	case rule.Kind == match.Const:
		return fmt.Sprintf("exactly %q", rule.Value)
	case rule.Input != nil:
		return "input " + rule.Input.Name
	case rule.Kind == match.Carries || rule.Kind == match.Composed:
		return "as the page makes it from the inputs"
	case len(rule.Fields) > 0:
		return describeFields(rule.Fields)
	case len(rule.Positions) > 0:
		positions := make([]string, len(rule.Positions))
		for i, position := range rule.Positions {
			positions[i] = describeRule(position)
		}
		return strings.Join(positions, ", then ")
	}
	return "as the page gives it"
}
