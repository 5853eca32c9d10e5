// Package surfacemcp offers what a surface exposes as a Model Context Protocol server.
//
//	face, err := surfacemcp.New(surfacemcp.Options{Name: "top", Version: "1.0", Expose: Public})
//	...
//	err = face.ServeStdio(ctx, client)
//
// or, over Streamable HTTP,
//
//	mux.Handle("/mcp", face.Handler(ctx, func(r *http.Request) *surface.Client {
//		return srv.Client(Public, surface.Caller{Link: "mcp"})
//	}))
//
// Each procedure and hand-written verb is a tool, with the name and the schemas
// that it has on the command line. Everything else is a resource, which can be
// read and subscribed to:
//
//	surface://cells/load
//	surface://collections/processes        the keys
//	surface://collections/processes/4321   one item
//	surface://streams/output/INPUT         the snapshot that the stream opens with
//	surface://events/exits                 null; subscribe to learn of each occurrence
//
// An answer is given twice, as text and as structured content. A refusal, a
// fault or a lost link is a tool error whose text is the error's JSON. The face
// has no authority of its own: every call goes through a [surface.Client], so
// the server's exposure and interceptors decide.
package surfacemcp

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/odu-ci/odu/surface"
)

// Options says what to offer.
type Options struct {
	// Name and Version identify the server to its clients.
	Name, Version string
	// Instructions tell a model how the tools fit together.
	Instructions string
	// Expose is what is offered. The server's own exposure decides what is allowed.
	Expose *surface.Exposure
	// Verbs are hand-written verbs: the same ones that a command line can take.
	// [surface.Verb.Needing] says which callers get each.
	Verbs []*surface.Verb
	// Resources are hand-written resources.
	Resources []Resource
	// Siblings names the surfaces that the server mounts. Their exposed members
	// become the tools KEY_VERB and resources such as surface://cells/KEY.NAME.
	Siblings map[string]*surface.Surface
	// ListOnlyAllowed asks the server at each request which tools and resources the caller may use,
	// and treats the rest as unknown. With a client made by [surface.Server.Client] it is always on.
	ListOnlyAllowed bool
	// SkipOriginCheck stops [Server.Handler] from checking Host and Origin. Set it
	// only behind a policy that does, such as that of surfaceapp.Handler.
	SkipOriginCheck bool
}

// A Server is a table of tools and resources. It is safe for concurrent use,
// and may serve any number of clients on both transports.
type Server struct {
	opts      Options
	tools     []*tool
	resources []*resource
}

// New builds the table, and dials nothing. It fails if two tools share a name or
// two resources a URI.
func New(opts Options) (*Server, error) {
	s := &Server{opts: opts}
	var errs []error
	parts := opts.Expose.Split(opts.Siblings)
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		var handWritten []*surface.Verb
		if key == "" {
			handWritten = opts.Verbs
		}
		verbs, err := parts[key].Verbs(handWritten...)
		errs = append(errs, err)
		for _, v := range verbs {
			errs = append(errs, s.addTool(key, v))
		}
		for _, m := range parts[key].Members() {
			for _, r := range resourcesOf(key, m) {
				errs = append(errs, s.addResource(r, key, m))
			}
		}
	}
	for _, r := range opts.Resources {
		errs = append(errs, s.addResource(r, "", nil))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("surfacemcp: %w", err)
	}
	return s, nil
}

// within returns the client of a sibling, or for "" c itself.
func within(c *surface.Client, sibling string) *surface.Client {
	if sibling == "" {
		return c
	}
	return c.Sibling(sibling)
}

// errorJSON is an error as a model sees it. A model that reads only "link lost" takes the MCP
// server itself for dead, so a transport error says what to do.
func errorJSON(err error) []byte {
	failure := *surface.Classify(err)
	if failure.Kind == surface.Transport {
		effect := "This call may or may not have taken effect."
		if failure.Code == surface.CodeUnreachable {
			effect = "This call was not sent."
		}
		failure.Message += ". " + effect + " The MCP connection still works, and the next call connects again."
	}
	return failure.JSON()
}
