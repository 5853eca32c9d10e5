package odutest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Process is a live process of the world's.
type Process struct {
	PID  int
	Args []string
}

// Processes lists the processes that have the world's home and all of these
// arguments, such as "__coordinator" and a run's id. It needs Linux's /proc.
func (w *World) Processes(args ...string) (found []Process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		env, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ")) // empty once it has ended
		if !bytes.Contains(append([]byte{0}, env...), []byte("\x00HOME="+w.Home+"\x00")) {
			continue
		}
		line, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
		p := Process{pid, strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")}
		if !slices.ContainsFunc(args, func(arg string) bool { return !slices.Contains(p.Args, arg) }) {
			found = append(found, p)
		}
	}
	return found
}

// Signal sends a signal to the world's processes that have these arguments, of which there must be some.
func (w *World) Signal(signal syscall.Signal, args ...string) {
	w.T.Helper()
	found := w.Processes(args...)
	if len(found) == 0 {
		w.T.Fatalf("no process has the arguments %q among %v", args, w.Processes())
	}
	for _, p := range found {
		_ = syscall.Kill(p.PID, signal) // it may just have ended
	}
}

// Quiet waits until the service, and what it keeps warm, are the world's only processes.
func (w *World) Quiet() {
	w.T.Helper()
	Eventually(w.T, "only the service is left", func() bool {
		return !slices.ContainsFunc(w.Processes(), func(p Process) bool {
			return len(p.Args) < 2 || (p.Args[1] != "__service" && !strings.HasPrefix(p.Args[1], "__console"))
		})
	})
}

// CrashAt makes the next process that reaches a crash point kill itself there.
// crashed reports whether one has.
func (w *World) CrashAt(point string) (crashed func() bool) {
	w.T.Helper()
	NeedTestBuild(w.T)
	path := filepath.Join(w.State, "crashpoints", point)
	Check(w.T, os.MkdirAll(filepath.Dir(path), 0o700))
	w.Write(path, "")
	return func() bool {
		_, err := os.Stat(path)
		return err != nil
	}
}

// Gate holds the recipes that run `gate NAME`, until it is opened or the test ends.
type Gate struct {
	w    *World
	path string
	lock *filelock.Lock
}

// Gate makes a closed gate. It may also close one again that was opened.
func (w *World) Gate(name string) *Gate {
	w.T.Helper()
	g := &Gate{w: w, path: filepath.Join(w.Dir, "gates", name)}
	w.Write(g.path+".reached", "")
	var err error
	g.lock, err = filelock.Wait(w.Context(), g.path)
	Check(w.T, err)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.gates = append(w.gates, g)
	return g
}

// Reached waits until recipes have come to the gate n times.
func (g *Gate) Reached(n int) {
	g.w.T.Helper()
	Eventually(g.w.T, "a recipe reaches the gate "+filepath.Base(g.path), func() bool { return g.Count() >= n })
}

// Count is how many times recipes have come to the gate.
func (g *Gate) Count() int {
	text, _ := os.ReadFile(g.path + ".reached")
	return len(text)
}

// Open lets every recipe through, now and later.
func (g *Gate) Open() { g.lock.Release() }

func (w *World) close() {
	t := w.T
	for _, g := range w.gates {
		g.Open()
	}
	patience := 30 * time.Second
	if t.Failed() {
		patience = time.Second
	}
	// A service is told to stop for as long as there is one, since a client that redials starts another.
	// It takes two looks to be sure, since a process has no environment while it starts.
	for start, empty := time.Now(), 0; empty < 2 && time.Since(start) < patience; time.Sleep(20 * time.Millisecond) {
		empty++
		if len(w.Processes()) > 0 {
			empty = 0
		}
		for _, p := range w.Processes("__service") {
			_ = syscall.Kill(p.PID, syscall.SIGTERM)
		}
	}
	if _, err := os.Stat("/proc/self"); err != nil {
		w.Odu(w.Dir, "web", "--stop")
	}
	for _, p := range w.Processes() {
		t.Errorf("left over: %v", p)
		_ = syscall.Kill(p.PID, syscall.SIGKILL)
	}
	races, _ := filepath.Glob(filepath.Join(w.Dir, "race.*"))
	logs, _ := filepath.Glob(filepath.Join(w.State, "service", "*.log"))
	for _, path := range append(races, logs...) {
		text, _ := os.ReadFile(path)
		if bytes.Contains(text, []byte("DATA RACE")) || bytes.Contains(text, []byte("\ngoroutine ")) {
			t.Fail()
		}
		if t.Failed() && len(text) > 0 {
			t.Logf("%s:\n%.8000s", filepath.Base(path), text)
		}
	}
	if t.Failed() && os.Getenv("ODUTEST_KEEP") != "" {
		t.Logf("kept %s", w.Dir)
		return
	}
	_ = filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // recipes leave folders that cannot be emptied
		}
		return nil
	})
	_ = os.RemoveAll(w.Dir)
}
