package workspace_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestKeptPathsSurviveOnlyThisCheckoutsLooseRuns(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{".gitignore": "cache\nother\n", "justfile": odutest.Dedent(`
		[metadata("ci", "odu:keep=cache")]
		ci:
		    @mkdir -p cache other; echo >>cache/runs; echo >>other/runs; echo $(wc -l <cache/runs) $(wc -l <other/runs)`)})
	odutest.Same(t, "first", output(w, repo.Dir, "--no-strict"), "1 1\n")
	repo.Write("edit", "")
	odutest.Same(t, "after an edit", output(w, repo.Dir, "--no-strict"), "2 1\n")
	repo.Commit(nil)
	odutest.Same(t, "strict", output(w, repo.Dir), "1 1\n")
	repo.Git("worktree", "add", "-q", "../linked")
	odutest.Same(t, "another checkout", output(w, filepath.Join(w.Dir, "linked"), "--no-strict"), "1 1\n")
	odutest.Same(t, "back again", output(w, repo.Dir, "--no-strict"), "3 1\n")
}

func TestADotenvFileThatARecipeWroteIsMaskedInLaterOnes(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{"justfile": odutest.Dedent(`
		set dotenv-load
		fetch:
		    @echo API_KEY=sk-live-7c41d09a >.env
		ci: fetch
		    @. ./.env; echo "key $API_KEY"`)})
	odutest.Same(t, "the log", output(w, repo.Dir), "key ***\n")
}

func TestCopiedFilesAreMaskedAndNeverStay(t *testing.T) {
	t.Parallel()
	const secret = "sk-live-7c41d09a"
	w := odutest.New(t)
	repo := w.Repo(files{".gitignore": ".env\n", ".env": "API_KEY=" + secret + "\n", "justfile": odutest.Dedent(`
		set dotenv-load
		[metadata("ci", "odu:copy=.env")]
		ci:
		    @echo "key ${API_KEY:-unset}"; gate copied`)})
	w.Gate("copied").Open()
	odutest.Same(t, "strict", output(w, repo.Dir), "key unset\n")
	odutest.Same(t, "loose", output(w, repo.Dir, "--no-strict"), "key ***\n")
	odutest.Same(t, "copies after the run", holding(w, secret, repo.Dir), nil)

	copied := w.Gate("copied")
	before := copied.Count()
	run := repo.Start(api.StartInput{NoStrict: true}).RunID
	copied.Reached(before + 1)
	odutest.Same(t, "copies during a run", len(holding(w, secret, repo.Dir)), 1)
	w.Signal(syscall.SIGKILL, "__worker", "--local")
	w.Settle(run)
	odutest.Same(t, "copies after the worker was killed", holding(w, secret, repo.Dir), nil)
}

func TestEachJustfileAndRootKeepsItsOwnPaths(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	justfile := odutest.Dedent(`
		[metadata("ci", "odu:keep=cache")]
		ci:
		    @printf x >>cache; cat cache
		other:
		    @test ! -e cache
	`)
	repo := w.Repo(files{".gitignore": "cache\n", "a/justfile": justfile, "b/justfile": justfile})
	a, b := repo.Dir+"/a", repo.Dir+"/b"
	odutest.Same(t, "a", output(w, a, "--no-strict"), "x")
	odutest.Same(t, "b", output(w, b, "--no-strict"), "x")
	w.Exits(0, a, "run", "--no-strict", "--root", "other")
	odutest.Same(t, "a again", output(w, a, "--no-strict"), "xx")
}
