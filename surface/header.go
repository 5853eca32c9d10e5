package surface

import (
	"context"
	"strings"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// Request headers by which a client asks for what goes beyond Effect RPC.
const (
	windowHeader = "surface-window" // bytes that may be unacknowledged
	absentHeader = "surface-absent" // say when a collection's item is absent
	bytesHeader  = "surface-bytes"  // send []byte items unencoded
	textHeader   = "surface-text"   // send string items unencoded
)

type (
	outgoingHeadersKey struct{}
	faceHeadersKey     struct{}
)

// WithHeader adds a header to the calls made with the returned context. It wins
// over a [ClientHeader] of the same name.
func WithHeader(ctx context.Context, name, value string) context.Context {
	return context.WithValue(ctx, outgoingHeadersKey{}, outgoingHeaders(ctx)+encodeHeader(name, value))
}

func outgoingHeaders(ctx context.Context) string {
	headers, _ := ctx.Value(outgoingHeadersKey{}).(string)
	return headers
}

// WithFaceHeaders is for a face whose protocol has headers of its own, as HTTP
// does. In calls made with the returned context through [Server.Call] or
// [Server.Client], [Header] falls back on lookup.
func WithFaceHeaders(ctx context.Context, lookup func(name string) string) context.Context {
	return context.WithValue(ctx, faceHeadersKey{}, lookup)
}

// Header returns a header of the request being handled, or "". Names ignore
// case. A handler's own calls do not pass its request's headers on.
func Header(ctx context.Context, name string) string {
	if r := requestFrom(ctx); r != nil {
		return r.header(name)
	}
	return ""
}

// encodeHeader returns a comma and then one element of a request's headers.
func encodeHeader(name, value string) string {
	pair := wire.Quote([]byte(",["), name)
	pair = append(pair, ',')
	pair = wire.Quote(pair, value)
	return string(pair) + "]"
}

func (r *request) header(name string) string {
	if value := r.sentHeader(name); value != "" {
		return value
	}
	if lookup, ok := r.Context.Value(faceHeadersKey{}).(func(string) string); ok {
		return lookup(name)
	}
	return ""
}

// sentHeader returns the last header of that name in the request's frame.
func (r *request) sentHeader(name string) string {
	if len(r.headers) <= len("[]") {
		return ""
	}
	var found []byte
	wire.Elements(r.headers, func(pair []byte) bool {
		matched := false
		wire.Elements(pair, func(element []byte) bool {
			if matched {
				found = element
				return false
			}
			text, _ := wire.Text(element)
			matched = strings.EqualFold(string(text), name)
			return matched
		})
		return true
	})
	text, _ := wire.Text(found)
	return string(text)
}
