package timings

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

func result(id string, status api.Status, ms int64) []api.Node {
	return []api.Node{{ID: id, Kind: api.RecipeNode, Attempt: api.Attempt{Status: status, DurationMs: &ms}}}
}

func TestTheUsualTimeIsTheMedianOfTheLatestPasses(t *testing.T) {
	file, now := Of(t.TempDir(), &run.Manifest{RepoRoot: "/app"}), time.Now()
	for i, step := range []struct {
		status      api.Status
		took, usual int64
		failed      bool
	}{
		{api.Failed, 1, 0, true}, {api.OK, 100, 100, false}, {api.OK, 100, 100, false}, {api.OK, 9000, 100, false},
		{api.Failed, 1, 100, true}, {api.Cancelled, 1, 100, true}, {api.Errored, 1, 100, true},
		{api.OK, 20, 100, false}, {api.OK, 20, 100, false}, {api.OK, 20, 20, false},
	} {
		if err := file.Add(result("a", step.status, step.took), now); err != nil {
			t.Fatal(err)
		}
		if got := file.Read()["a"]; got.UsualMs() != step.usual || got.Failed != step.failed {
			t.Fatalf("after step %d: %+v", i, got)
		}
	}
	if err := file.Add(result("b", api.OK, 1), now.Add(keepFor+time.Second)); err != nil || len(file.Read()) != 1 {
		t.Errorf("a node that is long gone stays: %v, %v", file.Read(), err)
	}
}

func TestADamagedFileIsStartedAfresh(t *testing.T) {
	file := File(filepath.Join(t.TempDir(), "pipeline"))
	for _, damage := range []string{"null", `{"a": {"passesMs": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15`} {
		err := os.WriteFile(string(file), []byte(damage), 0o600)
		err = errors.Join(err, file.Add(result("a", api.OK, 7), time.Now()))
		if got := file.Read()["a"]; err != nil || got.UsualMs() != 7 {
			t.Errorf("after %s: %+v, %v", damage, got, err)
		}
	}
}
