package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/past"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/sys/locate"
)

// addHistory says of each of a run's failures whose it is. That is worked out when it is
// read and never stored, so a run of the base also answers for the failures before it.
func (s *Service) addHistory(ctx context.Context, target *registry.Run, failures []*api.Failure) {
	if len(failures) == 0 {
		return
	}
	_ = s.registry.Index() // without the other runs, a failure's history is unknown
	m := target.Manifest
	c := past.Case{Reader: s.past, Env: s.Environment(ctx, m.RepoRoot), Manifest: m}
	nodes := map[string]api.Node{}
	target.View(func(state *history.State) {
		c.Own = past.DigestOf(state)
		for _, n := range state.Results().Nodes {
			nodes[n.ID] = n
		}
	})
	read := map[string][]api.NodeInput{} // by log key, since failures share their prerequisites
	c.Inputs = func(f api.Failure) (inputs []api.NodeInput) {
		for _, logKey := range append(prerequisiteLogs(nodes, f.Node), f.LogKey) {
			if _, known := read[logKey]; !known {
				grounds, _ := s.grounds(ctx, api.GroundsInput{LogKey: logKey}) // without them, every change is listed
				read[logKey] = grounds.Inputs
			}
			if len(read[logKey]) == 0 {
				return nil
			}
			inputs = append(inputs, read[logKey]...)
		}
		return inputs
	}
	for _, f := range failures {
		f.History = c.History(ctx, *f)
	}
}

// prerequisiteLogs gives the log keys of the recipes that a node waits for, directly or not.
func prerequisiteLogs(nodes map[string]api.Node, id string) (keys []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(nodes[id].Needs); len(queue) > 0; queue = queue[1:] {
		n := nodes[queue[0]]
		if !seen[n.ID] && n.Kind != api.SetupNode {
			seen[n.ID] = true
			keys = append(keys, n.LogKey)
			queue = append(queue, n.Needs...)
		}
	}
	return keys
}

// ownFailures gives the nodes copies of their failures, which the caller may change.
func ownFailures(nodes []api.Node) []*api.Failure {
	var failures []*api.Failure
	for i, n := range nodes {
		if n.Failure != nil {
			nodes[i].Failure = new(*n.Failure)
			failures = append(failures, nodes[i].Failure)
		}
	}
	return failures
}

// histories holds the history of each failure that one wait has come across, by log key.
// An answer is cut to size while its run is locked, and they cannot be worked out then.
type histories struct {
	known   map[string]*api.FailureHistory
	missing []*api.Failure
}

// fill gives a failure its history, or notes that this is missing.
func (h *histories) fill(f *api.Failure) {
	known, ok := h.known[f.LogKey]
	if !ok {
		h.missing = append(h.missing, new(*f))
	}
	f.History = known
}

func (s *Service) addMissing(ctx context.Context, target *registry.Run, h *histories) {
	s.addHistory(ctx, target, h.missing)
	for _, f := range h.missing {
		h.known[f.LogKey] = f.History
	}
	h.missing = nil
}

func (s *Service) stats(_ context.Context, in api.StatsInput) (api.Stats, error) {
	if err := checkPath(in.Checkout); err != nil {
		return api.Stats{}, err
	}
	if err := s.registry.Index(); err != nil {
		return api.Stats{}, err
	}
	root := locate.CheckoutRoot(in.Checkout)
	folder, _ := locate.JustfileFolder(root, in.Checkout)
	rows := s.registry.Ended(root, &folder, cmp.Or(in.Limit, api.DefaultStatsRuns))
	stats := api.Stats{RepoRoot: root, Folder: folder, RunCount: len(rows), Recipes: s.past.Stats(rows, in.Results)}
	if in.Results {
		for _, row := range rows {
			stats.Runs = append(stats.Runs, *row)
		}
	}
	return stats, nil
}
