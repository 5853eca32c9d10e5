package core

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// The cases are the same on every run, unless -rapid.seed asks for others.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines the flags
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

// Results, retries, cancels and lost links come in any order. The world checks each event and effect
// as it comes: no attempt runs twice, nothing passes that did not, and nothing starts out of turn.
func TestARunSettlesWhateverHappensAndCanBeRetriedToAPass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.give(Begin{})
		for range rapid.IntRange(0, 150).Draw(t, "steps") {
			if w.chance(20) {
				w.mishap()
			} else if len(w.due) > 0 {
				w.answerOne()
			}
		}
		w.runOut()

		if w.run.Manifest.Options.Linger && !w.run.leaving && !w.journal.Row().Passed {
			w.calm = true
			w.retry("")
			w.runOut()
			if !w.journal.Row().Passed {
				t.Fatalf("a retry with no mishap ends with %+v", w.journal.Row().Counts)
			}
		}
	})
}

func newWorld(t *rapid.T) *world {
	m := &run.Manifest{ID: "run", Mode: api.WorkingTree, Lanes: []run.LanePlan{{Platform: "a-os"}}}
	w := &world{
		T: t, slots: map[SlotID]*machine{}, stopped: map[Ticket]bool{}, locks: map[Ticket]Lock{},
		begun: map[api.NodeAttempt]bool{}, passed: map[api.NodeAttempt]bool{}, calls: map[Call]bool{},
	}
	if w.chance(20) {
		m.Lanes = append(m.Lanes, run.LanePlan{Platform: "b-os"})
	}
	m.Options.FailFast, m.Options.Linger, m.Options.Posts = w.chance(20), w.chance(70), true
	w.graph, w.journal, w.run = w.drawGraph(), history.NewState(m), New(Config{Manifest: m})
	return w
}

func (w *world) drawGraph() *pipeline.Graph {
	g := &pipeline.Graph{Name: "t0"}
	size := rapid.IntRange(1, 6).Draw(w.T, "tasks")
	for i := range size {
		call := pipeline.Call{ID: fmt.Sprint("t", i), Parallel: w.chance(70)}
		for later := i + 1; later < size; later++ {
			if w.chance(55) {
				call.Before = append(call.Before, later)
			} else if w.chance(15) {
				call.After = append(call.After, later)
			}
		}
		task := pipeline.Task{ID: call.ID, Recipe: call.ID}
		if w.chance(25) {
			task.Shards = 3
		}
		if w.chance(25) {
			task.Locks = []string{"db"}
		}
		g.Calls, g.Tasks = append(g.Calls, call), append(g.Tasks, task)
	}
	g, err := g.Select([]string{"t0"}, false)
	if err != nil {
		w.Fatal(err)
	}
	return g
}

func (w *world) mishap() {
	node := rapid.SampledFrom(w.journal.Nodes).Draw(w.T, "node").ID
	_, platform := api.SplitNodeID(node)
	switch kind := rapid.IntRange(0, 19).Draw(w.T, "mishap"); {
	case kind < 7 && len(w.slots) > 0:
		m := w.slots[rapid.SampledFrom(slices.Sorted(maps.Keys(w.slots))).Draw(w.T, "slot")]
		m.lost = true
		w.later(func() { _ = w.reportLoss(m) })
	case kind < 12:
		w.retry(node)
	case kind < 14:
		w.retry("")
	case kind < 17:
		w.cancel(api.CancelScope{Kind: api.CancelNode, Node: node})
	case kind == 17:
		w.cancel(api.CancelScope{Kind: api.CancelLane, Platform: platform})
	case kind == 18:
		w.cancel(api.CancelScope{Kind: api.CancelRun})
	default:
		w.give(Leave{Call: w.newCall()})
	}
}

func (w *world) newCall() Call {
	w.lastID++
	w.calls[Call(w.lastID)] = true
	return Call(w.lastID)
}

func (w *world) retry(selector string) {
	retry := Retry{Call: w.newCall(), Request: api.RetryInput{Selector: selector}}
	retry.Request.RequestID = fmt.Sprint("request", retry.Call)
	w.give(retry)
}

func (w *world) cancel(scope api.CancelScope) {
	cancel := Cancel{Call: w.newCall(), Request: api.CancelInput{Scope: scope}}
	cancel.Request.RequestID = fmt.Sprint("request", cancel.Call)
	w.give(cancel)
}

// runOut answers all that is due, after which the run must have settled and be what its journal says.
func (w *world) runOut() {
	for steps := 0; len(w.due) > 0; steps++ {
		if steps > 10_000 {
			w.Fatal("it never ends")
		}
		w.answerOne()
	}
	if !w.journal.Settled || len(w.calls) > 0 {
		w.Fatalf("it is stuck with %+v, and has not answered %v", w.journal.Row().Counts, w.calls)
	}
	if diff := cmp.Diff(w.journal.Snapshot(), w.run.results.Snapshot(), cmpopts.EquateEmpty()); diff != "" {
		w.Fatalf("the fold of its events is not its state:\n%s", diff)
	}
	for _, n := range w.run.nodes {
		if n.activity != idle || n.lane.unfinished != 0 || n.lane.session != nil {
			w.Fatalf("something is still under way for %s", n.id)
		}
	}
}

// The lane moves while nothing needs the first shard's files, and then a retry does.
func TestARetryRepeatsTheFirstShardOfARecipeThatIsStillGoing(t *testing.T) {
	graph, err := (&pipeline.Graph{
		Calls: []pipeline.Call{{ID: "report", Before: []int{1}}, {ID: "e2e"}},
		Tasks: []pipeline.Task{{ID: "report"}, {ID: "e2e", Shards: 2}},
	}).Select([]string{"report"}, false)
	if err != nil {
		t.Fatal(err)
	}
	r := New(Config{Manifest: &run.Manifest{ID: "run", Lanes: []run.LanePlan{{Platform: "os"}}}})
	first, passed := "e2e[1-of-2]@os", run.Finished{Status: api.OK}
	shards := []ShardPlan{{Task: "e2e", Total: 2, Indices: []int{0, 1}, Slots: []Slot{{ID: 2}}}}
	r.Step(0, Begin{})
	r.Step(0, SetupEnded{Ticket: r.tickets, Result: passed, Slot: &Slot{ID: 1}, Graph: graph, Shards: shards})
	r.Step(0, JobGranted{Slot: 1})
	r.Step(0, Ended{Ticket: r.nodes[first].ticket, Result: passed})
	r.Step(0, Cancel{Request: api.CancelInput{Scope: api.CancelScope{Kind: api.CancelNode, Node: "report"}}})
	r.Step(0, LinkLost{Slot: 1, Cause: io.EOF})
	r.Step(0, Released{Slot: 1})
	before := r.status(r.nodes[first])
	retry := api.RetryInput{Request: api.Request{RequestID: "retry"}, Selector: "report"}
	r.Step(0, Retry{Request: retry})
	if after := r.status(r.nodes[first]); before != api.OK || after != api.Pending {
		t.Errorf("the first shard is %s after the move, and %s after the retry", before, after)
	}
}
