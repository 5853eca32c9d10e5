package surfacemcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

type tool struct {
	table   *Server
	name    string
	needs   needs
	sibling string
	verb    *surface.Verb
	// describe builds the schemas on first use, so that New costs a program's start nothing.
	describe func() *mcp.Tool
}

func (s *Server) addTool(sibling string, v *surface.Verb) error {
	t := &tool{table: s, name: v.Name, sibling: sibling, verb: v}
	if v.Member != nil {
		t.needs = memberNeeds(sibling, v.Member)
	}
	if v.Member == nil || v.Needs != nil {
		t.needs = append(t.needs, s.handWrittenNeeds(v.Needs)...)
	}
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
	allows, err := t.table.askAllowed(ctx, client)
	if err != nil {
		return failedCall(ctx, err)
	}
	if !allows(t.needs) { // these are the SDK's words for a tool that does not exist
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %q", t.name)}
	}
	input, err := t.input(req.Params.Arguments)
	if err != nil {
		return failedCall(ctx, err)
	}
	answer, err := t.verb.Call(withToolCall(ctx, req), within(client, t.sibling), input)
	if err != nil {
		return failedCall(ctx, err)
	}
	return t.result(answer)
}

// failedCall has no structured content, because clients check even an error's against the output schema.
func failedCall(ctx context.Context, err error) (*mcp.CallToolResult, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	text := &mcp.TextContent{Text: string(errorJSON(err))}
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{text}}, nil
}

func (t *tool) result(answer []byte) (*mcp.CallToolResult, error) {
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
