package jobs

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"
)

// Lanes ask and jobs end in a random order.
func TestTheBudgetIsNeverExceededNorLeftIdleAndEachLaneGetsItsShare(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		claims := make([]claim, 1+r.IntN(5))
		size := int32(MinShare*len(claims) + r.IntN(12))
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
	*Limiter
	running atomic.Int32
}

func newBusyLane(t *testing.T, dir string, size int) *busyLane {
	l := new(busyLane)
	var err error
	l.Limiter, err = New(Limits{Lane: size, BudgetDir: dir, Budget: size}, func(_ bool, err error) {
		if err == nil {
			l.running.Add(1)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	for range 50 {
		l.Ask()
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
		first.Return()
		due := min(ended+1, 3)
		eventually(t, "the lane that is due has the job", second.runs(due))
		eventually(t, "the first has the rest", first.runs(6-due))
	}
	first.Close()
	eventually(t, "the other has it all", second.runs(6))
}

func TestALaneThatSharesNothingKeepsToItsOwnLimit(t *testing.T) {
	lane := newBusyLane(t, "", 3)
	eventually(t, "it has its limit", lane.runs(3))
	lane.Return()
	eventually(t, "the job that came back is granted again", lane.runs(4))
	if lane.waiting != 46 {
		t.Errorf("%d still wait", lane.waiting)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}
