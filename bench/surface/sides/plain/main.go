// Surface's plain HTTP, with validation and the default access policy.
package main

import (
	"context"
	"net"
	"net/http"

	"github.com/odu-ci/odu/bench/surface/peer"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfaceapp/httpapi"
)

var (
	api  = surface.New("bench", "1.0")
	echo = surface.NewProcedure[peer.Message, peer.Message](api, "echo", "")
)

func main() { peer.Main(serve, nil) }

func serve(l net.Listener) error {
	srv := surface.NewServer(api)
	echo.Serve(srv, func(_ context.Context, m peer.Message) (peer.Message, error) { return m, nil })
	handler := surfaceapp.Handler(srv, surfaceapp.Options{
		Expose: surface.Expose(echo),
		Routes: map[string]http.Handler{httpapi.Path: httpapi.Handler(srv)},
	})
	return surfaceapp.Serve(context.Background(), handler, l)
}
