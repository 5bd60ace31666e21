package openapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

const version3 = `openapi: 3.0.3
info: {title: Shop, version: "1"}
servers: [{url: "https://shop.example/{v}", variables: {v: {default: v1}}}]
paths:
  /orders/{order-id}:
    parameters: [{name: order-id, in: path, required: true, schema: {type: integer, maximum: 9007199254740993}}]
    delete: {operationId: cancel, responses: {"204": {description: ""}}}
    put:
      operationId: change
      parameters:
        - {name: tags, in: query, explode: false, schema: {type: array, maxItems: 3, items: {type: string, enum: [a, "null"]}}}
        - {name: sudo, in: query, schema: {type: string}}
        - {name: accessToken, in: query, schema: {type: string}}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Change"}}}}
      responses:
        "200": {description: "", content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
        "404": {description: ""}
components:
  schemas:
` + schemas

const version2 = `swagger: "2.0"
info: {title: Shop, version: "1"}
host: shop.example
basePath: /v1
paths:
  /orders/{order-id}:
    parameters: [{name: order-id, in: path, required: true, type: integer, maximum: 9007199254740993}]
    delete: {operationId: cancel, responses: {"204": {description: ""}}}
    put:
      operationId: change
      parameters:
        - {name: tags, in: query, type: array, maxItems: 3, items: {type: string, enum: [a, "null"]}}
        - {name: sudo, in: query, type: string}
        - {name: accessToken, in: query, type: string}
        - {name: body, in: body, schema: {$ref: "#/definitions/Change"}}
      responses:
        "200": {description: "", schema: {$ref: "#/definitions/Order"}}
        "404": {description: ""}
definitions:
` + schemas

const schemas = `    Change:
      required: [amount, to]
      properties:
        amount: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1234567890123456.789}
        id: {type: integer, readOnly: true}
        speed: {type: integer, enum: [1, 5]}
        extra: {type: object}
        to: {required: [zip], properties: {zip: {type: string, maxLength: 5, pattern: "^[0-9]+$"}}}
    Order:
      properties:
        id: {type: integer}
        parent: {$ref: "#/components/schemas/Order"}
        meta: {type: object}
        buyers:
          type: array
          items:
            allOf:
              - properties: {name: {type: string}, eMail: {type: string}, api_key: {type: string}}
              - properties: {contact: {type: string, format: email}, phones: {type: array, items: {type: string}}}
`

func drafted(t *testing.T, source string, ids ...string) (Draft, *workflows.Site) {
	t.Helper()
	draft, err := Import(strings.NewReader(source), Options{Operations: ids})
	if err != nil {
		t.Fatal(err, draft.Notes)
	}
	site, err := workflows.Parse("site.yaml", draft.YAML, workflows.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return draft, site
}

func asJSON(t *testing.T, source string) string {
	t.Helper()
	var tree any
	// The long decimal goes round the float as text.
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(source, "1234567890123456.789", "LONG")), &tree); err != nil {
		t.Fatal(err)
	}
	data, err := json.MarshalIndent(tree, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), `"LONG"`, "1234567890123456.789")
}

func TestDraft(t *testing.T) {
	t.Parallel()
	draft, site := drafted(t, version3)
	t.Logf("%s", draft.YAML)
	change := site.Operations["change"]
	var inputs []string
	for _, in := range change.Inputs {
		inputs = append(inputs, fmt.Sprint(in.Name, " ", in.Required(), " ", in.Bounds()))
	}
	want := []string{
		"order_id true 0 to 9007199254740993", "tags false up to 3 items, each a|null", "amount true 0.01 to 1234567890123456.78",
		"speed false 0 or more", "to_zip true up to 5 characters matching ^[0-9]+$",
	}
	if !slices.Equal(inputs, want) {
		t.Errorf("inputs: %q", inputs)
	}
	if change.Call == nil || change.Approval != nil || site.Operations["cancel"].Approval == nil {
		t.Error("both are API operations, and only the DELETE needs approval")
	}
	body, err := change.Returns.Apply([]byte(`{"id":1,"meta":{"a":1},"parent":{"id":2},"buyers":[{"name":"n","eMail":"e","api_key":"k","contact":"c","phones":["p"]}]}`))
	if err != nil || string(body) != `{"id":1,"buyers":[{"name":"n"}]}` {
		t.Errorf("the answer is %s, %v", body, err)
	}
	all := string(draft.YAML) + strings.Join(draft.Notes, "\n")
	for _, part := range []string{
		`origin: "https://shop.example"`, "PUT /v1/orders/{order_id}", `join: ","`, "status: [200]", "[sets_orders]", "inputs.speed == 5",
		"secret: buyers.api_key, buyers.contact, buyers.eMail, buyers.phones", `"sudo" is not offered`, `"accessToken" is not offered`, `"extra" is not offered`, "meta, parent",
	} {
		if !strings.Contains(all, part) {
			t.Errorf("the draft and its notes lack %s", part)
		}
	}
}

func TestEveryFormGivesTheSameDraft(t *testing.T) {
	t.Parallel()
	want, _ := drafted(t, version3)
	old := strings.ReplaceAll(version2, "components/schemas", "definitions")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(version3)
	if err != nil {
		t.Fatal(err)
	}
	for name, source := range map[string]string{
		"2": old, "2 in JSON": asJSON(t, old), "3 in JSON with a BOM": "\ufeff" + asJSON(t, version3),
		"a response that is a schema": strings.Replace(old, `{description: "", schema: {$ref: "#/definitions/Order"}}`, `{$ref: "#/definitions/Order"}`, 1),
		"UTF-16":                      wide, "CRLF": strings.ReplaceAll(version3, "\n", "\r\n"),
	} {
		if got, _ := drafted(t, source); string(got.YAML) != string(want.YAML) {
			t.Errorf("%s:\n%s", name, got.YAML)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	_, site := drafted(t, `{"openapi": "3.1.0", "info": {"title": "a\nenforce: false"}, "paths": {"/a": {"get": {
		"operationId": "x: y", "summary": "*b\u2028 #c\u001b", "parameters": [{"name": "<<", "in": "query", "schema": {"type": "string"}}],
		"responses": {"200": {"content": {"application/json": {"schema": {"properties": {
			"id": {"type": "string"}, "mail\n    approval: true": {"type": "string"}}}}}}}}}}}`)
	if o := site.Operations["x_y"]; site.Name != "a enforce: false" || o.Description != "*b #c" || o.Approval != nil || o.Request.Query[0].Name != "<<" {
		t.Errorf("%s", site.Source)
	}
}

func TestWhatCannotBeExpressedIsLeftOut(t *testing.T) {
	t.Parallel()
	draft, site := drafted(t, `openapi: 3.1.0
x-ok: &ok {"200": {description: ""}}
paths:
  /users/export: {post: {responses: *ok, requestBody: {required: true, content: {text/csv: {}}}}}
  /users/{name}: {post: {responses: *ok, parameters: [{name: name, in: path, schema: {type: string}}]}}
  /reset: {post: {responses: *ok, parameters: [{name: token, in: query, required: true, schema: {type: string}}]}}
  /.halfspan/a: {get: {responses: *ok}}
  /moved: {get: {responses: {"302": {description: ""}}}}
`)
	if draft.LeftOut != 4 || len(site.Operations) != 1 || strings.Count(strings.Join(draft.Notes, "\n"), "is left out") != 4 {
		t.Fatalf("%s%q", draft.YAML, draft.Notes)
	}
	o := site.Operations["post_users_name"]
	for name, allowed := range map[string]bool{"ann": true, "Export": false} {
		values, err := o.Inputs.Bind(map[string]json.RawMessage{"name": json.RawMessage(`"` + name + `"`)})
		if err != nil {
			t.Fatal(err)
		}
		if err := o.CheckRules(values, nil, "", ""); (err == nil) != allowed {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAKeywordInAnotherCaseIsNamed(t *testing.T) {
	t.Parallel()
	draft, _ := drafted(t, strings.NewReplacer("tags, in: query", "tags, in: Query", "speed: {type: integer", "speed: {type: Integer").Replace(version3))
	for _, cause := range []string{`"tags" is not offered: it is in "Query"`, `"speed" is not offered: it has the unknown type "Integer"`} {
		if !strings.Contains(strings.Join(draft.Notes, "\n"), cause) {
			t.Errorf("no note says %s: %q", cause, draft.Notes)
		}
	}
}

func TestFormBodies(t *testing.T) {
	t.Parallel()
	draft, _ := drafted(t, `swagger: "2.0"
x-ok: &ok {"201": {description: ""}}
paths:
  /notes: {post: {responses: *ok, parameters: [{name: title, in: formData, type: string, required: true}]}}
  /files: {post: {responses: *ok, consumes: [multipart/form-data], parameters: [{name: scan, in: formData, type: file}, {name: title, in: formData, type: string}]}}
`)
	for _, part := range []string{"form:\n      title: {input: title}", "multipart:\n      title: {input: title, optional: true}\n    succeeds"} {
		if !strings.Contains(string(draft.YAML), part) {
			t.Errorf("%q is not in\n%s%q", part, draft.YAML, draft.Notes)
		}
	}
}

func TestChoosingOperations(t *testing.T) {
	t.Parallel()
	if _, site := drafted(t, version3, "cancel"); len(site.Operations) != 1 || site.Operations["cancel"] == nil {
		t.Errorf("%s", site.Source)
	}
	if _, err := Import(strings.NewReader(version3), Options{Operations: []string{"refund"}}); err == nil || !strings.Contains(err.Error(), `"refund"`) {
		t.Errorf("an unknown id: %v", err)
	}
}

func TestBadFiles(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was fetched") }))
	defer server.Close()
	for _, c := range [][2]string{
		{"", "no openapi or swagger key"},
		{"{\n// note\n\"a\": \"b\": 1}", "no description in JSON or YAML: line 2: invalid character '/'"},
		{"{", "no description in JSON or YAML"},
		{"openapi: 3.0.0\ninfo:\n\ttitle: A", "indent with spaces"},
		{"{\"openapi\": \"3.0.0\", \"info\": {\"title\": \"Caf\xe9\"}}", "save it as UTF-8"},
		{"openapi: 3.0.0", "no operation"},
		{strings.Repeat(" ", limits.APIDescription+1), "larger than"},
		{strings.ReplaceAll(version3, "#/components", server.URL+"/a#/components"), "this one file"},
		{strings.ReplaceAll(version2, "#/definitions", server.URL+"/a#/definitions"), "this one file"},
	} {
		if _, err := Import(strings.NewReader(c[0]), Options{}); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.30q: %v", c[0], err)
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(version3)
	f.Add(strings.ReplaceAll(version2, "components/schemas", "definitions"))
	f.Fuzz(func(t *testing.T, source string) {
		if draft, err := Import(strings.NewReader(source), Options{}); err == nil && strings.ContainsAny(strings.Join(draft.Notes, ""), "\n\x1b") {
			t.Errorf("a note is not one plain line: %q", draft.Notes)
		}
	})
}
