package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"

	"halfspan/workflows/limits"
)

// A drafter makes one operation.
type drafter struct {
	*description
	inputs, rules *node
	taken         names
	notes         []string
	fields        int
}

var effectVerbs = map[string]string{http.MethodPost: "creates", http.MethodPut: "sets", http.MethodPatch: "changes", http.MethodDelete: "deletes"}

func (d *description) operation(e endpoint, all []endpoint) (*node, []string, error) {
	o := &drafter{description: d, inputs: block(), rules: &node{Kind: yaml.SequenceNode}, taken: names{}}
	parameters := e.parameters()
	path, err := o.path(e, parameters, all)
	if err != nil {
		return nil, nil, err
	}
	request := block()
	if err := errors.Join(o.head(request, parameters), o.body(request, e)); err != nil {
		return nil, nil, err
	}
	statuses, answers := successes(e)
	if len(statuses.Content) == 0 {
		return nil, nil, errors.New("it describes no 2xx response")
	}

	operation := set(block(), "api", bare(true))
	set(operation, "request", text(e.method+" "+path))
	setIfAny(operation, "description", summary(cmp.Or(e.Summary, e.Description)))
	if verb, writes := effectVerbs[e.method]; writes {
		set(operation, "effects", sequence(text(identifier(verb+"_"+e.resource()))))
	}
	if e.method == http.MethodDelete {
		set(operation, "approval", bare(true))
	}
	setIfAny(operation, "inputs", o.inputs)
	operation.Content = append(operation.Content, request.Content...)
	setIfAny(operation, "rules", o.rules)
	set(operation, "succeeds", set(inline(), "status", statuses))
	o.returns(operation, answers)
	return operation, o.notes, nil
}

// resource is the path's last fixed word.
func (e endpoint) resource() string {
	for _, segment := range slices.Backward(e.segments) {
		if segment != "" && !strings.Contains(segment, "{") {
			return words(segment)
		}
	}
	return "resource"
}

// parameters are the operation's own, and those of its path that it does not replace.
func (e endpoint) parameters() []*openapi3.Parameter {
	var parameters []*openapi3.Parameter
	seen := map[[2]string]bool{}
	for _, ref := range slices.Concat(e.Parameters, e.shared) {
		if ref != nil && ref.Value != nil && !seen[[2]string{ref.Value.In, ref.Value.Name}] {
			seen[[2]string{ref.Value.In, ref.Value.Name}] = true
			parameters = append(parameters, ref.Value)
		}
	}
	return parameters
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// path goes first, so that its inputs keep their names: delegations bound inputs by name.
func (o *drafter) path(e endpoint, parameters []*openapi3.Parameter, all []endpoint) (string, error) {
	var failure error
	textInputs := map[string]string{}
	path := placeholder.ReplaceAllStringFunc(e.path, func(whole string) string {
		f := field{name: whole[1 : len(whole)-1], required: true}
		i := slices.IndexFunc(parameters, func(p *openapi3.Parameter) bool { return p.In == openapi3.ParameterInPath && p.Name == f.name })
		if i >= 0 {
			f.schema, f.description = merged(parameters[i].Schema), parameters[i].Description
		}
		if i < 0 || kind(f.schema) == "array" || cmp.Or(parameters[i].Style, "simple") != "simple" {
			failure = fmt.Errorf("the path parameter %q is not described as one plain value", f.name)
			return whole
		}
		name, err := o.input(f)
		if err != nil {
			failure = fmt.Errorf("the path parameter %q %w", f.name, err)
		} else if kind(f.schema) == "string" {
			textInputs[whole] = name
		}
		return "{" + name + "}"
	})
	for _, other := range all {
		if other.method == e.method && len(other.segments) == len(e.segments) {
			o.keepFrom(e, other, textInputs)
		}
	}
	return path, failure
}

// keepFrom stops inputs from spelling another operation's path, as /users/{name} can /users/export.
func (o *drafter) keepFrom(e, other endpoint, textInputs map[string]string) {
	var differs []string
	for i, theirs := range other.segments {
		ours := e.segments[i]
		switch fixed := !strings.Contains(theirs, "{"); {
		case ours == theirs, !fixed && strings.Contains(ours, "{"):
		case fixed && textInputs[ours] != "":
			differs = append(differs, fmt.Sprintf("!inputs.%s.matches(%q)", textInputs[ours], "(?i)^"+regexp.QuoteMeta(theirs)+"$"))
		default:
			return
		}
	}
	if len(differs) > 0 {
		o.require(strings.Join(differs, " || "), "That path belongs to "+other.name+".")
	}
}

func (o *drafter) require(condition, otherwise string) {
	o.rules.Content = append(o.rules.Content, set(set(inline(), "require", text(condition)), "else", text(otherwise)))
}

var separators = map[string]string{"form": ",", "simple": ",", "spaceDelimited": " ", "pipeDelimited": "|"}

func (o *drafter) head(request *node, parameters []*openapi3.Parameter) error {
	query, headers := block(), block()
	for _, p := range parameters {
		f := field{name: p.Name, description: p.Description, schema: merged(p.Schema), required: p.Required}
		if method, err := p.SerializationMethod(); err == nil && (!method.Explode || p.In == openapi3.ParameterInHeader) {
			f.join = separators[method.Style]
		}
		var err error
		switch {
		case p.In == openapi3.ParameterInQuery:
			err = o.add(query, f)
		case p.In == openapi3.ParameterInHeader && p.Required && !o.isCredential(p.Name):
			err = o.add(headers, f)
		case p.In == openapi3.ParameterInHeader:
			o.notes = append(o.notes, fmt.Sprintf("the header %q is not offered", p.Name))
		case p.In == openapi3.ParameterInCookie:
			err = o.omit(f, errors.New("is a cookie"))
		case p.In != openapi3.ParameterInPath:
			err = o.omit(f, fmt.Errorf("is in %q, and not in query, header or path", p.In))
		}
		if err != nil {
			return err
		}
	}
	setIfAny(request, "query", query)
	setIfAny(request, "headers", headers)
	return nil
}

func (o *drafter) body(request *node, e endpoint) error {
	if e.RequestBody == nil || e.RequestBody.Value == nil {
		return nil
	}
	body := e.RequestBody.Value
	key, mediaType := encodingOf(body.Content)
	whole := field{name: "body", required: body.Required, encoding: key}
	if key == "" || e.method == http.MethodGet || e.method == http.MethodHead {
		return o.omit(whole, errors.New("is not JSON or a form in a write"))
	}
	if whole.schema = merged(body.Content[mediaType].Schema); len(whole.schema.Properties) == 0 {
		return o.omit(whole, errors.New("is not an object with named fields"))
	}
	fields, err := o.members(whole)
	if err != nil {
		return err
	}
	set(request, key, fields)
	if key == "json" && strings.HasSuffix(mediaType, "+json") && !strings.Contains(mediaType, "*") {
		set(request, "content_type", text(mediaType))
	}
	return nil
}

// encodingOf picks a media type, and the site file's key for it.
func encodingOf(content openapi3.Content) (key, mediaType string) {
	offered := slices.Sorted(maps.Keys(content))
	for _, choice := range [][2]string{{"json", "application/json"}, {"json", "+json"}, {"form", "x-www-form-urlencoded"}, {"multipart", "multipart/form-data"}, {"json", "*/*"}} {
		for _, mediaType := range offered {
			if content[mediaType] != nil && strings.Contains(mediaType, choice[1]) {
				return choice[0], mediaType
			}
		}
	}
	return "", ""
}

func (o *drafter) members(object field) (*node, error) {
	fields := block()
	for _, name := range slices.Sorted(maps.Keys(object.schema.Properties)) {
		schema := merged(object.schema.Properties[name])
		if schema.ReadOnly {
			continue
		}
		f := field{
			name: name, parents: object.inside, schema: schema, encoding: object.encoding,
			required: slices.Contains(object.schema.Required, name), inside: append(slices.Clone(object.inside), name),
		}
		if err := o.add(fields, f); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// add gives a field its rule, or leaves it out. It fails if the request cannot do without it.
func (o *drafter) add(fields *node, f field) error {
	if o.fields++; o.fields > limits.ImportedFields || len(f.parents) >= limits.ImportedDepth {
		return o.omit(f, errors.New("is past the most fields or levels that are drafted"))
	}
	if f.encoding == "json" && f.required && len(f.schema.Properties) > 0 && !o.isCredential(f.name) {
		members, err := o.members(f)
		if err == nil {
			set(fields, f.name, set(block(), "fields", members))
		}
		return err
	}
	name, err := o.input(f)
	if err != nil {
		return o.omit(f, err)
	}
	rule := set(inline(), "input", text(name))
	if f.join != "" && kind(f.schema) == "array" {
		set(rule, "join", text(f.join))
	}
	if !f.required {
		set(rule, "optional", bare(true))
	}
	set(fields, f.name, rule)
	return nil
}

func (o *drafter) omit(f field, why error) error {
	if f.required {
		return fmt.Errorf("it needs %q, which %w", f.path("."), why)
	}
	o.notes = append(o.notes, fmt.Sprintf("%q is not offered: it %v", f.path("."), why))
	return nil
}

// successes returns the 2xx statuses, and the schemas of their JSON bodies.
func successes(e endpoint) (statuses *node, answers openapi3.SchemaRefs) {
	statuses = sequence()
	responses := e.Responses.Map()
	var codes []int
	for _, key := range slices.Sorted(maps.Keys(responses)) {
		if code, _ := strconv.Atoi(key); code/100 == 2 {
			codes = append(codes, code)
		} else if strings.EqualFold(key, "2XX") {
			codes = append(codes, http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent)
		} else {
			continue
		}
		if response := responses[key]; response != nil && response.Value != nil {
			if key, mediaType := encodingOf(response.Value.Content); key == "json" {
				answers = append(answers, response.Value.Content[mediaType].Schema)
			}
		}
	}
	slices.Sort(codes)
	for _, code := range slices.Compact(codes) {
		statuses.Content = append(statuses.Content, bare(code))
	}
	return statuses, answers
}
