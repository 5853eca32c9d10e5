package surfacemcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

// disguiseHidden rewords the refusal of a tool or a resource that the sender's lists leave out,
// so that it is the SDK's answer for a name that does not exist.
func (s *Server) disguiseHidden(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		if !refusedAsUnknownMember(result, err) {
			return result, err
		}
		name, unknown := s.askedFor(req.GetParams())
		if unknown == nil {
			return result, err
		}
		hidden, _ := s.hiddenFrom(ctx) // if nobody can say, the refusal stands as it is
		if hidden[name] {
			return nil, unknown
		}
		return result, err
	}
}

func refusedAsUnknownMember(result mcp.Result, err error) bool {
	var refusal []byte
	if failure, ok := errors.AsType[*jsonrpc.Error](err); ok {
		refusal = failure.Data
	}
	if answer, _ := result.(*mcp.CallToolResult); answer != nil && answer.IsError && len(answer.Content) == 1 {
		if text, ok := answer.Content[0].(*mcp.TextContent); ok {
			refusal = []byte(text.Text)
		}
	}
	var fields struct{ Code string }
	return refusal != nil && json.Unmarshal(refusal, &fields) == nil && fields.Code == surface.CodeUnknownMember
}

// askedFor gives the listed name of a request's tool or resource, and the error for an unknown one.
func (s *Server) askedFor(params mcp.Params) (name string, unknown error) {
	var uri string
	switch params := params.(type) {
	case *mcp.CallToolParamsRaw:
		message := fmt.Sprintf("unknown tool %q", params.Name)
		return params.Name, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
	case *mcp.ReadResourceParams:
		uri = params.URI
	case *mcp.SubscribeParams:
		uri = params.URI
	}
	r := s.find(uri)
	if r == nil {
		return "", nil
	}
	return r.URI, mcp.ResourceNotFoundError(uri)
}
