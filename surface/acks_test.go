package surface_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/odu-ci/odu/surface"
)

// A reader that held back an Ack which the server needs would leave the bubble deadlocked.
func TestAcksThatWaitNeverStallACell(t *testing.T) {
	for _, window := range []int{1, 700, 1500, 4000, 1 << 20} {
		synctest.Test(t, func(t *testing.T) {
			s, srv := newServer()
			cell := surface.NewCell[string](s, "cell", "")
			state := cell.Serve(srv, "")
			c := srv.Client(surface.Expose(cell), surface.Caller{}, surface.Window(window))
			defer c.Close()
			want, changes := "", 0
			for got, err := range cell.Watch(context.Background(), c) {
				if got != want || err != nil {
					t.Fatalf("window %d, change %d: got %d bytes and %v, want %d", window, changes, len(got), err, len(want))
				}
				changes++
				if changes == 100 {
					break
				}
				want = strings.Repeat("x", 1+changes*changes*37%900) + string(rune('a'+changes%2))
				state.Set(want)
			}
		})
	}
}

func TestOnlyAReaderWithAWindowIsToldThatAcksMayWait(t *testing.T) {
	s, srv := newServer()
	cell := surface.NewCell[int](s, "cell", "")
	cell.Serve(srv, 7)
	p := newPeer(t, srv, surface.Expose(cell))
	p.request(1, "cell/get", "null")
	p.expect(`{"_tag":"Chunk","requestId":1,"values":[7]}`)
	p.send(`{"_tag":"Request","id":2,"tag":"surface/cell/get","headers":[["surface-window","65536"]]}`)
	p.expect(`{"_tag":"Chunk","requestId":2,"values":[7],"lazy":true}`)
}
