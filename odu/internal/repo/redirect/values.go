package redirect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
)

// separators part the paths in a value: a list such as PATH, or flags such as "-I/a --rc=/b".
const separators = ":;,= \t\n\"'"

// maxPath is the length of the longest path.
const maxPath = 4096

// moveAll moves each path in a variable's value, and lists those that it moved.
func (m *mover) moveAll(value string) (_ string, moved []string) {
	var out strings.Builder
	copied := 0
	for start := range len(value) {
		if start < copied || !startsPath(value, start) {
			continue
		}
		for _, candidate := range candidates(value[start:min(len(value), start+maxPath)]) {
			rel, ok := m.move(candidate)
			if ok {
				out.WriteString(value[copied:start] + filepath.Join(m.top, rel))
				copied = start + len(strings.TrimRight(candidate, "/"))
				moved = append(moved, rel)
			}
			// If "/app copy" exists, it is not "/app" and a word.
			if ok || disk.Exists(candidate) {
				break
			}
		}
	}
	return out.String() + value[copied:], moved
}

// startsPath reports whether an absolute path starts at value[i].
func startsPath(value string, i int) bool {
	before := value[:i]
	switch {
	case value[i] != '/' || strings.HasPrefix(value[i:], "//"):
		return false
	case before == "" || strings.Contains(separators, before[i-1:]):
		return true
	default:
		return slices.ContainsFunc([]string{"-I", "-L", "file://"}, func(prefix string) bool {
			return strings.HasSuffix(before, prefix)
		})
	}
}

// candidates gives the paths that text may start with, longest first, since a name may hold a separator.
func candidates(text string) []string {
	var paths []string
	for _, ends := range []string{"", ":", ":;\n\"'", separators} {
		path := text
		if end := strings.IndexAny(text, ends); end >= 0 {
			path = text[:end]
		}
		paths = append(paths, path)
	}
	// Of a pattern such as lib/*, the folder counts.
	last := paths[len(paths)-1]
	if wildcard := strings.IndexAny(last, "*?"); wildcard >= 0 {
		paths = append(paths, filepath.Dir(last[:wildcard]))
	}
	return slices.Compact(paths)
}
