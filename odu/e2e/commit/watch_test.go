package commit_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// background is an odu command whose output is read as it comes.
type background struct {
	*exec.Cmd
	t     *testing.T
	lines *bufio.Scanner
}

func inBackground(t *testing.T, repo *odutest.Repo, args ...string) background {
	cmd := repo.W.Command(repo.Dir, "odu", args...)
	output, err := cmd.StdoutPipe()
	odutest.Check(t, err)
	cmd.Stderr = cmd.Stdout
	odutest.Check(t, cmd.Start())
	return background{cmd, t, bufio.NewScanner(output)}
}

// says reads on to a line with these words, and gives all that it read.
func (b background) says(words string) (read string) {
	b.t.Helper()
	for b.lines.Scan() {
		read += b.lines.Text() + "\n"
		if strings.Contains(b.lines.Text(), words) {
			return read
		}
	}
	b.t.Fatalf("%s ended without %q:\n%s", b.Args, words, read)
	return ""
}

func (b background) exits(code int) {
	b.t.Helper()
	for b.lines.Scan() {
		b.t.Log(b.lines.Text())
	}
	_ = b.Wait() // the code is checked
	odutest.Same(b.t, "the exit", b.ProcessState.ExitCode(), code)
}

func (b background) interrupt() {
	b.t.Helper()
	odutest.Check(b.t, b.Process.Signal(os.Interrupt))
	b.exits(130)
}

func TestCtrlCCancelsOnlyACheckThatTheCommandStarted(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": "ci *words:\n    gate held\n"})
	gate := w.Gate("held")
	live := func() int { return odutest.Call(w, api.RunList, api.ListInput{Live: true}).Total }
	first := inBackground(t, repo, "check", "ci", "--", "-x")
	gate.Reached(1)
	joined := inBackground(t, repo, "check", "ci", "--", "-x")
	joined.says("joining")
	joined.says("running")
	joined.interrupt()
	odutest.Same(t, "live runs", live(), 1)

	other := inBackground(t, repo, "check", "ci", "--", "-y")
	first.says("a newer check has begun")
	first.exits(1)
	gate.Reached(2)
	other.interrupt()
	odutest.Same(t, "live runs", live(), 0)
}

func TestWatchChecksEachSaveThatChangesSomething(t *testing.T) {
	const justfile = "ci:\n    mark $(cat src/state); gate $(cat src/state)\n"
	w, repo := newRepo(t, map[string]string{"justfile": justfile, "src/state": "one", ".gitignore": "*.log\n.ci\n"})
	slow, last := w.Gate("slow"), w.Gate("last")
	repo.Git("switch", "-qc", "other")
	repo.Commit(map[string]string{"src/state": "branch"})
	repo.Git("switch", "-q", "main")
	odutest.Says(t, w.Exits(5, repo.Dir, "check", "--watch", "--platform", "none").Stderr, "none")
	watch := inBackground(t, repo, "check", "--watch")
	watch.says("Watching")

	repo.Write("debug.log", "ignored")
	repo.Write("src/state", "one")
	repo.Git("switch", "-q", "other")
	odutest.Says(t, watch.says("Watching"), "src/state changed", " passed in ")
	repo.Write("src/state", "slow")
	slow.Reached(1)
	repo.Write("justfile", "what?")
	watch.says("what?")
	watch.says("Watching")
	odutest.Same(t, "live runs", odutest.Call(w, api.RunList, api.ListInput{Live: true}).Total, 0)

	w.Signal(syscall.SIGKILL, "__service")
	repo.Write("src/state", "last")
	repo.Write("justfile", justfile)
	last.Reached(1)
	watch.interrupt()
	odutest.Same(t, "live runs", odutest.Call(w, api.RunList, api.ListInput{Live: true}).Total, 0)
	odutest.Same(t, "what ran", w.Marks(), []string{"one", "branch", "slow", "last"})
}
