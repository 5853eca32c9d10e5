package workspace

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs makes globs that are relative to dir relative to the top of the tree.
func Globs(dir string, globs []string) ([]string, error) {
	var escaped strings.Builder
	for _, c := range []byte(dir) {
		if strings.IndexByte(`\*?[]{}`, c) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(c)
	}
	rooted := make([]string, len(globs))
	for i, glob := range globs {
		rooted[i] = path.Join(escaped.String(), glob)
		if path.IsAbs(glob) || !filepath.IsLocal(rooted[i]) || !doublestar.ValidatePattern(rooted[i]) {
			return nil, fmt.Errorf("%q is not a glob for paths inside the repository", glob)
		}
	}
	return rooted, nil
}

// Covers reports whether a glob matches the relative path rel, or a folder that holds it.
func Covers(globs []string, rel string) bool {
	for ; len(globs) > 0 && rel != "."; rel = path.Dir(rel) {
		if slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, rel) }) {
			return true
		}
	}
	return false
}
