package service

import (
	"context"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// runChanges is what a finished run's recipes changed.
type runChanges struct {
	manifest *run.Manifest
	summary  api.Changes
	patches  []string
}

func (s *Service) changesOf(in api.ChangesOf) (runChanges, error) {
	target, err := s.registry.Open(in.RunID)
	if err != nil {
		return runChanges{}, err
	}
	m := target.Manifest
	var changes []run.Changes
	var final, lost, recorded bool
	target.View(func(state *history.State) {
		changes, final, lost = slices.Clone(state.Changes), state.Final(), !state.Settled
		recorded = slices.ContainsFunc(state.Lanes, func(lane api.Lane) bool { return lane.Workspace != "" })
	})
	switch {
	case m.Mode == api.InPlace:
		return runChanges{}, api.Refuse(api.BadInput,
			"run %s ran in the checkout itself, so its changes are there already", m.ID)
	case !final:
		return runChanges{}, api.Refuse(api.BadInput, "run %s is live, and its changes are known when it ends", m.ID).
			Suggest("odu", "wait", "--settle", "--run", m.ID)
	case lost:
		return runChanges{}, api.Refuse(api.BadInput,
			"the coordinator of run %s died, so its changes are not known; start a new run", m.ID)
	case !recorded:
		return runChanges{}, api.Refuse(api.BadInput, "run %s has no record of changes, since it never had a "+
			"workspace or was made by an earlier Odu; start a new run", m.ID)
	case in.Platform != "" && !slices.Contains(m.Scope.Platforms, in.Platform):
		return runChanges{}, api.Refuse(api.BadInput, "run %s has no platform %.80q; it has %s",
			m.ID, in.Platform, strings.Join(m.Scope.Platforms, ", "))
	}
	changes = slices.DeleteFunc(changes, func(change run.Changes) bool {
		_, platform := api.SplitNodeID(change.Lane)
		return in.Platform != "" && platform != in.Platform
	})
	out := runChanges{manifest: m}
	if sum := run.SumChanges(changes, run.MaxChangedPaths); sum != nil {
		out.summary = *sum
	}
	out.patches, err = s.fileStore(m.ID).Patches(changes)
	return out, err
}

func (s *Service) diff(_ context.Context, in api.DiffInput) (api.Diff, error) {
	changes, err := s.changesOf(in.ChangesOf)
	if err != nil {
		return api.Diff{}, err
	}
	patch := strings.NewReader(strings.Join(changes.patches, ""))
	page, err := readPage(patch, patch.Size(), in.PageOf)
	return api.Diff{Changes: changes.summary, FilePage: page}, err
}

func (s *Service) sendDiff(_ context.Context, in api.ChangesOf, send func([]byte) error) error {
	changes, err := s.changesOf(in)
	if err != nil {
		return err
	}
	patch := strings.NewReader(strings.Join(changes.patches, ""))
	return sendAll(patch, patch.Size(), send)
}

// apply needs no receipt: a change that the checkout has already is not made again.
func (s *Service) apply(ctx context.Context, in api.ApplyInput) (api.Applied, error) {
	changes, err := s.changesOf(in.ChangesOf)
	if err != nil {
		return api.Applied{}, err
	}
	m := changes.manifest
	if why := changes.summary.Withheld; why != "" {
		return api.Applied{}, api.Refuse(api.BadInput, "nothing was applied, since the run's patch was not kept: %s. "+
			"With --no-snapshot a recipe changes the checkout itself", why)
	}
	out := api.Applied{RepoRoot: m.RepoRoot}
	if len(changes.patches) == 0 {
		return out, nil
	}
	s.applying.Lock()
	defer s.applying.Unlock()
	paths, err := s.Launcher.Apply(ctx, s.Environment(ctx, m.RepoRoot), m, changes.patches)
	out.Files = len(paths)
	for _, path := range paths[:min(len(paths), run.MaxChangedPaths)] {
		out.Paths = append(out.Paths, strings.ToValidUTF8(path, "?"))
	}
	return out, err
}
