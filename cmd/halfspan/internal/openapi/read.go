package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

type description struct {
	*openapi3.T
	// typed holds the file's numbers as written, under the float that the library reads each as.
	typed map[float64]span
}

// A span is the least and the greatest of the numbers that share a float.
type span struct{ low, high decimal.Decimal }

var numeral = regexp.MustCompile(`-?\d+(\.\d+)?([eE][-+]?\d{1,2}\b)?`)

func read(r io.Reader) (*description, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limits.APIDescription+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limits.APIDescription {
		return nil, fmt.Errorf("the description is larger than %d MB; split it", limits.APIDescription>>20)
	}
	document, err := load(data)
	if err != nil {
		return nil, errors.New(printable(err.Error()))
	}
	d := &description{document, map[float64]span{}}
	for _, text := range numeral.FindAllString(string(data), -1) {
		if len(text) > limits.Digits {
			continue
		}
		float, _ := strconv.ParseFloat(text, 64) // The pattern and the length keep it in range.
		number := decimal.RequireFromString(text)
		known, seen := d.typed[float]
		if !seen {
			known = span{number, number}
		}
		d.typed[float] = span{decimal.Min(known.low, number), decimal.Max(known.high, number)}
	}
	return d, nil
}

// load reads either version. The library's loader follows no reference to a file or a URL.
func load(data []byte) (*openapi3.T, error) {
	var top map[string]any
	if !utf8.Valid(data) {
		return nil, errors.New("the description is not UTF-8; save it as UTF-8")
	}
	if asJSON := json.Unmarshal(data, &top); asJSON != nil {
		if asYAML := yaml.Unmarshal(data, &top); asYAML != nil {
			return nil, fmt.Errorf("this is no description in JSON or YAML: %w", syntaxFault(data, asJSON, asYAML))
		}
	}
	var document *openapi3.T
	var err error
	switch {
	case top["openapi"] != nil:
		document, err = openapi3.NewLoader().LoadFromData(data)
	case top["swagger"] != nil:
		var old openapi2.T
		if err = openapi2.UnmarshalFromData(data, &old); err == nil {
			prepare(&old)
			document, err = openapi2conv.ToV3(&old)
		}
	default:
		return nil, errors.New("the file has no openapi or swagger key; give an OpenAPI 3 or Swagger 2 description")
	}
	if err != nil {
		return nil, fmt.Errorf("the description must be valid, with all that it refers to in this one file: %w", err)
	}
	return document, nil
}

// syntaxFault picks the error of the format that the file seems to be in.
func syntaxFault(data []byte, asJSON, asYAML error) error {
	if fault, ok := errors.AsType[*json.SyntaxError](asJSON); ok && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:fault.Offset], []byte("\n")), fault)
	}
	return fmt.Errorf("%w; %s", asYAML, workflows.SyntaxHint(asYAML.Error()))
}

// prepare keeps what the conversion would lose: in Swagger 2, a list is joined by commas
// and form fields go in a form, unless the description says otherwise.
func prepare(old *openapi2.T) {
	parameters := slices.Collect(maps.Values(old.Parameters))
	for _, item := range old.Paths {
		if item == nil {
			continue
		}
		for _, o := range item.Operations() {
			mendResponses(o)
			own := slices.Concat(item.Parameters, o.Parameters)
			inForm := slices.ContainsFunc(own, func(p *openapi2.Parameter) bool { return p != nil && p.In == "formData" })
			if inForm && len(o.Consumes) == 0 && !slices.Contains(old.Consumes, "multipart/form-data") {
				o.Consumes = []string{"application/x-www-form-urlencoded"}
			}
			parameters = append(parameters, own...)
		}
	}
	for _, p := range parameters {
		if p != nil {
			p.CollectionFormat = cmp.Or(p.CollectionFormat, "csv")
		}
	}
}

// mendResponses reads a response that refers straight to a schema as one with that body.
// Generators write these, and they can mean nothing else.
func mendResponses(o *openapi2.Operation) {
	if o.Responses == nil {
		return
	}
	for _, response := range o.Responses.Map() {
		if response != nil && strings.HasPrefix(response.Ref, "#/definitions/") {
			*response = openapi2.Response{Schema: &openapi2.SchemaRef{Ref: response.Ref}}
		}
	}
}
