// Package fleet_test runs lanes on other machines: through a real sshd and a real
// Slurm on loopback, and through commands that stand for further hosts.
package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surface/remote/remotetest"
)

type statuses = map[string]api.Status

func passes(w *odutest.World, run string) api.Attention {
	w.T.Helper()
	final := w.Settle(run)
	if !final.Passed {
		w.T.Fatalf("the run did not pass: %v\n%+v", w.Statuses(run), final.Failures)
	}
	return final
}

func logOf(w *odutest.World, run, node string) string {
	w.T.Helper()
	return w.Log(w.Node(run, node).LogKey)
}

// attempts is a node's history, as in "errored on a, ok on b".
func attempts(w *odutest.World, run, node string) string {
	w.T.Helper()
	var all []string
	for _, a := range w.Node(run, node).Attempts {
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s on %s", a.Status, a.Host), " on "))
	}
	return strings.Join(all, ", ")
}

// pool makes these entries the hosts of this machine's platform.
func pool(w *odutest.World, entries ...string) {
	w.Hosts(fmt.Sprintf(`{%q: [%s]}`, odutest.Platform, strings.Join(entries, ", ")))
}

// A box is a machine behind sshd. Every host name leads to it.
type box struct {
	*remotetest.SSHD
	// login finds the processes that run there.
	login *odutest.World
}

// newBox gives w a box, where recipes find gate and mark. No process may be left there at the end.
func newBox(t *testing.T, w *odutest.World) *box {
	b := &box{SSHD: remotetest.StartSSHD(t)}
	b.login = &odutest.World{T: t, Home: b.Home}
	profile := fmt.Sprintf("export PATH='%s' GORACE='%s'\n", w.Env.Get("PATH"), w.Env.Get("GORACE"))
	w.Write(filepath.Join(b.Home, ".profile"), profile)
	w.Write(filepath.Join(b.Home, ".zprofile"), profile)
	b.admit(w)
	t.Cleanup(func() {
		defer func() {
			for _, p := range b.login.Processes() {
				_ = syscall.Kill(p.PID, syscall.SIGKILL)
			}
		}()
		if !t.Failed() {
			b.idle()
		}
	})
	return b
}

func (b *box) admit(w *odutest.World) { w.Setenv("PATH", b.Bin+":"+w.Env.Get("PATH")) }

func (b *box) idle() {
	b.login.T.Helper()
	odutest.Eventually(b.login.T, "nothing runs on the host", func() bool { return len(b.login.Processes()) == 0 })
}

// rc adds a line to what the login's shell runs before any command.
func (b *box) rc(w *odutest.World, line string) {
	w.Write(filepath.Join(b.Home, ".bashrc"), line+"\n")
	w.Write(filepath.Join(b.Home, ".zshenv"), line+"\n")
}

func (b *box) signalNewestSSH(signal syscall.Signal) {
	clients := b.Clients()
	odutest.Check(b.login.T, syscall.Kill(clients[len(clients)-1], signal))
}

// A machine is an exec host with lease files of its own, which a test can switch off.
type machine struct {
	w          *odutest.World
	dir, entry string
}

func newMachine(w *odutest.World, name string) *machine {
	m := &machine{w: w, dir: filepath.Join(w.Dir, name), entry: fmt.Sprintf(`{"host": %q, "exec": ["on-%[1]s"]}`, name)}
	w.Setenv("ODU_LEASE_LOCK", "lease") // relative to each machine's folder
	w.Write(filepath.Join(m.dir, "on"), "")
	const script = `cd '%s' && [ -e on ] && echo $$ >worker && exec "$@"; echo 'no route to host' >&2; exit 1`
	w.Script("on-"+name, fmt.Sprintf(script, m.dir))
	return m
}

// killWorker kills the worker that started last, if it still runs.
func (m *machine) killWorker() {
	pid, _ := os.ReadFile(filepath.Join(m.dir, "worker")) // missing until the first
	for _, p := range m.w.Processes("__worker") {
		if fmt.Sprintln(p.PID) == string(pid) {
			_ = syscall.Kill(p.PID, syscall.SIGKILL)
		}
	}
}

func (m *machine) switchOff() { odutest.Check(m.w.T, os.Remove(filepath.Join(m.dir, "on"))) }
