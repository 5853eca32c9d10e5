package cifolder

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

const sha = "0123456789abcdef0123456789abcdef01234567"

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	name = filepath.Join(dir, name)
	err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600))
	if err != nil {
		t.Fatal(err)
	}
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// checkout makes a repository whose only rules for ignoring are these.
func checkout(t *testing.T, rules string) string {
	dir := t.TempDir()
	runGit(t, dir, "init", "-q")
	put(t, dir, ".git/info/exclude", rules)
	return dir
}

func writer(t *testing.T, dir string) *Writer {
	w := NewWriter(environ.Current(), &run.Manifest{RepoRoot: dir, SHA: sha})
	t.Cleanup(w.Close)
	return w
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
	records, err := readRecords(dir, ".ci/*/runs")
	if err != nil || len(records) != 1 || *records[0].Nodes[0].DurationMs != 2 {
		t.Fatalf("records = %+v, %v", records, err)
	}
	if got := (Folders{}).HighestSeq(dir, sha); got != 12 {
		t.Errorf("HighestSeq = %d, want the reservation's 12", got)
	}
}

func TestARecordReplacesOnlyThatOfTheSameRun(t *testing.T) {
	dir := checkout(t, ".ci\n")
	w := writer(t, dir)
	row := api.Row{RunID: "one", SHA: sha, Seq: 1, Repo: "o/r", Outcome: new(api.OutcomeFailed)}
	nodes := []api.Node{{ID: "_ci-setup@p", Kind: api.SetupNode, Attempt: api.Attempt{Status: api.OK, Host: "h"}}}
	w.Result(row, nodes, nil)
	row.Outcome = new(api.OutcomePassed)
	w.Result(row, nodes, nil)
	want := legacy.NewRecord(row, nodes, nil)
	row.RunID = "two"
	w.Result(row, nil, nil)
	got, err := readRecords(dir, recordsDir(sha))
	if diff := cmp.Diff([]api.Record{want}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if left, _ := os.ReadDir(filepath.Join(dir, ".ci/0123456/runs")); len(left) != 1 {
		t.Errorf("files left: %v", left)
	}
}

func TestRecordOfARetryIsTheCombinedResult(t *testing.T) {
	r := legacy.NewRecord(api.Row{
		Outcome: new(api.OutcomePassed), Combined: &api.Combined{Outcome: api.OutcomeFailed, FullScope: true},
	}, nil, nil)
	if r.Outcome != api.OutcomeFailed || !*r.FullScope {
		t.Errorf("record = %+v", r)
	}
}

func TestOnlyWhatGitIgnoresIsWritten(t *testing.T) {
	for rules, wantLog := range map[string]bool{
		".ci/\n": true, "/.ci/*\n!/.ci/run\n": true, ".ci/\r\n\r\n": true, "*\n!*/\n": true,
		"a\r\n\r\nb\r\n": false, "   \n": false, "*\n!*/\n!*.log\n": false, "*\n!*/\n!*.*\n": false,
	} {
		dir := checkout(t, rules)
		w := writer(t, dir)
		w.Log("test@p", filepath.Join(dir, "no log"))
		w.Result(api.Row{RunID: "one", SHA: sha, Seq: 1}, nil, nil)
		_, err := os.Stat(filepath.Join(dir, legacy.LogPath(sha, "", "test@p")))
		status := runGit(t, dir, "status", "--porcelain")
		if status != "" || wantLog != (err == nil) {
			t.Errorf("with the rules %q the status is %q, and the log: %v", rules, status, err)
		}
	}
}

func TestATrackedLogIsNotReplaced(t *testing.T) {
	dir, name := checkout(t, ".ci\n"), legacy.LogPath(sha, "", "test@p")
	put(t, dir, name, "evidence")
	runGit(t, dir, "add", "--force", name)
	writer(t, dir).Log("test@p", filepath.Join(dir, "no log"))
	if text, err := os.ReadFile(filepath.Join(dir, name)); string(text) != "evidence" {
		t.Errorf("the file holds %q, %v", text, err)
	}
}

func TestAnyNodeHasALogInsideItsCommitsFolder(t *testing.T) {
	dir := checkout(t, ".ci\n")
	w := writer(t, dir)
	put(t, dir, "source", "text")
	if got := legacy.LogPath(sha, "", "ci::e2e@x86_64-linux"); got != ".ci/0123456/x86_64-linux/ci::e2e.log" {
		t.Errorf("LogPath = %s", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.StringOfN(rapid.RuneFrom([]rune("./%a(é*\n\x00")), 0, 300, -1)
		node := api.NodeID(part.Draw(t, "name"), part.Draw(t, "platform"))
		name := legacy.LogPath(sha, "", node)
		if !strings.HasPrefix(name, ".ci/0123456/") || strings.Count(name, "/") != 3 {
			t.Fatalf("LogPath = %q", name)
		}
		w.Log(node, filepath.Join(dir, "source"))
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != "text" {
			t.Fatalf("log = %q, %v", got, err)
		}
	})
}
