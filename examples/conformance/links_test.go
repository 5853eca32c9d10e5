package conformance

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfaceapp"
)

// The direct, pipe and unix-socket links run the same suite in package surface.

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

func TestWebSocketLink(t *testing.T) { surfacetest.TestLink(t, webSocket) }

func TestWebSocketLinkOnAUnixSocket(t *testing.T) {
	surfacetest.TestLink(t, func(t *testing.T, srv *surface.Server, e *surface.Exposure) *surface.Client {
		dir, err := os.MkdirTemp("", "s") // t.TempDir is too long for a socket
		exampletest.Check(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		path := filepath.Join(dir, "s")
		l, err := surface.ListenUnix(path)
		exampletest.Check(t, err)
		serve(t, surfaceapp.Handler(srv, surfaceapp.Options{PrivateExpose: e}), l)
		return surface.NewClient(surfaceapp.DialSocket(path))
	})
}
