package fleet_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// With ControlMaster auto and no ControlPersist, the first ssh to a host carries all the later ones.
func TestALanesEndCutsNoOtherLogin(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	sockets, err := os.MkdirTemp("", "ssh") // short, for the socket in it
	odutest.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	b.Configure(t, "ControlMaster auto", "ControlPath "+sockets+"/master")
	pool(w, `{"host": "ci-1", "slots": 2}`)
	first, second := w.Gate("first"), w.Gate("second")
	firstRun := w.Justfile("ci:\n    @gate first").Start(api.StartInput{}).RunID
	first.Reached(1)

	login := exec.CommandContext(t.Context(), filepath.Join(b.Bin, "ssh"), "ci-1", "cat")
	typed, err := login.StdinPipe()
	odutest.Check(t, err)
	echoed, err := login.StdoutPipe()
	odutest.Check(t, err)
	odutest.Check(t, login.Start())
	stillOpen := func() {
		t.Helper()
		_, err := io.WriteString(typed, "x")
		odutest.Check(t, err)
		_, err = io.ReadFull(echoed, make([]byte, 1))
		odutest.Check(t, err)
	}
	stillOpen()
	// The user's login is the master, and the second lane can only get in through it.
	w.Write(b.AuthorizedKeys, "")
	secondRun := w.Justfile("ci:\n    @gate second").Start(api.StartInput{}).RunID
	second.Reached(1)

	first.Open()
	passes(w, firstRun)
	stillOpen()
	second.Open()
	passes(w, secondRun)
	odutest.Same(t, "the other lane", attempts(w, secondRun, "ci"), "ok on ci-1")
	stillOpen()
	odutest.Check(t, errors.Join(typed.Close(), login.Wait()))
}

func TestALaneIsNoMasterOfItsJumpHosts(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	sockets, err := os.MkdirTemp("", "ssh")
	odutest.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	b.Configure(t, "ControlMaster auto", "ControlPath "+sockets+"/%n", "Host ci-1", "ProxyJump inner",
		"Host inner", "ProxyCommand ssh -W %h:%p outer")
	pool(w, `"ci-1"`)
	held := w.Gate("held")
	run := w.Justfile("ci:\n    @gate held").Start(api.StartInput{}).RunID
	held.Reached(1)
	masters, err := filepath.Glob(sockets + "/*")
	odutest.Check(t, err)
	odutest.Same(t, "the masters", masters, nil)
	held.Open()
	passes(w, run)
}
