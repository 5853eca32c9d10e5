// Package shell opens a shell where a node of a run ran. It does a small part
// of a coordinator's work, in the user's own command, and journals nothing.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/term"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/fleet/slots"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// Request says where to run what.
type Request struct {
	RunID, Node string
	Program     []string // none means the user's shell
	Env         environ.Env
	Folders     state.Folders
	// Self is this executable, and Install where other platforms' workers are.
	Self, Install string
	// Narrate is told how the place is made ready.
	Narrate io.Writer
}

// session is one shell, and the lane around it.
type session struct {
	Request
	target
	broker  *slots.Broker
	scratch string
}

// Open runs the program on this process's own input and output, and returns its exit code.
func Open(ctx context.Context, r Request) (int, error) {
	s := &session{Request: r}
	spec, err := s.plan(ctx)
	if err != nil {
		return 0, err
	}
	s.scratch, err = os.MkdirTemp("", "odu-shell-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(s.scratch)
	// A local worker expects a run's lock. This one belongs to no run.
	lock, err := filelock.Try(filepath.Join(s.scratch, "lock"))
	if err != nil {
		return 0, err
	}
	defer lock.Release()
	setting := slots.Setting{State: r.Folders.Root, Self: r.Self, Install: r.Install, Env: r.Env}
	s.broker = &slots.Broker{Setting: setting, RunLock: lock}
	link, err := s.broker.Visit(ctx, s.lane.Platform, s.host)
	if err != nil {
		return 0, err
	}
	defer link.Close()
	argv, err := s.prepare(ctx, link, spec)
	if err != nil {
		return 0, err
	}
	return s.attend(link, argv)
}

// plan finds the node, and says what lane it needs.
func (s *session) plan(ctx context.Context) (worker.Spec, error) {
	catalog, err := history.Open(s.Folders.Root)
	if err != nil {
		return worker.Spec{}, err
	}
	stored, err := catalog.Read(s.RunID)
	if err != nil {
		return worker.Spec{}, err
	}
	m := stored.Manifest
	plan, err := coordinator.PlanOf(m)
	if err != nil {
		return worker.Spec{}, err
	}
	s.target, err = findTarget(stored.State, plan, s.Node)
	if err != nil {
		return worker.Spec{}, err
	}
	if s.host.Exec != nil {
		return worker.Spec{}, api.Refuse(api.BadInput,
			"%s ran on %s, which is reached by `%s` and so has no terminal. "+
				"Get a shell there in your own way and go to %s, "+
				"or run the recipe on this machine with --host %s=localhost",
			s.Node, s.host.Name, api.CommandLine(s.host.Exec...), s.workspace, s.lane.Platform)
	}
	if m.Mode != api.InPlace {
		if err := coordinator.Store(s.Folders).Pin(ctx, s.Env, plan.Content, m.ID); err != nil {
			return worker.Spec{}, err
		}
	}
	spec := coordinator.LaneSpec(coordinator.Handoff{Manifest: m, Env: s.Env, Folders: s.Folders}, plan, s.lane, s.host)
	spec.Resume = []string{s.label, s.ownLabel()}
	return spec, nil
}

// ownLabel is that of a workspace that was made again for this node alone.
func (s *session) ownLabel() string { return s.label + " " + s.Node }

// prepare sets the lane up, and gives the command that enters it.
func (s *session) prepare(ctx context.Context, link *worker.Link, spec worker.Spec) ([]string, error) {
	lane, err := link.Open(ctx, spec, s.Narrate)
	if err != nil {
		return nil, err
	}
	if !lane.Resumed && !spec.InPlace {
		fmt.Fprintln(s.Narrate, "the node's own workspace has moved on or is in use, so this one is made again")
		if err := s.runPrerequisites(ctx, lane); err != nil {
			return nil, err
		}
	}
	if len(s.Program) == 0 {
		fmt.Fprintf(s.Narrate, "this is a shell in place of %s, on %s; exit to leave it\n", s.Node, s.host.Name)
	}
	return lane.OfferShell(ctx, worker.ShellRequest{Job: s.job, Program: s.Program, Label: s.ownLabel()})
}

func (s *session) runPrerequisites(ctx context.Context, lane *worker.Lane) error {
	for i, task := range s.before {
		fmt.Fprintln(s.Narrate, "running", task.ID)
		log := filepath.Join(s.scratch, strconv.Itoa(i), "log")
		job := worker.Job{Task: task, Node: api.NodeID(task.ID, s.lane.Platform), Attempt: 1, LogPath: log}
		status, err := runLocked(ctx, lane, job)
		if err != nil {
			return err
		}
		if !status.Passed() {
			s.printEnd(log)
			return fmt.Errorf("%s has %s, so %s cannot have its outputs; `odu shell %s` opens a shell there",
				task.ID, status, s.Node, api.CommandLine(task.ID))
		}
	}
	return nil
}

func runLocked(ctx context.Context, lane *worker.Lane, job worker.Job) (api.Status, error) {
	if len(job.Task.Locks) > 0 {
		unlock, err := lane.Lock(ctx, job.Task.Locks, func() {})
		if err != nil {
			return "", err
		}
		defer unlock()
	}
	result, err := lane.Run(ctx, job)
	return result.Status, err
}

// printEnd narrates the end of a log.
func (s *session) printEnd(log string) {
	const shown = 4096
	file, err := os.Open(log)
	if err != nil {
		return // an empty log has no file
	}
	defer file.Close()
	_, _ = file.Seek(-shown, io.SeekEnd) // a short one is printed whole
	_, _ = io.Copy(s.Narrate, file)
}

// attend runs the shell to its end. If this process is told to end, closing the link ends the shell.
func (s *session) attend(link *worker.Link, argv []string) (int, error) {
	cmd := s.broker.Attended(s.host, argv, term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// The keys of a terminal are for the program.
	keys, ending := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(keys, os.Interrupt, syscall.SIGQUIT)
	signal.Notify(ending, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(keys)
	defer signal.Stop(ending)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		select {
		case <-ending:
			_ = link.Close() // Open's caller learns of it from the exit code
		case <-link.Done():
		}
	}()
	err := cmd.Wait()
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 0, err
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}
