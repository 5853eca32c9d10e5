// The grpc-go side of the benchmark, with a pool of workers and fixed wide
// windows, which spare it a goroutine and a bandwidth probe for each call.
package main

import (
	"bytes"
	"context"
	"errors"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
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

const window = 8 << 20

func main() { peer.Main(serve, dial) }

func stream(name string, send func(size int, s grpc.ServerStream) error) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: name, ServerStreams: true, Handler: func(_ any, s grpc.ServerStream) error {
		var in message
		if err := s.RecvMsg(&in); err != nil {
			return err
		}
		return send(int(in.Number), s)
	}}
}

func serve(l net.Listener) error {
	s := grpc.NewServer(grpc.NumStreamWorkers(64), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window))
	s.RegisterService(&grpc.ServiceDesc{
		ServiceName: "b",
		Methods: []grpc.MethodDesc{
			{
				MethodName: "Echo",
				Handler: func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
					m := new(message)
					return m, decode(m)
				},
			},
		},
		Streams: []grpc.StreamDesc{
			stream("Items", func(size int, s grpc.ServerStream) (err error) {
				for m, letters := new(message), peer.Letters(size); err == nil; m.Number++ {
					m.Name = letters(int(m.Number))
					err = s.SendMsg(m)
				}
				return err
			}),
			stream("Texts", func(size int, s grpc.ServerStream) (err error) {
				for n, t, letters := 0, new(text), peer.Letters(size); err == nil; n++ {
					t.Value = letters(n)
					err = s.SendMsg(t)
				}
				return err
			}),
			stream("Chunks", func(size int, s grpc.ServerStream) (err error) {
				for c := (&chunk{Value: bytes.Repeat([]byte("x"), size)}); err == nil; {
					err = s.SendMsg(c)
				}
				return err
			}),
		},
	}, nil)
	return s.Serve(l)
}

type client struct{ *grpc.ClientConn }

func dial(addr string) (peer.Client, error) {
	conn, err := grpc.NewClient("passthrough:///"+addr, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window))
	return client{conn}, err
}

func (c client) Echo(ctx context.Context, text string) (string, error) {
	var answer message
	err := c.Invoke(ctx, "/b/Echo", &message{Number: 1, Name: text}, &answer)
	return answer.Name, err
}

func (c client) Items(ctx context.Context, size int, got func(int) bool) error {
	return each(ctx, c, "/b/Items", size, func(m *message) bool { return got(len(m.Name)) })
}

func (c client) Texts(ctx context.Context, size int, got func(int) bool) error {
	return each(ctx, c, "/b/Texts", size, func(m *text) bool { return got(len(m.Value)) })
}

func (c client) Chunks(ctx context.Context, size int, got func(int) bool) error {
	return each(ctx, c, "/b/Chunks", size, func(m *chunk) bool { return got(len(m.Value)) })
}

func each[T any](ctx context.Context, c client, method string, size int, visit func(*T) bool) error {
	s, err := c.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method)
	if err != nil {
		return err
	}
	err = errors.Join(s.SendMsg(&message{Number: int32(size)}), s.CloseSend())
	for err == nil {
		item := new(T)
		err = s.RecvMsg(item)
		if err == nil && !visit(item) {
			break
		}
	}
	return err
}
