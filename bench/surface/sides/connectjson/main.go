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

func main() { peer.Main(serve, nil) }

func serve(l net.Listener) error {
	echo := func(_ context.Context, m *message) (*message, error) { return m, nil }
	mux := http.NewServeMux()
	mux.Handle(peer.EchoPath, connect.NewUnaryHandlerSimple(peer.EchoPath, echo))
	return peer.ServeHTTP(l, mux)
}
