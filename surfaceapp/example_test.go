package surfaceapp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

var (
	counter = surface.New("counter", "1.0")
	count   = surface.NewCell[int](counter, "count", "How many so far.")
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	srv := surface.NewServer(counter)
	count.Serve(srv, 7)

	listener, err := surfaceapp.Listen("http://127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	handler := surfaceapp.Handler(srv, surfaceapp.Options{Expose: surface.Expose(count)})
	served := make(chan error)
	go func() { served <- surfaceapp.Serve(ctx, handler, listener) }()

	client := surface.NewClient(surfaceapp.Dial("http://" + listener.Addr().String()))
	defer client.Close()
	fmt.Println(count.Get(ctx, client))

	stop()
	fmt.Println(<-served)
	// Output:
	// 7 <nil>
	// <nil>
}

// userOf stands for an app's own check of a token.
func userOf(token string) (user string, ok bool) { return "admin", token == "example" }

func ExamplePolicy() {
	srv := surface.NewServer(counter)
	count.Serve(srv, 7)

	handler := surfaceapp.Handler(srv, surfaceapp.Options{
		Expose: surface.Expose(count),
		Policy: func(r *http.Request) (surface.Caller, *surfaceapp.Denial) {
			if user, ok := userOf(surfaceapp.BearerToken(r)); ok {
				return surface.Caller{User: user}, nil
			}
			return surface.Caller{}, &surfaceapp.Denial{Status: http.StatusUnauthorized, Message: "sign in first"}
		},
	})

	server := httptest.NewServer(handler)
	defer server.Close()
	client := surface.NewClient(surfaceapp.Dial(server.URL, surfaceapp.WithHeader("Authorization", "Bearer example")))
	defer client.Close()
	fmt.Println(count.Get(context.Background(), client))
	// Output: 7 <nil>
}
