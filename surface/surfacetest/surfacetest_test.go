package surfacetest_test

import (
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func TestFollowReadsACellStepByStep(t *testing.T) {
	top := surface.New("top", "1.0")
	load := surface.NewCell[float64](top, "load", "One-minute load average.")
	srv := surface.NewServer(top)
	state := load.Serve(srv, 0.5)

	client := surfacetest.NewClient(t, srv, surface.Expose(load))
	loads := surfacetest.Follow(t, load.Watch(t.Context(), client))
	if got := loads.Next(); got != 0.5 {
		t.Errorf("opened with %v", got)
	}
	state.Set(2)
	loads.Until(func(v float64) bool { return v == 2 })
}
