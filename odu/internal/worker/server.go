package worker

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/odu/internal/worker/process"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/outputs"
	"github.com/odu-ci/odu/surface"
)

var errNotSetUp = errors.New("the lane is not set up")

// server is the worker's state. It serves one lane.
type server struct {
	ctx    context.Context // ends with the link
	remote bool
	back   io.ReadWriteCloser // on a host: where to call the coordinator
	self   []string           // the command that reaches Main
	procs  *process.Supervisor
	lane   atomic.Pointer[lane] // set once it is ready
	warned atomic.Int64         // when a scheduler last hinted that it ends the job, in Unix milliseconds

	setup sync.Mutex // held while the lane is set up; guards the next four
	used  bool
	place *workspace.Workspace
	shelf *outputs.Shelf   // if the workspace has outputs to reuse
	host  *workspace.Store // on a host, once it has been used

	mu      sync.Mutex
	closing bool
	held    []*os.File
	logs    map[*logfile.Writer]bool // those that this process is writing
	nodes   map[string]*node
	inUse   map[string]*lockUse // by odu:lock name
}

func newServer(ctx context.Context, args []string, remote bool) (*server, error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, err
	}
	procs, err := process.NewSupervisor()
	if err != nil {
		return nil, err
	}
	command := os.Args[1:max(1, len(os.Args)-len(args))] // odu needs one, and odu-runner does not
	return &server{
		ctx: ctx, remote: remote, self: append([]string{exe}, command...), procs: procs,
		logs: map[*logfile.Writer]bool{}, nodes: map[string]*node{}, inUse: map[string]*lockUse{},
	}, nil
}

// bind serves the worker's members, and returns them.
func (s *server) bind(srv *surface.Server) []surface.Grant {
	openLane.Serve(srv, s.open)
	runJob.Serve(srv, s.runJob)
	stopNode.Serve(srv, s.stop)
	holdLocks.Serve(srv, s.holdLocks)
	offerShell.Serve(srv, s.offerShell)
	others := slices.Concat(s.serveEvidence(srv), s.serveProducts(srv))
	return append(others, openLane, runJob, stopNode, holdLocks, offerShell)
}

// hold keeps a locked file open until the recipes are dead, also if the worker
// is killed. Call it before the lane is opened.
func (s *server) hold(file *os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, file)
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
	if s.shelf != nil {
		s.shelf.Close()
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
		err = errors.Join(err, s.host.PruneHost(context.Background(), environ.Current(), hostIdle), s.pruneRecords())
	}
	return err
}
