package core

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// timed plays a run of one lane on a clock of its own. Each task takes its usual time.
type timed struct {
	run        *Run
	graph      *pipeline.Graph
	now        int64
	free, owed int // jobs
	due        []timedInput
	started    []string
}

type timedInput struct {
	at int64
	in Input
}

// play runs tasks side by side on so many jobs. A task is "name ms", then "failed", what it needs,
// or "lock", or "busy" for a lock that another run holds for a while.
func play(t *testing.T, jobs int, tasks ...string) *timed {
	m := &run.Manifest{ID: "run", Lanes: []run.LanePlan{{Platform: "os"}}}
	past, index := map[string]Past{}, map[string]int{}
	g := &pipeline.Graph{Calls: []pipeline.Call{{ID: "ci", Parallel: true}}}
	for i, text := range tasks {
		words := strings.Fields(text)
		call, task := pipeline.Call{ID: words[0], Parallel: true}, pipeline.Task{ID: words[0]}
		ms, _ := strconv.ParseInt(words[1], 10, 64)
		past[task.ID+"@os"], index[task.ID] = Past{UsualMs: ms, Failed: slices.Contains(words, "failed")}, i+1
		for _, word := range words[2:] {
			if word == "lock" {
				task.Locks = []string{"db"}
			} else if word == "busy" {
				task.Locks = []string{"busy"}
			} else if word != "failed" {
				call.Before = append(call.Before, index[word])
			}
		}
		g.Calls, g.Tasks = append(g.Calls, call), append(g.Tasks, task)
		g.Calls[0].Before = append(g.Calls[0].Before, i+1)
	}
	g, err := g.Select([]string{"ci"}, false)
	if err != nil {
		t.Fatal(err)
	}
	p := &timed{run: New(Config{Manifest: m, Past: past}), graph: g, free: jobs}
	p.after(0, Begin{})
	for len(p.due) > 0 {
		next := p.due[0]
		p.due, p.now = p.due[1:], next.at
		_, effects := p.run.Step(p.now, next.in)
		for _, effect := range effects {
			p.perform(effect)
		}
	}
	return p
}

func (p *timed) after(ms int64, in Input) {
	p.due = append(p.due, timedInput{p.now + ms, in})
	slices.SortStableFunc(p.due, func(a, b timedInput) int { return cmp.Compare(a.at, b.at) })
}

func (p *timed) perform(effect Effect) {
	passed := run.Finished{Status: api.OK}
	switch e := effect.(type) {
	case SetUp:
		p.after(0, SetupEnded{Ticket: e.Ticket, Result: passed, Slot: &Slot{ID: 1}, Graph: p.graph})
	case Lock:
		if e.Names[0] == "busy" {
			p.after(1, LockBusy{Ticket: e.Ticket})
			p.after(500, Locked{Ticket: e.Ticket})
		} else {
			p.after(1, Locked{Ticket: e.Ticket}) // later than a job, which needs no word from the worker
		}
	case Start:
		p.started = append(p.started, e.Task.ID)
		p.after(p.run.Past[e.Node].UsualMs, Ended{Ticket: e.Ticket, Result: passed})
	case AskForJob:
		p.owed++
		p.grant(false)
	case ReturnJob:
		p.free++
		p.grant(true)
	}
}

func (p *timed) grant(waited bool) {
	if p.free > 0 && p.owed > 0 {
		p.free--
		p.owed--
		p.after(0, JobGranted{Slot: 1, Waited: waited})
	}
}

func TestWhatFailedStartsFirstAndThenTheLongestPath(t *testing.T) {
	for want, tasks := range map[string][]string{
		"a b c":                         {"a 0", "b 0", "c 0"},
		"head long tail short":          {"short 1", "long 50", "head 20", "tail 40 head"},
		"lint build test long":          {"long 50", "build 1", "test 1 build failed", "lint 1 failed"},
		"first second plain":            {"plain 1", "second 20 lock", "first 30 lock"},
		"locker equal":                  {"locker 0 lock", "equal 0"},
		"other blocked":                 {"blocked 30 busy", "other 1"},
		"long new short":                {"short 10", "new 0", "long 30"},
		"slow-locker quick-locker tiny": {"quick-locker 0 lock", "slow-locker 30 lock", "tiny 1 quick-locker"},
	} {
		if got := strings.Join(play(t, 1, tasks...).started, " "); got != want {
			t.Errorf("%q started as %q, want %q", tasks, got, want)
		}
	}
}

func TestASlowChainAmongManyRecipesDoesNotStartLast(t *testing.T) {
	var tasks []string
	for i := range 140 {
		tasks = append(tasks, fmt.Sprintf("t%d %d", i, 300+i*37%400))
	}
	tasks = append(tasks, "c0 1100")
	for i := range 9 {
		tasks = append(tasks, fmt.Sprintf("c%d 1100 c%d", i+1, i))
	}
	const chain = 11_000 // no schedule is shorter
	if took := play(t, 8, tasks...).now; took > chain*11/10 {
		t.Errorf("it took %d ms", took)
	}
}

func TestEachNodeRecordsWhatItWaitedFor(t *testing.T) {
	p := play(t, 2, "long 9000", "first 800", "second 400", "last 300 second", "locker 200 lock", "next 100 lock")
	waited := func(kind api.WaitKind, node, lock string) api.WaitedFor {
		return api.WaitedFor{Kind: kind, Node: node + "@os", Attempt: 1, Lock: lock}
	}
	for node, want := range map[string]api.WaitedFor{
		"long":   waited(api.WaitedForHost, api.SetupName, ""),
		"second": waited(api.WaitedForJob, "first", ""),
		"last":   waited(api.WaitedForDependency, "second", ""),
		"locker": waited(api.WaitedForJob, "last", ""),
		"next":   waited(api.WaitedForLock, "locker", "db"),
	} {
		if got := p.run.results.Node(node + "@os").Latest().WaitedFor; got != want {
			t.Errorf("%s waited for %+v, want %+v", node, got, want)
		}
	}
}

func TestARecipeIsSaidToStallOnlyWhileItDoes(t *testing.T) {
	m := &run.Manifest{ID: "run", Lanes: []run.LanePlan{{Platform: "os"}}}
	graph := &pipeline.Graph{Calls: []pipeline.Call{{ID: "a"}}, Tasks: []pipeline.Task{{ID: "a"}}}
	r := New(Config{Manifest: m, Past: map[string]Past{"a@os": {UsualMs: 40_000}}})
	r.Step(1, Begin{})
	r.Step(1, SetupEnded{Ticket: r.tickets, Result: run.Finished{Status: api.OK}, Slot: &Slot{ID: 1}, Graph: graph})
	r.Step(1, JobGranted{Slot: 1})
	for _, step := range []struct {
		now  int64
		in   Input
		want api.Stall
	}{
		{35_000, StillRunning{Ticket: r.tickets, LastOutput: 1}, api.Stall{}},
		{45_000, StillRunning{Ticket: r.tickets, LastOutput: 1}, api.Stall{SilentSince: 1}},
		{50_000, StillRunning{Ticket: r.tickets, LastOutput: 49_000}, api.Stall{}},
		{90_000, StillRunning{Ticket: r.tickets, LastOutput: 49_000}, api.Stall{SilentSince: 49_000, Overdue: true}},
		{91_000, Ended{Ticket: r.tickets, Result: run.Finished{Status: api.OK}}, api.Stall{}},
		{92_000, StillRunning{Ticket: r.tickets}, api.Stall{}},
	} {
		r.Step(step.now, step.in)
		if got := r.results.Node("a@os").Latest().Stall; got != step.want {
			t.Errorf("at %d: %+v, want %+v", step.now, got, step.want)
		}
	}
}
