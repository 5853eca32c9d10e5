package surface_test

import (
	"bytes"
	"context"
	"math"
	"reflect"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func TestOnlyScanReusesTheMemoryOfItems(t *testing.T) {
	const n = 600 // several chunks' worth
	nth := func(i int) []byte { return bytes.Repeat([]byte{byte('a' + i%26)}, 4096) }
	type page struct {
		Text string   `json:"text"`
		Data []byte   `json:"data"`
		Odd  []string `json:"odd,omitzero"`
	}
	nthPage := func(i int) page { return page{string(nth(i)), nth(i), [][]string{nil, {"yes"}}[i%2]} }
	s, srv := newServer()
	raw, pages := serveItems(s, srv, "raw", n, nth), serveItems(s, srv, "pages", n, nthPage)
	c := surfacetest.NewClient(t, srv, surface.Expose(raw, pages))

	keptBytes, err := surfacetest.Follow(t, raw.Watch(t.Context(), c, none{})).Rest()
	check(t, err)
	keptPages, err := surfacetest.Follow(t, pages.Watch(t.Context(), c, none{})).Rest()
	check(t, err)
	i := 0
	for item, err := range raw.Scan(t.Context(), c, none{}) {
		check(t, err)
		if !bytes.Equal(item, nth(i)) || !bytes.Equal(keptBytes[i], nth(i)) || !reflect.DeepEqual(keptPages[i], nthPage(i)) {
			t.Fatalf("item %d was changed", i)
		}
		i++
	}
	equal(t, i, n)
}

func serveItems[T any](s *surface.Surface, srv *surface.Server, name string, n int, nth func(int) T) *surface.Stream[none, T] {
	stream := surface.NewStream[none, T](s, name, "")
	stream.Serve(srv, func(_ context.Context, _ none, send func(T) error) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = send(nth(i))
		}
		return err
	})
	return stream
}

func TestAnItemWithoutJSONSpoilsNoOther(t *testing.T) {
	s, srv := newServer()
	feed := surface.NewStream[none, []float64](s, "feed", "")
	feed.Serve(srv, func(_ context.Context, _ none, send func([]float64) error) error {
		if send([]float64{1, math.NaN()}) == nil {
			t.Error("NaN was sent")
		}
		return send([]float64{2})
	})
	items, err := surfacetest.Follow(t, feed.Watch(t.Context(), surfacetest.NewClient(t, srv, surface.Expose(feed)), none{})).Rest()
	check(t, err)
	equal(t, items, [][]float64{{2}})
}
