package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/internal/fleet/lease"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/odu/internal/worker/process"
	"github.com/odu-ci/odu/surface"
)

// Main is the worker process. It serves standard input and output until they
// close, then ends its recipes. args are the last of os.Args:
//
//	--remote        on a host: greet first, and use the host's own environment and folders
//	--local         for Start
//	--guard ...     the guardian's work, after a worker was killed
func Main(args []string) int {
	var err error
	switch {
	case slices.Equal(args, []string{"--remote"}):
		err = serve(args, true, nil)
	case slices.Equal(args, []string{"--local"}):
		// The run's lock is never read from this channel, so closing the channel drops it.
		err = serve(args, false, filelock.Inherit(3))
	case len(args) == 3 && args[0] == "--guard":
		if err = process.EndOrphans(args[2]); args[1] != "" {
			err = errors.Join(err, workspace.Scrub(args[1]))
		}
	default:
		fmt.Fprintln(os.Stderr, "This is Odu's worker. Odu starts it by itself; use `odu run`.")
		return 2
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "odu worker:", err)
		return 1
	}
	// This tells Start's caller sooner than the exit would. A guardian holds its locks until it exits.
	if args[0] == "--local" {
		os.Stderr.Close()
	}
	return 0
}

// server is the worker's state. It serves one lane.
type server struct {
	ctx    context.Context // ends with the link
	remote bool
	self   []string // the command that reaches Main
	procs  *process.Supervisor
	lane   atomic.Pointer[lane] // set once it is ready

	setup sync.Mutex // held while the lane is set up; guards the next three
	used  bool
	place *workspace.Workspace
	host  *workspace.Store // on a host, once it has been used

	mu       sync.Mutex
	closing  bool
	held     []*os.File
	logs     map[*logfile.Writer]bool
	nodes    map[string]*node
	shipment *shipment
	inUse    map[string]*sync.RWMutex // by odu:lock name: shared while a node runs under it
}

// hold keeps a locked file open until the recipes are dead, also if the worker
// is killed. Call it before the lane is opened.
func (s *server) hold(file *os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, file)
}

// bind serves the worker's members, and returns them.
func (s *server) bind(srv *surface.Server) []surface.Grant {
	openLane.Serve(srv, s.open)
	putPiece.Serve(srv, s.putPiece)
	endPieces.Serve(srv, s.endPieces)
	runNode.Serve(srv, s.runToFile)
	streamNode.Serve(srv, s.runToStream)
	stopNode.Serve(srv, s.stop)
	holdLocks.Serve(srv, s.holdLocks)
	return []surface.Grant{openLane, putPiece, endPieces, runNode, streamNode, stopNode, holdLocks}
}

func serve(args []string, remote bool, runLock *filelock.Lock) error {
	// Signals that are handled here, unlike ignored ones, reach recipes as usual.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	ctx, end := context.WithCancelCause(signalled)
	defer end(nil)

	exe, err := os.Executable()
	if err != nil {
		return err
	}
	s := &server{
		ctx: ctx, remote: remote, self: append([]string{exe}, os.Args[1:max(1, len(os.Args)-len(args))]...),
		logs: map[*logfile.Writer]bool{}, nodes: map[string]*node{}, inUse: map[string]*sync.RWMutex{},
	}
	if s.procs, err = process.NewSupervisor(); err != nil {
		return err
	}
	srv := surface.NewServer(workerSurface)
	grants := s.bind(srv)
	var input io.ReadCloser = os.Stdin
	if remote {
		watch := newDeadMan(input, func() { end(errSilence) })
		stayAlive.Serve(srv, watch.promise)
		input, grants = watch, append(append(grants, stayAlive), lease.Mount(srv, s.hold)...)
		if _, err := io.WriteString(os.Stdout, surface.Greeting); err != nil {
			return err
		}
	}
	// A write to a frozen link never returns, so the end does not wait for ServeConn.
	go func() {
		_ = srv.ServeConn(ctx, surface.Pipes(input, os.Stdout), surface.Expose(grants...), surface.Caller{Link: "stdio", Private: true})
		end(nil) // however the link ended, the coordinator knows better
	}()
	<-ctx.Done()

	err = s.close(runLock)
	if cause := context.Cause(ctx); errors.Is(cause, errSilence) || signalled.Err() != nil {
		return errors.Join(cause, err)
	}
	return err
}

// hostIdle is how long a host keeps content and workspaces that nobody uses.
const hostIdle = 3 * 24 * time.Hour

// close ends the lane. The run's lock goes first, once no log can change any
// more, so that a dead coordinator is noticed without waiting for its recipes.
func (s *server) close(runLock *filelock.Lock) error {
	s.mu.Lock()
	s.closing = true
	for log := range s.logs {
		_, _ = log.Seal() // nobody is left to tell
	}
	s.mu.Unlock()
	runLock.Drop()

	s.setup.Lock()
	defer s.setup.Unlock()
	if err := s.procs.Close(); err != nil {
		return err // the guardian keeps the locks, and tries again
	}
	var err error
	if l := s.lane.Load(); l != nil {
		err = l.runner.Close()
	}
	if s.place != nil {
		err = errors.Join(err, s.place.Release())
	}
	s.procs.Dismiss()
	s.mu.Lock()
	for _, file := range s.held {
		file.Close()
	}
	s.mu.Unlock()
	if s.host != nil {
		err = errors.Join(err, s.host.PruneHost(context.Background(), environ.Current(), hostIdle))
	}
	return err
}

var errSilence = errors.New("the coordinator has gone silent, so the lane was ended")

// deadMan calls a function when its reader stays silent. A link that freezes,
// unlike one that breaks, would otherwise leave recipes and leases for ever.
type deadMan struct {
	io.ReadCloser
	timer  *time.Timer
	within atomic.Int64
}

func newDeadMan(r io.ReadCloser, silent func()) *deadMan {
	d := &deadMan{ReadCloser: r, timer: time.AfterFunc(maxSilence, silent)}
	d.within.Store(int64(maxSilence))
	return d
}

func (d *deadMan) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	d.timer.Reset(time.Duration(d.within.Load()))
	return n, err
}

func (d *deadMan) promise(_ context.Context, p promise) (surface.Empty, error) {
	d.within.Store(p.WithinMs * int64(time.Millisecond))
	d.timer.Reset(time.Duration(d.within.Load()))
	return surface.Empty{}, nil
}
