// Package odutest runs the real odu binary for tests, as a user of its own.
//
//	w := odutest.New(t)
//	slow := w.Gate("slow")
//	repo := w.Justfile(`
//	    [metadata("ci")]
//	    ci: broken slow
//	    broken:
//	        exit 3
//	    slow:
//	        gate slow
//	`)
//	run := repo.Start(api.StartInput{}).RunID
//	early := w.Wait(run, "") // broken has failed, and slow is still held
//	slow.Open()
//	final := w.Settle(run)
//
// Recipes find two commands on their PATH: `gate NAME` waits until the test
// opens that [Gate], and `mark WORDS` adds a line to [World.Marks].
package odutest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
)

// Patience is how long a test waits for what must happen. It is no measure of speed.
const Patience = 2 * time.Minute

// World is one user: a home, a state folder, a port and, on demand, a service.
// When the test ends it stops the service, and fails if a process is left over.
type World struct {
	T testing.TB
	// Dir holds everything, and has room for the test's own files.
	Dir, Home, State string
	// Bin is first on the PATH, and has odu in it.
	Bin    string
	Origin string
	// Env is the user's environment. Change it with Setenv.
	Env environ.Env

	mu     sync.Mutex
	client *surface.Client
	gates  []*Gate
	repos  int
}

// New makes a world. GitHub's API is a loopback port of the world's own that refuses everything.
func New(t testing.TB) *World {
	t.Helper()
	Need(t, "git", "just", "flock")
	// Not t.TempDir: its long names would put every test on the long socket paths.
	dir, err := os.MkdirTemp("", "odu")
	Check(t, err)
	dir, err = filepath.EvalSymlinks(dir)
	Check(t, err)
	w := &World{T: t, Dir: dir, Home: filepath.Join(dir, "home"), State: filepath.Join(dir, "state"),
		Bin: filepath.Join(dir, "bin"), Origin: fmt.Sprintf("http://127.0.0.1:%d", FreePort(t))}
	w.Env = environ.Env{"HOME=" + w.Home, "USER=tester", "LANG=C.UTF-8", "PATH=" + w.Bin + ":" + os.Getenv("PATH"),
		"ODU_STATE_DIR=" + w.State, "ODU_WEB_ORIGIN=" + w.Origin, "ODU_GITHUB_API=" + noGitHub(t),
		"ODU_LEASE_LOCK=" + filepath.Join(dir, "lease"), "GIT_CONFIG_NOSYSTEM=1",
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(dir, "race")}
	w.Write(filepath.Join(w.Home, ".gitconfig"),
		"[user]\nname = Tester\nemail = tester@example.invalid\n"+
			"[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n")
	w.Script("mark", fmt.Sprintf(`echo "$*" >> '%s/marks'`, dir))
	w.Script("gate", fmt.Sprintf(`echo >> '%[1]s'/gates/"$1".reached && exec flock -s '%[1]s'/gates/"$1" true`, dir))
	Check(t, os.Symlink(Binary(t), filepath.Join(w.Bin, "odu")))
	t.Cleanup(w.close)
	return w
}

// Setenv changes the environment of later commands and clients.
func (w *World) Setenv(name, value string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Env = w.Env.With(name + "=" + value)
	w.client = nil
	if name == "ODU_STATE_DIR" {
		w.State = value
	}
}

// Write writes a file, and the folders above it. One that starts with #! is executable.
func (w *World) Write(path, text string) {
	w.T.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	Check(w.T, os.MkdirAll(filepath.Dir(path), 0o755))
	Check(w.T, writeFile(path, text, mode))
}

// Script puts a shell script on the PATH.
func (w *World) Script(name, body string) {
	w.T.Helper()
	w.Write(filepath.Join(w.Bin, name), "#!/bin/sh\n"+body+"\n")
}

// Hosts writes the user's hosts file.
func (w *World) Hosts(text string) {
	w.T.Helper()
	w.Write(filepath.Join(w.Home, ".config", "odu", "hosts.json"), text)
}

// Marks lists what recipes have given to mark, in order.
func (w *World) Marks() []string {
	text, _ := os.ReadFile(filepath.Join(w.Dir, "marks")) // no file, no marks
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// Command prepares a program, such as "odu", to run as the user in dir.
func (w *World) Command(dir, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	w.T.Cleanup(cancel)
	cmd := w.Env.Command(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = dir, 10*time.Second
	return cmd
}

// Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

func (r Result) String() string {
	return fmt.Sprintf("exit %d\nstdout:\n%s\nstderr:\n%s", r.Code, r.Stdout, r.Stderr)
}

// Run runs a command to its end, whatever its exit code.
func (w *World) Run(cmd *exec.Cmd) Result {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		w.T.Fatalf("%v: %v\n%s", cmd.Args, err, &stderr)
	}
	return Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Odu runs odu in dir.
func (w *World) Odu(dir string, args ...string) Result {
	w.T.Helper()
	return w.Run(w.Command(dir, "odu", args...))
}

// Exits runs odu in dir, and stops the test unless it exits with code.
func (w *World) Exits(code int, dir string, args ...string) Result {
	w.T.Helper()
	result := w.Odu(dir, args...)
	if result.Code != code {
		w.T.Fatalf("odu %s: want exit %d, got %v", strings.Join(args, " "), code, result)
	}
	return result
}

// FreePort is a loopback port that nothing listens on. It is below the range
// that the kernel gives out, and this test's own until it ends.
func FreePort(t testing.TB) int {
	t.Helper()
	for port := 20000 + os.Getpid()%5000*2; port < 32000; port++ {
		address := fmt.Sprintf("127.0.0.1:%d", port)
		// The UDP port of the same number keeps other tests, in any process, away.
		reserved, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if l, err := net.Listen("tcp", address); err == nil {
			l.Close()
			t.Cleanup(func() { reserved.Close() })
			return port
		}
		reserved.Close()
	}
	t.Fatal("no free port")
	return 0
}
