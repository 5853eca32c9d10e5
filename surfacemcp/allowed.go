package surfacemcp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

// needs are the wire tags that a caller's exposure must have for a tool or a resource.
// To any other caller that tool or resource does not exist.
type needs []string

func memberNeeds(sibling string, m *surface.Member) needs {
	return needs{surface.SiblingTag(sibling, m.Tag("get"))}
}

// handWrittenNeeds are those that a verb or a resource has declared. One that
// declares none may use anything, so it needs all that the face offers.
func (s *Server) handWrittenNeeds(declared *surface.Exposure) needs {
	var all needs
	for sibling, part := range cmp.Or(declared, s.opts.Expose).Split(s.opts.Siblings) {
		for _, m := range part.Members() {
			all = append(all, memberNeeds(sibling, m)...)
		}
	}
	return all
}

// askAllowed asks the server what the client's caller may use. Where the face is not to ask, it allows everything.
func (s *Server) askAllowed(ctx context.Context, client *surface.Client) (allows func(needs) bool, err error) {
	if _, inMemory := client.Caller(); !inMemory && !s.opts.ListOnlyAllowed {
		return func(needs) bool { return true }, nil
	}
	exposed, err := surface.Exposed.Call(ctx, client, surface.Empty{})
	if err != nil {
		return nil, err
	}
	missing := func(tag string) bool { return !slices.Contains(exposed, tag) }
	return func(tags needs) bool { return !slices.ContainsFunc(tags, missing) }, nil
}

// checkAllowed answers for a resource that the sender may not use as the SDK does for one that does not exist.
func (r *resource) checkAllowed(ctx context.Context, uri string) error {
	ctx, client, release := senderFrom(ctx).open(ctx)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, readDeadline)
	defer cancel()
	allows, err := r.table.askAllowed(ctx, client)
	if err != nil {
		return noValue(ctx, err)
	}
	if !allows(r.needs) {
		return mcp.ResourceNotFoundError(uri)
	}
	return nil
}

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

// hiddenFrom returns the names of the tools, and the URIs of the resources, that the sender may not use.
func (s *Server) hiddenFrom(ctx context.Context) (map[string]bool, error) {
	ctx, client, release := senderFrom(ctx).open(ctx)
	defer release()
	allows, err := s.askAllowed(ctx, client)
	if err != nil {
		return nil, err
	}
	hidden := map[string]bool{}
	for _, t := range s.tools {
		hidden[t.name] = !allows(t.needs)
	}
	for _, r := range s.resources {
		hidden[r.URI] = !allows(r.needs)
	}
	return hidden, nil
}
