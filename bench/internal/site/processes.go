package site

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Process is one that the site started, directly or not.
type Process struct {
	PID int
	// Odu says that it is the odu binary, in any role.
	Odu bool
}

// Processes finds the site's processes by their HOME. It reads /proc, so it finds none except on Linux.
func (s *Site) Processes() []Process {
	entries, _ := os.ReadDir("/proc")
	var found []Process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		env, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ")) // it may have ended
		if bytes.Contains(env, []byte("HOME="+s.Root+"\x00")) {
			exe, _ := os.Readlink(filepath.Join("/proc", entry.Name(), "exe"))
			found = append(found, Process{pid, exe == s.odu || strings.HasPrefix(exe, s.State)})
		}
	}
	return found
}

// Peak is the most memory that the process has had resident, in bytes.
func (p Process) Peak() float64 {
	return 1024 * field(fmt.Sprintf("/proc/%d/status", p.PID), "VmHWM")
}

// Wakeups counts the times that the process's threads have been given a CPU.
func (p Process) Wakeups() float64 {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p.PID))
	total := 0.0
	for _, status := range threads {
		total += field(status, "voluntary_ctxt_switches") + field(status, "nonvoluntary_ctxt_switches")
	}
	return total
}

func field(path, name string) (value float64) {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &value) // 0 for a process that has ended
	return value
}

// Watch samples the peak memory of the site's Odu processes, or of its others,
// until stop, which gives the largest. It takes CPU, so time nothing meanwhile.
func (s *Site) Watch(odu bool) (stop func() float64) {
	done, peak := make(chan struct{}), make(chan float64)
	go func() {
		most := 0.0
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(2 * time.Millisecond):
			}
			for _, p := range s.Processes() {
				if p.Odu == odu {
					most = max(most, p.Peak())
				}
			}
		}
		peak <- most
	}()
	return func() float64 {
		close(done)
		return <-peak
	}
}

// Quiet waits until at most this many processes are left. A coordinator and its
// worker end just after their run's verdict, and must not slow the next sample.
func (s *Site) Quiet(left int) error {
	for deadline := time.Now().Add(time.Minute); len(s.Processes()) > left; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("processes are still running after a minute: %v", s.Processes())
		}
	}
	return nil
}

// end kills what an interrupted benchmark left running.
func (s *Site) end() error {
	var errs []error
	for _, p := range s.Processes() {
		if err := syscall.Kill(p.PID, syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
			errs = append(errs, err)
		}
	}
	return errors.Join(append(errs, s.Quiet(0))...)
}
