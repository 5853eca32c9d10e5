// Package mirror keeps the content that runs test, so that it outlasts any
// change to the user's checkout.
//
// [Store.Capture] copies a commit, or a snapshot of the working tree, into the
// repository's mirror. [Store.Ship] and [Store.Receive] carry content to another
// machine's mirror, and [Store.Collect] frees what no run needs any more.
package mirror

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Store is one machine's mirrors. Any number of goroutines and processes may use it at once.
type Store struct {
	Mirrors string `json:"mirrors"` // their folder
}

// A mirror is a bare repository that holds the objects of one user repository
// and of its submodules. It may be shallow or partial in several ways at once,
// which refs cannot express, so it keeps records of its own:
//
//	contents/KEY    a manifest: everything needed to build a workspace
//	pins/RUN        a symlink to the KEY that a run needs
//	tips/GROUP      revisions whose objects are all here (see group)
//	lfs/objects     LFS files, laid out as git-lfs does
//	indexes/COMMIT  git's index of a commit, to start snapshots from
//	listings/REPO   a user repository's refs, as last listed
//
// Whoever writes to it holds its lock. Readers need only a pin.
type mirror struct {
	dir  string
	env  environ.Env
	lock *filelock.Lock
	// snapshots has the entries of the snapshots that were taken under this lock, by commit.
	snapshots map[string][]git.Entry
}

// open gives c's mirror, for reading.
func (s Store) open(env environ.Env, c Content) *mirror {
	return &mirror{dir: filepath.Join(s.Mirrors, c.Mirror), env: env}
}

// lock waits for the lock of c's mirror, making its folder if need be.
func (s Store) lock(ctx context.Context, env environ.Env, c Content) (*mirror, error) {
	m := s.open(env, c)
	m.snapshots = map[string][]git.Entry{}
	for {
		if err := os.MkdirAll(m.dir, 0o700); err != nil {
			return nil, err
		}
		var err error
		m.lock, err = filelock.Wait(ctx, m.path("lock"))
		if !errors.Is(err, os.ErrNotExist) { // else it was pruned while we waited
			return m, err
		}
	}
}

// Objects is the folder that has c's git objects. Its LFS files are in ../lfs/objects from there.
func (s Store) Objects(c Content) string { return s.open(nil, c).path("objects") }

// Git reads the objects of c's mirror.
func (s Store) Git(env environ.Env, c Content) git.Git { return s.open(env, c).git() }

// create lays out an empty mirror, unless there is one.
func (m *mirror) create(format string) error {
	if disk.Exists(m.path("HEAD")) {
		return nil
	}
	for _, dir := range []string{"objects/pack", "refs", "contents", "pins", "tips"} {
		if err := os.MkdirAll(m.path(dir), 0o700); err != nil {
			return err
		}
	}
	config := git.FormatConfig(format).With("core.bare", "true")
	if err := renameio.WriteFile(m.path("config"), []byte(config.File()), 0o600); err != nil {
		return err
	}
	return renameio.WriteFile(m.path("HEAD"), []byte("ref: refs/heads/none\n"), 0o600)
}

func (m *mirror) path(elem ...string) string { return filepath.Join(m.dir, filepath.Join(elem...)) }

// packPrefix is how the name of a new pack starts.
func (m *mirror) packPrefix() string { return m.path("objects", "pack", "pack") }

func (m *mirror) git() git.Git { return git.ForOdu(m.env, m.dir, m.dir) }

// scratch makes a folder for the caller to remove. Collect removes what a crash leaves.
func (m *mirror) scratch() (string, error) { return os.MkdirTemp(m.dir, "tmp-") }

func (m *mirror) pin(key, runID string) error { return renameio.Symlink(key, m.path("pins", runID)) }

// idLength is how many hex digits end a mirror's name.
const idLength = 12

// nameFor names a repository's mirror.
func nameFor(repo *checkout.Repository) string {
	return safeName(repo.Name()) + "-" + disk.Digest(repo.CommonDir, repo.Format)[:idLength]
}

// safeName makes a folder name that no careless recipe needs to quote.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '_' || r == '.' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '-'
	}, name)
	name = strings.Trim(name[:min(len(name), 40)], "-.")
	if name == "" {
		return "repo"
	}
	return name
}

// FoldersIn lists the folders in dir that are named as mirrors are. There may
// be others: ODU_STATE_DIR can be a folder in which the user has "workspaces" of their own.
func FoldersIn(dir string) []string {
	return slices.DeleteFunc(disk.Children(dir), func(path string) bool {
		id := path[strings.LastIndexByte(path, '-')+1:]
		return len(id) != idLength || !isHex(id)
	})
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }
