package surfacemcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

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
		described := &mcp.Tool{
			Name: t.name, Description: v.Doc,
			InputSchema: inputSchema(v),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !v.Mutates, DestructiveHint: new(v.Mutates)},
		}
		if !givesText(v) {
			described.OutputSchema = outputSchema(v)
		}
		return described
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
		answer, err = t.verb.Call(withToolCall(ctx, req), within(client, t.sibling), input)
	}
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		// No structured content: clients hold even an error's to the output schema.
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: string(errorJSON(err))}}}, nil
	}
	if givesText(t.verb) {
		return textResult(answer)
	}
	if len(answer) == 0 {
		answer = []byte("null")
	}
	if kind := t.verb.OutputSchema().Type; kind != "object" && kind != "null" {
		answer = fmt.Appendf(nil, `{%q:%s}`, valueField, answer)
	} else if string(answer) == "null" {
		answer = []byte("{}")
	}
	return &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: string(answer)}},
		StructuredContent: json.RawMessage(answer),
	}, nil
}
