package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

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

// revisions is the module's commit, and what its refs point at.
func (mod Module) revisions() []string {
	revs := []string{mod.Commit}
	for oid := range EachRef(mod.Refs) {
		revs = append(revs, oid)
	}
	return revs
}

func (mod Module) groups() []group {
	name := disk.Digest(mod.Shallow, fmt.Sprint(mod.Partial))
	history := group{name: name, shallow: mod.Shallow, partial: mod.Partial, revs: mod.revisions()}
	if mod.Partial {
		return []group{history, {name: wholeTrees, revs: []string{mod.Commit + "^{tree}"}}}
	}
	return []group{history}
}

// mergedGroups gives what the modules need, one group to a name.
func mergedGroups(modules []Module) []group {
	var all []group
	seen := map[[2]string]bool{}
	for _, mod := range modules {
		for _, g := range mod.groups() {
			i := slices.IndexFunc(all, func(other group) bool { return other.name == g.name })
			if i < 0 {
				i = len(all)
				all = append(all, group{name: g.name, shallow: g.shallow, partial: g.partial})
			}
			for _, rev := range g.revs {
				if !seen[[2]string{g.name, rev}] {
					seen[[2]string{g.name, rev}] = true
					all[i].revs = append(all[i].revs, rev)
				}
			}
		}
	}
	return all
}

// tips lists the revisions of a group that are complete here, oldest first.
func (m *mirror) tips(group string) []string {
	data, _ := os.ReadFile(m.path("tips", group)) // without tips a pack is only larger
	return git.Lines(string(data))
}

func (m *mirror) addTips(group string, revs []string) error {
	if len(revs) == 0 {
		return nil
	}
	file, err := os.OpenFile(m.path("tips", group), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The first newline ends a line that a full disk cut short.
	_, err = file.WriteString("\n" + git.JoinLines(revs))
	return errors.Join(err, file.Close())
}

// markComplete records that all objects of these groups are here.
func (m *mirror) markComplete(groups []group) error {
	for _, g := range groups {
		missing, _ := g.against(m.tips(g.name))
		if err := m.addTips(g.name, missing); err != nil {
			return err
		}
	}
	return nil
}

// recentTips is how many of the newest tips are left out of a pack, beside those that the group names.
const recentTips = 200

// against gives g's revisions that are not among tips, and the tips that are
// worth leaving out of their pack.
func (g group) against(tips []string) (missing, known []string) {
	isTip := make(map[string]bool, len(tips))
	for _, tip := range tips {
		isTip[tip] = true
	}
	known = slices.Clone(tips[max(0, len(tips)-recentTips):])
	for _, rev := range g.revs {
		if isTip[rev] {
			known = append(known, rev)
		} else {
			missing = append(missing, rev)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing), known
}

// pack puts into the mirror what the wanted revisions of g reach and the known ones do not.
func (m *mirror) pack(ctx context.Context, from git.Git, g group, wanted, known []string) error {
	return m.packObjects(ctx, from, g, revisionRange(wanted, known), nil, nil, "--non-empty", m.packPrefix())
}

// packForHost is pack for another machine, whose known revisions may be unknown here.
func (m *mirror) packForHost(ctx context.Context, g group, wanted, known []string, out io.Writer) error {
	walk := []string{"--ignore-missing"}
	if !g.partial {
		walk = append(walk, "--objects-edge") // the host has these, so they can be the bases of deltas
	}
	return m.packObjects(ctx, m.git(), g, revisionRange(wanted, known), walk, out, "--stdout")
}

// revisionRange is the input for rev-list --stdin.
func revisionRange(wanted, known []string) string {
	revs := slices.Clone(wanted)
	for _, rev := range known {
		if len(rev) == len(wanted[0]) { // else a full disk cut it short
			revs = append(revs, "^"+rev)
		}
	}
	return git.JoinLines(revs)
}

// packObjects pipes rev-list, with the flags in walk, into pack-objects, with those in write.
func (m *mirror) packObjects(
	ctx context.Context, from git.Git, g group, revs string, walk []string, out io.Writer, write ...string,
) error {
	from, cleanUp, err := m.withShallow(from, g.shallow)
	if err != nil {
		return err
	}
	defer cleanUp()
	walk = slices.Concat([]string{"rev-list", "--objects"}, walk)
	if g.partial {
		walk = append(walk, "--missing=allow-any")
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	walked := make(chan error, 1)
	go func() {
		walked <- from.Stream(ctx, strings.NewReader(revs), writer, append(walk, "--stdin")...)
		writer.Close()
	}()
	err = from.Stream(ctx, reader, out, append([]string{"pack-objects", "--quiet", "--delta-base-offset"}, write...)...)
	reader.Close()
	return errors.Join(<-walked, err)
}

// withShallow tells g which commits have no parents here, until cleanUp is called.
func (m *mirror) withShallow(g git.Git, commits string) (_ git.Git, cleanUp func(), err error) {
	if commits == "" {
		return g, func() {}, nil
	}
	dir, err := m.scratch()
	if err != nil {
		return g, nil, err
	}
	cleanUp = func() { _ = os.RemoveAll(dir) } // Collect removes what is left
	file := filepath.Join(dir, "shallow")
	if err := os.WriteFile(file, []byte(commits), 0o600); err != nil {
		cleanUp()
		return g, nil, err
	}
	return g.WithEnv("GIT_SHALLOW_FILE=" + file), cleanUp, nil
}
