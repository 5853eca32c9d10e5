// Package process starts recipes, carries their output, and sees to it that
// nothing they started outlives the lane, even if this process is killed.
package process

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// marker is the variable by which a process that left its session is still known.
const marker = "ODU_PROCESS"

// Supervisor owns every descendant of this process, so a program has at most
// one. Other code may run commands beside it, but not in sessions of their own.
// It is safe for concurrent use.
type Supervisor struct {
	token string
	null  *os.File

	starting  sync.RWMutex // shared from a fork until its child is in sessions
	closed    bool
	strangers bool // see IncludeStrangers
	guardian  *exec.Cmd
	ledger    *os.File // the sessions that the guardian would have to end
	lifeline  *os.File

	mu       sync.Mutex
	started  int
	sessions map[int]*Process // by id, while they may have members
}

// NewSupervisor makes this process adopt its orphaned descendants, where the system allows.
func NewSupervisor() (*Supervisor, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	s := &Supervisor{token: rand.Text(), null: null, sessions: map[int]*Process{}}
	adopting := adoptOrphans()
	if adopting {
		go s.reap()
	}
	return s, nil
}

// Mark makes commands that run with env known to the guardian.
func (s *Supervisor) Mark(env environ.Env) environ.Env {
	return env.With(marker + "=" + s.token + "/")
}

// IncludeStrangers makes Close end marked processes that do not descend from this one, too.
func (s *Supervisor) IncludeStrangers() {
	s.starting.Lock()
	defer s.starting.Unlock()
	s.strangers = true
}

// reap collects adopted processes that have ended. A recipe that waits for its
// daemon to go would otherwise wait for ever on a zombie.
func (s *Supervisor) reap() {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	for range ended {
		time.Sleep(100 * time.Millisecond) // one listing then serves many short recipes
		if !hasZombie() {
			continue
		}
		own := session(os.Getpid())
		for _, p := range list(false) {
			if p.ended && p.parent == os.Getpid() && p.session != own && !s.awaited(p.pid) {
				_, _ = syscall.Wait4(p.pid, nil, syscall.WNOHANG, nil) // the next signal brings another try
				s.forgetIfEmpty(p.session)
			}
		}
	}
}

// awaited reports whether other code will collect pid.
func (s *Supervisor) awaited(pid int) bool {
	s.starting.Lock()
	defer s.starting.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.sessions[pid]
	isCommand := p != nil && !p.exited
	isGuardian := s.guardian != nil && s.guardian.Process.Pid == pid
	return isCommand || isGuardian
}

// forgetIfEmpty drops a session whose first group is gone, since the system
// may now give its id to another process. Any other member is still known by its marker.
func (s *Supervisor) forgetIfEmpty(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.sessions[id]
	if p == nil || !p.exited {
		return
	}
	if err := syscall.Kill(-id, 0); errors.Is(err, syscall.ESRCH) {
		delete(s.sessions, id)
		s.note(-id)
	}
}

// note tells the guardian of a session, or with a negative id of its end.
func (s *Supervisor) note(id int) {
	if s.ledger != nil {
		fmt.Fprintln(s.ledger, id) // if the disk is full, the marker still finds it
	}
}

// Close ends every process that is left but the guardian, and starts no more.
func (s *Supervisor) Close() error {
	s.starting.Lock()
	s.closed = true
	guardian, strangers := s.guardian, s.strangers
	s.starting.Unlock()

	f := family{marker: s.token + "/", sessions: map[int]bool{}, children: true, everywhere: strangers}
	if guardian != nil {
		f.spare = guardian.Process.Pid
	}
	s.mu.Lock()
	for id := range s.sessions {
		f.sessions[id] = true
	}
	s.mu.Unlock()
	return f.end()
}
