package coordinator

import (
	"log/slog"
	"time"

	"github.com/odu-ci/odu/odu/internal/coordinator/core"
	"github.com/odu-ci/odu/odu/internal/store/timings"
)

// readPast gives what the pipeline's earlier runs say of its nodes.
func readPast(h Handoff) map[string]core.Past {
	past := map[string]core.Past{}
	for id, n := range timings.Of(h.Folders.Root, h.Manifest).Read() {
		past[id] = core.Past{UsualMs: n.UsualMs(), Failed: n.Failed}
	}
	return past
}

// keepTimings records this run for the next, which may start as soon as the verdict is out.
func (c *coordinator) keepTimings() {
	c.mu.Lock()
	// A lingering run settles again after each retry, and then only those attempts are new.
	nodes := c.journal.Delta(c.timedUpTo).Nodes
	c.timedUpTo = c.journal.Seq
	c.mu.Unlock()
	if err := timings.Of(c.Folders.Root, c.Manifest).Add(nodes, time.Now()); err != nil {
		slog.Warn("cannot keep the run's timings", "run", c.Manifest.ID, "error", err)
	}
}
