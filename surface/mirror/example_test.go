package mirror_test

import (
	"context"
	"fmt"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/mirror"
)

func Example() {
	top := surface.New("top", "1.0")
	load := surface.NewCell[float64](top, "load", "One-minute load average.")
	public := surface.Expose(load)

	far := surface.NewServer(top)
	load.Serve(far, 0.42)
	source := far.Client(public, surface.Caller{}) // or any other link
	defer source.Close()

	near := surface.NewServer(top)
	copied := mirror.New(near, source, public)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() { _ = copied.Run(ctx) }()

	client := near.Client(public, surface.Caller{})
	defer client.Close()
	fmt.Println(load.Get(ctx, client))
	// Output: 0.42 <nil>
}
