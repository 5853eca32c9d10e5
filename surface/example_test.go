package surface_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/odu-ci/odu/surface"
)

func Example() {
	type Greeting struct {
		Name string `json:"name" doc:"Who to greet." jsonschema:"minLength=1"`
	}
	var (
		hello  = surface.New("hello", "1.0")
		count  = surface.NewCell[int](hello, "count", "Greetings so far.")
		greet  = surface.NewProcedure[Greeting, string](hello, "greet", "Greet someone.")
		public = surface.Expose(count, greet)
	)

	srv := surface.NewServer(hello)
	state := count.Serve(srv, 0)
	greet.Serve(srv, func(_ context.Context, in Greeting) (string, error) {
		state.Update(func(n int) int { return n + 1 })
		return "Hello, " + in.Name, nil
	})

	ctx, client := context.Background(), srv.Client(public, surface.Caller{})
	defer client.Close()
	fmt.Println(greet.Call(ctx, client, Greeting{Name: "Ada"}))
	fmt.Println(count.Get(ctx, client))
	_, err := greet.Call(ctx, client, Greeting{})
	fmt.Println(err)
	// Output:
	// Hello, Ada <nil>
	// 1 <nil>
	// field "name": minLength: got 0, want 1
}

type SoldOut struct {
	Left int `json:"left"`
}

func (e *SoldOut) Error() string    { return fmt.Sprintf("only %d left", e.Left) }
func (*SoldOut) RefusalTag() string { return "SoldOut" }

func ExampleRefuses() {
	shop := surface.Refuses[*SoldOut](surface.New("shop", "1.0"))
	buy := surface.NewProcedure[int, struct{}](shop, "tea.buy", "Buy some tea.")
	srv := surface.NewServer(shop)
	buy.Serve(srv, func(context.Context, int) (struct{}, error) { return struct{}{}, &SoldOut{Left: 2} })

	client := srv.Client(surface.Expose(buy), surface.Caller{})
	defer client.Close()
	_, err := buy.Call(context.Background(), client, 5)
	if soldOut, ok := errors.AsType[*SoldOut](err); ok {
		fmt.Println("try", soldOut.Left)
	}
	// Output: try 2
}

func ExampleCollection_Watch() {
	top := surface.New("top", "1.0")
	processes := surface.NewCollection[string](top, "processes", "Commands by pid.")
	srv := surface.NewServer(top)
	items := processes.Serve(srv)
	items.Put("1", "init")

	client := srv.Client(surface.Expose(processes), surface.Caller{})
	defer client.Close()
	all := map[string]string{}
	for delta, err := range processes.Watch(context.Background(), client) {
		delta.Apply(all)
		fmt.Println(all, err)
		if !delta.Snapshot {
			break
		}
		items.Put("2", "sh")
	}
	// Output:
	// map[1:init] <nil>
	// map[1:init 2:sh] <nil>
}

func ExampleWithInterceptors() {
	board := surface.New("board", "1.0")
	title := surface.NewCell[string](board, "title", "The board's title.")
	rename := surface.NewSet(title, "Rename the board.")

	srv := surface.NewServer(board, surface.WithInterceptors(
		func(ctx context.Context, call surface.Call, next func(context.Context) error) error {
			if call.Member.Mutates && !surface.CallerFrom(ctx).Private {
				return surface.Refuse("read_only", "only the owner may call %s", call.Member.Verb())
			}
			return next(ctx)
		}))
	title.Serve(srv, "Plans")

	guest := srv.Client(surface.Expose(title, rename), surface.Caller{})
	defer guest.Close()
	_, err := rename.Call(context.Background(), guest, "Mine")
	fmt.Println(err)
	fmt.Println(title.Get(context.Background(), guest))
	// Output:
	// only the owner may call title_set
	// Plans <nil>
}

func ExampleCell_Derive() {
	shop := surface.New("shop", "1.0")
	prices := surface.NewCollection[int](shop, "prices", "Prices by article.")
	total := surface.NewCell[int](shop, "total", "Their sum.")

	srv := surface.NewServer(shop)
	items := prices.Serve(srv)
	sum := total.Derive(srv, func() (n int) {
		for _, price := range items.All() {
			n += price
		}
		return n
	}, items)

	items.Put("tea", 3)
	items.Put("cake", 4)
	fmt.Println(sum.Get())
	// Output: 7
}
