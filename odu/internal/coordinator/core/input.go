package core

import (
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// An Input is something that has happened: a request, the answer to an [Effect], or a loss.
type Input interface{ apply(*Run) }

// SlotID tells a run's slots apart. The shell chooses it, and never uses one twice.
type SlotID int

// Slot is room for one lane on a host. From the input that names it, the core must [Release] it.
type Slot struct {
	ID    SlotID
	Host  string
	Local bool
}

// A Call ties a request to its [Answer]. The shell chooses it.
type Call int

// Begin is a run's first input.
type Begin struct{}

// SetupProgress says where a [SetUp] stands.
type SetupProgress struct {
	Ticket   Ticket
	Phase    api.LanePhase
	Host     string
	Position int
}

// SetupEnded answers [SetUp].
type SetupEnded struct {
	Ticket Ticket
	Result run.Finished
	// Slot is nil if none was taken. For a shard's lane that is no fault: its shard then runs on the main lane.
	Slot *Slot
	// Workspace is the top of the lane's tree, on its machine.
	Workspace string
	// LinkLost says that the setup failed because the link to the slot's worker ended.
	LinkLost bool
	// Graph and Shards are set if the setup was to resolve the graph, and got that far.
	Graph  *pipeline.Graph
	Shards []ShardPlan
}

// Locked answers [Lock].
type Locked struct {
	Ticket Ticket
	Err    error
}

// LockBusy comes before [Locked] if another run or lane holds one of the locks.
type LockBusy struct{ Ticket Ticket }

// JobGranted answers [AskForJob]. Without an error, the core must [ReturnJob] it or [Release] the slot.
type JobGranted struct {
	Slot SlotID
	// Waited says that no job was free at first.
	Waited bool
	Err    error
}

// StillRunning comes every so often for each [Start] that has not been answered.
type StillRunning struct {
	Ticket Ticket
	// LastOutput is when the recipe last wrote anything, or else when it started.
	LastOutput int64
}

// Ended answers [Start] and [WriteLog]. The attempt's log is sealed.
type Ended struct {
	Ticket Ticket
	Result run.Finished
}

// Killed answers [Kill].
type Killed struct{}

// LinkLost says that a slot's worker is gone. It must come before any answer
// that failed for that reason, and may come more than once.
type LinkLost struct {
	Slot  SlotID
	Cause error
}

// Released answers [Release], once the slot's recipes are dead.
type Released struct{ Slot SlotID }

// Retry asks for new attempts.
type Retry struct {
	Call    Call
	Request api.RetryInput
}

// Cancel asks to end a node, a lane or the run.
type Cancel struct {
	Call    Call
	Request api.CancelInput
}

// Leave asks the coordinator to exit, if its run has settled.
type Leave struct{ Call Call }

// Occupied answers [Occupy].
type Occupied struct{ Err error }

// ReadyToSettle answers [Settle].
type ReadyToSettle struct{}

// Owed gives all the statuses that have not reached GitHub.
type Owed struct{ Debt []api.Debt }
