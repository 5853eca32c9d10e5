package surfacetest_test

import (
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func ExampleFollow() {
	var t *testing.T // the test's own

	board := surface.New("board", "1.0")
	title := surface.NewCell[string](board, "title", "The board's title.")
	srv := surface.NewServer(board)
	state := title.Serve(srv, "Plans")

	client := surfacetest.NewClient(t, srv, surface.Expose(title))
	titles := surfacetest.Follow(t, title.Watch(t.Context(), client))
	titles.Next() // the snapshot
	state.Set("Results")
	if got := titles.Next(); got != "Results" {
		t.Errorf("the title is %q", got)
	}
}
