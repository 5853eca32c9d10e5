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
)

func put(t *testing.T, workspace, name, content string) string {
	t.Helper()
	file := filepath.Join(workspace, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func readXML(t *testing.T, xml string, mask func(string) string) *diagnose.Report {
	t.Helper()
	workspace := t.TempDir()
	put(t, workspace, "r.xml", xml)
	d, err := diagnose.Reports(workspace, "", []string{"r.xml"}, time.Time{}, mask)
	if err != nil || d == nil {
		t.Fatalf("got %+v, %v", d, err)
	}
	return d.Report
}

func TestReports(t *testing.T) {
	workspace, start := t.TempDir(), time.Now()
	old := put(t, workspace, "app/out/old.xml", `<testsuite><testcase name="stale"><failure/></testcase></testsuite>`)
	if err := os.Chtimes(old, start.Add(-time.Minute), start.Add(-time.Minute)); err != nil {
		t.Fatal(err)
	}
	put(t, workspace, "app/out/pass.xml", `<s><testcase name="fine"/><testcase name="later"><skipped/></testcase></s>`)
	d, err := diagnose.Reports(workspace, "app", []string{"out/**/*.xml"}, start, strings.Clone)
	if d != nil || err != nil {
		t.Fatalf("without a new failure: %+v, %v", d, err)
	}

	put(t, workspace, "app/out/cut.xml", `<testsuite><testcase`)
	for _, name := range []string{"pytest.xml", "vitest.xml"} {
		content, err := os.ReadFile(filepath.Join("testdata", "junit", name))
		if err != nil {
			t.Fatal(err)
		}
		put(t, workspace, "app/out/deep/"+name, string(content))
	}
	d, err = diagnose.Reports(workspace, "app", []string{"out/**/*.xml", "out/deep/*"}, start, strings.Clone)
	if err == nil || !strings.Contains(err.Error(), "cut.xml") {
		t.Errorf("the cut file gave %v", err)
	}
	opts := checkout("app/tests/test_cart.py", "app/src/cart.test.ts")
	opts.Report = d.Report
	got := diagnoseText(t, "", opts)
	want := []api.FailedTest{
		{Name: "tests.test_cart test_total", File: "app/tests/test_cart.py", Line: 2},
		{Name: "src/cart.test.ts cart > adds up", File: "app/src/cart.test.ts", Line: 4},
	}
	diff := cmp.Diff(want, got.Tests)
	if diff != "" || !strings.Contains(got.Excerpt, "assert 41 == 42") ||
		!strings.Contains(got.Excerpt, "41 to be 42") {
		t.Errorf("%s\n%s", diff, got.Excerpt)
	}
}

func TestReportsThatAreNotQuiteXML(t *testing.T) {
	const suite = `<testcase name="caf%s"><failure>%s</failure></testcase>`
	utf16 := "\xff\xfe"
	for _, r := range fmt.Sprintf(suite, "é", "red") {
		utf16 += string([]byte{byte(r), 0})
	}
	for name, xml := range map[string]string{
		"raw escapes":        fmt.Sprintf(suite, "é", "\x1b[31mred\x1b[0m\x00"),
		"escapes by number":  fmt.Sprintf(suite, "é", "&#27;[31mred&#x1b;[0m&#8;"),
		"ISO-8859-1":         `<?xml version="1.0" encoding="ISO-8859-1"?>` + fmt.Sprintf(suite, "\xe9", "red"),
		"undeclared Latin-1": fmt.Sprintf(suite, "\xe9", "red"),
		"UTF-16":             utf16,
	} {
		if got := readXML(t, xml, strings.Clone).Cases[0]; got != (diagnose.Case{Name: "café", Text: "red"}) {
			t.Errorf("%s gave %+v", name, got)
		}
	}
}

func TestAReportIsMaskedBeforeItIsCut(t *testing.T) {
	secret := "hush" + strings.Repeat("0123456789", 2000)
	xml := fmt.Sprintf(`<testcase name="%s"><failure message="sent %[1]s"/><system-out>%[1]s</system-out></testcase>`,
		secret)
	got := readXML(t, xml, strings.NewReplacer(secret, "***").Replace).Cases[0]
	if got != (diagnose.Case{Name: "***", Text: "sent ***", Output: "***"}) {
		t.Errorf("got %.200v", got)
	}
}

func TestAReportOnlyAddsToTheLog(t *testing.T) {
	for _, s := range samples(t) {
		alone := diagnoseText(t, s.log, s.opts)
		s.opts.Report = &diagnose.Report{Total: 1, Cases: []diagnose.Case{{Name: "elsewhere", Text: "Failed"}}}
		d := diagnoseText(t, s.log, s.opts)
		if !s.answeredBy(d) || d.TestsTotal < alone.TestsTotal || d.TestsTotal == 1 {
			t.Errorf("%s gave %+v and\n%s", s.name, d.Tests, d.Excerpt)
		}
	}
}

func TestAReportCompletesTheLogsFinding(t *testing.T) {
	opts := checkout("t.c")
	opts.Report = readXML(t, `<testcase name="total" classname="total"><failure message="Failed"/>`+
		`<system-out>/ws/repo/t.c:3: got 7, want 12</system-out></testcase>`, strings.Clone)
	d := diagnoseText(t, "1/2 Test #1: total .......***Failed    0.00 sec\n    Start 2: fine\n", opts)
	want := []api.FailedTest{{Name: "total", File: "t.c", Line: 3}}
	if diff := cmp.Diff(want, d.Tests); diff != "" || d.TestsTotal != 1 || !strings.Contains(d.Excerpt, "want 12") {
		t.Errorf("%s\n%+v", diff, d)
	}
}
