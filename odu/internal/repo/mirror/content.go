package mirror

import (
	"context"
	"path"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Content names what a run tests. It holds no credential.
type Content struct {
	Mirror     string `json:"mirror,omitzero"`     // the mirror's folder within Store.Mirrors
	SHA        string `json:"sha"`                 // the checkout's HEAD
	ContentSHA string `json:"contentSha,omitzero"` // SHA, or a snapshot commit whose parent is SHA
	Key        string `json:"key,omitzero"`        // its manifest in the mirror
	Edits      string `json:"edits,omitzero"`      // a snapshot's checkout.StampChanges
	Snapshot   bool   `json:"snapshot,omitzero"`   // it is the files on disk, whether or not they differ from SHA
}

// RepoName is the repository's name, in a form that is safe for a folder.
func (c Content) RepoName() string { return c.Mirror[:max(0, strings.LastIndexByte(c.Mirror, '-'))] }

// Pin keeps captured content for another run. Content that is gone is a
// not_replayable refusal.
func (s Store) Pin(ctx context.Context, env environ.Env, c Content, runID string) error {
	gone := api.Refuse(api.NotReplayable,
		"the content that this run tested (%.7s) is no longer in Odu's mirror; start a new run", c.ContentSHA)
	// Taking the lock would make a folder for a mirror that is gone.
	if !s.open(env, c).has(c.Key) {
		return gone
	}
	m, err := s.lock(ctx, env, c)
	if err != nil {
		return err
	}
	defer m.lock.Release()
	if !m.has(c.Key) {
		return gone
	}
	return m.pin(c.Key, runID)
}

// Changed reports whether the checkout at root no longer holds c, or cannot be
// read. Of content that was never captured, only HEAD can be compared.
func (s Store) Changed(ctx context.Context, env environ.Env, root string, c Content) bool {
	g := git.ForUser(env, root)
	status := checkout.Status
	if c.Snapshot {
		status = checkout.StatusOnDisk
	}
	now, err := status(ctx, g)
	switch {
	case err != nil || now.Head != c.SHA:
		return true
	case c.Mirror == "":
		return false
	case len(now.Changes) == 0:
		return c.ContentSHA != c.SHA
	case c.Edits != "" && c.Edits == checkout.StampChanges(root, now.Changes):
		return false
	case c.ContentSHA == c.SHA || !s.open(env, c).has(c.Key):
		return true
	}
	repo, err := checkout.Open(ctx, g)
	if err != nil {
		return true
	}
	m, err := s.lock(ctx, env, c)
	if err != nil {
		return true
	}
	defer m.lock.Release()
	commit, err := m.snapshot(ctx, repo, now.Changes, nameOnly)
	return err != nil || commit != c.ContentSHA
}

// Files lists the content's files from the top of the repository, submodules' too.
func (s Store) Files(ctx context.Context, env environ.Env, c Content) ([]string, error) {
	manifest, err := s.Manifest(c)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, mod := range manifest.Modules {
		entries, err := s.open(env, c).listTree(ctx, mod.Commit)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.Mode != git.ModeSubmodule {
				files = append(files, path.Join(mod.Path, entry.Path))
			}
		}
	}
	return files, nil
}

func (m *mirror) listTree(ctx context.Context, commit string) ([]git.Entry, error) {
	if entries, ok := m.snapshots[commit]; ok {
		return entries, nil
	}
	out, err := m.git().Run(ctx, "", "ls-tree", "-r", "-z", commit)
	return git.ParseTree(out), err
}
