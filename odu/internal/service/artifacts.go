package service

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline/selector"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/store/runfiles"
	"github.com/odu-ci/odu/surface"
)

// serveProducts binds the handlers of what comes back from workspaces.
func (s *Service) serveProducts(srv *surface.Server) {
	api.ArtifactList.Serve(srv, explained(s, s.listArtifacts))
	api.ArtifactRead.Serve(srv, explained(s, s.readArtifact))
	api.ArtifactBytes.Serve(srv, s.sendArtifact)
	api.RunDiff.Serve(srv, explained(s, s.diff))
	api.DiffBytes.Serve(srv, s.sendDiff)
	api.EditBytes.Serve(srv, s.sendEdits)
	api.RunApply.Serve(srv, explained(s, s.apply))
}

func (s *Service) fileStore(runID string) runfiles.Store {
	return runfiles.Store{StateDir: s.Catalog.Root(), RunDir: s.Catalog.Dir(runID)}
}

const defaultArtifacts = 50

func (s *Service) listArtifacts(_ context.Context, in api.ArtifactsInput) (api.Artifacts, error) {
	nodes, err := s.latestNodes(in.RunID, in.Selector)
	if err != nil {
		return api.Artifacts{}, err
	}
	var out api.Artifacts
	end := in.After + cmp.Or(in.Limit, defaultArtifacts)
	for _, n := range nodes {
		first := out.Total
		out.Total += n.Artifacts + n.ArtifactsWithheld
		if max(first, in.After) >= min(out.Total, end) {
			continue // none of this node's is on the page
		}
		all, err := s.artifactsOf(n)
		if err != nil {
			return api.Artifacts{}, err
		}
		out.Artifacts = append(out.Artifacts, all[min(len(all), max(0, in.After-first)):min(len(all), end-first)]...)
	}
	if end < out.Total {
		out.Next = &end
	}
	return out, nil
}

// latestNodes gives the nodes of a run that a selector names, or all. Those of
// the runs that it retries stand in for the nodes that it did not run again.
func (s *Service) latestNodes(runID, name string) ([]api.Node, error) {
	target, err := s.registry.Open(runID)
	if err != nil {
		return nil, err
	}
	var frame api.NodesFrame
	target.View(func(state *history.State) { frame = state.Snapshot() })
	nodes := run.Results{Nodes: frame.Inherited}.Then(run.Results{Nodes: frame.Nodes}).Nodes
	if name == "" {
		return nodes, nil
	}
	named := map[string]bool{}
	for _, n := range selector.ClosestNodes(name, nodes) {
		named[n.ID] = true
	}
	if len(named) == 0 {
		return nil, api.Refuse(api.BadInput, "run %s has no node %.120q", runID, name)
	}
	return slices.DeleteFunc(nodes, func(n api.Node) bool {
		isShardOfNamed := n.Shard != nil && n.Kind == api.ShardNode && named[n.Shard.Of]
		return !named[n.ID] && !isShardOfNamed
	}), nil
}

func (s *Service) artifactsOf(n api.Node) ([]api.Artifact, error) {
	key, _ := run.ParseLogKey(n.LogKey) // the fold made it
	files, err := runfiles.ReadList(s.Catalog.LogPath(key))
	if errors.Is(err, fs.ErrNotExist) {
		gone := api.ArtifactFile{Path: "(all)", Withheld: "run " + key.Run + " has expired, or could not store them"}
		return []api.Artifact{{Node: n.ID, ArtifactFile: gone}}, nil
	}
	artifacts := make([]api.Artifact, len(files))
	for i, file := range files {
		artifacts[i] = api.Artifact{Node: n.ID, ArtifactFile: file}
		if file.Withheld == "" {
			artifacts[i].Key = key.Run + "/" + file.SHA256
		}
	}
	return artifacts, err
}

// openArtifact also gives the file's size.
func (s *Service) openArtifact(key string) (*os.File, int64, error) {
	unknown := api.Refuse(api.BadInput, "%.120q is no artifact; take a key from artifact_list", key)
	runID, name, _ := strings.Cut(key, "/")
	if !runfiles.IsName(name) {
		return nil, 0, unknown
	}
	if _, err := s.registry.Open(runID); err != nil {
		return nil, 0, err
	}
	path := s.fileStore(runID).Path(name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, unknown
	}
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

func (s *Service) readArtifact(_ context.Context, in api.ArtifactInput) (api.FilePage, error) {
	file, size, err := s.openArtifact(in.Key)
	if err != nil {
		return api.FilePage{}, err
	}
	defer file.Close()
	return readPage(file, size, in.PageOf)
}

func (s *Service) sendArtifact(_ context.Context, in api.ArtifactKey, send func([]byte) error) error {
	file, size, err := s.openArtifact(in.Key)
	if err != nil {
		return err
	}
	defer file.Close()
	return sendAll(file, size, send)
}
