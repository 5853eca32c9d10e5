// The Surface side of the benchmark, with validation and the default access policy.
package main

import (
	"bytes"
	"context"
	"iter"
	"net"
	"os"

	"github.com/odu-ci/odu/bench/surface/peer"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacecli"
)

type message struct {
	Seq  int    `json:"seq"`
	Text string `json:"text"`
}

var (
	api    = surface.New("bench", "1.0")
	echo   = surface.NewProcedure[message, message](api, "echo", "")
	items  = surface.NewStream[int, message](api, "items", "")
	texts  = surface.NewStream[int, string](api, "texts", "")
	chunks = surface.NewStream[int, []byte](api, "chunks", "")
	cell   = surface.NewCell[int](api, "cell", "")
	set    = surface.NewSet(cell, "")

	public = surface.Expose(echo, items, texts, chunks, cell, set)
)

func main() {
	if len(os.Args) == 3 && os.Args[1] == "once" { // through the generated command line, as a user's call goes
		url := "http://" + os.Args[2]
		root := surfacecli.Command(
			surfacecli.Options{Name: "bench", Expose: public, Endpoint: surfacecli.Fixed(url, surfaceapp.Dial(url))},
		)
		os.Exit(surfacecli.Main(context.Background(), root, []string{"echo", "--seq", "1", "--text", "hello"}))
	}
	peer.Main(serve, func(addr string) (peer.Client, error) {
		return client{surface.NewClient(surfaceapp.Dial("http://" + addr))}, nil
	})
}

func serve(l net.Listener) error {
	srv := surface.NewServer(api)
	cell.Serve(srv, 0)
	echo.Serve(srv, func(_ context.Context, m message) (message, error) { return m, nil })
	items.Serve(srv, func(_ context.Context, size int, send func(message) error) (err error) {
		for n, text := 0, peer.Letters(size); err == nil; n++ {
			err = send(message{n, text(n)})
		}
		return err
	})
	texts.Serve(srv, func(_ context.Context, size int, send func(string) error) (err error) {
		for n, text := 0, peer.Letters(size); err == nil; n++ {
			err = send(text(n))
		}
		return err
	})
	chunks.Serve(srv, func(_ context.Context, size int, send func([]byte) error) (err error) {
		for chunk := bytes.Repeat([]byte("x"), size); err == nil; {
			err = send(chunk)
		}
		return err
	})
	return surfaceapp.Serve(context.Background(), surfaceapp.Handler(srv, surfaceapp.Options{Expose: public}), l)
}

type client struct{ *surface.Client }

func (c client) Echo(ctx context.Context, text string) (string, error) {
	answer, err := echo.Call(ctx, c.Client, message{1, text})
	return answer.Text, err
}

func (c client) Items(ctx context.Context, size int, got func(int) bool) error {
	return each(items.Watch(ctx, c.Client, size), func(m message) bool { return got(len(m.Text)) })
}

func (c client) Texts(ctx context.Context, size int, got func(int) bool) error {
	return each(texts.Watch(ctx, c.Client, size), func(s string) bool { return got(len(s)) })
}

func (c client) Chunks(ctx context.Context, size int, got func(int) bool) error {
	return each(chunks.Scan(ctx, c.Client, size), func(b []byte) bool { return got(len(b)) })
}

func (c client) Set(ctx context.Context, value int) error {
	_, err := set.Call(ctx, c.Client, value)
	return err
}

func (c client) Watch(ctx context.Context, got func()) error {
	return each(cell.Watch(ctx, c.Client), func(int) bool { got(); return true })
}

func each[T any](values iter.Seq2[T, error], visit func(T) bool) error {
	for v, err := range values {
		if err != nil || !visit(v) {
			return err
		}
	}
	return nil
}
