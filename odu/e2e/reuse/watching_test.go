//go:build linux

package reuse_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/odu/internal/worker"
)

func listen(t *testing.T, network, address string) net.Listener {
	listener, err := net.Listen(network, address)
	odutest.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestSocketsDecideWhatNeedsVouchingFor(t *testing.T) {
	w := newWorld(t)
	installProbe(w)
	daemon, proxy := listen(t, "tcp", "127.0.0.1:0").Addr(), listen(t, "tcp", "127.0.0.1:0").Addr()
	socket := listen(t, "unix", filepath.Join(w.Dir, "socket")).Addr()
	w.Setenv("HTTPS_PROXY", "http://"+proxy.String())
	repo := project(w, fmt.Sprintf(`
		[metadata("ci", "odu:cache")]
		ci: own port path network install container globs lingers
		own:
		    @probe serve 127.0.0.1:0 tcp; probe serve own.socket unix
		port:
		    @probe dial %[1]s tcp
		path:
		    @probe dial %[2]s unix
		network:
		    @probe dial %[3]s tcp
		[metadata("odu:cache")]
		install:
		    @probe dial %[3]s tcp; cat one.txt
		[metadata("odu:cache")]
		container:
		    @probe dial %[2]s unix
		[metadata("odu:cache", "odu:inputs=two.txt")]
		globs: install
		    @probe dial %[1]s tcp
		[metadata("odu:cache")]
		lingers:
		    @sleep 600 > /dev/null 2>&1 &
	`, daemon, socket, proxy), twoFiles)
	always := []string{"port", "path", "network", "lingers"}
	check(repo)
	check(repo).ran(always...).because("port", daemon.String(), `"odu:cache"`).because("path", socket.String()).
		because("network", "used the network", `"odu:cache"`).because("lingers", "left a process running")
	repo.Write("docs/new.md", "")
	check(repo).ran(append(always, "container")...).because("container", "docs/new.md was added")
	repo.Write("one.txt", "edited")
	check(repo).ran(append(always, "container", "install", "globs")...).because("globs", "input of install")
}

func TestAProcessThatOutlivesItsNodeIsStillServed(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: use
		serve:
		    @mkfifo ask answer; (read -r _ < ask; cat one.txt > answer) > /dev/null 2>&1 &
		use: serve
		    @echo > ask; cat answer
	`, twoFiles)
	odutest.Same(t, "log", check(repo).because("use", "used the pipe").log("use"), "first\n")
}

func TestAShellsChildrenDoNotInterruptItsCalls(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("odu:cache")]
		ci:
		    @for i in $(seq 300); do : & [ -f justfile ] && [ -f justfile ] && [ -f justfile ] || exit 1; done; wait
		    @trap 'echo caught' USR1; kill -USR1 $$; sleep 600 & kill $!; wait $! 2>/dev/null; echo $?
	`, nil)
	odutest.Same(t, "log", check(repo).ran("ci").log("ci"), "caught\n143\n")
}

func TestASetUserIDProgramIsAnErrorThatNamesTheWayOut(t *testing.T) {
	w := newWorld(t)
	w.Script("become", "true")
	odutest.Check(t, os.Chmod(filepath.Join(w.Bin, "become"), 0o755|os.ModeSetuid))
	r := check(project(w, `
		[metadata("ci", "odu:cache")]
		ci: watched unwatched
		watched:
		    become
		[metadata("odu:cache=false")]
		unwatched:
		    become
	`, nil))
	odutest.Same(t, "statuses",
		[]api.Status{r.nodes["watched"].Status, r.nodes["unwatched"].Status}, []api.Status{api.Errored, api.OK})
	odutest.Says(t, r.nodes["watched"].Failure.Excerpt, "become", "odu:cache=false")
}

func TestANodeThatIsCancelledOrLosesItsWatcherLeavesNoPass(t *testing.T) {
	w := newWorld(t)
	gate := w.Gate("hold")
	repo := project(w, "[metadata('odu:cache')]\nci:\n    @trap 'exit 0' TERM; gate hold || true\n", nil)
	cancelled := repo.Start(api.StartInput{}).RunID
	gate.Reached(1)
	w.Cancel(cancelled)
	odutest.Same(t, "cancelled", resultOf(w, cancelled).nodes["ci"].Status, api.Cancelled)
	w.Quiet()

	killed := repo.Start(api.StartInput{}).RunID
	gate.Reached(2)
	w.Signal(syscall.SIGKILL, worker.Command)
	odutest.Same(t, "killed", resultOf(w, killed).nodes["ci"].Status, api.Errored)
	gate.Open()
	check(repo).ran("ci").because("ci", "No earlier pass")
}

// A nested Odu cannot have a watcher of its own, so it shows what happens where nothing can be watched.
func TestANestedOduRunsItsRecipesUnwatched(t *testing.T) {
	w := newWorld(t)
	inner := project(w, `
		[metadata("ci", "odu:cache")]
		ci: plain leaf globs
		plain:
		    @true
		[metadata("odu:cache")]
		build:
		    @echo built > out
		[metadata("odu:cache")]
		leaf: build
		    @cat out
		[metadata("odu:cache", "odu:inputs=one.txt")]
		globs:
		    @cat one.txt
	`, twoFiles)
	outer := project(w, fmt.Sprintf(`
		[metadata("odu:cache")]
		ci:
		    #!/bin/sh -e
		    cd %s
		    check() { odu run --no-service --no-strict --progress json | grep reusedFrom | cut -d'"' -f8 | sort | xargs; }
		    odu run --no-service
		    echo "same: $(check)"
		    echo edited >> README.md
		    echo "docs: $(check)"
		    echo edited >> one.txt
		    echo "glob: $(check)"
	`, inner.Dir), nil)
	odutest.Says(t, check(outer).ran("ci").log("ci"),
		"another watcher", "same: globs leaf\n", "docs: globs\n", "glob: \n")
}
