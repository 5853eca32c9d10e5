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
	own, wanted := session(self), []byte("\x00"+marker+"="+f.marker)
	offspring := map[int][]entry{}
	var found []entry
	for _, p := range list(f.everywhere) {
		switch {
		case p.ended || p.pid == self || p.pid == f.spare:
		case f.sessions[p.session] || f.children && p.parent == self || bytes.Contains(append([]byte{0}, environment(p.pid)...), wanted):
			found = append(found, p)
		default:
			offspring[p.parent] = append(offspring[p.parent], p)
		}
	}
	var alive []entry
	for i := 0; i < len(found); i++ {
		p := found[i]
		found = append(found, offspring[p.pid]...)
		// A session that a member leads stays known after its parent has gone.
		if p.session == p.pid && p.session != own {
			f.sessions[p.session] = true
		}
		if syscall.Kill(p.pid, 0) == nil {
			alive = append(alive, p)
		}
	}
	return alive
}

// signal sends sig once to each member: by group where the whole group is
// ours, so that a fork cannot slip past it.
func (f *family) signal(members []entry, sig syscall.Signal) {
	sent := map[int]bool{}
	for _, p := range members {
		target := p.pid
		if p.group > 1 && (f.sessions[p.session] || p.group == p.pid && p.group != syscall.Getpgrp()) {
			target = -p.group
		}
		if !sent[target] && !sent[-p.group] {
			sent[target] = true
			_ = syscall.Kill(target, sig) // the next look tells
		}
	}
}

// end sends TERM, after Grace KILL, and returns when no member is left.
func (f *family) end() error {
	start, asked := time.Now(), false
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		members := f.members()
		if len(members) == 0 {
			// A process that changes parents during a look can be missed once.
			if members = f.members(); len(members) == 0 {
				return nil
			}
		}
		switch waited := time.Since(start); {
		case !asked:
			// Only once: what a handler then starts is its cleaning up.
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
