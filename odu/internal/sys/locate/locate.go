// Package locate finds the checkout and the justfile that a path belongs to, without starting git or just.
package locate

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckoutRoot is the top folder of the checkout that holds path.
// For a checkout that is gone it is the path itself.
func CheckoutRoot(path string) string {
	if path == "" {
		return ""
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return filepath.Clean(path)
	}
	for dir := resolved; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return resolved
}

// Existing splits an absolute path into the part that exists and the rest, which is "" if all of it does.
func Existing(path string) (existing, rest string) {
	for existing = path; ; existing = filepath.Dir(existing) {
		if _, err := os.Lstat(existing); !errors.Is(err, os.ErrNotExist) || existing == filepath.Dir(existing) {
			return existing, rest
		}
		rest = filepath.Join(filepath.Base(existing), rest)
	}
}

// JustfileFolder is the folder, from root, of the justfile that just would find from
// path. It is "" at the top. The justfile need not parse.
func JustfileFolder(root, path string) (folder string, found bool) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", false
	}
	folder, err = filepath.Rel(root, resolved)
	if err != nil {
		return "", false
	}
	for ; folder != "."; folder = filepath.Dir(folder) {
		if hasJustfile(filepath.Join(root, folder)) {
			return folder, true
		}
	}
	return "", hasJustfile(root)
}

func hasJustfile(dir string) bool {
	entries, _ := os.ReadDir(dir) // just cannot look there either
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return strings.EqualFold(strings.TrimPrefix(entry.Name(), "."), "justfile")
	})
}
