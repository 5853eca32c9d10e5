package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// drain is how long the output stays open after the command's exit, for
// helpers such as `> >(tee log)` to pass on its last words.
const drain = 250 * time.Millisecond

// Command is a program to run with empty input and no terminal.
type Command struct {
	Path    string
	Args    []string // with the program's name first
	Dir     string
	Env     environ.Env // with no name twice
	Timeout time.Duration
	// ExtraFiles are open in the program from descriptor 3 on.
	ExtraFiles []*os.File
	// Output gets standard output and error, in the order written, until Wait returns.
	Output io.Writer
	// Late is called if something still holds the output by then. The writer
	// gets the rest, and is closed at its end.
	Late func() io.WriteCloser
}

// Result is how a command ended.
type Result struct {
	Code     int    // the exit code, or 128 plus the signal's number
	Signal   string // the signal that killed it, such as "SIGKILL"
	TimedOut bool
	Stopped  bool
	// Leftovers says that background processes still hold the output.
	Leftovers bool
	// Running is what there was of the command when it timed out.
	Running []Running
}

// Process is a started command with all that it starts. Its owner calls Wait
// once; Stop may be called at any time, from any goroutine.
type Process struct {
	s      *Supervisor
	leader *os.Process
	id     int
	marker string
	pipe   *os.File
	copied chan copied
	timer  *time.Timer

	exited  bool   // guarded by s.mu, as is outcome
	outcome Result // whether it was stopped, or timed out, before it exited
	ending  sync.Once
	endErr  error
}

// copied is how the copying of a command's own output ended.
type copied struct {
	leftovers bool
	err       error
}

// ErrClosed is the answer to Start after Close.
var ErrClosed = errors.New("the lane has ended")

// Start runs c in a session of its own.
func (s *Supervisor) Start(c Command) (*Process, error) {
	s.starting.RLock()
	defer s.starting.RUnlock()
	if s.closed {
		return nil, ErrClosed
	}
	pipe, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer out.Close()
	s.mu.Lock()
	s.started++
	number := s.started
	s.mu.Unlock()
	p := &Process{s: s, marker: s.token + "/" + strconv.Itoa(number) + "/", pipe: pipe, copied: make(chan copied, 1)}
	p.leader, err = os.StartProcess(c.Path, c.Args, &os.ProcAttr{
		Dir: c.Dir, Env: c.Env.With(marker + "=" + p.marker),
		Files: append([]*os.File{s.null, out, out}, c.ExtraFiles...),
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		pipe.Close()
		// The system blames the program for a missing folder.
		if _, dirErr := os.Stat(c.Dir); dirErr != nil {
			err = fmt.Errorf("the working folder is gone: %w", dirErr)
		}
		return nil, err
	}
	p.id = p.leader.Pid
	s.mu.Lock()
	s.sessions[p.id] = p
	s.note(p.id)
	s.mu.Unlock()
	if c.Timeout > 0 {
		p.timer = time.AfterFunc(c.Timeout, p.expire)
	}
	go p.copy(c)
	return p, nil
}

// noteReason records why a command that is still running is ended, and reports whether that is the first reason.
func (p *Process) noteReason(reason Result) bool {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	first := !p.exited && !p.outcome.TimedOut && !p.outcome.Stopped
	if first {
		p.outcome = reason
	}
	return first
}

// Stop ends the command, or what it left in the background, and returns once they are gone.
func (p *Process) Stop() error {
	p.noteReason(Result{Stopped: true})
	return p.end()
}

func (p *Process) family() *family {
	p.s.mu.Lock()
	defer p.s.mu.Unlock()
	return &family{marker: p.marker, sessions: map[int]bool{p.id: p.s.sessions[p.id] == p}}
}

func (p *Process) end() error {
	p.ending.Do(func() {
		p.endErr = p.family().end()
		p.s.forgetIfEmpty(p.id)
	})
	return p.endErr
}

// Wait returns when the command has exited and Output has all that was written
// by then. If Output fails, the command is stopped and that is the error.
func (p *Process) Wait() (Result, error) {
	awaitExit(p.id)
	state, err := p.leader.Wait()
	if p.timer != nil {
		p.timer.Stop()
	}
	p.s.mu.Lock()
	p.exited = true
	result := p.outcome
	p.s.mu.Unlock()
	if result.Stopped || result.TimedOut {
		err = errors.Join(err, p.end())
	}
	_ = p.pipe.SetReadDeadline(time.Now().Add(drain)) // it fails once the pipe has ended
	output := <-p.copied
	p.s.forgetIfEmpty(p.id)
	if state != nil {
		status := state.Sys().(syscall.WaitStatus)
		result.Code = status.ExitStatus()
		if status.Signaled() {
			result.Code, result.Signal = 128+int(status.Signal()), unix.SignalName(status.Signal())
		}
	}
	result.Leftovers = output.leftovers
	return result, errors.Join(output.err, err)
}
