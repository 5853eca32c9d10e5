package diagnose_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

func diagnoseText(t testing.TB, log string, opts diagnose.Options) diagnose.Diagnosis {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	d, err := diagnose.Log(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	if len(d.Excerpt) > diagnose.MaxExcerpt || !utf8.ValidString(d.Excerpt) ||
		strings.ContainsAny(d.Excerpt, "\x1b\r\x00") || len(d.Tests) > diagnose.MaxTests {
		t.Fatalf("out of bounds: %+v", d)
	}
	return d
}

func counting(n int, end string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprint(&b, i+1, end)
	}
	return b.String()
}

func TestProgressBarsShowTheirLastFrame(t *testing.T) {
	for log, want := range map[string]string{
		counting(9999, "\r") + "ok\n":                    "ok\n",
		"one\r\ntwo\r\n":                                 "one\ntwo\n",
		"50%\r100%\r":                                    "100%",
		"50%\x1b[2K\x1b[1G\x1b[32mdone\x1b[0m\n":         "done\n",
		"\x1b]8;;file:///a\x1b\\link\x1b]8;;\a a\xffb\a": "link a\uFFFDb",
		"\x1b]never ended\nnext":                         "\nnext",
	} {
		if got := diagnose.Plain([]byte(log)); got != want {
			t.Errorf("Plain(%.30q) = %q", log, got)
		}
		d := diagnoseText(t, log, diagnose.Options{})
		if d.Excerpt != strings.TrimSuffix(want, "\n") || d.Truncated || d.Line != 1 {
			t.Errorf("%.30q gave %+v", log, d)
		}
	}
}

func TestTailIsLabelledAndStartsAtItsLine(t *testing.T) {
	d := diagnoseText(t, counting(300_000, "\n"), diagnose.Options{})
	if d.Source != api.FromTail || !d.Truncated || !strings.HasPrefix(d.Excerpt, fmt.Sprint(d.Line, "\n")) ||
		!strings.HasSuffix(d.Excerpt, "\n300000") {
		t.Errorf("got %+v", d)
	}
	if d := diagnoseText(t, "\n \n", diagnose.Options{}); d.Source != api.FromNothing {
		t.Errorf("a blank log gave %+v", d)
	}
}

func TestLongLineLeavesTheExcerptBounded(t *testing.T) {
	d := diagnoseText(t, "first\n"+strings.Repeat("x", 5_000_000)+"fatal\nEND\n", diagnose.Options{})
	if !strings.HasSuffix(d.Excerpt, "xfatal\nEND") || !d.Truncated || d.Line != 2 {
		t.Errorf("got %+v", d)
	}
}
