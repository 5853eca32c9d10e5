// The connect-go side of the benchmark: protobuf without compression, on
// HTTP/1.1 with a connection for each call in flight, or on HTTP/2.
package main

import (
	"bytes"
	"context"
	"net"
	"net/http"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/typepb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/odu-ci/odu/bench/surface/peer"
)

// Well-known types spare a code generator. A message is a number and a string.
type (
	message = typepb.EnumValue
	text    = wrapperspb.StringValue
	chunk   = wrapperspb.BytesValue
)

func main() { peer.Main(serve, dial) }

func protocols() *http.Protocols {
	var p http.Protocols
	p.SetUnencryptedHTTP2(peer.Variant() == "HTTP/2")
	p.SetHTTP1(!p.UnencryptedHTTP2())
	return &p
}

func serve(l net.Listener) error {
	mux := http.NewServeMux()
	mux.Handle(
		"/b/Echo",
		connect.NewUnaryHandlerSimple("/b/Echo", func(_ context.Context, m *message) (*message, error) { return m, nil }),
	)
	mux.Handle(
		"/b/Items",
		connect.NewServerStreamHandlerSimple(
			"/b/Items",
			func(_ context.Context, in *message, s *connect.ServerStream[message]) (err error) {
				for m, letters := new(message), peer.Letters(int(in.Number)); err == nil; m.Number++ {
					m.Name = letters(int(m.Number))
					err = s.Send(m)
				}
				return err
			},
		),
	)
	mux.Handle(
		"/b/Texts",
		connect.NewServerStreamHandlerSimple(
			"/b/Texts",
			func(_ context.Context, in *message, s *connect.ServerStream[text]) (err error) {
				for n, t, letters := 0, new(text), peer.Letters(int(in.Number)); err == nil; n++ {
					t.Value = letters(n)
					err = s.Send(t)
				}
				return err
			},
		),
	)
	mux.Handle(
		"/b/Chunks",
		connect.NewServerStreamHandlerSimple(
			"/b/Chunks",
			func(_ context.Context, in *message, s *connect.ServerStream[chunk]) (err error) {
				for c := (&chunk{Value: bytes.Repeat([]byte("x"), int(in.Number))}); err == nil; {
					err = s.Send(c)
				}
				return err
			},
		),
	)
	return (&http.Server{Handler: mux, Protocols: protocols()}).Serve(l)
}

type client struct {
	http        *http.Client
	echo, items *connect.Client[message, message]
	texts       *connect.Client[message, text]
	chunks      *connect.Client[message, chunk]
}

func dial(addr string) (peer.Client, error) {
	h := &http.Client{
		Transport: &http.Transport{Protocols: protocols(), MaxIdleConnsPerHost: 128, DisableCompression: true},
	}
	plain := connect.WithAcceptCompression("gzip", nil, nil)
	return client{
		h,
		connect.NewClient[message, message](h, "http://"+addr+"/b/Echo", plain),
		connect.NewClient[message, message](h, "http://"+addr+"/b/Items", plain),
		connect.NewClient[message, text](h, "http://"+addr+"/b/Texts", plain),
		connect.NewClient[message, chunk](h, "http://"+addr+"/b/Chunks", plain),
	}, nil
}

func (c client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

func (c client) Echo(ctx context.Context, text string) (string, error) {
	answer, err := c.echo.CallUnary(ctx, connect.NewRequest(&message{Number: 1, Name: text}))
	if err != nil {
		return "", err
	}
	return answer.Msg.Name, nil
}

func (c client) Items(ctx context.Context, size int, got func(int) bool) error {
	return each(ctx, c.items, size, func(m *message) bool { return got(len(m.Name)) })
}

func (c client) Texts(ctx context.Context, size int, got func(int) bool) error {
	return each(ctx, c.texts, size, func(m *text) bool { return got(len(m.Value)) })
}

func (c client) Chunks(ctx context.Context, size int, got func(int) bool) error {
	return each(ctx, c.chunks, size, func(m *chunk) bool { return got(len(m.Value)) })
}

func each[T any](ctx context.Context, c *connect.Client[message, T], size int, visit func(*T) bool) error {
	s, err := c.CallServerStream(ctx, connect.NewRequest(&message{Number: int32(size)}))
	if err != nil {
		return err
	}
	for s.Receive() {
		if !visit(s.Msg()) {
			break
		}
	}
	return s.Err()
}
