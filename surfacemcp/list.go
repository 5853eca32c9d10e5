package surfacemcp

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

// listOnlyAllowed takes from a list of tools or resources what its caller may not use.
func (s *Server) listOnlyAllowed(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		if err != nil || !methodsWithSender[method] || !strings.HasSuffix(method, "/list") {
			return result, err
		}
		hidden, err := s.hiddenFrom(ctx)
		if err != nil {
			return nil, noValue(ctx, err)
		}
		switch list := result.(type) {
		case *mcp.ListToolsResult:
			list.Tools = slices.DeleteFunc(list.Tools, func(t *mcp.Tool) bool { return hidden[t.Name] })
		case *mcp.ListResourcesResult:
			list.Resources = slices.DeleteFunc(list.Resources, func(r *mcp.Resource) bool { return hidden[r.URI] })
		case *mcp.ListResourceTemplatesResult:
			list.ResourceTemplates = slices.DeleteFunc(list.ResourceTemplates, func(t *mcp.ResourceTemplate) bool {
				return hidden[t.URITemplate]
			})
		}
		return result, nil
	}
}

// hiddenFrom returns the names of the tools, and the URIs of the resources, that are outside the sender's
// exposure. Hand-written ones are never hidden, since nobody knows which members they use.
func (s *Server) hiddenFrom(ctx context.Context) (map[string]bool, error) {
	ctx, client, release := senderFrom(ctx).open(ctx)
	defer release()
	if _, inMemory := client.Caller(); !inMemory && !s.opts.ListOnlyAllowed {
		return nil, nil
	}
	exposed, err := surface.Exposed.Call(ctx, client, surface.Empty{})
	if err != nil {
		return nil, err
	}
	hidden := map[string]bool{}
	for _, t := range s.tools {
		hidden[t.name] = t.verb.Member != nil && !slices.Contains(exposed, wireTag(t.sibling, t.verb.Member))
	}
	for _, r := range s.resources {
		hidden[r.URI] = r.tag != "" && !slices.Contains(exposed, r.tag)
	}
	return hidden, nil
}

func wireTag(sibling string, m *surface.Member) string {
	return surface.SiblingTag(sibling, m.Tag("get"))
}
