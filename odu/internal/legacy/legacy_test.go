package legacy_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/legacy"
)

const sha = "0123456789abcdef0123456789abcdef01234567"

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestReadPassesOverWhatIsNoRecord(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a [b]*")
	put(t, dir, ".ci/0123456/runs/1.json", `{"version":1,"repo":null,"sha":"`+sha+`","seq":1,"dirty":false,
		"pipeline":"ci","outcome":"incomplete","startedAt":5,"finishedAt":9,"lanes":[],"later":true,
		"nodes":[{"id":"a@p","name":"a","status":"running","exitCode":null,"durationMs":1.6}],
		"unposted":[{"context":"a@p","lastError":"down"}]}`)
	put(t, dir, ".ci/0123456/runs/2.json", `{"version":1,"sha":`)
	put(t, dir, ".ci/0123456/runs/12.json", `{"reserved":true,"seq":12}`)
	put(t, dir, ".ci/0123456/runs/40.log", "")
	records, err := legacy.Read(dir)
	if err != nil || len(records) != 1 || *records[0].Nodes[0].DurationMs != 2 {
		t.Fatalf("Read = %+v, %v", records, err)
	}
	if got := legacy.HighestSeq(dir, sha); got != 12 {
		t.Errorf("HighestSeq = %d, want the reservation's 12", got)
	}
}

func TestWriteReplacesOnlyTheSameRun(t *testing.T) {
	dir := t.TempDir()
	row := api.Row{RunID: "one", SHA: sha, Seq: 1, Repo: "o/r", Outcome: new(api.OutcomeFailed)}
	nodes := []api.Node{{ID: "_ci-setup@p", Kind: api.SetupNode, Attempt: api.Attempt{Status: api.OK, Host: "h"}}}
	if err := legacy.Write(dir, legacy.New(row, nodes, nil)); err != nil {
		t.Fatal(err)
	}
	row.Outcome = new(api.OutcomePassed)
	want := legacy.New(row, nodes, nil)
	if err := legacy.Write(dir, want); err != nil {
		t.Fatal(err)
	}
	row.RunID = "two"
	if err := legacy.Write(dir, legacy.New(row, nil, nil)); !errors.Is(err, legacy.ErrTaken) {
		t.Errorf("writing over another run: %v", err)
	}
	got, err := legacy.Read(dir)
	if diff := cmp.Diff([]api.Record{want}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if left, _ := os.ReadDir(filepath.Join(dir, ".ci/0123456/runs")); len(left) != 1 {
		t.Errorf("files left: %v", left)
	}
}

func TestRecordOfARetryIsTheCombinedResult(t *testing.T) {
	r := legacy.New(api.Row{
		Outcome: new(api.OutcomePassed), Combined: &api.Combined{Outcome: api.OutcomeFailed, FullScope: true},
	}, nil, nil)
	if r.Outcome != api.OutcomeFailed || !*r.FullScope {
		t.Errorf("record = %+v", r)
	}
}

func TestAnyNodeHasALogInsideItsCommitsFolder(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "source", "text")
	if got := legacy.LogPath(sha, "ci::e2e@x86_64-linux"); got != ".ci/0123456/x86_64-linux/ci::e2e.log" {
		t.Errorf("LogPath = %s", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.StringOfN(rapid.RuneFrom([]rune("./%a(é\x00")), 0, 300, -1)
		node := api.NodeID(part.Draw(t, "name"), part.Draw(t, "platform"))
		name := legacy.LogPath(sha, node)
		if !strings.HasPrefix(name, ".ci/0123456/") || strings.Count(name, "/") != 3 {
			t.Fatalf("LogPath = %q", name)
		}
		if err := legacy.WriteLog(dir, sha, node, filepath.Join(dir, "source")); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != "text" {
			t.Fatalf("log = %q, %v", got, err)
		}
	})
}
