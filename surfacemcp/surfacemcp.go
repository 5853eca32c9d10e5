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
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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
	Verbs []*surface.Verb
	// Resources are hand-written resources.
	Resources []Resource
	// Siblings names the surfaces that the server mounts. Their exposed members
	// become the tools KEY_VERB and resources such as surface://cells/KEY.NAME.
	Siblings map[string]*surface.Surface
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
				errs = append(errs, s.addResource(r, m.Kind == surface.KindEvent))
			}
		}
	}
	for _, r := range opts.Resources {
		errs = append(errs, s.addResource(r, false))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("surfacemcp: %w", err)
	}
	return s, nil
}

// A caller is who sent one request.
type caller struct {
	// ctx ends when no answer can be delivered any more.
	ctx  context.Context
	open func() (client *surface.Client, release func())
	// listening is set within a subscriptions/listen request.
	listening bool
}

type callerKey struct{}

func callerFrom(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

// A peer is the SDK's server for one session, or for all requests that have none.
// The SDK tells every subscriber of a server about each update, so sessions share none.
type peer struct {
	*mcp.Server
	table *Server
	life  context.Context

	mu         sync.Mutex
	subscribed map[string]context.CancelFunc
}

// newPeer makes a peer whose calls and subscriptions end with life. Identify
// returns nil for a caller who has gone.
func (s *Server) newPeer(life context.Context, sessionID string, identify func(*mcp.RequestExtra) *caller) *peer {
	p := &peer{table: s, life: life, subscribed: map[string]context.CancelFunc{}}
	p.Server = mcp.NewServer(&mcp.Implementation{Name: s.opts.Name, Version: cmp.Or(s.opts.Version, "0")}, &mcp.ServerOptions{
		Instructions: s.opts.Instructions,
		// The lists never change.
		Capabilities:       &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{Subscribe: true}},
		SubscribeHandler:   p.subscribe,
		UnsubscribeHandler: p.unsubscribe,
		SetCacheable:       func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
		GetSessionID:       func() string { return sessionID },
	})
	for _, t := range s.tools {
		p.AddTool(t.describe(), t.call)
	}
	for _, r := range s.resources {
		r.addTo(p.Server)
	}
	p.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			listening := method == "subscriptions/listen"
			if !listening && method != "tools/call" && method != "resources/read" && method != "resources/subscribe" {
				return next(ctx, method, req)
			}
			who := identify(req.GetExtra())
			if who == nil {
				return nil, context.Canceled
			}
			ctx, cancel := context.WithCancel(context.WithValue(ctx, callerKey{}, caller{who.ctx, who.open, listening}))
			defer cancel()
			defer context.AfterFunc(who.ctx, cancel)()
			defer context.AfterFunc(life, cancel)()
			return next(ctx, method, req)
		}
	})
	return p
}

// within returns the client of a sibling, or for "" c itself.
func within(c *surface.Client, sibling string) *surface.Client {
	if sibling == "" {
		return c
	}
	return c.Sibling(sibling)
}

// shown is an error as JSON. A model that reads only "link lost" takes the MCP
// server itself for dead, so a transport error says what to do.
func shown(err error) []byte {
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
