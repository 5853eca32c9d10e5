package reuse

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
)

// match lists, in order, the paths in the tree that globs match, with all that is in a folder that matches.
func (l *Lane) match(globs []string) []string {
	names := map[string]bool{}
	tree := os.DirFS(l.config.Top)
	add := func(name string, entry fs.DirEntry, _ error) error {
		if !slices.Contains(strings.Split(name, "/"), ".git") {
			names[name] = true
		} else if entry != nil && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}
	for _, glob := range globs {
		// What cannot be listed is matched by name only.
		_ = doublestar.GlobWalk(tree, glob, func(name string, entry fs.DirEntry) error {
			if names[name] || path.Base(name) == ".git" {
				return nil
			}
			if footprint.Look(l.site.Path(name)+"/").Kind != footprint.Folder {
				return add(name, entry, nil)
			}
			return fs.WalkDir(tree, name, add)
		}, doublestar.WithNoFollow())
	}
	return slices.Sorted(maps.Keys(names))
}

// staleGlobs warns of a tracked file that the recipe read and that its odu:inputs leave out.
func (a *Attempt) staleGlobs(f *footprint.Footprint) string {
	if len(a.node.Globs) == 0 {
		return ""
	}
	var missed []string
	for _, input := range f.Inputs {
		isFile := input.Kind == footprint.File && input.Content != ""
		if isFile && a.lane.site.Tracked(input.Name) &&
			!workspace.Covers(a.node.Globs, input.Name) && !slices.Contains(a.lane.config.Justfiles, input.Name) {
			missed = append(missed, input.Name)
		}
	}
	if len(missed) == 0 {
		return ""
	}
	return fmt.Sprintf("It read %s, which its odu:inputs do not cover: where nothing can be watched, "+
		"as on macOS, its pass could go stale.", some(missed, len(missed), "file"))
}
