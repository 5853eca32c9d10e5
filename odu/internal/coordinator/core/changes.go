package core

import "github.com/odu-ci/odu/odu/internal/store/run"

// Changed says what recipes changed in a slot's workspace. It may come between [Release] and [Released].
type Changed struct {
	Slot    SlotID
	Changes run.Changes
}

func (in Changed) apply(r *Run) {
	s := r.sessions[in.Slot]
	if s == nil || s.lane == nil {
		return
	}
	in.Changes.Lane = s.lane.setup.id
	r.record(run.Event{Changes: &in.Changes})
}
