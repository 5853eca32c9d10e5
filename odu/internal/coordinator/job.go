package coordinator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// job is how to run a node. Where the node stands is in the journal.
type job struct {
	id   string
	lane *lane
	task pipeline.Task
	// stop is set while a goroutine is in charge of the node's latest attempt.
	stop context.CancelCauseFunc
	// stopping says that stop has been called.
	stopping bool
	// ranOn is the session of its last attempt, where its background processes are.
	ranOn *session

	split *split     // on a sharded recipe
	shard *api.Shard // on one of its shards
}

// stopped is the cause that ends an attempt on purpose, with the status that it gets.
type stopped api.Status

func (s stopped) Error() string { return string(s) }

func stoppedAs(ctx context.Context) (api.Status, bool) {
	as, ok := errors.AsType[stopped](context.Cause(ctx))
	return api.Status(as), ok
}

func (c *coordinator) addJob(l *lane, id string, task pipeline.Task) *job {
	j := &job{id: id, lane: l, task: task}
	c.jobs[id], l.jobs = j, append(l.jobs, j)
	l.left++
	return j
}

func (c *coordinator) logPath(j *job) string {
	n := c.journal.Node(j.id)
	return c.journal.LogPath(n, n.Latest().Attempt)
}

// copyLog leaves a sealed log where the checkout's scripts look for it.
func (c *coordinator) copyLog(j *job, path string) {
	if c.plan.CIFiles {
		c.copies.Log(j.id, path)
	}
}

func (c *coordinator) start(j *job, host string, readyAt int64) {
	c.journal.Add(run.Event{Started: &run.Started{Node: j.id, Host: host, ReadyAt: readyAt}})
	c.statuses.want(c.journal.Node(j.id))
}

func (c *coordinator) finish(f *run.Finished) {
	j := c.jobs[f.Node]
	c.journal.Add(run.Event{Finished: f})
	c.statuses.want(c.journal.Node(j.id))
	j.stop, j.stopping = nil, false
	l := j.lane
	if l.left--; l.scheduler != nil && l.byTask[j.task.ID] == j {
		l.scheduler.Finish(j.task.ID, f.Status == api.OK)
	}
	if slot := l.reserved; slot != nil && j == l.setup {
		l.reserved = nil
		go c.release(slot, func() {})
	}
	if f.Status.Red() {
		nudge(c.urgent)
	}
}

// end gives an unfinished node a status: at once, or when its goroutine has stopped it.
func (c *coordinator) end(j *job, as api.Status) {
	if j.stop != nil {
		j.stopping = true
		j.stop(stopped(as))
	} else if !c.status(j.id).Done() {
		c.finish(&run.Finished{Node: j.id, Status: as, LogComplete: true})
	}
}

func (c *coordinator) endAll(jobs []*job, as api.Status) {
	for _, j := range jobs {
		c.end(j, as)
	}
}

// errored is the result of an attempt that the machinery, or a stop, ended.
func errored(j *job, err error) *run.Finished {
	if as, ok := errors.AsType[stopped](err); ok {
		return &run.Finished{Node: j.id, Status: api.Status(as)}
	}
	return &run.Finished{Node: j.id, Status: api.Errored, Diagnosis: diagnose.Message(err.Error())}
}

// launch runs a ready node as soon as it has its locks and a job token.
func (c *coordinator) launch(j *job, s *session) {
	ctx, stop := context.WithCancelCause(s.ctx)
	j.stop, j.ranOn = stop, s
	spec := worker.Job{Task: j.task, Node: j.id, Attempt: c.journal.Node(j.id).Latest().Attempt, LogPath: c.logPath(j)}
	if j.shard != nil {
		spec.ShardIndex, spec.ShardTotal = j.shard.Index, j.shard.Total
	} else if j.task.Shards > 0 {
		spec.ShardTotal = 1
	}
	admit := s.lineUp(j.task.Locks)
	readyAt := time.Now().UnixMilli()
	s.working.Go(func() {
		defer stop(nil)
		leave, err := admit(ctx)
		started := err == nil
		var exit worker.Exit
		if started {
			c.step(func() { c.start(j, s.slot.Host.Name, readyAt) })
			exit, err = s.worker.Run(ctx, spec)
			leave()
		} else {
			exit.Log.Complete = true
		}
		c.conclude(ctx, j, s, spec.LogPath, started, exit, err)
	})
}

// lineUp takes a node's place in the line for a job token, and gives the wait for it. A node
// with locks takes those first, so that waiting for one idles no CPU and holds nobody up.
func (s *session) lineUp(locks []string) func(context.Context) (leave func(), err error) {
	if len(locks) == 0 {
		return s.gate.Ask()
	}
	return func(ctx context.Context) (func(), error) {
		unlock, err := s.worker.Lock(ctx, locks)
		if err != nil {
			return nil, err
		}
		giveBack, err := s.gate.Enter(ctx)
		if err != nil {
			unlock()
			return nil, err
		}
		return func() { giveBack(); unlock() }, nil
	}
}

// conclude journals how an attempt ended.
func (c *coordinator) conclude(ctx context.Context, j *job, s *session, log string, started bool, exit worker.Exit, err error) {
	if errors.Is(err, worker.ErrLost) {
		<-s.ctx.Done() // watch is about to learn why
	}
	var f *run.Finished
	switch {
	case err != nil || exit.Stopped:
		f = errored(j, firstCause(ctx, errors.Join(err, errStopped(exit))))
	case exit.TimedOut:
		f = &run.Finished{Node: j.id, Status: api.Failed, TimedOut: true, Diagnosis: c.diagnose(s, log, exit)}
	case exit.Code == 0:
		f = &run.Finished{Node: j.id, Status: api.OK, ExitCode: &exit.Code}
	default:
		f = &run.Finished{Node: j.id, Status: api.Failed, ExitCode: &exit.Code, Signal: exit.Signal, Diagnosis: c.diagnose(s, log, exit)}
	}
	f.LogBytes, f.LogComplete = exit.Log.Bytes, exit.Log.Complete
	if started {
		c.copyLog(j, log)
	}
	c.step(func() {
		switch {
		case f.Status != api.Errored || s.ctx.Err() == nil:
			c.finish(f)
		case started:
			s.casualties = append(s.casualties, f)
		default:
			j.stop, j.stopping = nil, false // it is still pending, and the lane's fate is its own
		}
	})
}

func errStopped(exit worker.Exit) error {
	if exit.Stopped {
		return errors.New("the worker was told to stop, and stopped this recipe")
	}
	return nil
}

func (c *coordinator) diagnose(s *session, log string, exit worker.Exit) *diagnose.Diagnosis {
	if exit.Report != nil {
		return exit.Report
	}
	d, err := diagnose.Log(c.ctx, log, diagnose.Options{Workspace: s.worker.Workspace, Dir: s.worker.JustDir, Files: c.files})
	if err != nil {
		return diagnose.Message(fmt.Sprintf("the recipe failed, and its log cannot be read: %v", err))
	}
	return &d
}
