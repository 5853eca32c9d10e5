// Package openapi describes a surface's plain HTTP face in OpenAPI 3.1. Package
// httpapi serves the document; call [Document] yourself to commit it or to generate a client.
package openapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/schemas"
)

// object is any object of the document. Its keys are written in order, so equal exposures give equal text.
type object = map[string]any

const (
	schemaPrefix = "#/components/schemas/"
	failureName  = "Failure"
	jsonType     = "application/json"
)

// Document returns the description of what e exposes of root, and of the
// siblings that root's server mounts under their keys.
func Document(root *surface.Surface, e *surface.Exposure, siblings map[string]*surface.Surface) ([]byte, error) {
	d := &document{
		paths:   map[string]object{},
		ids:     map[string]bool{},
		catalog: schemas.Catalog{Prefix: schemaPrefix, Reserved: []string{failureName}},
	}
	mounts := map[string]*surface.Surface{"": root}
	maps.Copy(mounts, siblings)
	var members []mounted
	for _, key := range slices.Sorted(maps.Keys(mounts)) {
		for _, m := range e.Members() {
			if m.Surface() != mounts[key] {
				continue
			}
			if err := m.Check(); err != nil {
				return nil, fmt.Errorf("openapi: %w", err)
			}
			_, out := m.Types()
			output := d.catalog.Add(out, withoutDefaults(m.OutputSchema()))
			members = append(members, mounted{Member: m, sibling: key, output: output})
		}
	}
	components := object{failureName: d.failure(members)}

	// A recursive type has one schema as an answer and another as an input, which gets this suffix.
	d.catalog.Suffix = "Input"
	for _, m := range members {
		d.addMember(m)
	}
	for _, named := range d.catalog.Types {
		components[named.Name] = named.Schema
	}
	return json.MarshalIndent(object{
		"openapi": "3.1.0",
		"info":    object{"title": root.Name(), "version": root.Version()},
		// Relative to /rpc/openapi.json, so that it holds behind a proxy with a path prefix.
		"servers":  []object{{"url": ".."}},
		"security": []object{{"bearer": []string{}}, {}},
		"paths":    d.paths,
		"components": object{
			"schemas":         components,
			"securitySchemes": object{"bearer": object{"type": "http", "scheme": "bearer"}},
		},
	}, "", "  ")
}

type document struct {
	paths   map[string]object
	ids     map[string]bool
	catalog schemas.Catalog
}

// A mounted member has its sibling's key, or "".
type mounted struct {
	*surface.Member
	sibling string
	output  *jsonschema.Schema
}

func (m mounted) qualify(separator, name string) string {
	if m.sibling == "" {
		return name
	}
	return m.sibling + separator + name
}

// withoutDefaults is for answers, to which no default is applied. A generator
// would take a field that has one for a field that is always there.
func withoutDefaults(s *jsonschema.Schema) *jsonschema.Schema {
	out := schemas.Map(s, withoutDefaults)
	out.Default = nil
	return out
}

// failure describes an error: one of the declared refusals, or the framework's own shape.
func (d *document) failure(members []mounted) object {
	text := object{"type": "string"}
	choices := []any{object{
		"type":     "object",
		"required": []string{"_tag", "message"},
		"properties": object{
			"_tag":    text,
			"code":    object{"type": "string", "description": "A word for programs, such as bad_input."},
			"message": text,
		},
	}}
	seen := map[*surface.Surface]bool{}
	for _, m := range members {
		if seen[m.Surface()] {
			continue
		}
		seen[m.Surface()] = true
		for _, r := range m.Surface().Refusals() {
			tag := object{"type": "object", "required": []string{"_tag"}, "properties": object{"_tag": object{"const": r.Tag}}}
			choices = append(choices, object{"allOf": []any{tag, d.catalog.Add(r.Type, withoutDefaults(r.Schema))}})
		}
	}
	return object{"anyOf": choices}
}

func (d *document) addMember(m mounted) {
	name := m.qualify(".", m.Name)
	const follow = "With the header Accept: text/event-stream, "
	switch m.Kind {
	case surface.KindProcedure:
		tool := m.qualify("_", m.Verb())
		op := d.add("post", tool, tool, m, content(jsonType, m.output))
		// Also where there is no input, since a generated client sends Content-Type only with a body.
		op["requestBody"] = object{"required": true, "content": content(jsonType, d.input(m))}
	case surface.KindCell:
		op := d.add("get", name, "get_"+name, m, content(jsonType, m.output))
		op["description"] = follow + "each value is sent as an event."
	case surface.KindCollection:
		item := d.add("get", name+"/{key}", "get_"+name, m, content(jsonType, m.output))
		item["description"] = "An absent item is 404. " + follow + "each value is sent as an event, or the event absent."
		item["parameters"] = []object{{"name": "key", "in": "path", "required": true, "schema": object{"type": "string"}}}
		if !m.NoKeys {
			byKey := object{"type": "object", "additionalProperties": m.output}
			all := d.add("get", name, "list_"+name, m, content(jsonType, byKey))
			all["description"] = "The items by key. " + follow + "a snapshot and then each change is sent as an event."
		}
	case surface.KindStream:
		op := d.add("get", name, "get_"+name, m, content(jsonType, m.output))
		op["description"] = "The stream's first item. " + follow + "each item is sent as an event."
		d.addQuery(op, m)
	case surface.KindEvent:
		op := d.add("get", name, "watch_"+name, m, content("text/event-stream", object{"type": "string"}))
		op["description"] = follow + "each occurrence is sent as an event, whose data is JSON as in x-data."
		op["x-data"] = m.output
		d.addQuery(op, m)
	}
}

// input is written out in place, where generators leave a field with a default optional.
func (d *document) input(m mounted) *jsonschema.Schema { return d.catalog.Add(nil, m.InputSchema()) }

func (d *document) addQuery(op object, m mounted) {
	if !m.HasInput() {
		return
	}
	op["parameters"] = []object{{
		"name":        "input",
		"in":          "query",
		"required":    m.Validate(nil) != nil,
		"description": "The input as JSON, or just the value of its only required field.",
		"schema":      object{"type": "string"},
		"x-input":     d.input(m),
	}}
}

// add enters an operation, and returns it for the caller to complete.
func (d *document) add(method, path, id string, m mounted, answer object) object {
	for d.ids[id] {
		id += "_"
	}
	d.ids[id] = true
	failure := content(jsonType, object{"$ref": schemaPrefix + failureName})
	op := object{
		"operationId": id,
		"summary":     m.Doc,
		"responses": object{
			"200": object{"description": "The answer.", "content": answer},
			"4XX": object{"description": "The request was refused.", "content": failure},
			"5XX": object{"description": "The server failed, or had no answer.", "content": failure},
		},
	}
	path = "/rpc/" + path
	if d.paths[path] == nil {
		d.paths[path] = object{}
	}
	// Two procedures may have one name here, as a.b and a_b do. It is the first that is served.
	if d.paths[path][method] == nil {
		d.paths[path][method] = op
	}
	return op
}

func content(mediaType string, schema any) object { return object{mediaType: object{"schema": schema}} }
