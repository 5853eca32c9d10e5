package surfacemcp

import (
	"cmp"
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

// A sender is where one MCP message came from: an HTTP request, or standard input.
type sender struct {
	// ctx has the values that handlers are to see, and ends when no answer can be delivered any more.
	ctx     context.Context
	connect func() (client *surface.Client, release func())
}

type (
	senderKey    struct{}
	listeningKey struct{} // set within a subscriptions/listen request
)

func senderFrom(ctx context.Context) *sender { return ctx.Value(senderKey{}).(*sender) }

// open returns a client, and a context for its calls that ends when until does. The context has the values
// of the sender's own request. The SDK's context would have those of the request that began the session.
func (s *sender) open(until context.Context) (context.Context, *surface.Client, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx))
	stopWatching := context.AfterFunc(until, cancel)
	client, release := s.connect()
	return ctx, client, func() {
		stopWatching()
		cancel()
		release()
	}
}

// A peer is the SDK's server for one session, or for all requests that have none.
// The SDK tells every subscriber of a server about each update, so sessions share none.
type peer struct {
	*mcp.Server
	table    *Server
	life     context.Context
	identify func(*mcp.RequestExtra) *sender // returns nil for a sender who has gone

	mu         sync.Mutex
	subscribed map[string]context.CancelFunc
}

// newPeer makes a peer whose calls and subscriptions end with life.
func (s *Server) newPeer(life context.Context, sessionID string, identify func(*mcp.RequestExtra) *sender) *peer {
	p := &peer{table: s, life: life, identify: identify, subscribed: map[string]context.CancelFunc{}}
	about := &mcp.Implementation{Name: s.opts.Name, Version: cmp.Or(s.opts.Version, "0")}
	p.Server = mcp.NewServer(about, &mcp.ServerOptions{
		Instructions: s.opts.Instructions,
		Capabilities: &mcp.ServerCapabilities{ // no change of a list is announced
			Tools:     &mcp.ToolCapabilities{},
			Resources: &mcp.ResourceCapabilities{Subscribe: true},
		},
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
	p.AddReceivingMiddleware(p.withSender, s.listOnlyAllowed)
	return p
}

// methodsWithSender are those that reach the surface's server.
var methodsWithSender = map[string]bool{
	"tools/list": true, "tools/call": true,
	"resources/list": true, "resources/templates/list": true, "resources/read": true, "resources/subscribe": true,
	"subscriptions/listen": true,
}

// withSender tells a method who sent it, and cancels it when the sender or the peer has gone.
func (p *peer) withSender(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if !methodsWithSender[method] {
			return next(ctx, method, req)
		}
		who := p.identify(req.GetExtra())
		if who == nil {
			return nil, context.Canceled
		}
		if method == "subscriptions/listen" {
			ctx = context.WithValue(ctx, listeningKey{}, true)
		}
		ctx, cancel := context.WithCancel(context.WithValue(ctx, senderKey{}, who))
		defer cancel()
		for _, other := range []context.Context{who.ctx, p.life} {
			stopWatching := context.AfterFunc(other, cancel)
			defer stopWatching()
		}
		return next(ctx, method, req)
	}
}
