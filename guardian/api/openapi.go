package api

import (
	"crypto/ed25519"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"halfspan/guardian/protocol"
	"halfspan/workflows/page"
)

type object = map[string]any

func (a *API) describe(c *call) error {
	description, err := openAPI(a.routes(), c.site.File.Origin.String())
	return c.answer(description, err)
}

func openAPI(routes []route, origin string) (object, error) {
	schemas := components{named: object{}}
	refusal := object{
		"description": "A refusal. Its code is also in the " + protocol.RefusalHeader + " header.",
		"content":     schemas.content("application/problem+json", protocol.Problem{}),
	}
	paths := map[string]object{}
	for _, r := range routes {
		mediaType := "application/json"
		if r.answer == "" {
			mediaType = "text/markdown"
		}
		operation := object{
			"operationId": r.name, "summary": r.summary, "parameters": append([]object{}, parameters[r.name]...),
			"responses": object{"200": object{"description": "Done.", "content": schemas.content(mediaType, r.answer)}, "default": refusal},
		}
		if r.message != nil {
			operation["requestBody"] = object{"required": true, "content": schemas.content("application/json", r.message)}
		}
		if !r.open {
			operation["security"] = []object{{"session": []string{}}}
		}
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = operation
	}
	return object{
		"openapi": "3.1.0",
		"info":    object{"title": "Halfspan protocol", "version": "1", "description": protocol.GuidePath + " tells how the calls fit together."},
		"servers": []object{{"url": origin}},
		"paths":   paths,
		"components": object{
			"schemas":         schemas.named,
			"securitySchemes": object{"session": object{"type": "http", "scheme": "bearer"}},
		},
	}, schemas.err
}

var parameters = map[string][]object{
	"readSession": {{"name": "wait", "in": "query", "description": "Seconds.", "schema": object{"type": "number"}}},
	"startTask":   {{"name": protocol.LoginHeader, "in": "header", "description": "The value of the site's login header, if it has one.", "schema": object{"type": "string"}}},
}

// wireForms are the types whose JSON is not what reflection would suggest.
var wireForms = &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[json.RawMessage]():   {Description: "A string, a number, a boolean, a list or a file."},
	reflect.TypeFor[page.Template]():     {Type: "string"},
	reflect.TypeFor[[]byte]():            {Type: "string", ContentEncoding: "base64"},
	reflect.TypeFor[ed25519.PublicKey](): {Type: "string", ContentEncoding: "base64"},
}}

type components struct {
	named object
	err   error
}

func (c *components) content(mediaType string, value any) object {
	t := reflect.TypeOf(value)
	schema, err := jsonschema.ForType(t, wireForms)
	if err != nil {
		c.err = err
	}
	if t.PkgPath() == "" {
		return object{mediaType: object{"schema": schema}}
	}
	c.named[t.Name()] = schema
	return object{mediaType: object{"schema": object{"$ref": "#/components/schemas/" + t.Name()}}}
}
