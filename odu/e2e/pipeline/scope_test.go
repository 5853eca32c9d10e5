package pipeline_test

import (
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestAnotherRootIsNeverTheFullScope(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	const lint = "lint:\n    true\n"
	for justfile, full := range map[string]bool{
		lint:                            true,
		lint + "ci: lint\n":             false,
		lint + "ci target: lint\n":      false,
		lint + "[confirm]\nci:\n  true": false,
		lint + "[metadata('ci')]\na: lint\n[metadata('ci')]\nb: lint\n": false,
		"[metadata('ci')]\n" + lint + "[metadata('ci')]\nb: lint\n":     true,
	} {
		run := w.Justfile(justfile).Run(api.StartInput{Root: "lint"}).RunID
		odutest.Same(t, justfile, w.Frame(run).Run.FullScope, full)
	}
}

func TestAWholeNodeIDSelectsOneCall(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("[metadata('ci')]\nci: b (b 'x') (c 'x')\nb p='':\n    true\nc p:\n    true\nd:\n    true\n")
	for _, c := range []struct {
		selectors []string
		want      map[string]api.Status
	}{
		{[]string{"b"}, map[string]api.Status{"b": api.OK, "b(x)": api.OK}},
		{[]string{odutest.ID("b"), odutest.ID("c")}, map[string]api.Status{"b": api.OK, "c(x)": api.OK}},
		{[]string{odutest.ID("b"), odutest.ID("d")}, map[string]api.Status{"b": api.OK, "d": api.OK}},
	} {
		odutest.Same(t, "the nodes", w.Statuses(repo.Run(api.StartInput{Selectors: c.selectors}).RunID), c.want)
	}
}
