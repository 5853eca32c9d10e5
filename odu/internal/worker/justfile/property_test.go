package justfile_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
	"github.com/odu-ci/odu/odu/internal/worker/justfile/justtest"
)

func check(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// drawnProject writes the files into dir/odu, and leaves dir/just for plain just. The caller removes dir.
func drawnProject(t *rapid.T, env environ.Env, base string, files map[string]string) (j justfile.Just, dir string) {
	dir, err := os.MkdirTemp(base, "")
	check(t, err)
	dir, err = filepath.EvalSymlinks(dir)
	check(t, err)
	j.Dir = filepath.Join(dir, "odu")
	j.Env = env.With(justtest.Env, "TRACE="+filepath.Join(dir, "trace"), "ROOT="+j.Dir)
	check(t, justtest.Write(j.Dir, files))
	return j, dir
}

func TestGeneratedGraphsRunAsUnderJust(t *testing.T) {
	justtest.OnBothVersions(t, func(t *testing.T, env environ.Env, _ bool) {
		base := t.TempDir()
		rapid.Check(t, func(t *rapid.T) {
			c := justtest.Generate().Draw(t, "case")
			j, dir := drawnProject(t, env, base, c.Files(false))
			defer os.RemoveAll(dir)
			l, err := j.Load(t.Context(), "")
			check(t, err)
			r, err := l.Runner(t.Context(), dir)
			check(t, err)
			outcome := runInAnyOrder(t, j, r, c.Model(true))
			rootWhole := slices.ContainsFunc(l.Graph.Tasks, func(t pipeline.Task) bool {
				return t.ID == "ci" &&
					t.Whole
			})
			check(t, c.Compare(env, filepath.Join(dir, "just"), outcome, rootWhole))
		})
	})
}

// runInAnyOrder runs tasks one at a time, in any order that the scheduler allows, so that one handed out too early
// shows in the trace.
func runInAnyOrder(t *rapid.T, j justfile.Just, r *justfile.Runner, model *justtest.Model) justtest.Outcome {
	tasks, anyWhole := map[string]pipeline.Task{}, false
	for _, task := range r.Graph.Tasks {
		tasks[task.ID] = task
		anyWhole = anyWhole || task.Whole
	}
	scheduler := pipeline.NewScheduler(r.Graph, nil)
	outcome := justtest.Outcome{Passed: true}
	var ready []string
	handedOut := 0
	for {
		start, skip := scheduler.Next()
		ready = append(ready, start...)
		handedOut += len(start) + len(skip)
		if !anyWhole && len(ready) != len(model.Ready()) {
			t.Fatalf("%q are ready, but just would start %q", ready, model.Ready())
		}
		if len(ready) == 0 {
			break
		}
		i := rapid.IntRange(0, len(ready)-1).Draw(t, "next")
		argv, env := command(t, r, tasks[ready[i]])
		out, err := execute(t.Context(), j, argv, env)
		outcome.Trace = justtest.ReadTrace(j.Env.Get("TRACE"))
		if !anyWhole && !model.Step(outcome.Trace[len(outcome.Trace)-1]) {
			t.Fatalf("%q ran too early, or again: %s", outcome.Trace, out)
		}
		outcome.Passed = outcome.Passed && err == nil
		scheduler.Finish(ready[i], err == nil)
		ready = slices.Delete(ready, i, i+1)
	}
	if handedOut != len(r.Graph.Tasks) {
		t.Fatalf("%d of %s were started or skipped", handedOut, shape(r.Graph))
	}
	return outcome
}

func TestGeneratedExpressionsAreEvaluatedAsUnderJust(t *testing.T) {
	justtest.OnBothVersions(t, func(t *testing.T, env environ.Env, newest bool) {
		base := t.TempDir()
		var cases, passed, split, refused int
		rapid.Check(t, func(t *rapid.T) {
			c := justtest.Evaluations(justtest.Features{Newest: newest, Shards: true}).Draw(t, "case")
			j, dir := drawnProject(t, env, base, c.Files)
			defer os.RemoveAll(dir)
			outcome, nodes, err := runInOrder(t.Context(), j, dir)
			if justtest.MayRefuse(err) {
				refused++
				t.Skip(err)
			}
			check(t, err)
			check(t, c.Compare(env, filepath.Join(dir, "just"), outcome))
			cases++
			split += min(max(nodes-1, 0), 1)
			if outcome.Passed {
				passed++
			}
		})
		t.Logf("%d cases: %d passed, and %d ran as several nodes; %d more were refused", cases, passed, split, refused)
		if cases >= 50 && min(passed, cases-passed, split) < cases/10 {
			t.Error("the cases are too much alike to show anything")
		}
	})
}

// runInOrder runs a pipeline that has nothing parallel, up to its first failure. An error is a refusal of it.
func runInOrder(ctx context.Context, j justfile.Just, scratch string) (outcome justtest.Outcome, nodes int, err error) {
	l, err := j.Load(ctx, "")
	if err != nil {
		return outcome, 0, err
	}
	defer func() { outcome.Trace = justtest.ReadTrace(j.Env.Get("TRACE")) }()
	r, err := l.Runner(ctx, scratch)
	if err != nil && strings.HasPrefix(err.Error(), "just cannot") {
		return justtest.Outcome{Output: err.Error()}, 0, nil // the set-up fails, and so does the run
	}
	if err != nil {
		return outcome, 0, err
	}
	defer r.Close()
	scheduler := pipeline.NewScheduler(l.Graph, nil)
	for {
		start, _ := scheduler.Next()
		if len(start) == 0 {
			outcome.Passed = true
			return outcome, nodes, nil
		}
		task := l.Graph.Tasks[slices.IndexFunc(l.Graph.Tasks, func(t pipeline.Task) bool { return t.ID == start[0] })]
		argv, env, err := r.Command(task)
		if err != nil {
			return outcome, nodes, err
		}
		if task.Shards > 0 {
			env = append(env, justtest.ShardEnv...)
		}
		out, failure := execute(ctx, j, argv, env)
		outcome.Output += filtered(r, task, out)
		nodes++
		if failure != nil {
			return outcome, nodes, nil //nolint:nilerr // a recipe's failure is an outcome
		}
		scheduler.Finish(task.ID, true)
	}
}
