package tui

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surface"
)

// lastRun is how long things took in this pipeline before, in milliseconds.
type lastRun struct {
	// whole is from the last pass of the same scope, or 0.
	whole int64
	// nodes holds each node's latest pass.
	nodes map[string]int64
}

// readLastRun looks a few runs back, since the very last may have covered or
// passed only some nodes. Without history there is just no estimate.
func readLastRun(ctx context.Context, c *surface.Client, run api.Row) lastRun {
	last := lastRun{nodes: map[string]int64{}}
	list, _ := api.RunList.Call(ctx, c, api.ListInput{
		Checkout: filepath.Join(run.RepoRoot, run.Folder), OnePipeline: true, State: api.StateSettled, Limit: 5,
	})
	for _, row := range list.Rows {
		v, err := client.Read(ctx, c, row.RunID, false)
		if err != nil {
			continue
		}
		for _, n := range v.Nodes {
			if _, known := last.nodes[n.ID]; !known && n.Status.Passed() && n.DurationMs != nil {
				last.nodes[n.ID] = *n.DurationMs
				if n.ReusedFrom != nil {
					last.nodes[n.ID] = n.ReusedFrom.SavedMs
				}
			}
		}
		if row.Passed && row.Pipeline == run.Pipeline && slices.Equal(row.Scope.Selectors, run.Scope.Selectors) {
			last.whole = text.Elapsed(row)
			break
		}
	}
	return last
}

// progress is the part of the work that is done. Nodes weigh what they took
// last time, and a new one the average.
func (l lastRun) progress(nodes []api.Node) float64 {
	var sum int64
	for _, ms := range l.nodes {
		sum += ms
	}
	average := sum / int64(max(len(l.nodes), 1))
	var done, all int64
	for _, n := range nodes {
		weight, known := l.nodes[n.ID]
		if !known {
			weight = average
		}
		weight = max(weight, 1)
		all += weight
		if n.Status.Done() {
			done += weight
		} else if known {
			done += min(spent(n), weight*9/10)
		}
	}
	return float64(done) / float64(max(all, 1))
}

func spent(n api.Node) int64 {
	if n.StartedAt == nil {
		return 0
	}
	return max(time.Now().UnixMilli()-*n.StartedAt, 0)
}
