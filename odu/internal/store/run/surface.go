package run

import (
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

// Coordinator is the surface that a run's coordinator serves on its socket.
// Coordinators outlive upgrades of the service, so members may only be added.
var Coordinator = declare()

func declare() *surface.Surface {
	s := surface.New("coordinator", "1.0")
	surface.Refuses[*api.Refusal](s)
	return s
}

// Ack answers a mutation. Its result is in the journal, under its request id.
type Ack struct {
	// Seq is how far the journal is synced. If the request is not in it by
	// then, the run had ended and the request was not taken.
	Seq int64 `json:"seq"`
}

// The coordinator's members.
var (
	Synced     = surface.NewCell[int64](Coordinator, "synced", "The last event that is safely on disk.")
	RetryLive  = surface.NewProcedure[api.RetryInput, Ack](Coordinator, "run.retry", "Give nodes new attempts.")
	CancelLive = surface.NewProcedure[api.CancelInput, Ack](Coordinator, "run.cancel", "Stop the run or a part of it.")
	Leave      = surface.NewProcedure[struct{}, Ack](Coordinator, "run.leave", "Exit now, if the run has settled.")

	Exposure = surface.Expose(Synced, RetryLive, CancelLive, Leave)
)
