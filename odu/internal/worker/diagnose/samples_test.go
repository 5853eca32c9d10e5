package diagnose_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// A sample is a real tool's failing log under a model-labelled header: a text
// that states the cause, the place to fix, and the checkout's files. It may also
// give the recipe's command and folder, the first test's name and the number of failures.
type sample struct {
	name, log string
	labels    map[string]string
	opts      diagnose.Options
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
		opts := checkout(strings.Fields(labels["files"])...)
		opts.Recipe = diagnose.Recipe{Dir: labels["dir"], Body: []string{labels["run"]}}
		all = append(all, sample{strings.TrimPrefix(file, "testdata/"), log, labels, opts})
	}
	if len(all) == 0 {
		t.Fatal("no samples")
	}
	return all
}

// firstPlace is where a user goes first, or "".
func firstPlace(d diagnose.Diagnosis) string {
	for _, test := range d.Tests {
		if test.File != "" {
			return fmt.Sprintf("%s:%d", test.File, test.Line)
		}
	}
	return ""
}

func (s sample) answeredBy(d diagnose.Diagnosis) bool {
	return strings.Contains(d.Excerpt, s.labels["cause"]) && firstPlace(d) == s.labels["place"]
}

var withoutWorkspace = strings.NewReplacer("file:///ws/repo/", "", "/ws/repo/", "").Replace

func TestSamples(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			d := diagnoseText(t, s.log, s.opts)
			if !s.answeredBy(d) {
				t.Fatalf("want %q at %s, got %+v and\n%s", s.labels["cause"], s.labels["place"], d.Tests, d.Excerpt)
			}
			if name := s.labels["name"]; name != "" && d.Tests[0].Name != name {
				t.Errorf("the first test is %q, not %q", d.Tests[0].Name, name)
			}
			if total := s.labels["total"]; total != "" && strconv.Itoa(d.TestsTotal) != total {
				t.Errorf("%d failures, not %s", d.TestsTotal, total)
			}
			first, _, _ := strings.Cut(strings.Replace(d.Excerpt, "…", "\n", 1), "\n")
			line := strings.Split(diagnose.Plain([]byte(s.log)), "\n")[d.Line-1]
			if !strings.Contains(withoutWorkspace(line), first) {
				t.Errorf("the excerpt starts with %q, but line %d is %q", first, d.Line, line)
			}
			if strings.Contains(d.Excerpt, "/ws/repo/") {
				t.Errorf("the workspace shows in\n%s", d.Excerpt)
			}
		})
	}
}

// The report itself has the cause, and not just the tail that follows it.
func TestSamplesBeforeMoreOutput(t *testing.T) {
	for _, s := range samples(t) {
		d := diagnoseText(t, s.log+strings.Repeat("stopping a service\n", 400), s.opts)
		if !s.answeredBy(d) {
			t.Errorf("%s gave %+v and\n%.600s", s.name, d.Tests, d.Excerpt)
		}
	}
}
