package mirror

import (
	"context"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Capture copies c's HEAD into its mirror, or with snapshot its working tree,
// and keeps it for runID. Content that the mirror already holds costs no git process.
func (s Store) Capture(
	ctx context.Context, env environ.Env, c checkout.Checkout, runID string, snapshot bool,
) (Content, error) {
	repo := c.Repository
	content := Content{Mirror: nameFor(repo), SHA: c.SHA, ContentSHA: c.SHA, Snapshot: snapshot}
	m, err := s.lock(ctx, env, content)
	if err != nil {
		return Content{}, err
	}
	defer m.lock.Release()
	if err := m.create(repo.Format); err != nil {
		return Content{}, err
	}
	if snapshot {
		content.Edits = checkout.StampChanges(c.Root, c.Changes)
		content.ContentSHA, err = m.snapshot(ctx, repo, c.Changes, storeFiles)
		if err != nil {
			return Content{}, err
		}
	}
	top, err := m.newModule(ctx, repo, "", content.ContentSHA)
	if err != nil {
		return Content{}, err
	}
	content.Key = disk.Digest(top.Commit, string(top.Branch), string(top.Refs), string(top.SymbolicRefs),
		top.Config.File(), string(top.Excludes), top.Shallow, fmt.Sprint(top.Partial, snapshot), repo.SubmodulesStamp)
	if !m.has(content.Key) {
		modules, err := m.copyModule(ctx, repo, top)
		if err != nil {
			return Content{}, err
		}
		if err := m.publish(content.Key, Manifest{Format: repo.Format, Modules: modules, Snapshot: snapshot}); err != nil {
			return Content{}, err
		}
	}
	return content, m.pin(content.Key, runID)
}

// newModule describes repo with commit checked out, at dir in a workspace.
func (m *mirror) newModule(ctx context.Context, repo *checkout.Repository, dir, commit string) (Module, error) {
	refs, err := m.refsOf(ctx, repo)
	if err != nil {
		return Module{}, err
	}
	mod := historyOf(repo, commit)
	mod.Path = dir
	mod.Refs, mod.SymbolicRefs = []byte(refs.Direct), []byte(refs.Symbolic)
	mod.Config, mod.Origin = repo.Config, repo.Origin()
	mod.Excludes = []byte(repo.Excludes)
	// A submodule may be on a branch that is not at the commit which its parent asks for.
	_, isSnapshot := m.snapshots[commit]
	if commit == repo.Head || isSnapshot {
		mod.Branch = []byte(repo.Branch)
	}
	return mod, nil
}

// historyOf is a module with nothing but one commit of repo and its ancestors.
func historyOf(repo *checkout.Repository, commit string) Module {
	return Module{Commit: commit, Shallow: repo.Shallow, Partial: repo.Partial}
}

// refsOf lists repo's refs, unless their files are as they were at the last listing.
func (m *mirror) refsOf(ctx context.Context, repo *checkout.Repository) (checkout.Refs, error) {
	file := m.path("listings", disk.Digest(repo.CommonDir))
	last, _ := os.ReadFile(file) // there may be none
	// The stamp comes last, so a file that was cut short does not match.
	parts := strings.Split(string(last), "\x00")
	if len(parts) == 3 && parts[2] == repo.RefsStamp {
		return checkout.Refs{Direct: parts[0], Symbolic: parts[1]}, nil
	}
	refs, err := repo.ListRefs(ctx)
	if err != nil {
		return checkout.Refs{}, err
	}
	if err := os.MkdirAll(m.path("listings"), 0o700); err != nil {
		return checkout.Refs{}, err
	}
	return refs, os.WriteFile(file, []byte(refs.Direct+"\x00"+refs.Symbolic+"\x00"+repo.RefsStamp), 0o600)
}

// copyModule brings in mod's history, its LFS files and its submodules. It
// returns mod, completed, and then the submodules.
func (m *mirror) copyModule(ctx context.Context, repo *checkout.Repository, mod Module) ([]Module, error) {
	if err := m.copyHistory(ctx, repo, mod); err != nil {
		mod, err = m.copySoundHistory(ctx, repo, mod, err)
		if err != nil {
			return nil, err
		}
	}
	entries, err := m.listTree(ctx, mod.Commit)
	if err != nil {
		return nil, err
	}
	var attributes []git.Entry
	for _, entry := range entries {
		if entry.Mode != git.ModeSubmodule && path.Base(entry.Path) == ".gitattributes" {
			attributes = append(attributes, entry)
		}
	}
	if len(attributes) > 0 {
		mod.Attributes = disk.Digest(fmt.Sprint(attributes))
		mod.LFS, err = m.copyLFS(ctx, repo, mod, entries, attributes)
		if err != nil {
			return nil, err
		}
	}
	return m.copySubmodules(ctx, repo, mod, entries)
}
