package workspace_test

import (
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestAShellIsWhereTheNodeRanOrInAPlaceMadeAgain(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{".gitignore": "built\nleft\n", "source": "tested\n", "sub/.keep": "", "justfile": odutest.Dedent(`
		export GREETING := "hello"
		[metadata("ci")]
		ci: (test "fast")
		build:
		    mark build; cp source built
		[working-directory("sub")]
		test $MODE: build
		    touch left; false
	`)})
	first := repo.Run(api.StartInput{}).RunID
	const look = `echo $GREETING $MODE ${ODU_NODE%@*} ${PWD##*/}; cat ../built; ls; exit 7`
	shell := w.Exits(7, repo.Dir, "shell", "--", "sh", "-c", look)
	odutest.Same(t, "as it was left", shell.Stdout, "hello fast test(fast) sub\ntested\nleft\n")
	if strings.Contains(shell.Stderr, "error") {
		t.Errorf("the command's exit is remarked on:\n%s", shell.Stderr)
	}
	odutest.Same(t, "a shell's input", sh(w, repo.Dir, `echo 'cat source' | odu shell build`), "tested\n")
	top := w.Exits(0, repo.Dir, "shell", "build", "--", "pwd").Stdout
	contains(t, "the status", w.Exits(1, repo.Dir, "status").Stdout, "Workspace: "+top)
	odutest.Same(t, "what ran", w.Marks(), []string{"build"})

	repo.Commit(files{"source": "later\n"})
	repo.Run(api.StartInput{})
	for range 2 {
		shell = w.Exits(7, repo.Dir, "shell", "--run", first, "test", "--", "sh", "-c", look)
		odutest.Same(t, "made again", shell.Stdout, "hello fast test(fast) sub\ntested\n")
	}
	odutest.Same(t, "what ran", w.Marks(), []string{"build", "build", "build"})
}

func TestNoRunTakesAShellsWorkspaceOrGetsWhatWasDoneThere(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{".gitignore": "cache\n", "source": "tested\n", "justfile": odutest.Dedent(`
		[metadata("ci", "odu:keep=cache")]
		ci:
		    @pwd; mkdir -p cache; echo run >>cache/log; cat source cache/log
	`)})
	place, _, _ := strings.Cut(output(w, repo.Dir, "--no-strict"), "\n")
	w.Exits(0, repo.Dir, "shell", "ci", "--", "sh", "-c", `echo edited >source`)
	odutest.Same(t, "after an edit", output(w, repo.Dir, "--no-strict"), place+"\ntested\nrun\nrun\n")
	w.Exits(0, repo.Dir, "shell", "ci", "--", "sh", "-c", `echo edited >>cache/log; setsid sleep 600 >/dev/null 2>&1 &`)
	odutest.Same(t, "sleepers", sleepers(w), 0)
	odutest.Same(t, "after an edit of a kept path", output(w, repo.Dir, "--no-strict"), place+"\ntested\nrun\n")

	open := w.Gate("open")
	shell := w.Command(repo.Dir, "odu", "shell", "ci", "--", "gate", "open")
	odutest.Check(t, shell.Start())
	open.Reached(1)
	if beside := output(w, repo.Dir, "--no-strict"); strings.HasPrefix(beside, place+"\n") {
		t.Errorf("a run took the shell's workspace, %s", place)
	}
	open.Open()
	odutest.Check(t, shell.Wait())
}
