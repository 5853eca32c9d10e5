package surfacemcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/invopop/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

// valueField holds an input or an answer that is not an object, since tools take and give only objects.
const valueField = "value"

type tool struct {
	name    string
	sibling string
	verb    *surface.Verb
	// describe builds the schemas on first use, so that New costs a program's start nothing.
	describe func() *mcp.Tool
}

func (s *Server) addTool(sibling string, v *surface.Verb) error {
	t := &tool{name: v.Name, sibling: sibling, verb: v}
	if sibling != "" {
		t.name = sibling + "_" + v.Name
	}
	if slices.ContainsFunc(s.tools, func(other *tool) bool { return other.name == t.name }) {
		return fmt.Errorf("two tools are named %q", t.name)
	}
	t.describe = sync.OnceValue(func() *mcp.Tool {
		input := portable(asObject(v.InputSchema()), true)
		input.Required = slices.DeleteFunc(slices.Clone(input.Required), func(name string) bool { return mayBeNull(v.InputSchema(), name) })
		return &mcp.Tool{
			Name: t.name, Description: v.Doc,
			InputSchema: encodeSchema(input), OutputSchema: encodeSchema(portable(asObject(v.OutputSchema()), false)),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !v.Mutates, DestructiveHint: new(v.Mutates)},
		}
	})
	s.tools = append(s.tools, t)
	return nil
}

func (t *tool) call(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, client, release := senderFrom(ctx).open(ctx)
	defer release()
	input, err := t.input(req.Params.Arguments)
	var answer []byte
	if err == nil {
		answer, err = t.verb.Call(ctx, within(client, t.sibling), input)
	}
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		// No structured content: clients hold even an error's to the output schema.
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: string(errorJSON(err))}}}, nil
	}
	if len(answer) == 0 {
		answer = []byte("null")
	}
	if kind := t.verb.OutputSchema().Type; kind != "object" && kind != "null" {
		answer = fmt.Appendf(nil, `{%q:%s}`, valueField, answer)
	} else if string(answer) == "null" {
		answer = []byte("{}")
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(answer)}}, StructuredContent: json.RawMessage(answer)}, nil
}

// input turns a tool's arguments into the verb's input. To a model, null and a
// missing field are the same, so each stands for the other where only that is valid.
func (t *tool) input(arguments json.RawMessage) ([]byte, error) {
	var fields map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &fields) != nil {
		return nil, surface.Refuse(surface.CodeBadInput, "the arguments must be a JSON object")
	}
	schema := t.verb.InputSchema()
	if schema.Type != "object" {
		value, ok := fields[valueField]
		if !ok || len(fields) > 1 {
			return nil, surface.Refuse(surface.CodeBadInput, "the arguments must be the one field %q", valueField)
		}
		return value, nil
	}
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	for p := schema.Properties.Oldest(); p != nil; p = p.Next() {
		value, given := fields[p.Key]
		if required := slices.Contains(schema.Required, p.Key); !required && string(value) == "null" {
			delete(fields, p.Key)
		} else if required && !given && mayBeNull(schema, p.Key) {
			fields[p.Key] = json.RawMessage("null")
		}
	}
	return json.Marshal(fields)
}

func nullable(s *jsonschema.Schema) bool { return len(s.OneOf) == 2 && s.OneOf[1].Type == "null" }

func mayBeNull(object *jsonschema.Schema, field string) bool {
	if object.Properties == nil {
		return false
	}
	s, ok := object.Properties.Get(field)
	return ok && nullable(s)
}

func asObject(s *jsonschema.Schema) *jsonschema.Schema {
	switch s.Type {
	case "object":
		return s
	case "null":
		return &jsonschema.Schema{Type: "object"}
	}
	fields := jsonschema.NewProperties()
	fields.Set(valueField, s)
	return &jsonschema.Schema{Type: "object", Properties: fields, Required: []string{valueField}}
}

// portable copies s in the subset of JSON Schema that every model provider and
// client takes: an object always lists its properties, no schema is a bare
// true, and in an input no type is a union with null.
func portable(s *jsonschema.Schema, input bool) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	out := *s
	if input && nullable(s) {
		out = *s.OneOf[0]
		out.Description = s.Description
	}
	if out.Type == "" && out.OneOf == nil && out.AnyOf == nil && out.Description == "" {
		return &jsonschema.Schema{Description: "Any JSON value."}
	}
	out.Items = portable(out.Items, input)
	if out.Type == "object" {
		fields := jsonschema.NewProperties()
		for p := out.Properties.Oldest(); p != nil; p = p.Next() {
			fields.Set(p.Key, portable(p.Value, input))
		}
		out.Properties = fields
	}
	return &out
}

func encodeSchema(s *jsonschema.Schema) json.RawMessage {
	encoded, err := json.Marshal(s)
	if err != nil {
		panic(fmt.Sprintf("surfacemcp: a type's own schema cannot be encoded: %v", err))
	}
	return encoded
}
