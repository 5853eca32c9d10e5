package surface_test

import (
	"context"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
)

type sample struct {
	Seq  int    `json:"seq" jsonschema:"minimum=0"`
	Text string `json:"text"`
}

func BenchmarkCall(b *testing.B) {
	_, srv := newServer()
	p := echo[sample](srv, "echo")
	c := surfacetest.NewClient(b, srv, surface.Expose(p))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := p.Call(b.Context(), c, sample{1, "hello"}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkStreamItem(b *testing.B) {
	s, srv := newServer()
	feed := surface.NewStream[int, sample](s, "feed", "")
	feed.Serve(srv, func(_ context.Context, n int, send func(sample) error) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = send(sample{i, "hello"})
		}
		return err
	})
	b.ReportAllocs()
	for _, err := range feed.Watch(b.Context(), surfacetest.NewClient(b, srv, surface.Expose(feed)), b.N) {
		if err != nil {
			b.Fatal(err)
		}
	}
}
