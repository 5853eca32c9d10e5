package coordinator

import (
	"context"
	"fmt"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/core"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/store/runfiles"
)

func (c *coordinator) fileStore() runfiles.Store {
	return runfiles.Store{StateDir: c.catalog.Root(), RunDir: c.catalog.Dir(c.Manifest.ID)}
}

// keepArtifacts fetches the artifacts of an attempt that has passed or failed.
// A failure to do so is listed in their place, and never changes the verdict.
func (c *coordinator) keepArtifacts(
	ctx context.Context, s *slot, globs []string, log string, status api.Status,
) api.ArtifactCounts {
	if len(globs) == 0 || !status.Passed() && status != api.Failed {
		return api.ArtifactCounts{}
	}
	var counts api.ArtifactCounts
	files, err := s.lane.Artifacts(ctx, globs, c.fileStore())
	if err == nil {
		counts, err = runfiles.WriteList(log, files)
	}
	if err == nil {
		return counts
	}
	lost := api.ArtifactFile{Path: strings.Join(globs, ", "), Withheld: "they could not be fetched: " + err.Error()}
	_, _ = runfiles.WriteList(log, []api.ArtifactFile{lost}) // the count still tells of it
	return api.ArtifactCounts{ArtifactsWithheld: 1}
}

// keepChanges fetches what recipes have changed in a slot's workspace, before it is given up.
func (c *coordinator) keepChanges(s *slot) {
	if s.lane == nil || s.Link.Err() != nil || c.Manifest.Mode == api.InPlace {
		return
	}
	changes, err := s.lane.Changes(c.ctx, c.fileStore())
	if err != nil {
		changes = run.Changes{Changes: api.Changes{Withheld: fmt.Sprintf("it could not be fetched: %v", err)}}
	}
	if changes.Files > 0 || changes.Withheld != "" {
		c.handle(core.Changed{Slot: s.ref.ID, Changes: changes})
	}
}
