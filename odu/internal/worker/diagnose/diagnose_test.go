package diagnose_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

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
			t.Parallel()
			want := diagnoseText(t, s.log, s.opts)
			s.opts.Workspace = "/ws/my repo"
			moved := strings.NewReplacer("/ws/repo", s.opts.Workspace, "\n", "\r\n").Replace(s.log)
			got := diagnoseText(t, filler+moved, s.opts)
			diff := cmp.Diff(want.Tests, got.Tests)
			if diff != "" || got.Line != want.Line+7_000 || !s.answeredBy(got) {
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
		"a server's log":      "2026/01/02 10:00:00 a_test.go:12: listening\nINFO a.py:3 no cache yet\n",
		"a library's frame":   "failed\n    at f (/usr/lib/node_modules/x/a.c:1:2)\n\tat org.junit.A.b(A.java:3)\n",
		"an old stack trace":  traceback + counting(50_000, "\n"),
	} {
		d := diagnoseText(t, log+"disk full\n", checkout("a.c", "a.rs", "a.py", "a_test.go", "src/A.java"))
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
	if d.Source != api.FromReporter || !strings.HasPrefix(d.Excerpt, "a.c:1:2") ||
		!strings.HasSuffix(d.Excerpt, "disk full") {
		t.Errorf("got %+v", d)
	}
}

func TestManyFailuresAreCappedAndCounted(t *testing.T) {
	var log strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&log, "--- FAIL: Test%d (0.00s)\n    a_test.go:%d: no\n", i, i+1)
	}
	d := diagnoseText(t, log.String()+"FAIL\tx.example/m/b\t1s\n", checkout("a/a_test.go", "b/a_test.go"))
	first := api.FailedTest{Name: "Test0", File: "b/a_test.go", Line: 1}
	if d.TestsTotal != 3000 || len(d.Tests) != diagnose.MaxTests || !d.Truncated || d.Tests[0] != first {
		t.Errorf("got %+v", d)
	}
}

func TestAnAmbiguousFileIsNotGuessed(t *testing.T) {
	d := diagnoseText(t, "src/a.ts(1,2): error TS1: no\n", checkout("x/src/a.ts", "y/src/a.ts"))
	if d.Tests[0].File != "" || !strings.HasPrefix(d.Excerpt, "src/a.ts(1,2)") {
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

// Whatever a report leaves out of a short log, but for other people's stack frames, follows it.
func TestAnExcerptHasAllThatTheTailWould(t *testing.T) {
	frame := regexp.MustCompile(`^\s|^=+$|^-+$|\)$|^==\d+==|^#|^created by`)
	for _, s := range samples(t) {
		if len(s.log) > 3000 {
			continue
		}
		d := diagnoseText(t, "said first\n"+s.log, s.opts)
		for line := range strings.Lines("said first\n" + withoutWorkspace(diagnose.Plain([]byte(s.log)))) {
			line = strings.TrimRight(line, " \n")
			// A report drops a task runner's prefix.
			end := line[max(0, len(line)-8):]
			if !frame.MatchString(line) && !strings.HasPrefix(line, "{") && !strings.Contains(d.Excerpt, end) {
				t.Errorf("%s lacks %q", s.name, line)
			}
		}
	}
}

func TestTheTraceThatEndedTheProgramLeads(t *testing.T) {
	trace := func(line int, exception string) string {
		return fmt.Sprintf("Traceback (most recent call last):\n  File \"a.py\", line %d, in f\n%s\n", line, exception)
	}
	log := trace(1, "OSError: retrying") + trace(2, "KeyError: 'url'") +
		"\nThe above exception was the direct cause of the following exception:\n\n" + trace(3, "ConfigError")
	var lines []int
	for _, test := range diagnoseText(t, log, checkout("a.py")).Tests {
		lines = append(lines, test.Line)
	}
	if diff := cmp.Diff([]int{2, 3, 1}, lines); diff != "" {
		t.Error(diff)
	}
}

func TestAParentTestsMessageAfterItsSubtest(t *testing.T) {
	log := "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\n    a_test.go:9: left rows behind\nFAIL\n"
	d := diagnoseText(t, log+counting(5000, "\n"), checkout("a_test.go"))
	if firstPlace(d) != "a_test.go:9" || !strings.Contains(d.Excerpt, "left rows behind") {
		t.Errorf("got %+v", d)
	}
}

func TestWhatRanAtATimeoutIsNeverLeftOut(t *testing.T) {
	var log strings.Builder
	for i := range 30 {
		fmt.Fprintf(&log, "--- FAIL: Test%d (0.00s)\n%s", i, strings.Repeat("    a_test.go:1: not so\n", 100))
	}
	processes := "odu: stopped after 1s, the limit set by odu:timeout, with these processes:" +
		strings.Repeat("\n    4711 "+strings.Repeat("x", 95), 17)
	d := diagnoseText(t, log.String()+processes+"\n", checkout("a_test.go"))
	if !strings.HasPrefix(d.Excerpt, "--- FAIL: Test0") || !strings.Contains(d.Excerpt, processes) {
		t.Errorf("got\n%s", d.Excerpt)
	}
}

func TestAFormattersListOfFiles(t *testing.T) {
	const log = "a.tf\nb.tf\nerror: Recipe `x` failed on line 2 with exit code 3\n"
	for command, want := range map[string]string{"@tofu fmt -check": "a.tf:0", "@ls; exit 3": ""} {
		opts := checkout("a.tf", "b.tf")
		opts.Recipe.Body = []string{command}
		if got := firstPlace(diagnoseText(t, log, opts)); got != want {
			t.Errorf("%s gave %q", command, got)
		}
	}
}
