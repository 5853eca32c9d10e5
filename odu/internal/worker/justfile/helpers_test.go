package justfile_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
	"github.com/odu-ci/odu/odu/internal/worker/justfile/justtest"
)

// project writes files, given as name and text in turn, into a new repository
// whose path needs every kind of quoting.
func project(t *testing.T, files ...string) justfile.Just {
	t.Helper()
	if _, err := exec.LookPath("just"); err != nil {
		t.Fatal("these tests need just on PATH")
	}
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	dir := filepath.Join(base, `a "b" 'c' {{é}} $d #e`)
	must(t, os.MkdirAll(filepath.Join(dir, ".git"), 0o700))
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
	return justfile.Just{Dir: dir, Env: environ.Current().With("OUT=" + filepath.Join(base, "out"))}
}

// newest has j call the newest just.
func newest(t *testing.T, j justfile.Just) justfile.Just {
	j.Env = j.Env.With("PATH=" + justtest.Using(t, justtest.Newest).Get("PATH"))
	return j
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, j justfile.Just) *justfile.Loaded {
	t.Helper()
	l, err := j.Load(t.Context(), "")
	must(t, err)
	return l
}

func runner(t *testing.T, l *justfile.Loaded) *justfile.Runner {
	t.Helper()
	r, err := l.Runner(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

func command(t interface{ Fatal(...any) }, r *justfile.Runner, task pipeline.Task) (argv, env []string) {
	argv, env, err := r.Command(task)
	if err != nil {
		t.Fatal(err)
	}
	return argv, env
}

func execute(ctx context.Context, j justfile.Just, argv, env []string) (string, error) {
	cmd := j.Env.With(env...).Command(ctx, argv[0], argv[1:]...)
	cmd.Dir = j.Dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// filtered is a task's output as its log has it.
func filtered(r *justfile.Runner, task pipeline.Task, out string) string {
	var log strings.Builder
	filter := r.Filter(task, &log)
	_, _ = filter.Write([]byte(out)) // a Builder does not fail
	_ = filter.Close()
	return log.String()
}

// runAll runs the pipeline one task at a time, and gives what they printed.
func runAll(t *testing.T, j justfile.Just) string {
	t.Helper()
	l := load(t, j)
	r := runner(t, l)
	var all strings.Builder
	for _, task := range l.Graph.Tasks {
		argv, env := command(t, r, task)
		out, err := execute(t.Context(), j, argv, env)
		if err != nil {
			t.Fatalf("%q: %v\n%s", argv, err, out)
		}
		all.WriteString(filtered(r, task, out))
	}
	return all.String()
}

// shape writes a graph as "a b<a c*<a,b": each task, a star if it is whole, and its needs.
func shape(g *pipeline.Graph) string {
	var words []string
	for _, task := range g.Tasks {
		word := task.ID
		if task.Whole {
			word += "*"
		}
		if len(task.Needs) > 0 {
			word += "<" + strings.Join(task.Needs, ",")
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	refusal, ok := errors.AsType[*api.Refusal](err)
	if !ok || refusal.Code != api.PipelineRefused || !strings.Contains(refusal.Message, words) {
		t.Fatalf("got %v, want a pipeline_refused refusal that says %q", err, words)
	}
}

// recipes writes a justfile from headers split by ";". Each gets a body, unless it ends in "." or is no recipe.
func recipes(headers string) string {
	var out strings.Builder
	for header := range strings.SplitSeq(headers, ";") {
		header, bodyless := strings.CutSuffix(strings.TrimSpace(header), ".")
		out.WriteString(header + "\n")
		if !bodyless && strings.Contains(header, ":") && !strings.Contains(header, ":=") && header[0] != '[' {
			out.WriteString("  @true\n")
		}
	}
	return out.String()
}
