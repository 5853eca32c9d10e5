package peer

import (
	"net"
	"net/http"
	"time"
)

// A Message is what the sides that speak JSON over HTTP echo.
type Message struct {
	Number int    `json:"number"`
	Name   string `json:"name"`
}

// EchoPath is where they do.
const EchoPath = "/rpc/echo"

// ServeHTTP serves a peer's handler with the timeouts that surfaceapp.Serve sets.
func ServeHTTP(l net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	return server.Serve(l)
}
