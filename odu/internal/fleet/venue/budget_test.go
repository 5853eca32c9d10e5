package venue

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
)

// Lanes ask and jobs end in a random order.
func TestTheBudgetIsNeverExceededNorLeftIdleAndEachLaneGetsItsShare(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		claims := make([]claim, 1+r.IntN(5))
		size := int32(minShare*len(claims) + r.IntN(12))
		for i := range claims {
			claims[i] = claim{Budget: size, Waiting: 1000}
		}
		for range 300 {
			if c := &claims[r.IntN(len(claims))]; c.Running > 0 {
				c.Running--
			}
			var running int32
			for _, i := range r.Perm(len(claims)) {
				n := grant(claims, i)
				claims[i].Running, claims[i].Waiting = claims[i].Running+n, claims[i].Waiting-n
				running += claims[i].Running
			}
			if running != size {
				t.Fatalf("seed %d: %d run on a budget of %d: %v", seed, running, size, claims)
			}
			for _, c := range claims {
				if c.Running < size/int32(len(claims)) {
					t.Fatalf("seed %d: a lane has less than its share of %d: %v", seed, size, claims)
				}
			}
		}
	}
}

// A busyLane asks for many jobs at once, and ends them when told.
type busyLane struct {
	*Slot
	running atomic.Int32
	gate    *Gate
}

func newBusyLane(t *testing.T, dir string, size int) *busyLane {
	l := &busyLane{Slot: &Slot{Host: Host{Name: localhost, Jobs: size}, budget: dir}}
	t.Cleanup(l.Release)
	l.gate = l.Jobs(0, 1, func(err error) {
		if err == nil {
			l.running.Add(1)
		}
	})
	for range 50 {
		l.gate.Ask()
	}
	return l
}

func (l *busyLane) runs(n int32) func() bool { return func() bool { return l.running.Load() == n } }

func TestANewcomerGetsItsShareAsJobsEndAndAllWhenTheOtherLaneGoes(t *testing.T) {
	dir := t.TempDir()
	first := newBusyLane(t, dir, 6)
	eventually(t, "a lone lane has the whole budget", first.runs(6))
	second := newBusyLane(t, dir, 6)
	for ended := range int32(5) {
		first.running.Add(-1)
		first.gate.Return()
		due := min(ended+1, 3)
		eventually(t, "the job goes to the lane that is due", func() bool { return second.runs(due)() && first.runs(6-due)() })
	}
	first.Release()
	eventually(t, "the other has it all", second.runs(6))
}

func TestAGateKeepsToItsLimitAndAnswersAllWhenItCloses(t *testing.T) {
	slot, answers := &Slot{}, make(chan error)
	gate := slot.Jobs(1, 64, func(err error) { answers <- err })
	for range 3 {
		gate.Ask()
	}
	must(t, <-answers)
	gate.Return()
	must(t, <-answers)
	slot.Release()
	if err := <-answers; !errors.Is(err, errReleased) {
		t.Error(err)
	}
}
