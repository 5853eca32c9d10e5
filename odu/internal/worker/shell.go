package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
)

// A shell needs the user's terminal, which a worker does not have. So the worker
// only prepares the command. A second process, which the user's own odu or ssh
// starts on the worker's machine, fetches it through a socket and becomes it.
// The environment thus reaches neither a disk nor an argument list.

// enterFlag starts that second process.
const enterFlag = "--enter"

var offerShell = surface.NewProcedure[ShellRequest, entrance](workerSurface, "shell.offer",
	"Prepare a program to run in place of a job's recipe.")

// ShellRequest asks to run a program where a job ran.
type ShellRequest struct {
	Job     Job      `json:"job"`
	Program []string `json:"program"` // none means the user's shell
	// Label is for a workspace that was made for this shell, so that the next can resume it.
	Label string `json:"label"`
}

type entrance struct {
	Argv []string `json:"argv"`
}

type shellCommand struct {
	Path string      `json:"path"`
	Args []string    `json:"args"`
	Dir  string      `json:"dir"`
	Env  environ.Env `json:"env"`
}

// OfferShell gives a command to run once, on the lane's machine. What it starts is ended with the lane.
func (l *Lane) OfferShell(ctx context.Context, request ShellRequest) ([]string, error) {
	offer, err := offerShell.Call(ctx, l.link.client, request)
	return offer.Argv, l.link.explain(err)
}

// takeWorkspace locks the lane's workspace: for a shell, if it can, the one that the node ran in.
func takeWorkspace(spec Spec, env environ.Env) (*workspace.Workspace, error) {
	pipeline := filepath.Join(spec.Checkout, filepath.Dir(spec.Justfile))
	if spec.forShell() {
		return spec.Store.Resume(env, spec.Content, pipeline, spec.Resume)
	}
	w, err := spec.Store.Take(env, spec.Content, pipeline)
	if err != nil {
		return nil, err
	}
	if err := w.Label(spec.Label); err != nil {
		return nil, errors.Join(err, w.Release())
	}
	return w, nil
}

// forShell reports whether the lane is only a place for a shell, and gives no result.
func (s Spec) forShell() bool { return len(s.Resume) > 0 }

func (s *server) resumed() bool { return s.place != nil && s.place.Resumed() }

func (s *server) offerShell(_ context.Context, in ShellRequest) (entrance, error) {
	l := s.lane.Load()
	if l == nil {
		return entrance{}, plainly(errNotSetUp)
	}
	command, err := l.shellCommand(in)
	if err != nil {
		return entrance{}, plainly(err)
	}
	if err := s.handToUser(in.Label); err != nil {
		return entrance{}, plainly(err)
	}
	socket, err := s.serveOnce(command)
	return entrance{Argv: slices.Concat(s.self, []string{enterFlag, socket})}, plainly(err)
}

func (l *lane) shellCommand(in ShellRequest) (shellCommand, error) {
	program := in.Program
	if len(program) == 0 {
		program = []string{cmp.Or(l.just.Env.Get("SHELL"), "/bin/sh")}
	}
	in.Job.Task.Locks = nil // the shell holds none
	argv, vars, err := l.runner.CommandInPlaceOf(in.Job.Task, program)
	env := l.just.Env.With(append(vars, l.nodeVariables(in.Job)...)...)
	return shellCommand{Path: l.program, Args: argv, Dir: l.just.Dir, Env: env}, err
}

func (s *server) handToUser(label string) error {
	s.procs.IncludeStrangers()
	s.setup.Lock()
	defer s.setup.Unlock()
	if s.place == nil {
		return nil
	}
	if !s.place.Resumed() {
		if err := s.place.Label(label); err != nil {
			return err
		}
	}
	return s.place.HandToUser()
}

// serveOnce gives command to the first who connects to a new, private socket.
func (s *server) serveOnce(command shellCommand) (socket string, err error) {
	dir, err := os.MkdirTemp("/tmp", "odu-shell-") // TMPDIR may be too long for a socket's path
	if err != nil {
		return "", err
	}
	socket = filepath.Join(dir, "socket")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	withdraw := func() {
		listener.Close()
		_ = os.Remove(dir) // it is empty, and private
	}
	context.AfterFunc(s.ctx, withdraw)
	go func() {
		conn, err := listener.Accept()
		withdraw()
		if err == nil {
			_ = json.MarshalWrite(conn, command) // the reader reports it
			conn.Close()
		}
	}()
	return socket, nil
}

// enter becomes the command that is offered at socket. It returns only if it cannot.
func enter(socket string) error {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return fmt.Errorf("reach the worker that has the workspace: %w", err)
	}
	var command shellCommand
	err = json.UnmarshalRead(conn, &command)
	conn.Close()
	if err != nil {
		return fmt.Errorf("read the command to run: %w", err)
	}
	// On a host, only this login has a terminal.
	terminal := environ.Current().Filter(func(name string) bool { return name == "TERM" || name == "SSH_TTY" })
	if err := os.Chdir(command.Dir); err != nil {
		return err
	}
	return syscall.Exec(command.Path, command.Args, command.Env.With(terminal...))
}
