package core

import (
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

const (
	// silentAfterMs is how long a recipe may write nothing before the run says so.
	silentAfterMs = 30_000
	// A recipe is overdue after twice its usual time and this much more, which spares the quick ones.
	overdueMarginMs = 5_000
)

func (in StillRunning) apply(r *Run) {
	n := r.working[in.Ticket]
	if n == nil { // it has ended since
		return
	}
	latest := r.latest(n)
	elapsed, usual := r.now-*latest.StartedAt, latest.UsualMs
	stall := api.Stall{Overdue: usual > 0 && elapsed >= 2*usual+overdueMarginMs}
	// A recipe that is within its usual time may well be one that always works in silence.
	if r.now-in.LastOutput >= silentAfterMs && elapsed > usual {
		stall.SilentSince = in.LastOutput
	}
	if stall != latest.Stall {
		r.record(run.Event{Stalled: &run.Stalled{Node: n.id, Stall: stall}})
	}
}
