// connect-go, called with JSON over HTTP/1.1.
package main

import (
	"context"
	"net"
	"net/http"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/typepb"

	"github.com/odu-ci/odu/bench/surface/peer"
)

// A message has the fields of a peer.Message. A well-known type spares a code generator.
type message = typepb.EnumValue

const path = "/b/Echo"

func main() { peer.Main(serve, peer.DialJSON(path)) }

func serve(l net.Listener) error {
	echo := func(_ context.Context, m *message) (*message, error) { return m, nil }
	mux := http.NewServeMux()
	mux.Handle(path, connect.NewUnaryHandlerSimple(path, echo))
	return http.Serve(l, mux)
}
