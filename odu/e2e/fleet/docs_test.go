package fleet_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(odutest.Root(), name))
	odutest.Check(t, err)
	return string(text)
}

func codeIn(t *testing.T, page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s", page, language)
	}
	return blocks
}

func TestTheExamplesOfTheHostsPage(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	for _, example := range codeIn(t, "docs/hosts.md", "json") {
		path := filepath.Join(w.Dir, "example.json")
		w.Write(path, example)
		_, err := hosts.Load(nil, path)
		odutest.Check(t, err)
	}
	run := passes(w, w.Justfile(codeIn(t, "docs/hosts.md", "just")[0]).Start(api.StartInput{}).RunID).RunID
	odutest.Same(t, "the dependant's log", logOf(w, run, "report"), "cat results\npart 0 of 4\n")
	odutest.Same(t, "a repeated prerequisite", w.Node(run, "e2e[2-of-4]::build").Status, api.OK)
}

func TestTheCodeOfTheServingPageIsThatOfTheExamples(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	examples := words(read(t, "surfaceapp/example_test.go") +
		read(t, "surfacedaemon/supervisor/example_test.go") + read(t, "surface/remote/example_test.go"))
	for _, code := range codeIn(t, "docs/surface-daemon.md", "go") {
		if !strings.Contains(examples, words(code)) {
			t.Errorf("no example has:\n%s", code)
		}
	}
}
