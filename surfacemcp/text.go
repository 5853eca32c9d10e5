package surfacemcp

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/invopop/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

// Text is the answer of a verb that is written for a model to read. Its tool gives the text
// as it is, with no structured content and no output schema.
type Text string

const textType = "text/plain"

// JSONSchema marks the type, so that its tools can be told from those that answer with a string.
func (Text) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", ContentMediaType: textType}
}

func givesText(v *surface.Verb) bool { return v.OutputSchema().ContentMediaType == textType }

func textResult(answer []byte) (*mcp.CallToolResult, error) {
	var text string
	err := json.Unmarshal(answer, &text)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, err
}

type toolCallKey struct{}

// toolCall is the request that a hand-written verb is running for.
type toolCall struct {
	request *mcp.CallToolRequest
	steps   atomic.Int64
}

func withToolCall(ctx context.Context, request *mcp.CallToolRequest) context.Context {
	return context.WithValue(ctx, toolCallKey{}, &toolCall{request: request})
}

// Progress tells the MCP client how the hand-written verb that has ctx is getting on.
// It does nothing if the client did not ask for progress, or on another face.
func Progress(ctx context.Context, message string) {
	call, ok := ctx.Value(toolCallKey{}).(*toolCall)
	if !ok || call.request.Params.GetProgressToken() == nil {
		return
	}
	// A client that has gone is noticed by the call itself.
	_ = call.request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
		ProgressToken: call.request.Params.GetProgressToken(),
		Progress:      float64(call.steps.Add(1)),
		Message:       message,
	})
}

// SessionID names the HTTP session in which the hand-written verb that has ctx was called.
// It is "" on standard input, which has one client, and for a request without a session.
func SessionID(ctx context.Context) string {
	if call, ok := ctx.Value(toolCallKey{}).(*toolCall); ok {
		return call.request.Session.ID()
	}
	return ""
}
