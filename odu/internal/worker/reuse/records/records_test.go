package records

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
)

func newNode(t *testing.T) (root string, n Node) {
	root = t.TempDir()
	n = Node(filepath.Join(root, "repository", "node"))
	if err := os.MkdirAll(string(n), 0o700); err != nil {
		t.Fatal(err)
	}
	return root, n
}

func save(t *testing.T, n Node, runID string) *Record {
	r := &Record{
		ID: NewID(runID), RunID: runID, RunName: "1a2b3c4#2", DurationMs: 1500, LogSum: 7, Warm: true, Outputs: KnownOutputs,
		Values: map[string]string{"the justfile": "\x00\xff"}, Extras: map[string]string{},
		Inputs: []footprint.Input{{
			Name: "not\xffUTF-8", Content: "sum", Role: footprint.Program,
			State: footprint.State{Stamp: 1 << 63, Perm: 0o4755, Kind: footprint.File},
		}},
	}
	if err := n.Save(r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestARecordLoadsWholeOrNotAtAll(t *testing.T) {
	_, n := newNode(t)
	want := save(t, n, "run")
	got, err := n.Load(want.ID)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	whole, err := os.ReadFile(n.recordPath(want.ID))
	if err != nil {
		t.Fatal(err)
	}
	for i := range whole {
		flipped := append([]byte{}, whole...)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{whole[:i], flipped} {
			if err := os.WriteFile(n.recordPath(want.ID), damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := n.Load(want.ID); err == nil {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
}

func TestTheLeastRecentlyUsedRecordsMakeRoom(t *testing.T) {
	_, n := newNode(t)
	used, unused := save(t, n, "used"), save(t, n, "unused")
	for range MostPerNode - 1 {
		n.Use(used.ID)
		save(t, n, "later")
	}
	_, errUsed := n.Load(used.ID)
	_, errUnused := n.Load(unused.ID)
	if len(n.IDs()) != MostPerNode || errUsed != nil || errUnused == nil {
		t.Errorf("%d records; the used one: %v; the unused one: %v", len(n.IDs()), errUsed, errUnused)
	}
}

func TestPruneTakesRecordsAndStrayLogsWithTheirRuns(t *testing.T) {
	root, n := newNode(t)
	kept := save(t, n, "kept")
	save(t, n, "gone")
	if err := os.WriteFile(n.LogPath(NewID("gone")), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Prune(root, func(runID string, _ time.Time) bool { return runID == "kept" }); err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob(filepath.Join(string(n), "*"))
	if diff := cmp.Diff([]string{n.recordPath(kept.ID)}, left); diff != "" {
		t.Error(diff)
	}
}
