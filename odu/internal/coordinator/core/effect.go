package core

import (
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// An Effect is something that the core wants done. Most are answered by an [Input].
type Effect interface{ effect() }

// A Ticket names one piece of work, so that it can be stopped and its answer recognised.
type Ticket int

// Work names the attempt that an effect is for.
type Work struct {
	Ticket  Ticket
	Node    string
	Attempt int
}

// SetUp takes a slot and prepares a workspace there.
type SetUp struct {
	Work
	Plan run.LanePlan
	// Reserved is a slot that the run holds already, or nil.
	Reserved *Slot
	// ForShard takes only a slot that is free now: the main lane holds one, and may be waiting for this shard.
	ForShard bool
	// Avoid names the hosts to try last.
	Avoid []string
	// Resolve also asks for the lane's graph and for the slots of its shards.
	Resolve bool
}

// Lock takes odu:lock locks on a slot's host, and holds them until its ticket is stopped.
type Lock struct {
	Ticket Ticket
	Slot   SlotID
	Names  []string
}

// AskForJob asks for room to run one more recipe on a slot. The core picks the recipe when it is granted.
// Once the slot is released, it need not be answered.
type AskForJob struct{ Slot SlotID }

// ReturnJob gives that room back.
type ReturnJob struct{ Slot SlotID }

// Start runs a recipe.
type Start struct {
	Work
	Slot SlotID
	Task pipeline.Task
	// ShardTotal is 0 unless the recipe is sharded.
	ShardIndex, ShardTotal int
}

// WriteLog writes the log of a node that runs nothing, and completes its result with the log's size.
type WriteLog struct {
	Work
	Text   string
	Result run.Finished
}

// Stop ends the work of a ticket. That work is still answered, unless it has been already.
type Stop struct{ Ticket Ticket }

// Kill ends what a finished attempt left running in the background.
type Kill struct {
	Slot    SlotID
	Node    string
	Attempt int
}

// Release ends a slot's worker and gives the slot back, with its jobs.
type Release struct{ Slot SlotID }

// Post brings a node's status on GitHub up to date.
type Post struct{ Node string }

// Occupy takes the checkout again for a lingering run, which freed it when it settled.
type Occupy struct{}

// Settle does what must come before the verdict: it posts the last statuses and frees the checkout.
type Settle struct{}

// Answer replies to a request.
type Answer struct {
	Call Call
	Err  error
}

// Exit ends the coordinator of a settled run.
type Exit struct{}

func (SetUp) effect()     {}
func (Lock) effect()      {}
func (AskForJob) effect() {}
func (ReturnJob) effect() {}
func (Start) effect()     {}
func (WriteLog) effect()  {}
func (Stop) effect()      {}
func (Kill) effect()      {}
func (Release) effect()   {}
func (Post) effect()      {}
func (Occupy) effect()    {}
func (Settle) effect()    {}
func (Answer) effect()    {}
func (Exit) effect()      {}
