package service

import (
	"context"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// runsToRecall is how far back a start with failed looks for the pipeline's last full run.
const runsToRecall = 50

// prepare is Launcher.Prepare, with the selectors that in.Failed stands for.
func (s *Service) prepare(
	ctx context.Context, env environ.Env, in api.StartInput,
) (m *run.Manifest, capture func(context.Context) error, err error) {
	if !in.Failed {
		return s.Launcher.Prepare(ctx, env, in)
	}
	in.Selectors, err = s.unpassed(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	m, capture, err = s.Launcher.Prepare(ctx, env, in)
	if !isRefusal(err) || len(in.Selectors) == 0 {
		return m, capture, err
	}
	// A recipe or a platform may have gone since it failed.
	now, err := s.Launcher.Pipeline(ctx, env, api.PipelineInput{Checkout: in.Checkout, Root: in.Root, Ref: in.Ref})
	if err != nil {
		return nil, nil, err
	}
	in.Selectors = slices.DeleteFunc(in.Selectors, func(selector string) bool {
		name, platform := api.SplitNodeID(selector)
		hasTask := slices.ContainsFunc(now.Tasks, func(t api.Task) bool { return t.ID == name })
		return !hasTask || platform != "" && !slices.Contains(now.Platforms, platform)
	})
	return s.Launcher.Prepare(ctx, env, in)
}

// unpassed selects the recipes whose latest result is no pass. It reads back to the pipeline's
// last full run, so that checking one of two failures alone does not forget the other.
func (s *Service) unpassed(ctx context.Context, in api.StartInput) ([]string, error) {
	recent, err := s.list(ctx, api.ListInput{Checkout: in.Checkout, OnePipeline: true, Limit: runsToRecall})
	if err != nil {
		return nil, err
	}
	var selectors []string
	decided := map[string]bool{}
	for _, row := range recent.Rows {
		if row.Ref != "" || row.Damage != "" {
			continue
		}
		opened, err := s.registry.Open(row.RunID)
		if err != nil {
			continue // it has just expired
		}
		var nodes []api.Node
		opened.View(func(state *history.State) { nodes = state.Own().Nodes })
		for _, n := range nodes {
			if n.Kind != api.RecipeNode || !n.Status.Done() || decided[n.ID] {
				continue
			}
			if n.Status.Passed() && len(row.Scope.Args) > 0 {
				continue // it may have run only one of its tests
			}
			decided[n.ID] = true
			name, platform := api.SplitNodeID(n.ID)
			switch {
			case n.Status.Passed(), len(in.Platforms) > 0 && !slices.Contains(in.Platforms, platform):
			case row.HostsSource == "default" && len(row.Scope.Platforms) == 1:
				selectors = append(selectors, name)
			default:
				selectors = append(selectors, n.ID)
			}
		}
		if row.FullScope && row.Settled && len(nodes) > len(row.Scope.Platforms) { // more than its setups
			break
		}
	}
	return selectors, nil
}
