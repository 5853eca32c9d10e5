package mirror

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// snapshotMode says whether a snapshot is needed, or only its id.
type snapshotMode bool

const (
	storeFiles snapshotMode = true
	nameOnly   snapshotMode = false // no file is copied
)

// durableObjects makes git sync new objects. One that a power cut left empty would be trusted ever after.
var durableObjects = []string{"core.fsync=loose-object", "core.fsyncMethod=batch"}

// snapshot commits repo's working tree into the mirror. The commit depends only on HEAD and the files.
//
// It starts from HEAD rather than from the user's index, so that it needs no
// object that is not in the mirror and reads only the files that changed.
func (m *mirror) snapshot(
	ctx context.Context, repo *checkout.Repository, changes []checkout.Change, mode snapshotMode,
) (string, error) {
	if len(changes) == 0 {
		return repo.Head, nil
	}
	if err := m.copyHistory(ctx, repo, historyOf(repo, repo.Head)); err != nil {
		return "", err
	}
	updates, err := m.planUpdates(ctx, repo, changes, mode)
	if err != nil {
		return "", err
	}
	scratch, err := m.scratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	if err := m.readTree(ctx, repo.Head, index); err != nil {
		return "", err
	}
	if err := m.updateIndex(ctx, repo, index, updates, mode); err != nil {
		return "", err
	}
	return m.commitIndex(ctx, repo, index, mode)
}

// indexUpdates turns the index of HEAD into that of the working tree.
type indexUpdates struct {
	removals, entries []string // records for update-index --index-info
	files             []string // paths that git is to read
	stagedObjects     []string // objects that only the user's index has
}

func (m *mirror) planUpdates(
	ctx context.Context, repo *checkout.Repository, changes []checkout.Change, mode snapshotMode,
) (indexUpdates, error) {
	var u indexUpdates
	for _, change := range changes {
		setEntry := func(mode, oid string) { u.entries = append(u.entries, mode+" "+oid+"\t"+change.Path) }
		full := filepath.Join(repo.Git.Dir(), change.Path)
		switch {
		case change.Gone:
			u.removals = append(u.removals, "0 "+repo.Head+"\t"+change.Path)
		case change.Repo && disk.Exists(filepath.Join(full, ".git")):
			commit, err := m.snapshotNested(ctx, git.ForUser(repo.Git.Env(), full), mode)
			if err != nil {
				return u, err
			}
			setEntry(git.ModeSubmodule, commit)
		case change.Repo && change.OID != "":
			setEntry(git.ModeSubmodule, change.OID)
		case change.Staged && !disk.Exists(full): // outside a sparse checkout
			setEntry(change.Mode, change.OID)
			u.stagedObjects = append(u.stagedObjects, change.OID)
		case change.Chmod: // where core.fileMode is off, only the index knows
			setEntry(change.Mode, change.OID)
			u.files = append(u.files, change.Path)
		default:
			u.files = append(u.files, change.Path)
		}
	}
	return u, nil
}

func (m *mirror) updateIndex(
	ctx context.Context, repo *checkout.Repository, index string, u indexUpdates, mode snapshotMode,
) error {
	if len(u.stagedObjects) > 0 {
		if err := m.copyObjects(ctx, repo, git.JoinLines(u.stagedObjects)); err != nil {
			return err
		}
	}
	lfsStore := m.path("lfs")
	add := []string{"update-index", "--add", "--remove", "--replace"}
	if mode == nameOnly {
		lfsStore = filepath.Dir(index)
		add = append(add, "--info-only")
	}
	g := repo.WithOwnIndex(index, m.path("objects"), lfsStore).WithConfig(durableObjects...)
	// Removals come first, since a file may have taken a folder's place.
	if records := git.JoinRecords(u.removals) + git.JoinRecords(u.entries); records != "" {
		if _, err := g.Run(ctx, records, "update-index", "-z", "--index-info"); err != nil {
			return err
		}
	}
	if len(u.files) > 0 {
		if _, err := g.Run(ctx, git.JoinRecords(u.files), append(add, "-z", "--stdin")...); err != nil {
			return api.Refuse(api.CheckoutRefused, "cannot take a snapshot of %s: %v", repo.Git.Dir(), err)
		}
	}
	return nil
}

// snapshotDate is fixed so that equal files give an equal commit. It is late
// enough for the tools that put a commit's date in a zip file.
const snapshotDate = "2000-01-01T00:00:00Z"

func (m *mirror) commitIndex(
	ctx context.Context, repo *checkout.Repository, index string, mode snapshotMode,
) (string, error) {
	g := m.git().WithEnv("GIT_INDEX_FILE=" + index).WithConfig(durableObjects...)
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		g = g.WithEnv(role+"_NAME=Odu", role+"_EMAIL=odu@localhost", role+"_DATE="+snapshotDate)
	}
	// Capture will need the commit's entries, and the index can list them meanwhile.
	var listing string
	var lister errgroup.Group
	defer lister.Wait() //nolint:errcheck // asked again where it matters
	if mode == storeFiles {
		lister.Go(func() (err error) {
			listing, err = g.Run(ctx, "", "ls-files", "--stage", "-z")
			return err
		})
	}
	tree, err := g.Line(ctx, "write-tree", "--missing-ok")
	if err != nil || tree == repo.Tree {
		return repo.Head, err
	}
	commit, err := g.Line(ctx, "commit-tree", "-p", repo.Head, "-m", "Snapshot of the working tree", tree)
	if err != nil || mode == nameOnly {
		return commit, err
	}
	if err := lister.Wait(); err != nil {
		return "", err
	}
	m.snapshots[commit] = git.ParseIndex(listing)
	return commit, m.markComplete(historyOf(repo, commit).groups())
}

// maxIndexes is how many commits' indexes a mirror keeps.
const maxIndexes = 4

// readTree makes an index of a commit. One edit follows another on the same
// HEAD, so it is kept. A link serves, since git replaces an index to change it.
func (m *mirror) readTree(ctx context.Context, commit, index string) error {
	kept := m.path("indexes", commit)
	if err := os.Link(kept, index); err == nil {
		return nil
	}
	g := m.git().WithEnv("GIT_INDEX_FILE=" + index).WithConfig("core.fsync=index")
	if _, err := g.Line(ctx, "read-tree", commit); err != nil {
		return err
	}
	// If any of this fails, the next snapshot only takes longer.
	if len(disk.Children(m.path("indexes"))) >= maxIndexes {
		_ = os.RemoveAll(m.path("indexes"))
	}
	_ = os.Mkdir(m.path("indexes"), 0o700)
	_ = os.Link(index, kept)
	return nil
}

// snapshotNested takes a snapshot of a submodule, or of an untracked repository inside the checkout.
func (m *mirror) snapshotNested(ctx context.Context, g git.Git, mode snapshotMode) (string, error) {
	tree, err := checkout.StatusOnDisk(ctx, g)
	var repo *checkout.Repository
	if err == nil {
		repo, err = checkout.Open(ctx, g)
	}
	if errors.Is(err, checkout.ErrNoCommit) {
		return "", api.Refuse(api.CheckoutRefused, "cannot take a snapshot of the repository at %s, "+
			"which has no commit. Commit something there, or have git ignore the folder", g.Dir())
	}
	if err != nil {
		return "", api.Refuse(api.CheckoutRefused, "cannot take a snapshot of the repository at %s: %v", g.Dir(), err)
	}
	return m.snapshot(ctx, repo, tree.Changes, mode)
}
