// Package pipeline_test checks, through the real binary, that a justfile means
// to Odu what it means to just.
package pipeline_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/odu/internal/worker/justfile/justtest"
)

// The cases are the same on every run, unless -rapid.seed asks for others.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "2") // rapid defines the flag
	_ = flag.Set("rapid.checks", "40")
	m.Run()
}

func TestGeneratedJustfilesRunAsUnderJust(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	trace := filepath.Join(w.Dir, "trace")
	w.Env = w.Env.With(justtest.Env, "TRACE="+trace)
	repo := w.Repo(nil)
	rapid.Check(t, func(r *rapid.T) {
		c := justtest.Generate().Draw(r, "case")
		repo.Commit(c.Files(false))
		odutest.Check(t, os.RemoveAll(trace))
		got := repo.Run(api.StartInput{})
		for node, status := range w.Statuses(got.RunID) {
			if status != api.OK && status != api.Failed && status != api.Skipped {
				r.Fatalf("%s ended as %s", node, status)
			}
		}
		rootWhole := slices.ContainsFunc(read(repo, "").Tasks,
			func(task api.Task) bool { return task.Command == "just ci" })
		outcome := justtest.Outcome{Trace: justtest.ReadTrace(trace), Passed: got.Passed}
		if err := c.Compare(w.Env, t.TempDir(), outcome, rootWhole); err != nil {
			r.Fatal(err)
		}
	})
}
