package core

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// world stands in for the shell and all that is behind it. It answers effects in any
// order and with any result, and fails the test at the first one that is not allowed.
type world struct {
	*rapid.T
	run   *Run
	graph *pipeline.Graph
	// journal is the fold of the events as a reader would get them.
	journal *history.State
	// calm makes all work succeed.
	calm bool

	due     []func() // answers that are yet to come
	slots   map[SlotID]*machine
	lastID  int
	stopped map[Ticket]bool
	begun   map[api.NodeAttempt]bool
	passed  map[api.NodeAttempt]bool
	locks   map[Ticket]Lock
	calls   map[Call]bool // not answered yet
	halted  bool          // a fail-fast run has had its failure, and no retry since
}

// machine is a slot that the run has not given back.
type machine struct {
	Slot
	lost, releasing bool
	asked, granted  int
	running         int
	built           map[string]bool // the tasks that have passed in its workspace
}

const jobsPerSlot = 2

func (w *world) chance(percent int) bool {
	return !w.calm && rapid.IntRange(0, 99).Draw(w.T, "chance") >= 100-percent
}

func (w *world) give(in Input) {
	w.Logf("input %T%+v", in, in)
	events, effects := w.run.Step(w.journal.Seq, in)
	for _, e := range events {
		w.read(e)
	}
	for _, e := range effects {
		w.Logf("    effect %T%+v", e, e)
		w.perform(e)
	}
}

func (w *world) read(written run.Event) {
	line, err := json.Marshal(written)
	var e run.Event
	if err == nil {
		err = json.Unmarshal(line, &e)
	}
	if err == nil {
		err = w.journal.Apply(e)
	}
	w.Logf("    event %.200s", line)
	switch {
	case err != nil:
		w.Fatal(err)
	case e.Settled && (len(w.slots) > 0 || len(w.locks) > 0 || w.journal.Unfinished() > 0):
		w.Fatalf("it settled with the slots %v and the locks %v", w.slots, w.locks)
	case e.Started != nil && e.Started.WaitedFor.Node != "":
		waited := e.Started.WaitedFor
		if !w.journal.Node(waited.Node).Attempts[waited.Attempt-1].Status.Done() {
			w.Fatalf("%s waited for %+v, which has not ended", e.Started.Node, waited)
		}
	case e.Retry != nil && e.Retry.RequestID != "":
		w.halted = false
	case e.Finished != nil && e.Finished.Status == api.Failed:
		w.halted = w.run.Manifest.Options.FailFast && len(w.calls) == 0 // else a retry may be ahead of the cancellation
	case e.Finished != nil && e.Finished.Status == api.OK:
		w.checkPass(w.journal.Node(e.Finished.Node))
	}
}

func (w *world) checkPass(n *history.Node) {
	own := w.run.nodes[n.ID]
	switch {
	case w.passed[api.NodeAttempt{Node: n.ID, Attempt: n.Latest().Attempt}]:
	case own.split != nil:
		for _, shard := range own.split.shards {
			if status := w.journal.Node(shard.id).Latest().Status; status != api.OK {
				w.Fatalf("%s passed while %s is %s", n.ID, shard.id, status)
			}
		}
	case n.Kind == api.SupportNode && own.lane.merged: // the shard's start checks that it ran on the main lane
	default:
		w.Fatalf("%s passed without having run", n.ID)
	}
}

func (w *world) later(answer func()) { w.due = append(w.due, answer) }

func (w *world) answerOne() {
	i := rapid.IntRange(0, len(w.due)-1).Draw(w.T, "answer")
	answer := w.due[i]
	w.due = slices.Delete(w.due, i, i+1)
	answer()
}

func (w *world) machine(id SlotID) *machine {
	m := w.slots[id]
	if m == nil || m.releasing {
		w.Fatalf("slot %d was used after its release", id)
	}
	return m
}

func (w *world) perform(effect Effect) {
	switch e := effect.(type) {
	case SetUp:
		w.begin(e.Work)
		w.later(func() { w.endSetup(e) })
	case Start:
		w.start(e)
	case WriteLog:
		w.begin(e.Work)
		w.later(func() { w.give(Ended{Ticket: e.Ticket, Result: e.Result}) })
	case Lock:
		w.lock(e)
	case Stop:
		w.stopped[e.Ticket] = true
		delete(w.locks, e.Ticket)
	case AskForJob:
		w.machine(e.Slot).asked++
		w.grantJobs(w.machine(e.Slot))
	case ReturnJob:
		w.machine(e.Slot).granted--
		w.grantJobs(w.machine(e.Slot))
	case Kill:
		w.machine(e.Slot)
		w.later(func() { w.give(Killed{}) })
	case Release:
		w.release(w.machine(e.Slot))
	case Occupy:
		w.later(func() { w.give(Occupied{Err: w.fault(20)}) })
	case Settle:
		w.later(func() { w.give(ReadyToSettle{}) })
	case Answer:
		if !w.calls[e.Call] {
			w.Fatalf("call %d was answered twice", e.Call)
		}
		delete(w.calls, e.Call)
	case Exit:
		if !w.journal.Settled {
			w.Fatal("it exits before it has settled")
		}
	}
}

func (w *world) fault(percent int) error {
	if w.chance(percent) {
		return errors.New("a fault")
	}
	return nil
}

func (w *world) begin(work Work) {
	attempt := api.NodeAttempt{Node: work.Node, Attempt: work.Attempt}
	if w.begun[attempt] {
		w.Fatalf("%+v runs twice", attempt)
	}
	w.begun[attempt] = true
}

func (w *world) newSlot() Slot {
	w.lastID++
	slot := Slot{ID: SlotID(w.lastID), Host: fmt.Sprint("host", w.lastID), Local: w.chance(10)}
	w.slots[slot.ID] = &machine{Slot: slot, built: map[string]bool{}}
	return slot
}

func (w *world) endSetup(e SetUp) {
	ended := SetupEnded{Ticket: e.Ticket, Result: run.Finished{Status: api.OK}, Slot: e.Reserved}
	if ended.Slot == nil && (!e.ForShard || !w.chance(50)) {
		ended.Slot = new(w.newSlot())
		w.give(SetupProgress{Ticket: e.Ticket, Phase: api.LaneProvisioning, Host: ended.Slot.Host})
	}
	if e.Resolve {
		ended.Graph = w.graph
		ended.Shards = PlanShards(w.run.Manifest, e.Plan, w.graph, func(most int) (slots []Slot) {
			for len(slots) < most && !w.chance(20) {
				slots = append(slots, w.newSlot())
			}
			return slots
		})
	}
	switch {
	case w.stopped[e.Ticket] && w.chance(50):
		ended.Result.Status = api.Cancelled
	case ended.Slot != nil && (w.slots[ended.Slot.ID].lost || w.chance(5)):
		ended.Result, ended.LinkLost = Errored(errors.New("no link")), true
	case w.chance(3):
		ended.Result = Errored(errors.New("no workspace"))
	default:
		w.passed[api.NodeAttempt{Node: e.Node, Attempt: e.Attempt}] = true
	}
	w.give(ended)
}

func (w *world) lock(e Lock) {
	m := w.machine(e.Slot)
	for _, held := range w.locks {
		if held.Slot == e.Slot && slices.Equal(held.Names, e.Names) {
			w.Fatalf("%v is asked for while the lane has it", e.Names)
		}
	}
	w.locks[e.Ticket] = e
	w.later(func() {
		err := w.fault(3)
		if m.lost {
			err = w.reportLoss(m)
		}
		if w.chance(30) {
			w.give(LockBusy{Ticket: e.Ticket})
		}
		w.give(Locked{Ticket: e.Ticket, Err: err})
	})
}

func (w *world) grantJobs(m *machine) {
	for m.asked > 0 && m.granted < jobsPerSlot {
		m.asked--
		m.granted++
		w.later(func() { w.give(JobGranted{Slot: m.ID, Waited: w.chance(50)}) })
	}
}

func (w *world) start(e Start) {
	w.begin(e.Work)
	m := w.machine(e.Slot)
	m.running++
	holdsLocks := false
	for _, held := range w.locks {
		holdsLocks = holdsLocks || held.Slot == e.Slot
	}
	if m.running > m.granted || (len(e.Task.Locks) > 0 && !holdsLocks) || w.halted {
		w.Fatalf("%s starts without a job or a lock, or after the failure of a fail-fast run", e.Node)
	}
	for _, need := range w.dependencies(e.Task.ID) {
		if !m.built[need] {
			w.Fatalf("%s starts on %s, where %s has not passed", e.Node, m.Host, need)
		}
	}
	w.later(func() {
		result := run.Finished{Status: api.OK}
		switch {
		case m.lost && !w.chance(10):
			result = Errored(w.reportLoss(m))
		case w.stopped[e.Ticket] && !w.chance(30):
			result.Status = api.Cancelled
		case w.chance(10):
			result = Errored(errors.New("it broke"))
			result.Status = api.Failed
		default:
			m.built[e.Task.ID] = true
			w.passed[api.NodeAttempt{Node: e.Node, Attempt: e.Attempt}] = true
		}
		m.running--
		w.give(Ended{Ticket: e.Ticket, Result: result})
	})
}

// dependencies names the tasks that just runs before a task's body, whichever way it reaches that.
func (w *world) dependencies(task string) []string {
	var names []string
	for _, call := range w.graph.Calls {
		for _, before := range call.Before {
			if call.ID == task {
				names = append(names, w.graph.Calls[before].ID)
			}
		}
	}
	return names
}

func (w *world) reportLoss(m *machine) error {
	cause := errors.New("the link was lost")
	w.give(LinkLost{Slot: m.ID, Cause: cause})
	return cause
}

func (w *world) release(m *machine) {
	if m.running > 0 {
		w.Fatalf("slot %d is released under a running recipe", m.ID)
	}
	m.releasing = true
	w.later(func() {
		delete(w.slots, m.ID)
		w.give(Released{Slot: m.ID})
	})
}
