// A collection in which each user owns one item, and one more is shared and changes.
package main

import (
	"context"
	"net"
	"net/http"
	"strconv"

	"github.com/odu-ci/odu/bench/surface/peer"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

type item struct {
	Owner string `json:"owner"` // empty for the shared one
	Value int    `json:"value"`
}

var (
	api   = surface.New("bench", "1.0")
	items = surface.NewCollection[item](api, "items", "")
	put   = surface.NewUpsert(items, "")
	echo  = surface.NewProcedure[string, string](api, "echo", "")
)

func main() {
	dialled := 0
	peer.Main(serve, func(addr string) (peer.Client, error) {
		dialled++
		user := surfaceapp.WithHeader("Authorization", "Bearer "+strconv.Itoa(dialled%peer.Crowd))
		return client{surface.NewClient(surfaceapp.Dial("http://"+addr, user))}, nil
	})
}

func serve(l net.Listener) error {
	srv := surface.NewServer(api)
	echo.Serve(srv, func(_ context.Context, text string) (string, error) { return text, nil })
	state := items.Serve(srv)
	for n := range peer.Crowd {
		state.Put(strconv.Itoa(n), item{Owner: strconv.Itoa(n)})
	}
	if peer.Variant() == peer.OwnViews {
		items.ServeView(srv, func(ctx context.Context, _ string, it item) bool {
			return it.Owner == surface.CallerFrom(ctx).User || it.Owner == ""
		})
	}
	policy := func(r *http.Request) (surface.Caller, *surfaceapp.Denial) {
		return surface.Caller{User: surfaceapp.BearerToken(r)}, nil
	}
	handler := surfaceapp.Handler(srv, surfaceapp.Options{Expose: surface.Expose(items, put, echo), Policy: policy})
	return surfaceapp.Serve(context.Background(), handler, l)
}

type client struct{ *surface.Client }

func (c client) Echo(ctx context.Context, text string) (string, error) {
	return echo.Call(ctx, c.Client, text)
}

func (c client) Set(ctx context.Context, value int) error {
	_, err := put.Call(ctx, c.Client, surface.Entry[item]{Key: "shared", Value: item{Value: value}})
	return err
}

func (c client) Watch(ctx context.Context, got func()) error {
	for _, err := range items.Watch(ctx, c.Client) {
		if err != nil {
			return err
		}
		got()
	}
	return nil
}
