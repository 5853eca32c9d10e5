// Package surfaceapp serves a surface over HTTP: a WebSocket at [RPCPath], the
// app's own routes beside it, and one access policy in front of them all.
//
//	listener, err := surfaceapp.Listen("http://127.0.0.1:8080")
//	...
//	handler := surfaceapp.Handler(srv, surfaceapp.Options{Expose: Public})
//	err = surfaceapp.Serve(ctx, handler, listener)
//
// and, in another program,
//
//	client := surface.NewClient(surfaceapp.Dial("http://127.0.0.1:8080"))
//
// [Handler] is a plain [http.Handler], which may be mounted in any mux instead.
// It admits no foreign web page. Its default policy, [Local], also admits only
// the processes of the user who runs the server; set [Options.Policy] to serve others.
package surfaceapp

import (
	"cmp"
	"context"
	"maps"
	"net/http"

	"github.com/odu-ci/odu/surface"
)

// RPCPath is where [Handler] serves the WebSocket.
const RPCPath = "/rpc/ws"

// contentSecurityPolicy keeps pages to their own origin and out of frames.
const contentSecurityPolicy = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; " +
	"form-action 'self'; frame-ancestors 'none'"

// securityHeaders go on every answer. Their values are shared, so a route replaces one with Set.
var securityHeaders = http.Header{
	"Content-Security-Policy":      {contentSecurityPolicy},
	"X-Frame-Options":              {"DENY"},
	"X-Content-Type-Options":       {"nosniff"},
	"Cross-Origin-Resource-Policy": {"same-origin"},
	"Referrer-Policy":              {"same-origin"},
}

// Options say what a [Handler] serves, and to whom.
type Options struct {
	// Expose is what callers may reach. Nil exposes nothing.
	Expose *surface.Exposure
	// ExposeFor replaces Expose with an exposure for each caller, if set. It runs
	// for each request, so let it choose among exposures that were made beforehand.
	ExposeFor func(surface.Caller) *surface.Exposure
	// PrivateExpose replaces both for [Private] requests, if set.
	PrivateExpose *surface.Exposure

	// Policy guards the WebSocket and Routes. Nil means [Local].
	Policy Policy
	// AllowedOrigins are origins, such as "https://ci.example.net" for a proxy, whose
	// host may appear in Host and whose pages may call. Whatever the policy, any other
	// Host but a loopback name gets 421, and any other Origin but the handler's own 403.
	AllowedOrigins []string
	// SkipHostAndOriginChecks lets every web page call. That is safe only if the policy
	// asks for a credential that browsers do not send by themselves, so never with cookies.
	SkipHostAndOriginChecks bool

	// Routes are further handlers by [http.ServeMux] pattern, such as "/mcp" and "/".
	// Their answers carry a strict Content-Security-Policy, which they may overwrite.
	Routes map[string]http.Handler
	// PublicRoutes are routes for which the policy is not asked, such as a page
	// that must load before its user can sign in. They have no caller and no exposure.
	PublicRoutes map[string]http.Handler
}

// Handler returns the handler of srv's WebSocket and of the routes. Bind srv's
// handlers first. Like [http.ServeMux] it panics on a wrong declaration: patterns
// that conflict, an exposure that fails [surface.Server.Check], or an allowed
// origin that fails [ParseOrigin].
func Handler(srv *surface.Server, opts Options) http.Handler {
	allowed, err := parseOrigins(opts.AllowedOrigins)
	if err := cmp.Or(err, srv.Check(opts.Expose), srv.Check(opts.PrivateExpose)); err != nil {
		panic(err)
	}
	if opts.Policy == nil {
		opts.Policy = Local
	}
	h := &handler{srv: srv, opts: opts, allowed: allowed, routes: http.NewServeMux()}
	for pattern, route := range opts.Routes {
		h.routes.Handle(pattern, route)
	}
	for pattern, route := range opts.PublicRoutes {
		h.routes.Handle(pattern, route)
	}
	return h
}

type handler struct {
	srv     *surface.Server
	opts    Options
	allowed allowedOrigins
	routes  *http.ServeMux
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	maps.Copy(w.Header(), securityHeaders)
	if !h.opts.SkipHostAndOriginChecks {
		if denial := h.allowed.check(r); denial != nil {
			denial.write(w, r)
			return
		}
	}
	switch {
	case r.URL.Path == RPCPath:
		h.serveWebSocket(w, r)
	case h.isPublic(r):
		h.routes.ServeHTTP(w, r)
	default:
		h.serveRoute(w, r)
	}
}

func (h *handler) isPublic(r *http.Request) bool {
	if len(h.opts.PublicRoutes) == 0 {
		return false
	}
	_, pattern := h.routes.Handler(r)
	return h.opts.PublicRoutes[pattern] != nil
}

func (h *handler) serveRoute(w http.ResponseWriter, r *http.Request) {
	caller, denial := h.identify(r, "http")
	if denial != nil {
		denial.write(w, r)
		return
	}
	ctx, release := surface.WithCaller(r.Context(), caller)
	defer release()
	ctx = context.WithValue(ctx, exposureKey{}, h.exposure(caller))
	h.routes.ServeHTTP(w, r.WithContext(ctx))
}

// identify asks the policy, and adds what the connection shows.
func (h *handler) identify(r *http.Request, link string) (surface.Caller, *Denial) {
	caller, denial := h.opts.Policy(r)
	if denial != nil {
		return surface.Caller{}, denial
	}
	if err := caller.Err(); err != nil {
		return surface.Caller{}, &Denial{Status: http.StatusUnauthorized, Message: err.Error()}
	}
	return withConnection(caller, r, link), nil
}

func withConnection(caller surface.Caller, r *http.Request, link string) surface.Caller {
	caller.Link, caller.Private, caller.Addr = link, Private(r), r.RemoteAddr
	if caller.Private {
		caller.Addr = ""
	}
	return caller
}

func (h *handler) exposure(caller surface.Caller) *surface.Exposure {
	switch {
	case caller.Private && h.opts.PrivateExpose != nil:
		return h.opts.PrivateExpose
	case h.opts.ExposeFor != nil:
		return h.opts.ExposeFor(caller)
	}
	return h.opts.Expose
}

type exposureKey struct{}

// CallerOf describes the sender of a request that [Handler] let in, as its
// [Policy] did, for a route that calls the surface on the sender's behalf.
func CallerOf(r *http.Request) surface.Caller {
	return withConnection(surface.CallerFrom(r.Context()), r, "http")
}

// ExposureOf returns what that sender could reach over the WebSocket. For a
// request that no policy has let in it is nil, which exposes nothing.
func ExposureOf(r *http.Request) *surface.Exposure {
	exposure, _ := r.Context().Value(exposureKey{}).(*surface.Exposure)
	return exposure
}
