package artifact

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/store/runfiles"
)

var errTooMany = errors.New("too many files")

// find lists, in order, what globs cover and is no folder. A glob that matches a
// folder covers all that is in it. more says that the limit on files has cut the list short.
func (s Source) find(globs []string) (names []string, more bool) {
	dir := filepath.Join(s.Top, s.Dir)
	found := map[string]bool{}
	add := func(name string, st *unix.Stat_t) (descend bool, err error) {
		switch {
		case !runfiles.IsSafePath(name):
			return false, nil
		case disk.IsDir(st) && unix.Access(filepath.Join(dir, name), unix.R_OK|unix.X_OK) == nil:
			return s.isInside(name), nil
		case len(found) == api.MaxArtifacts && !found[name]:
			return false, errTooMany
		}
		found[name] = true
		return false, nil
	}
	addAll := func(name string, _ fs.DirEntry) error {
		// Any other error is of a file that has gone meanwhile.
		if err := disk.Walk(dir, path.Clean(name), add); errors.Is(err, errTooMany) {
			return err
		}
		return nil
	}
	for _, glob := range globs {
		err := doublestar.GlobWalk(os.DirFS(dir), glob, addAll, doublestar.WithNoFollow())
		more = more || errors.Is(err, errTooMany)
	}
	return slices.Sorted(maps.Keys(found)), more
}

// isInside reports whether a folder is in the workspace. A glob may have reached it through a link.
func (s Source) isInside(name string) bool {
	resolved, err := filepath.EvalSymlinks(filepath.Join(s.Top, s.Dir, name))
	if err != nil {
		return false
	}
	rel, _ := filepath.Rel(s.Top, resolved) // both are absolute
	return filepath.IsLocal(rel)
}
