package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// A mirror is a bare repository that holds the objects of one user repository
// and of its submodules. It may be shallow or partial in several ways at once,
// which refs cannot express, so it keeps its own books:
//
//	contents/KEY   a manifest: everything needed to build a workspace
//	pins/RUN       a symlink to the KEY that a run needs
//	tips/GROUP     revisions whose objects are all here (see group)
//	lfs/objects    LFS files, laid out as git-lfs does
//	indexes/COMMIT git's index of a commit, to start snapshots from
//
// Whoever writes to it holds its lock. Readers need only a pin.
type mirror struct {
	dir  string
	env  environ.Env
	lock *filelock.Lock
	// listed has the entries of the snapshots that were taken under this lock.
	listed map[string][]treeEntry
}

// manifest describes one content. Its first module is the repository itself,
// and a submodule follows its parent.
type manifest struct {
	Format  string   `json:"format"`
	Modules []module `json:"modules"`
}

type module struct {
	Path    string `json:"path,omitzero"` // from the top of the workspace
	Commit  string `json:"commit"`
	Origin  string `json:"origin,omitzero"`
	Refs    []byte `json:"refs,omitzero"` // ref names need not be UTF-8
	Shallow string `json:"shallow,omitzero"`
	Partial bool   `json:"partial,omitzero"`
	// Attributes changes when any .gitattributes file does.
	Attributes string   `json:"attributes,omitzero"`
	LFS        []string `json:"lfs,omitzero"`
	// Submodules gives the origin of each direct submodule, by name.
	Submodules map[string]string `json:"submodules,omitzero"`
}

// A group is revisions that share one idea of "complete". A commit that is
// complete in a shallow clone is not so in a full one, and must not be used to
// leave objects out of a full clone's pack.
type group struct {
	name    string
	shallow string
	partial bool
	revs    []string
}

// wholeTrees is the group of partial clones' checked-out trees.
const wholeTrees = "trees"

func (m module) groups() []group {
	history := group{digest(m.Shallow, fmt.Sprint(m.Partial)), m.Shallow, m.Partial, []string{m.Commit}}
	for _, ref := range lines(string(m.Refs)) {
		oid, _, _ := strings.Cut(ref, " ")
		history.revs = append(history.revs, oid)
	}
	if m.Partial {
		return []group{history, {name: wholeTrees, revs: []string{m.Commit + "^{tree}"}}}
	}
	return []group{history}
}

// mergedGroups gives what the modules need, one group to a name.
func mergedGroups(modules []module) []group {
	var all []group
	for _, mod := range modules {
		for _, g := range mod.groups() {
			if i := slices.IndexFunc(all, func(o group) bool { return o.name == g.name }); i >= 0 {
				all[i].revs = append(all[i].revs, g.revs...)
			} else {
				all = append(all, g)
			}
		}
	}
	for i := range all {
		slices.Sort(all[i].revs)
		all[i].revs = slices.Compact(all[i].revs)
	}
	return all
}

// lockMirror waits for the lock of the mirror at dir, making the folder if need be.
func lockMirror(ctx context.Context, env environ.Env, dir string) (*mirror, error) {
	for {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		lock, err := filelock.Wait(ctx, filepath.Join(dir, "lock"))
		if !errors.Is(err, os.ErrNotExist) { // else it was pruned while we waited
			return &mirror{dir, env, lock, map[string][]treeEntry{}}, err
		}
	}
}

// create lays out an empty mirror, unless there is one.
func (m *mirror) create(format string) error {
	if exists(m.path("HEAD")) {
		return nil
	}
	for _, dir := range []string{"objects/pack", "refs", "contents", "pins", "tips"} {
		if err := os.MkdirAll(m.path(dir), 0o700); err != nil {
			return err
		}
	}
	if err := renameio.WriteFile(m.path("config"), []byte(formatConfig(format)+"[core]\n\tbare = true\n"), 0o600); err != nil {
		return err
	}
	return renameio.WriteFile(m.path("HEAD"), []byte("ref: refs/heads/none\n"), 0o600)
}

func formatConfig(format string) string {
	if format == "sha1" {
		return "[core]\n\trepositoryformatversion = 0\n"
	}
	return "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = " + format + "\n"
}

func (m *mirror) path(elem ...string) string {
	return filepath.Join(m.dir, filepath.Join(elem...))
}

func (m *mirror) git() git { return ownGit(m.env, m.dir, m.dir) }

// scratch makes a folder for the caller to remove. Prune removes what a crash leaves.
func (m *mirror) scratch() (string, error) { return os.MkdirTemp(m.dir, "tmp-") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (m *mirror) has(key string) bool { return key != "" && exists(m.path("contents", key)) }

func (m *mirror) manifest(key string) (manifest, error) {
	return readManifest(m.path("contents", key))
}

func readManifest(path string) (manifest, error) {
	var mf manifest
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &mf)
	}
	if err != nil {
		return mf, fmt.Errorf("read the content's manifest: %w", err)
	}
	return mf, nil
}

// publish records a content whose objects are all here.
func (m *mirror) publish(key string, mf manifest) error {
	data, err := json.Marshal(mf)
	if err != nil {
		return err
	}
	return renameio.WriteFile(m.path("contents", key), data, 0o600)
}

func (m *mirror) pin(key, runID string) error {
	return renameio.Symlink(key, m.path("pins", runID))
}

func (m *mirror) tips(group string) []string {
	data, _ := os.ReadFile(m.path("tips", group)) // without tips a pack is only larger
	return lines(string(data))
}

func (m *mirror) addTips(g group) error {
	fresh, _ := g.against(m.tips(g.name))
	if len(fresh) == 0 {
		return nil
	}
	file, err := os.OpenFile(m.path("tips", g.name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The first newline ends a line that a full disk cut short.
	_, err = file.WriteString("\n" + terminated(fresh, "\n"))
	return errors.Join(err, file.Close())
}

// against parts g's revisions into those that are not among tips, and the tips
// worth excluding from their pack: the newest, and those that g names.
func (g group) against(tips []string) (fresh, known []string) {
	seen := make(map[string]bool, len(tips))
	for _, tip := range tips {
		seen[tip] = true
	}
	known = slices.Clone(tips[max(0, len(tips)-200):])
	for _, rev := range g.revs {
		if seen[rev] {
			known = append(known, rev)
		} else {
			fresh = append(fresh, rev)
		}
	}
	return fresh, known
}

// pack packs what g reaches and the tips do not: into the mirror, or for
// another machine to out.
func (m *mirror) pack(ctx context.Context, from git, g group, tips []string, out io.Writer) error {
	fresh, known := g.against(tips)
	if len(fresh) == 0 {
		return nil
	}
	if g.shallow != "" {
		dir, err := m.scratch()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		shallow := filepath.Join(dir, "shallow")
		if err := os.WriteFile(shallow, []byte(g.shallow), 0o600); err != nil {
			return err
		}
		from = from.withEnv("GIT_SHALLOW_FILE=" + shallow)
	}
	walk := []string{"rev-list", "--objects"}
	write := []string{"pack-objects", "--quiet", "--delta-base-offset", "--non-empty", m.path("objects", "pack", "pack")}
	if out != nil {
		// Another machine's tips may be unknown here.
		walk = append(walk, "--ignore-missing")
		write = []string{"pack-objects", "--quiet", "--delta-base-offset", "--stdout"}
	}
	if g.partial {
		walk = append(walk, "--missing=allow-any")
	} else if out != nil {
		walk = append(walk, "--objects-edge") // the other side has these, so they can be the bases of deltas
	}
	revs := fresh
	for _, tip := range known {
		if len(tip) == len(fresh[0]) { // not cut short
			revs = append(revs, "^"+tip)
		}
	}
	list, listed, err := os.Pipe()
	if err != nil {
		return err
	}
	walked := make(chan error, 1)
	go func() {
		walked <- from.stream(ctx, strings.NewReader(terminated(revs, "\n")), listed, append(walk, "--stdin")...)
		listed.Close()
	}()
	err = from.stream(ctx, list, out, write...)
	list.Close()
	return errors.Join(<-walked, err)
}
