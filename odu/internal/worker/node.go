package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
	"github.com/odu-ci/odu/odu/internal/worker/process"
	"github.com/odu-ci/odu/surface"
)

// node is the attempts of one node. The server's mutex guards it.
type node struct {
	stoppedUpTo int
	started     map[int]*process.Process // by attempt
}

// node finds or makes the record of a node. The caller holds s.mu.
func (s *server) node(id string) *node {
	if s.nodes[id] == nil {
		s.nodes[id] = &node{stoppedUpTo: -1, started: map[int]*process.Process{}}
	}
	return s.nodes[id]
}

func (s *server) stop(_ context.Context, in attempts) (surface.Empty, error) {
	var doomed []*process.Process
	s.mu.Lock()
	n := s.node(in.Node)
	n.stoppedUpTo = max(n.stoppedUpTo, in.UpTo)
	for attempt, p := range n.started {
		if attempt <= in.UpTo {
			doomed = append(doomed, p)
		}
	}
	s.mu.Unlock()
	var err error
	for _, p := range doomed {
		err = errors.Join(err, p.Stop())
	}
	return surface.Empty{}, plainly(err)
}

// stopped records an attempt's process, if it has one, and reports whether it is to be stopped.
func (s *server) stopped(job Job, p *process.Process) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.node(job.Node)
	if p != nil {
		n.started[job.Attempt] = p
	}
	return job.Attempt <= n.stoppedUpTo
}

func (s *server) runToFile(_ context.Context, job Job) (ended, error) {
	log := logfile.Create(job.LogPath)
	s.mu.Lock()
	closing := s.closing
	s.logs[log] = true
	s.mu.Unlock()
	if closing {
		return ended{}, plainly(process.ErrClosed)
	}
	exit, err := s.run(job, log)
	sealed, sealErr := log.Seal()
	exit.Log = sealed
	s.mu.Lock()
	delete(s.logs, log)
	s.mu.Unlock()
	if err == nil {
		err = sealErr
	}
	return end(exit, err), nil
}

func (s *server) runToStream(_ context.Context, job Job, send func([]byte) error) error {
	var item []byte
	exit, err := s.run(job, writerFunc(func(p []byte) error {
		item = append(append(item[:0], outputItem), p...)
		return send(item)
	}))
	last, err := json.Marshal(end(exit, err))
	if err != nil {
		return plainly(err)
	}
	return send(append([]byte{endedItem}, last...))
}

var errEnding = errors.New("the worker was told to end")

func end(exit Exit, fault error) ended {
	if fault != nil {
		return ended{Exit: exit, Fault: text(fault.Error()), Ending: errors.Is(fault, errEnding)}
	}
	return ended{Exit: exit}
}

// run runs a job to its end, and writes its masked output to log.
func (s *server) run(job Job, log io.Writer) (Exit, error) {
	l := s.lane.Load()
	if l == nil {
		return Exit{}, errors.New("the lane is not set up")
	}
	if s.stopped(job, nil) {
		return Exit{Stopped: true}, nil
	}
	defer s.useLocks(job.Task.Locks)()
	argv, vars, err := l.runner.Command(job.Task)
	if err != nil {
		return Exit{}, err
	}
	vars = append(vars, "ODU_NODE="+job.Node, "ODU_ATTEMPT="+strconv.Itoa(job.Attempt))
	if job.ShardTotal > 0 {
		vars = append(vars, "ODU_SHARD_INDEX="+strconv.Itoa(job.ShardIndex), "ODU_SHARD_TOTAL="+strconv.Itoa(job.ShardTotal))
	}
	if len(job.Task.Locks) > 0 {
		vars = append(vars, l.heldLocks(job.Task.Locks))
	}
	secrets, lastByte := l.secretsNow(), byte('\n')
	out := mask.NewWriter(writerFunc(func(p []byte) error {
		lastByte = p[len(p)-1]
		_, err := log.Write(p)
		return err
	}), secrets)
	started := time.Now()
	p, err := s.procs.Start(process.Command{
		Path: l.program, Args: argv, Dir: l.just.Dir, Env: l.just.Env.With(vars...), Timeout: job.Task.Timeout(),
		Output: out, Late: func() io.WriteCloser { return mask.NewWriter(writerFunc(l.writeLate), secrets) },
	})
	if err != nil {
		return Exit{}, fmt.Errorf("start just: %w", err)
	}
	if s.stopped(job, p) {
		go p.Stop() //nolint:errcheck // Wait reports it
	}
	result, err := p.Wait()
	if err == nil {
		err = out.Close()
	}
	// The lane's own end kills recipes, which is no failure of theirs. When a
	// scheduler or a shutdown signals every process, ours may come a moment later.
	// On a host that is routine, and a test runner may turn the signal into any exit.
	sig := syscall.Signal(result.Code - 128)
	if !result.Stopped && !result.TimedOut && (sig == syscall.SIGTERM || sig == syscall.SIGKILL || sig == syscall.SIGHUP || s.remote && result.Code != 0) {
		select {
		case <-s.ctx.Done():
		case <-time.After(200 * time.Millisecond):
		}
	}
	if s.ctx.Err() != nil {
		err = errEnding
	}
	exit := Exit{Code: result.Code, Signal: result.Signal, TimedOut: result.TimedOut, Stopped: result.Stopped}
	remark := func(format string, args ...any) {
		line := mask.String(fmt.Sprintf("odu: "+format+"\n", args...), secrets)
		if lastByte != '\n' {
			line, lastByte = "\n"+line, '\n'
		}
		if err == nil {
			_, err = io.WriteString(log, line)
		}
	}
	if result.TimedOut {
		remark("stopped after %s, the limit set by odu:timeout", job.Task.Timeout())
	}
	if result.Leftovers {
		remark("a background process is still running; its further output goes to the lane's log")
	}
	if len(job.Task.Reports) > 0 && !exit.Stopped && (exit.Code != 0 || exit.TimedOut) {
		var unread error
		if exit.Report, unread = l.report(job.Task.Reports, started, secrets); unread != nil {
			remark("odu:report: %v", unread)
		}
	}
	return exit, err
}

func (l *lane) report(globs []string, since time.Time, secrets []string) (*diagnose.Diagnosis, error) {
	return diagnose.Reports(l.top, l.justDir, globs, since, func(s string) string { return mask.String(s, secrets) })
}

// maxLaneLog caps the output of a lane's background processes.
const maxLaneLog = 8 << 20

func (l *lane) writeLate(p []byte) error {
	switch room := maxLaneLog - (l.late.Add(int64(len(p))) - int64(len(p))); {
	case room < 0:
		return nil
	case room < int64(len(p)):
		p = slices.Concat(p[:room], []byte("\nodu: the lane's log is full; later output was dropped\n"))
	}
	return l.send(laneEvent{Late: p})
}

// writerFunc is called with every write that is not empty.
type writerFunc func([]byte) error

func (w writerFunc) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if err := w(p); err != nil {
		return 0, err
	}
	return len(p), nil
}
