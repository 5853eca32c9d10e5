// Command server is the surface that the TypeScript client's tests talk to.
// It prints its address, and serves until its input closes.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfaceapp/tsgen"
)

type card struct {
	Text string `json:"text"`
}

type span struct {
	To int `json:"to" jsonschema:"minimum=0"`
}

type tooLong struct {
	Message string `json:"message"`
	Most    int    `json:"most"`
}

func (e *tooLong) Error() string    { return e.Message }
func (*tooLong) RefusalTag() string { return "TooLong" }

var (
	board  = surface.Refuses[*tooLong](surface.New("board", "1.0"))
	title  = surface.NewCell[string](board, "title", "The board's name.")
	held   = surface.NewCell[int](board, "held", "How many calls of hold are open.")
	cards  = surface.NewCollection[card](board, "cards", "Cards by id.")
	count  = surface.NewStream[span, int](board, "count", "The numbers from 1.")
	said   = surface.NewEvent[struct{}, card](board, "said", "What say was given.")
	say    = surface.NewProcedure[card, card](board, "say", "Tell every listener.")
	hold   = surface.NewProcedure[struct{}, struct{}](board, "hold", "Never answer.")
	crash  = surface.NewProcedure[struct{}, struct{}](board, "crash", "Panic.")
	revoke = surface.NewProcedure[string, struct{}](board, "revoke", "End every link, and admit only this token.")
	public = surface.Expose(title, held, cards, count, said, say, hold, crash, revoke,
		surface.NewSet(title, "Rename the board."),
		surface.NewUpsert(cards, "Put a card."),
		surface.NewDelete(cards, "Take a card."))
)

func main() {
	types := flag.Bool("types", false, "print the TypeScript types instead")
	address := flag.String("listen", "127.0.0.1:0", "the address")
	build := flag.String("build", "first", "the build id")
	token := flag.String("token", "", "the only bearer token to admit, until revoke is called")
	flag.Parse()
	if *types {
		fmt.Print(must(tsgen.Module(public)))
		return
	}

	srv := surface.NewServer(board, surface.WithBuild(*build, ""))
	title.Serve(srv, "untitled")
	cards.Serve(srv)
	open := held.Serve(srv, 0)
	listeners := said.Serve(srv)
	count.Serve(srv, func(_ context.Context, in span, send func(int) error) error {
		for n := range in.To {
			if err := send(n + 1); err != nil {
				return err
			}
		}
		return nil
	})
	say.Serve(srv, func(_ context.Context, in card) (card, error) {
		if len(in.Text) > 20 {
			return card{}, &tooLong{Message: "say less", Most: 20}
		}
		listeners.Emit(struct{}{}, in)
		return in, nil
	})
	hold.Serve(srv, func(ctx context.Context, _ struct{}) (struct{}, error) {
		open.Update(func(n int) int { return n + 1 })
		defer open.Update(func(n int) int { return n - 1 })
		<-ctx.Done()
		return struct{}{}, ctx.Err()
	})
	crash.Serve(srv, func(context.Context, struct{}) (struct{}, error) { panic("a private detail") })

	options := surfaceapp.Options{ExposeFor: func(caller surface.Caller) *surface.Exposure {
		if caller.User == "guest" {
			return nil
		}
		return public
	}}
	var current atomic.Pointer[credential]
	current.Store(&credential{*token, make(chan struct{})})
	revoke.Serve(srv, func(_ context.Context, next string) (struct{}, error) {
		close(current.Swap(&credential{next, make(chan struct{})}).revoked)
		return struct{}{}, nil
	})
	if *token != "" {
		options.Policy = func(r *http.Request) (surface.Caller, *surfaceapp.Denial) { return current.Load().admit(r) }
	}

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		must(io.Copy(io.Discard, os.Stdin))
	}()
	listener := must(new(net.ListenConfig).Listen(ctx, "tcp", *address))
	fmt.Println(listener.Addr())
	must(0, surfaceapp.Serve(ctx, surfaceapp.Handler(srv, options), listener))
}

type credential struct {
	token   string
	revoked chan struct{}
}

func (c *credential) admit(r *http.Request) (surface.Caller, *surfaceapp.Denial) {
	if surfaceapp.BearerToken(r) != c.token {
		return surface.Caller{}, &surfaceapp.Denial{Status: http.StatusUnauthorized, Message: "unknown token"}
	}
	return surface.Caller{User: c.token, Revoked: c.revoked}, nil
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
