package diagnose_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
	"pgregory.net/rapid"
)

func checkout(files ...string) diagnose.Options {
	return diagnose.Options{Workspace: "/ws/repo", Files: func() []string { return files }}
}

// Each sample gives the same answer deep in a large log, with CRLF line ends,
// and from a workspace whose path has a space.
func TestSamplesInOtherSettings(t *testing.T) {
	filler := strings.Repeat("12:00:01 request served without error in 3 ms\n", 7_000)
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			want := diagnoseText(t, s.log, s.opts)
			s.opts.Workspace = "/ws/my repo"
			got := diagnoseText(t, filler+strings.NewReplacer("/ws/repo", s.opts.Workspace, "\n", "\r\n").Replace(s.log), s.opts)
			if diff := cmp.Diff(want.Tests, got.Tests); diff != "" || got.Line != want.Line+7_000 || !s.answeredBy(got) {
				t.Errorf("line %d for %d; %s\n%s", got.Line, want.Line, diff, got.Excerpt)
			}
		})
	}
}

func TestWhatIsNoFailureLeavesTheTail(t *testing.T) {
	traceback := "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nOSError: retrying\n"
	for name, log := range map[string]string{
		"warnings":            "a.c:1:2: warning: unused\nwarning: unused\n --> a.rs:1:2\n\n",
		"times and addresses": "12:30:45 listening on 127.0.0.1:80:8080 now\nhost.example:80:443 forwarded\n",
		"a passing test's":    "=== RUN   TestA\n    a_test.go:3: a.c:1:2: error: wanted\n--- PASS: TestA (0.00s)\n",
		"bullets and banners": "● web.service - Web\n____ welcome ____\nerror: Recipe `x` failed\n",
		"an echoed command":   "echo \"a.py:3:1: error: x\"; exit 2\n",
		"a planned failure":   "not ok 1 - later # TODO\n",
		"allowed warnings":    "/ws/repo/a.c\n  1:7  warning  unused  no-unused-vars\n\n",
		"an old stack trace":  traceback + counting(50_000, "\n"),
	} {
		d := diagnoseText(t, log+"disk full\n", checkout("a.c", "a.rs", "a.py", "a_test.go"))
		if d.Source != api.FromTail || len(d.Tests) > 0 || !strings.HasSuffix(d.Excerpt, "disk full") {
			t.Errorf("%s gave %+v", name, d)
		}
	}
}

func TestAPathWithASpaceIsNoPrefix(t *testing.T) {
	d := diagnoseText(t, "my lib.h:2:8: error: ‘totl’ undeclared\n"+counting(5000, "\n"), checkout("c/my lib.h"))
	if len(d.Tests) != 1 || d.Tests[0].File != "c/my lib.h" || d.Tests[0].Line != 2 {
		t.Errorf("got %+v", d.Tests)
	}
}

func TestTheEndShowsBesideAReport(t *testing.T) {
	d := diagnoseText(t, "a.c:1:2: error: expected by a test\n"+counting(5000, "\n")+"disk full\n", checkout("a.c"))
	if d.Source != api.FromReporter || !strings.HasPrefix(d.Excerpt, "a.c:1:2") || !strings.HasSuffix(d.Excerpt, "disk full") {
		t.Errorf("got %+v", d)
	}
}

func TestManyFailuresAreCappedAndCounted(t *testing.T) {
	var log strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&log, "--- FAIL: Test%d (0.00s)\n    a_test.go:%d: no\n", i, i+1)
	}
	d := diagnoseText(t, log.String()+"FAIL\tx.example/m/b\t1s\n", checkout("a/a_test.go", "b/a_test.go"))
	if d.TestsTotal != 3000 || len(d.Tests) != diagnose.MaxTests || !d.Truncated || d.Tests[0] != (api.FailedTest{Name: "Test0", File: "b/a_test.go", Line: 1}) {
		t.Errorf("got %+v", d)
	}
}

func TestAnAmbiguousFileIsNotGuessed(t *testing.T) {
	d := diagnoseText(t, "src/a.ts(1,2): error TS1: no\n", checkout("x/src/a.ts", "y/src/a.ts"))
	if d.Tests[0].File != "src/a.ts" {
		t.Errorf("got %+v", d.Tests)
	}
}

func TestCutAndShuffledLogsStayInBounds(t *testing.T) {
	var lines []string
	for _, s := range samples(t) {
		lines = append(lines, strings.SplitAfter(s.log[:min(len(s.log), 1500)], "\n")...)
	}
	lines = append(lines, strings.Repeat("\xff", 900), "--- FAIL: "+strings.Repeat("é", 900))
	rapid.Check(t, func(r *rapid.T) {
		var log string
		for _, from := range rapid.SliceOfN(rapid.IntRange(0, len(lines)-1), 1, 30).Draw(r, "runs") {
			log += strings.Join(lines[from:min(len(lines), from+rapid.IntRange(1, 8).Draw(r, "length"))], "")
		}
		diagnoseText(t, log, checkout("src/a.c", "a.test.js", "cart/cart.go"))
	})
}

func TestReports(t *testing.T) {
	workspace := t.TempDir()
	put := func(name, content string) string {
		file := filepath.Join(workspace, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return file
	}
	start := time.Now()
	old := put("app/out/old.xml", `<testsuite><testcase name="stale"><failure/></testcase></testsuite>`)
	if err := os.Chtimes(old, start.Add(-time.Minute), start.Add(-time.Minute)); err != nil {
		t.Fatal(err)
	}
	put("app/out/pass.xml", `<testsuite><testcase name="fine"/><testcase name="later"><skipped/></testcase></testsuite>`)
	if d, err := diagnose.Reports(workspace, "app", []string{"out/**/*.xml"}, start, strings.Clone); d != nil || err != nil {
		t.Fatalf("without a new failure: %+v, %v", d, err)
	}

	put("app/tests/test_cart.py", "")
	put("app/src/cart.test.ts", "")
	put("app/out/cut.xml", `<testsuite><testcase`)
	for _, name := range []string{"pytest.xml", "vitest.xml"} {
		content, err := os.ReadFile(filepath.Join("testdata", "junit", name))
		if err != nil {
			t.Fatal(err)
		}
		put("app/out/deep/"+name, string(content))
	}
	d, err := diagnose.Reports(workspace, "app", []string{"out/**/*.xml", "out/deep/*"}, start, strings.Clone)
	if err == nil || !strings.Contains(err.Error(), "cut.xml") {
		t.Errorf("the cut file gave %v", err)
	}
	want := []api.FailedTest{
		{Name: "tests.test_cart test_total", File: "app/tests/test_cart.py", Line: 2},
		{Name: "src/cart.test.ts cart > adds up", File: "app/src/cart.test.ts", Line: 4},
	}
	if diff := cmp.Diff(want, d.Tests); diff != "" || !strings.Contains(d.Excerpt, "assert 41 == 42") || !strings.Contains(d.Excerpt, "expected 41 to be 42") {
		t.Errorf("%s\n%s", diff, d.Excerpt)
	}
}

func TestAReportIsMaskedBeforeItIsCut(t *testing.T) {
	workspace, secret := t.TempDir(), "hush"+strings.Repeat("0123456789", 100)
	report := fmt.Sprintf(`<testcase name="%s"><failure message="sent %[1]s"/></testcase>`, secret)
	if err := os.WriteFile(filepath.Join(workspace, "r.xml"), []byte(report), 0o600); err != nil {
		t.Fatal(err)
	}
	d, err := diagnose.Reports(workspace, "", []string{"r.xml"}, time.Time{}, strings.NewReplacer(secret, "***").Replace)
	if err != nil || d.Excerpt != "***\nsent ***" || d.Tests[0].Name != "***" {
		t.Errorf("got %+v, %v", d, err)
	}
}
