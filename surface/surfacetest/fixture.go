package surfacetest

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"

	"github.com/odu-ci/odu/surface"
)

type message struct {
	Text  string   `json:"text" jsonschema:"minLength=1"`
	Count int      `json:"count,omitzero" jsonschema:"minimum=1,default=1"`
	Tags  []string `json:"tags,omitzero"`
}

type soldOut struct {
	Code string `json:"code"`
	Left int    `json:"left"`
}

func (*soldOut) Error() string      { return "sold out" }
func (*soldOut) RefusalTag() string { return "SoldOut" }

// secret is in every fault, and must reach no caller.
const secret = "hunter2"

// A fixture is the surface that the suites serve.
type fixture struct {
	srv      *surface.Server
	exposure *surface.Exposure

	echo                                       *surface.Procedure[message, message]
	refuse, fail, crash, hidden, guarded, hang *surface.Procedure[struct{}, struct{}]
	header                                     *surface.Procedure[struct{}, string]
	counter                                    *surface.Cell[int]
	stock                                      *surface.Collection[message]
	count                                      *surface.Stream[int, int]
	chunks                                     *surface.Stream[[]int, []byte]

	counterState *surface.CellState[int]
	stockItems   *surface.CollectionState[message]
	forbidden    atomic.Int32 // runs of handlers that nobody may reach
	hanging      chan context.Context
}

func newFixture(t *testing.T) *fixture {
	s := surface.Refuses[*soldOut](surface.New("conformance", "1.0"))
	f := &fixture{hanging: make(chan context.Context, 16)}
	f.srv = surface.NewServer(s, surface.WithLogger(slog.New(slog.DiscardHandler)), surface.WithInterceptors(
		func(ctx context.Context, call surface.Call, next func(context.Context) error) error {
			if call.Member == f.guarded.Member {
				return surface.Refuse("not_allowed", "only the owner may do this")
			}
			return next(ctx)
		}))
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), Patience)
		defer cancel()
		if err := f.srv.Shutdown(ctx); err != nil {
			t.Errorf("handlers outlived the test: %v", err)
		}
	})
	action := func(name string, run func(context.Context) error) *surface.Procedure[struct{}, struct{}] {
		p := surface.NewProcedure[struct{}, struct{}](s, "test."+name, "")
		p.Serve(f.srv, func(ctx context.Context, _ struct{}) (struct{}, error) { return struct{}{}, run(ctx) })
		return p
	}
	forbidden := func(context.Context) error { f.forbidden.Add(1); return nil }
	f.refuse = action("refuse", func(context.Context) error { return &soldOut{"sold_out", 3} })
	f.fail = action("fail", func(context.Context) error { return errors.New(secret) })
	f.crash = action("crash", func(context.Context) error { panic(secret) })
	f.hidden, f.guarded = action("hidden", forbidden), action("guarded", forbidden)
	f.hang = action("hang", func(ctx context.Context) error {
		f.hanging <- ctx
		<-ctx.Done()
		return ctx.Err()
	})
	f.echo = surface.NewProcedure[message, message](s, "test.echo", "", surface.ReadOnly())
	f.echo.Serve(f.srv, func(_ context.Context, m message) (message, error) { return m, nil })
	f.header = surface.NewProcedure[struct{}, string](s, "test.header", "")
	f.header.Serve(
		f.srv,
		func(ctx context.Context, _ struct{}) (string, error) { return surface.Header(ctx, "trace"), nil },
	)

	f.counter = surface.NewCell[int](s, "counter", "")
	surface.NewSet(f.counter, "")
	f.counterState = f.counter.Serve(f.srv, 7)
	surface.NewCell[string](s, "vault", "").Serve(f.srv, secret)
	f.stock = surface.NewCollection[message](s, "stock", "")
	f.stockItems = f.stock.Serve(f.srv)
	f.stockItems.Put("a/b c", message{Text: "tea"})

	f.count = surface.NewStream[int, int](s, "count", "")
	f.count.Serve(f.srv, func(_ context.Context, n int, send func(int) error) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = send(i)
		}
		return err
	})
	f.chunks = surface.NewStream[[]int, []byte](s, "chunks", "")
	f.chunks.Serve(f.srv, func(_ context.Context, sizes []int, send func([]byte) error) (err error) {
		for i := 0; i < len(sizes) && err == nil; i++ {
			err = send(everyByte(sizes[i]))
		}
		return err
	})
	f.exposure = surface.Expose(f.echo, f.refuse, f.fail, f.crash, f.guarded, f.hang, f.header, f.counter, f.stock)
	return f
}

func everyByte(size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(i)
	}
	return b
}

// hung waits for a call of test.hang to reach its handler, and returns the handler's context.
func (f *fixture) hung(t *testing.T) context.Context {
	t.Helper()
	return receive(t, f.hanging, "the call to reach its handler")
}
