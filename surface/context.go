package surface

import (
	"context"
	"strings"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// A Caller is who is at the other end of a link, as told by the code that
// accepted it. Unlike a header, the peer cannot choose it.
type Caller struct {
	Link    string // "direct", "stdio", "unix", "tcp", "websocket", or a face's own name
	Private bool   // came over an owner-only socket or pipe
	Addr    string // the peer's network address, if it has one
	User    string // the authenticated user, if the face knows one
}

// Request headers by which a client asks for what goes beyond Effect RPC.
const (
	windowHeader = "surface-window" // bytes that may be unacknowledged
	absentHeader = "surface-absent" // say when a collection's item is absent
	bytesHeader  = "surface-bytes"  // send []byte items unencoded
	textHeader   = "surface-text"   // send string items unencoded
)

type (
	requestKey  struct{}
	outgoingKey struct{}
)

func requestFrom(ctx context.Context) *request {
	r, _ := ctx.Value(requestKey{}).(*request)
	return r
}

// CallerFrom returns the caller of the handler or interceptor that was given ctx.
func CallerFrom(ctx context.Context) Caller {
	if r := requestFrom(ctx); r != nil {
		return r.conn.caller
	}
	return Caller{}
}

// Draining returns a channel that is closed when [Server.Shutdown] begins, so
// that a handler that waits a long time can answer early. Outside a handler it is nil.
func Draining(ctx context.Context) <-chan struct{} {
	if r := requestFrom(ctx); r != nil {
		return r.conn.server.draining
	}
	return nil
}

// WithHeader adds a header to the calls made with the returned context. It wins
// over a [ClientHeader] of the same name.
func WithHeader(ctx context.Context, name, value string) context.Context {
	earlier, _ := ctx.Value(outgoingKey{}).(string)
	return context.WithValue(ctx, outgoingKey{}, earlier+encodeHeader(name, value))
}

// Header returns a header of the request being handled, or "". Names ignore
// case. A handler's own calls do not pass its request's headers on.
func Header(ctx context.Context, name string) string {
	if r := requestFrom(ctx); r != nil {
		return r.header(name)
	}
	return ""
}

// encodeHeader returns one element of a request's headers, after a comma.
func encodeHeader(name, value string) string {
	return string(append(wire.Quote(append(wire.Quote([]byte(",["), name), ','), value), ']'))
}

func (r *request) header(name string) string {
	var found []byte
	wire.Elements(r.headers, func(pair []byte) bool {
		named := false
		wire.Elements(pair, func(v []byte) bool {
			if named {
				found = v
				return false
			}
			text, _ := wire.Text(v)
			named = strings.EqualFold(string(text), name)
			return named
		})
		return true
	})
	text, _ := wire.Text(found)
	return string(text)
}
