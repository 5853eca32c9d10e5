package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func manifest(platforms ...string) *run.Manifest {
	m := &run.Manifest{Format: api.StorageVersion, ID: run.NewID(), Mode: api.Strict}
	for _, platform := range platforms {
		m.Lanes = append(m.Lanes, run.LanePlan{Platform: platform})
	}
	return m
}

func failure(random *rand.Rand) *diagnose.Diagnosis {
	d := diagnose.Message(strings.Repeat([]string{"x", "é", "\"", "<", "\x01"}[random.IntN(5)], random.IntN(2000)))
	for range random.IntN(3) * 20 {
		d.Tests = append(d.Tests, api.FailedTest{Name: strings.Repeat("<", 200), File: "a.go", Line: 1})
	}
	return d
}

// story journals a run of up to that many recipes a lane, with failures and retries.
func story(c *Catalog, random *rand.Rand, recipes int) (m *run.Manifest, journal []byte) {
	m = manifest([]string{"a", "b"}[:1+random.IntN(2)]...)
	j := must(c.Claim(m))
	attempt := func(id string, status api.Status) {
		f := &run.Finished{Node: id, Status: status}
		if status.Red() {
			f.Diagnosis = diagnose.Message("red")
			if recipes > 5 {
				f.Diagnosis = failure(random)
			}
		}
		j.Add(run.Event{Started: &run.Started{Node: id}})
		j.Add(run.Event{Finished: f})
	}
	for _, lane := range m.Lanes {
		attempt(run.SetupID(lane.Platform), api.OK)
		graph := &run.Graph{Platform: lane.Platform}
		for i := range 1 + random.IntN(recipes) {
			graph.Nodes = append(graph.Nodes, run.NodeSpec{ID: api.NodeID(fmt.Sprint("n", i), lane.Platform),
				Kind: api.RecipeNode})
		}
		j.Add(run.Event{Graph: graph})
		for _, n := range graph.Nodes {
			for next := 2; ; next++ {
				status := []api.Status{api.OK, api.OK, api.OK, api.Failed, api.Failed, api.Errored,
					api.Cancelled}[random.IntN(7)]
				if attempt(n.ID, status); status == api.OK || random.IntN(3) == 0 {
					break
				}
				j.Add(run.Event{Retry: &run.Retry{Roots: []string{n.ID},
					Attempts: []api.NodeAttempt{{Node: n.ID, Attempt: next}}}})
			}
		}
	}
	j.Add(run.Event{Settled: true})
	must(0, j.Close())
	return m, must(os.ReadFile(c.path(m.ID, journalFile)))
}

func fold(m *run.Manifest, journal []byte) *State {
	r := &Reader{State: NewState(m)}
	must(0, r.fold(bytes.NewReader(journal), math.MaxInt64))
	return r.State
}

func TestAJournalCutAtAnyByteIsNeverAPass(t *testing.T) {
	c, passes := must(Open(t.TempDir())), 0
	for seed := range uint64(8) {
		m, journal := story(c, rand.New(rand.NewPCG(seed, 0)), 2)
		if fold(m, journal).Row().Passed {
			passes++
		}
		for cut := range journal {
			s := fold(m, journal[:cut])
			if s.Row().Passed || s.Attention(0, 0, func(*api.Failure) {}).Passed || s.Snapshot().Done || s.Damage != "" {
				t.Fatalf("seed %d, cut at %d of %d: %+v", seed, cut, len(journal), s.Row())
			}
		}
	}
	if passes == 0 {
		t.Fatal("no whole journal passed, so the cuts prove nothing")
	}
}

func TestALostLineIsNeverAPass(t *testing.T) {
	c := must(Open(t.TempDir()))
	for seed := range uint64(20) {
		m, journal := story(c, rand.New(rand.NewPCG(seed, 0)), 3)
		lines := slices.Collect(bytes.Lines(journal))
		for i := range lines {
			if row := fold(m, slices.Concat(slices.Concat(lines[:i], lines[i+1:])...)).Row(); row.Passed {
				t.Fatalf("seed %d, without line %d: %+v", seed, i+1, row)
			}
		}
	}
}

func TestAPassNeedsEveryLanesGraphAndARecipe(t *testing.T) {
	setup := func(platform string) run.Event {
		return run.Event{Finished: &run.Finished{Node: run.SetupID(platform), Status: api.OK}}
	}
	empty := func(platform string) run.Event { return run.Event{Graph: &run.Graph{Platform: platform}} }
	graph := run.Event{Graph: &run.Graph{Platform: "a", Nodes: []run.NodeSpec{{ID: "n@a", Kind: api.RecipeNode}}}}
	ok := run.Event{Finished: &run.Finished{Node: "n@a", Status: api.OK}}
	for name, events := range map[string][]run.Event{
		"whole":           {setup("a"), setup("b"), graph, empty("b"), ok},
		"no events":       {},
		"no recipe":       {setup("a"), setup("b"), empty("a"), empty("b")},
		"a graph missing": {setup("a"), setup("b"), graph, ok},
		"a node pending":  {setup("a"), setup("b"), graph, empty("b")},
	} {
		s := NewState(manifest("a", "b"))
		for _, e := range append(events, run.Event{Settled: true}) {
			e.Seq = s.Seq + 1
			must(0, s.Apply(e))
		}
		if s.Row().Passed != (name == "whole") {
			t.Errorf("%s: %+v", name, s.Row())
		}
	}
}

func TestRecoveryDropsATornLineAndLosesWhatWasUnfinished(t *testing.T) {
	c := must(Open(t.TempDir()))
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		m, journal := story(c, random, 3)
		cut := random.IntN(len(journal))
		must(0, os.Truncate(c.path(m.ID, journalFile), int64(cut)))
		if _, current := c.Summary(m.ID); current {
			t.Fatal("the summary outlived its journal")
		}
		must(0, must(c.Read(m.ID)).Recover(must(filelock.Try(c.LockPath(m.ID)))))
		before, after := fold(m, journal[:cut]).counts, must(c.Read(m.ID)).Row()
		want := before
		want.Pending, want.Running, want.Lost = 0, 0, before.Pending+before.Running
		if after.State != api.StateOwnerLost || after.Damage != "" || after.Counts != want || after.Passed {
			t.Fatalf("seed %d: from %+v to %+v", seed, before, after)
		}
	}
}

func TestARunThatWasStoredWithoutItsFolderGetsItFromItsJustfile(t *testing.T) {
	c := must(Open(t.TempDir()))
	for justfile, folder := range map[string]string{"justfile": "", "web/Justfile": "web",
		"web/src/.justfile": "web/src"} {
		m := &run.Manifest{
			Format: 1, ID: run.NewID(), Dir: "web/src", Execution: []byte(`{"justfile":"` + justfile + `"}`),
		}
		must(0, c.Store(m, func(j *Journal) error {
			j.Add(run.Event{Settled: true})
			return nil
		}))
		read := must(c.Read(m.ID)).Row()
		summary, _ := c.Summary(m.ID)
		must(0, c.Expire(NewState(m).Row()))
		expired, _ := c.Summary(m.ID)
		if read.Folder != folder || summary.Folder != folder || expired.Folder != folder {
			t.Errorf("%s: read as %q, summarised as %q, expired as %q", justfile, read.Folder, summary.Folder,
				expired.Folder)
		}
	}
}

func TestABatchStoresEachRunWholeOrNotAtAll(t *testing.T) {
	c := must(Open(t.TempDir()))
	batch, rival, kept, broken := must(c.Batch()), must(c.Batch()), manifest("a"), manifest("a")
	settle := func(j *Journal) error {
		if j.Add(run.Event{Settled: true}); c.Has(broken.ID) {
			t.Error("a run appeared before it was whole")
		}
		return j.Flush()
	}
	must(0, batch.Store(kept, settle))
	if err := rival.Store(kept, settle); !errors.Is(err, ErrClaimed) {
		t.Errorf("storing a run again gave %v", err)
	}
	if err := batch.Store(broken, func(j *Journal) error { return errors.Join(settle(j), os.ErrClosed) }); err == nil ||
		c.Has(broken.ID) {
		t.Errorf("a run that could not be filled gave %v", err)
	}
	must(0, errors.Join(batch.Close(), rival.Close()))
	if row, ok := c.Summary(kept.ID); !ok || !row.Settled || row.Cursor != must(c.Read(kept.ID)).Row().Cursor {
		t.Errorf("the stored run's summary is %+v", row)
	}
	if left := must(names(filepath.Join(c.root, "staging"))); len(left) > 0 {
		t.Errorf("left in staging: %v", left)
	}
}

func TestPagesFitTheirBudgetAndLoseNothing(t *testing.T) {
	c := must(Open(t.TempDir()))
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := fold(story(c, random, 40))
		s.Manifest.Scope.Selectors = slices.Repeat([]string{strings.Repeat("s", 300)}, random.IntN(100))
		var events []api.Event
		failures, limit := map[string]bool{}, random.IntN(2)*3
		for after, more := int64(0), true; more; {
			page := s.Attention(after, limit, func(*api.Failure) {})
			if size := len(must(json.Marshal(page))); size > api.MaxAttentionBytes || len(page.Events) == 0 {
				t.Fatalf("seed %d: a page of %d bytes and %d events", seed, size, len(page.Events))
			}
			for _, f := range page.Failures {
				failures[f.Node] = true
			}
			events, more = append(events, page.Events...), page.HasMore
			_, after, _ = run.ParseCursor(page.Cursor)
		}
		if !slices.Equal(events, s.notable) || len(failures) != s.counts.Failed+s.counts.Errored {
			t.Fatalf("seed %d: %d of %d events, and %d failures of %+v", seed, len(events), len(s.notable),
				len(failures), s.counts)
		}
	}
}
