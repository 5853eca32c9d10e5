package conformance

import (
	"net"
	"net/http"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/remote"
	"github.com/odu-ci/odu/surface/remote/remotetest"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfaceapp"
)

// The direct, pipe and unix-socket links run the same suite in package surface,
// and the command line and MCP in their own packages.

func serve(t *testing.T, handler http.Handler, l net.Listener) {
	served := make(chan error, 1)
	go func() { served <- surfaceapp.Serve(t.Context(), handler, l) }()
	t.Cleanup(func() { exampletest.Check(t, <-served) })
}

func serveTCP(t *testing.T, handler http.Handler) (origin string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	exampletest.Check(t, err)
	serve(t, handler, l)
	return "http://" + l.Addr().String()
}

func webSocket(t *testing.T, srv *surface.Server, e *surface.Exposure) *surface.Client {
	return surface.NewClient(surfaceapp.Dial(serveTCP(t, surfaceapp.Handler(srv, surfaceapp.Options{Expose: e}))))
}

func TestWebSocketLink(t *testing.T) {
	t.Parallel()
	surfacetest.TestLink(t, webSocket)
}

func TestWebSocketLinkOnAUnixSocket(t *testing.T) {
	t.Parallel()
	surfacetest.TestLink(t, func(t *testing.T, srv *surface.Server, e *surface.Exposure) *surface.Client {
		l, path := listenUnix(t)
		serve(t, surfaceapp.Handler(srv, surfaceapp.Options{PrivateExpose: e}), l)
		return surface.NewClient(surfaceapp.DialSocket(path))
	})
}

func TestSSHLink(t *testing.T) {
	t.Parallel()
	sshd := remotetest.StartSSHD(t)
	surfacetest.TestLink(t, func(t *testing.T, srv *surface.Server, e *surface.Exposure) *surface.Client {
		l, path := listenUnix(t)
		served := make(chan error, 1)
		go func() { served <- srv.Serve(t.Context(), l, e) }()
		t.Cleanup(func() { exampletest.Check(t, <-served) })
		return surface.NewClient(remote.Dialer(remote.Config{
			Host: "machine", Env: []string{"PATH=" + sshd.Path()},
			Agent: remote.Agent{Name: "app", Args: []string{"app", "relay", path}, Find: remote.Self},
		}))
	})
}
