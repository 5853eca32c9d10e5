// Package core decides what a run does next. [Run.Step] takes one [Input] and
// gives the events to journal and the [Effect]s to carry out. There is no I/O,
// clock or goroutine in here, so a test can try any order of inputs.
package core

import (
	"fmt"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// Config is what a run knows before its first input.
type Config struct {
	Manifest *run.Manifest
	// Pools has the names of the hosts that each platform may use.
	Pools map[string][]string
	// Past is by node id.
	Past map[string]Past
}

// Run is the state of one run. It is not safe for concurrent use.
//
// Where each node stands is in results, the fold of the events so far. The
// other fields hold only what a journal does not: the work that is under way.
type Run struct {
	Config
	results *history.State

	lanes    []*lane
	splits   []*split
	nodes    map[string]*node
	sessions map[SlotID]*session // one for each slot that has not been given back
	working  map[Ticket]*node    // who waits for the answer to each ticket
	tickets  Ticket              // the last one that was handed out

	steps     int
	lockFreed map[hostLock]ending

	requests []request // the first is being carried out
	leavers  []Call    // cancels of the whole run, which are answered once it has settled
	settling bool      // Settle has not been answered yet
	leaving  bool      // the run takes no more retries

	// These last for one step.
	now     int64
	events  []run.Event
	effects []Effect
	failed  []*node
}

// New is a run before its first input, which should be [Begin].
func New(config Config) *Run {
	r := &Run{
		Config:    config,
		results:   history.NewState(config.Manifest),
		nodes:     map[string]*node{},
		sessions:  map[SlotID]*session{},
		working:   map[Ticket]*node{},
		lockFreed: map[hostLock]ending{},
	}
	for _, plan := range config.Manifest.Lanes {
		r.addLane(run.SetupID(plan.Platform), plan, nil)
	}
	return r
}

// Step takes an input that came at now, in Unix milliseconds, and does all that follows from it.
// The caller must journal the events together, so that nobody sees a part of them, before it starts the effects.
func (r *Run) Step(now int64, in Input) ([]run.Event, []Effect) {
	r.now, r.events, r.effects = now, nil, nil
	r.steps++
	in.apply(r)
	for {
		before := len(r.events) + len(r.effects)
		r.advanceRequests()
		r.advanceGraphs()
		r.failFast()
		for _, l := range r.lanes {
			r.useJobs(l.session)
		}
		if len(r.events)+len(r.effects) == before {
			break
		}
	}
	r.settleIfIdle()
	return r.events, r.effects
}

// advanceGraphs starts, skips and closes whatever it can, until nothing changes.
func (r *Run) advanceGraphs() {
	for !r.paused() {
		before := len(r.events)
		for _, l := range r.lanes {
			r.advanceLane(l)
		}
		for _, s := range r.splits {
			r.advanceSplit(s)
		}
		if len(r.events) == before {
			return
		}
	}
}

// settleIfIdle begins the settlement once every node has ended and every slot is back.
func (r *Run) settleIfIdle() {
	if r.results.Unfinished() > 0 {
		r.answerLeavers() // a retry got in, and is not theirs to wait for
		return
	}
	if len(r.sessions) == 0 && len(r.requests) == 0 && !r.settling && !r.results.Settled {
		r.settling = true
		r.do(Settle{})
	}
}

func (Begin) apply(*Run) {}

func (ReadyToSettle) apply(r *Run) {
	r.settling = false
	r.record(run.Event{Settled: true})
	if len(r.leavers) > 0 {
		r.leave()
		r.answerLeavers()
	}
}

func (in Owed) apply(r *Run) {
	if !slices.Equal(in.Debt, r.results.Debt) {
		r.record(run.Event{Debt: &run.Debt{Owed: in.Debt}})
	}
}

// record numbers an event, folds it and hands it to the caller.
func (r *Run) record(e run.Event) {
	e.Seq, e.At = r.results.Seq+1, r.now
	if err := r.results.Apply(e); err != nil {
		// Journalling it would damage the run. A dead coordinator only loses it, and its recipes end.
		panic(fmt.Sprintf("the coordinator made an impossible event: %v", err))
	}
	r.events = append(r.events, e)
}

func (r *Run) do(e Effect) { r.effects = append(r.effects, e) }

func (r *Run) latest(n *node) *api.Attempt { return r.results.Node(n.id).Latest() }

func (r *Run) status(n *node) api.Status { return r.latest(n).Status }
