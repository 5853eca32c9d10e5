package process

import (
	"cmp"
	"debug/buildinfo"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// stackTime is how long programs get to print their stacks, and their parents to pass those on.
const stackTime = time.Second

// A Running is a process as it was when its command ran out of time.
type Running struct {
	PID   int
	Depth int // how many of its ancestors are in the list
	Args  []string
}

// expire ends a command that has run out of time, after it has found out what that was doing.
func (p *Process) expire() {
	if !p.noteReason(Result{TimedOut: true}) {
		return
	}
	running := tree(p.family().members())
	p.s.mu.Lock()
	p.outcome.Running = running
	p.s.mu.Unlock()
	asked := false
	for _, process := range running {
		if printsStacks(executable(process.PID)) && syscall.Kill(process.PID, syscall.SIGQUIT) == nil {
			asked = true
		}
	}
	if asked {
		time.Sleep(stackTime)
	}
	_ = p.end() // Wait reports it
}

// tree lists processes with each one's children after it.
func tree(members []entry) []Running {
	slices.SortFunc(members, func(a, b entry) int { return cmp.Compare(a.pid, b.pid) })
	children, isMember := map[int][]int{}, map[int]bool{}
	for _, m := range members {
		children[m.parent] = append(children[m.parent], m.pid)
		isMember[m.pid] = true
	}
	var list []Running
	var add func(pid, depth int)
	add = func(pid, depth int) {
		list = append(list, Running{PID: pid, Depth: depth, Args: arguments(pid)})
		for _, child := range children[pid] {
			add(child, depth+1)
		}
	}
	for _, m := range members {
		if !isMember[m.parent] {
			add(m.pid, 0)
		}
	}
	return list
}

// printsStacks reports whether SIGQUIT makes a program print its stacks, as Go's and Java's runtimes do.
// Most other programs would only dump their core.
func printsStacks(path string) bool {
	target, _ := os.Readlink(path) // "" unless it is a link
	if filepath.Base(cmp.Or(target, path)) == "java" {
		return true
	}
	info, err := buildinfo.ReadFile(path)
	// The go command has to live on, to print the output of the test that it runs.
	return err == nil && info.Path != "cmd/go"
}
