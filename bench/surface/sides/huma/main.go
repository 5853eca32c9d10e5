// Huma on the standard library's mux, with validation.
package main

import (
	"context"
	"net"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/odu-ci/odu/bench/surface/peer"
)

type message struct{ Body peer.Message }

func main() { peer.Main(serve, nil) }

func serve(l net.Listener) error {
	config := huma.DefaultConfig("bench", "1.0")
	config.CreateHooks = nil // the default adds a link to the schema to each answer, which the other sides do not
	mux := http.NewServeMux()
	echo := func(_ context.Context, m *message) (*message, error) { return m, nil }
	huma.Post(humago.New(mux, config), peer.EchoPath, echo)
	return peer.ServeHTTP(l, mux)
}
