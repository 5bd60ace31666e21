package workflows

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// Schema returns the site file's JSON Schema, for editors. Parse checks more than it can say.
func Schema() []byte {
	definitions := object{}
	root := structureSchema(reflect.TypeFor[siteSpec](), definitions)
	root["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	root["title"] = "Halfspan site file"
	root["patternProperties"] = object{"^x-": object{}}
	root["$defs"] = definitions
	encoded, _ := json.MarshalIndent(root, "", "  ") //nolint:errchkjson // It holds only maps, slices and scalars.
	return append(encoded, '\n')
}

func schemaOf(t reflect.Type, definitions object) object {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch value := reflect.New(t).Interface().(type) {
	case leaf:
		return value.schema()
	case tabular:
		return object{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem().Field(1).Type, definitions)}
	}
	if t.Kind() == reflect.Slice {
		item := schemaOf(t.Elem(), definitions)
		return object{"anyOf": []object{{"type": []string{"array", "null"}, "items": item}, item}}
	}
	name := strings.TrimSuffix(t.Name(), "Spec")
	if definitions[name] == nil {
		definitions[name] = object{} // A type may hold itself.
		definitions[name] = structureSchema(t, definitions)
	}
	return object{"$ref": "#/$defs/" + name}
}

func structureSchema(t reflect.Type, definitions object) object {
	properties, required := object{}, []string{}
	var forms []object
	for _, k := range keysOf(t) {
		schema := schemaOf(k.Type, definitions)
		if slices.Contains(k.options, "sequence") {
			schema = object{"type": "array", "items": schemaOf(k.Type.Elem(), definitions)}
		}
		if len(k.choices) > 0 {
			schema = object{"enum": k.choices}
		}
		if k.doc != "" {
			schema["description"] = k.doc
		}
		if k.name == "" || slices.Contains(k.options, "short") {
			forms = append(forms, schema)
		}
		if k.name != "" {
			properties[k.name] = schema
		}
		if k.required {
			required = append(required, k.name)
		}
	}
	if len(properties) > 0 {
		forms = append(forms, object{"type": "object", "properties": properties, "required": required, "additionalProperties": false})
	}
	if len(forms) == 1 {
		return forms[0]
	}
	return object{"anyOf": forms}
}
