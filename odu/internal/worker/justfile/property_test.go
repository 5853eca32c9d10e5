package justfile_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
	"github.com/odu-ci/odu/odu/internal/worker/justfile/justtest"
)

// Tasks run one at a time, in any order that the scheduler allows, so that one
// handed out too early shows in the trace.
func TestGeneratedJustfilesRunAsUnderJust(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		c := justtest.Generate().Draw(t, "case")
		dir, err := os.MkdirTemp(base, "")
		check(err)
		trace := filepath.Join(dir, "trace")
		j := justfile.Just{Dir: filepath.Join(dir, "odu"), Env: environ.Current().With(justtest.Env, "TRACE="+trace)}
		check(justtest.Write(j.Dir, c.Files(false)))
		l, err := j.Load(t.Context(), "")
		check(err)
		r, err := l.Runner(t.Context(), dir)
		check(err)

		tasks, anyWhole := map[string]pipeline.Task{}, false
		for _, task := range l.Graph.Tasks {
			tasks[task.ID], anyWhole = task, anyWhole || task.Whole
		}
		rootWhole := tasks["ci"].Whole
		model, scheduler := c.Model(true), pipeline.NewScheduler(l.Graph, nil)
		var ready []string
		passed, handedOut := true, 0
		for {
			start, skip := scheduler.Next()
			ready, handedOut = append(ready, start...), handedOut+len(start)+len(skip)
			if !anyWhole && len(ready) != len(model.Ready()) {
				t.Fatalf("%q are ready, but just would start %q", ready, model.Ready())
			}
			if len(ready) == 0 {
				break
			}
			i := rapid.IntRange(0, len(ready)-1).Draw(t, "next")
			argv, env := command(t, r, tasks[ready[i]])
			out, err := execute(t.Context(), j, argv, env)
			if lines := justtest.ReadTrace(trace); !anyWhole && !model.Step(lines[len(lines)-1]) {
				t.Fatalf("%q ran too early, or again: %s", lines, out)
			}
			passed = passed && err == nil
			scheduler.Finish(ready[i], err == nil)
			ready = slices.Delete(ready, i, i+1)
		}
		if handedOut != len(l.Graph.Tasks) {
			t.Fatalf("%d of %s were started or skipped", handedOut, shape(l.Graph))
		}
		check(c.Compare(filepath.Join(dir, "just"), justtest.ReadTrace(trace), passed, rootWhole))
	})
}
