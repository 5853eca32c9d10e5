package process

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Grace is how long a process has between TERM and KILL.
	Grace = 3 * time.Second
	// patience is how long a killed process may take to go. One that is stuck
	// in the kernel can take for ever.
	patience = 20 * time.Second
)

// entry is one line of the system's process table.
type entry struct {
	pid, parent, group, session int
	ended                       bool // a zombie
}

// A family is the processes in some sessions or with a marker, and their descendants.
type family struct {
	sessions   map[int]bool
	marker     string // the start of the variable's value
	children   bool   // all children of this process belong
	spare      int    // but this one
	everywhere bool   // members need not descend from this process
}

func session(pid int) int {
	id, _ := unix.Getsid(pid) // a process that has gone is in no session that matters
	return id
}

// members lists those that are alive and that we may signal.
func (f *family) members() []entry {
	self := os.Getpid()
	othersByParent := map[int][]entry{}
	var found []entry
	for _, p := range list(f.everywhere) {
		switch {
		case p.ended || p.pid == self || p.pid == f.spare:
		case f.sessions[p.session] || f.children && p.parent == self || f.marks(p.pid):
			found = append(found, p)
		default:
			othersByParent[p.parent] = append(othersByParent[p.parent], p)
		}
	}
	ownSession := session(self)
	var alive []entry
	for i := 0; i < len(found); i++ {
		p := found[i]
		found = append(found, othersByParent[p.pid]...)
		// A session that a member leads stays known after its parent has gone.
		if p.session == p.pid && p.session != ownSession {
			f.sessions[p.session] = true
		}
		if err := syscall.Kill(p.pid, 0); err == nil {
			alive = append(alive, p)
		}
	}
	return alive
}

// marks reports whether a process has the family's marker in its environment.
func (f *family) marks(pid int) bool {
	variables := append([]byte{0}, environment(pid)...)
	return bytes.Contains(variables, []byte("\x00"+marker+"="+f.marker))
}

// signal sends sig once to each member: by group where the whole group is
// ours, so that a fork cannot slip past it.
func (f *family) signal(members []entry, sig syscall.Signal) {
	sent := map[int]bool{}
	for _, p := range members {
		target := p.pid
		leadsAnotherGroup := p.group == p.pid && p.group != syscall.Getpgrp()
		if p.group > 1 && (f.sessions[p.session] || leadsAnotherGroup) {
			target = -p.group
		}
		if !sent[target] && !sent[-p.group] {
			sent[target] = true
			_ = syscall.Kill(target, sig) // end sees whether it worked
		}
	}
}

// end sends TERM, after Grace KILL, and returns when no member is left.
func (f *family) end() error {
	start, asked := time.Now(), false
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		members := f.members()
		if len(members) == 0 {
			// A process that changes parents during a listing can be missed once.
			members = f.members()
		}
		waited := time.Since(start)
		switch {
		case len(members) == 0:
			return nil
		case !asked:
			// Only once, so that what a signal handler starts in order to clean up is not ended too.
			f.signal(members, syscall.SIGTERM)
			f.signal(members, syscall.SIGCONT)
			asked = true
		case waited > Grace+patience:
			return fmt.Errorf("process %d outlived SIGKILL", members[0].pid)
		case waited > Grace:
			f.signal(members, syscall.SIGKILL)
		}
		time.Sleep(pause)
	}
}
