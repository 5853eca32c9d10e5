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
// The default policy, [Local], admits only the processes of the user who runs
// the server and no foreign web page. Set [Options.Policy] to replace it.
package surfaceapp

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"github.com/odu-ci/odu/surface"
)

// RPCPath is where [Handler] serves the WebSocket.
const RPCPath = "/rpc/ws"

// closeStale tells a page that it was loaded from an earlier server process.
const closeStale websocket.StatusCode = 4001

// contentSecurityPolicy keeps pages to their own origin and out of frames.
const contentSecurityPolicy = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Options say what a [Handler] serves, and to whom.
type Options struct {
	// Expose is what WebSocket callers may reach. Nil exposes nothing.
	Expose *surface.Exposure
	// PrivateExpose replaces Expose for [Private] requests, if set.
	PrivateExpose *surface.Exposure
	// Policy guards every route. Nil means the zero [Local] policy.
	Policy Policy
	// Routes are further handlers by [http.ServeMux] pattern, such as "/mcp" and "/".
	// Their answers carry a strict Content-Security-Policy, which they may overwrite.
	Routes map[string]http.Handler
}

// Handler returns the handler of srv's WebSocket and of opts.Routes. Bind srv's
// handlers first. Like [http.ServeMux] it panics on a wrong declaration: patterns
// that conflict, or an exposure that fails [surface.Server.Check].
func Handler(srv *surface.Server, opts Options) http.Handler {
	if err := cmp.Or(srv.Check(opts.Expose), srv.Check(opts.PrivateExpose)); err != nil {
		panic(err)
	}
	policy := opts.Policy
	if policy == nil {
		policy = localPolicy{}.check
	}
	mux := http.NewServeMux()
	for pattern, route := range opts.Routes {
		mux.Handle(pattern, route)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentSecurityPolicy)
		h.Set("X-Frame-Options", "DENY")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin")
		user, denial := policy(r)
		if denial != nil {
			http.Error(w, denial.Message, cmp.Or(denial.Status, http.StatusForbidden))
			return
		}
		if user != "" {
			r = r.WithContext(context.WithValue(r.Context(), userKey{}, user))
		}
		if r.URL.Path == RPCPath {
			serveWebSocket(w, r, srv, opts)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

type userKey struct{}

// CallerOf describes the sender of a request that [Handler] let in, for a route
// that calls the surface on its behalf. User is what the [Policy] returned.
func CallerOf(r *http.Request) surface.Caller {
	caller := surface.Caller{Link: "http", Private: Private(r)}
	caller.User, _ = r.Context().Value(userKey{}).(string)
	if !caller.Private {
		caller.Addr = r.RemoteAddr
	}
	return caller
}

func serveWebSocket(w http.ResponseWriter, r *http.Request, srv *surface.Server, opts Options) {
	exposure, caller := opts.Expose, CallerOf(r)
	caller.Link = "websocket"
	if caller.Private && opts.PrivateExpose != nil {
		exposure = opts.PrivateExpose
	}
	// The policy has judged the origin; the library's own check knows nothing of allowed ones.
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered
	}
	conn := newMessageConn(ws, overSocket(r))
	defer conn.Close()
	if pid := r.URL.Query().Get("pid"); pid != "" && pid != surface.ProcessID() {
		_ = ws.Close(closeStale, "the server has restarted") // the page is told or gone
		return
	}
	switch err := srv.ServeConn(r.Context(), keptOpen{conn}, exposure, caller); {
	case errors.Is(err, surface.ErrFrameTooLarge):
		_ = ws.Close(websocket.StatusMessageTooBig, "the frame is too large") // as above
	case err != nil && !errors.Is(err, surface.ErrServerClosed):
		srv.Logger().Warn("link ended", "link", caller.Link, "error", err)
	}
}

// overSocket is false behind a listener in memory, such as a test's.
func overSocket(r *http.Request) bool {
	switch r.Context().Value(http.LocalAddrContextKey).(type) {
	case *net.TCPAddr, *net.UnixAddr:
		return true
	}
	return false
}

// keptOpen leaves closing to serveWebSocket, which can then say why.
type keptOpen struct{ *messageConn }

func (keptOpen) Close() error { return nil }
