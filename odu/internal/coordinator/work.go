package coordinator

import (
	"context"
	"errors"
	"io"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/core"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

func (c *coordinator) runRecipe(ctx context.Context, e core.Start, s *slot, log string) {
	go c.reportOutput(ctx, e.Ticket, log)
	result, err := s.lane.Run(ctx, worker.Job{
		Task: e.Task, Node: e.Node, Attempt: e.Attempt,
		ShardIndex: e.ShardIndex, ShardTotal: e.ShardTotal, LogPath: log,
	})
	if err != nil {
		c.checkLink(s, err)
		result.Status, result.Diagnosis = api.Errored, diagnose.Message(err.Error())
	} else if result.Status == api.Failed {
		result.Diagnosis = c.diagnose(s.lane, e.Task.Recipe, log, result)
	}
	result.ArtifactCounts = c.keepArtifacts(ctx, s, e.Task.Artifacts, log, result.Status)
	c.copyLog(e.Node, log)
	c.handle(core.Ended{Ticket: e.Ticket, Result: result})
}

func (c *coordinator) writeLog(e core.WriteLog, path string) {
	log := logfile.Create(path)
	_, _ = io.WriteString(log, e.Text) // sealing reports it
	c.handle(core.Ended{Ticket: e.Ticket, Result: c.seal(e.Node, log, path, e.Result)})
}

// seal ends a log that the coordinator wrote itself, and completes its node's result.
func (c *coordinator) seal(node string, log *logfile.Writer, path string, result run.Finished) run.Finished {
	sealed, err := log.Seal()
	if err != nil && result.Status != api.Errored {
		result = core.Errored(err)
	}
	result.LogBytes, result.LogComplete = sealed.Bytes, sealed.Complete
	c.copyLog(node, path)
	return result
}

// lock holds a node's locks until ctx ends.
func (c *coordinator) lock(ctx context.Context, e core.Lock, s *slot) {
	unlock, err := s.lane.Lock(ctx, e.Names, func() { c.handle(core.LockBusy{Ticket: e.Ticket}) })
	if err != nil {
		c.checkLink(s, err)
	} else {
		context.AfterFunc(ctx, unlock)
	}
	c.handle(core.Locked{Ticket: e.Ticket, Err: err})
}

func (c *coordinator) kill(e core.Kill, s *slot) {
	_ = s.lane.Stop(c.ctx, e.Node, e.Attempt) // a worker that is gone has killed them
	c.handle(core.Killed{})
}

// checkLink tells the core first if a call failed because its worker is gone.
func (c *coordinator) checkLink(s *slot, failure error) {
	if errors.Is(failure, worker.ErrLost) || s.Link.Err() != nil {
		c.reportLoss(s)
	}
}
