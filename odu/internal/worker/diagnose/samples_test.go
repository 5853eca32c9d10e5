package diagnose_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// A sample is a real tool's failing log under a model-labelled header: a text
// that states the cause, the place to fix, and the checkout's files.
type sample struct {
	name, cause, place, log string
	opts                    diagnose.Options
}

func samples(t testing.TB) (all []sample) {
	files, _ := filepath.Glob("testdata/*/*.txt")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		header, log, _ := strings.Cut(string(content), "\n\n")
		labels := map[string]string{}
		for line := range strings.SplitSeq(header, "\n") {
			key, value, _ := strings.Cut(line, ": ")
			labels[key] = value
		}
		all = append(all, sample{strings.TrimPrefix(file, "testdata/"), labels["cause"], labels["place"], log, diagnose.Options{
			Workspace: "/ws/repo", Dir: labels["dir"], Files: func() []string { return strings.Fields(labels["files"]) },
		}})
	}
	if len(all) == 0 {
		t.Fatal("no samples")
	}
	return all
}

func (s sample) answeredBy(d diagnose.Diagnosis) bool {
	return strings.Contains(d.Excerpt, s.cause) &&
		slices.ContainsFunc(d.Tests, func(test api.FailedTest) bool { return fmt.Sprintf("%s:%d", test.File, test.Line) == s.place })
}

// answeredByTail is generous: the file's bare name and the line's number may be anywhere.
func (s sample) answeredByTail() bool {
	tail := diagnose.Plain([]byte(s.log[max(0, len(s.log)-4096):]))
	file, line, _ := strings.Cut(s.place, ":")
	return strings.Contains(tail, s.cause) && strings.Contains(tail, path.Base(file)) && regexp.MustCompile(`\b`+line+`\b`).MatchString(tail)
}

func TestSamples(t *testing.T) {
	var answered, byTail int
	all := samples(t)
	for _, s := range all {
		t.Run(s.name, func(t *testing.T) {
			d := diagnoseText(t, s.log, s.opts)
			if s.answeredByTail() {
				byTail++
			}
			if !s.answeredBy(d) {
				t.Fatalf("want %q at %s, got %+v and\n%s", s.cause, s.place, d.Tests, d.Excerpt)
			}
			answered++
			first, _, _ := strings.Cut(strings.Replace(d.Excerpt, "…", "\n", 1), "\n")
			if line := strings.Split(diagnose.Plain([]byte(s.log)), "\n")[d.Line-1]; !strings.Contains(strings.NewReplacer("file:///ws/repo/", "", "/ws/repo/", "").Replace(line), first) {
				t.Errorf("the excerpt starts with %q, but line %d is %q", first, d.Line, line)
			}
			if strings.Contains(d.Excerpt, "/ws/repo/") {
				t.Errorf("the workspace shows in\n%s", d.Excerpt)
			}
		})
	}
	t.Logf("cause and place in %d of %d; in a plain 4 KiB tail, %d", answered, len(all), byTail)
}
