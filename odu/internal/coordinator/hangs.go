package coordinator

import (
	"context"
	"os"
	"time"

	"github.com/odu-ci/odu/odu/internal/coordinator/core"
)

// lookAtLogEvery is how often the log of a running recipe is looked at.
const lookAtLogEvery = time.Second

// reportOutput keeps telling the core when a recipe last wrote anything, until ctx ends.
func (c *coordinator) reportOutput(ctx context.Context, ticket core.Ticket, log string) {
	look := time.NewTicker(lookAtLogEvery)
	defer look.Stop()
	lastOutput := time.Now()
	for {
		select {
		case <-look.C:
		case <-ctx.Done():
			return
		}
		if info, err := os.Stat(log); err == nil { // an empty log has no file
			lastOutput = info.ModTime()
		}
		c.handle(core.StillRunning{Ticket: ticket, LastOutput: lastOutput.UnixMilli()})
	}
}
