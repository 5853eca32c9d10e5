// Package state says where Odu keeps things on disk.
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/internal/store/format"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Folders are Odu's two roots. Both are absolute, and neither need exist.
type Folders struct {
	// Root holds the catalog, receipts, the daemon's home and the mirrors.
	Root string `json:"root"`
	// Workspaces can be rebuilt, so by default they live in the user's cache.
	Workspaces string `json:"workspaces"`
}

// Dirs finds the folders that an environment names.
func Dirs(env environ.Env) (Folders, error) {
	if dir := env.Get("ODU_STATE_DIR"); dir != "" {
		root, err := filepath.Abs(dir)
		if err != nil {
			return Folders{}, fmt.Errorf("ODU_STATE_DIR: %w", err)
		}
		return Folders{Root: root, Workspaces: filepath.Join(root, "workspaces")}, nil
	}
	home := env.Get("HOME")
	state := filepath.Join(home, "Library", "Application Support")
	cache := filepath.Join(home, "Library", "Caches")
	if runtime.GOOS != "darwin" {
		state = xdg(env, "XDG_STATE_HOME", filepath.Join(home, ".local", "state"))
		cache = xdg(env, "XDG_CACHE_HOME", filepath.Join(home, ".cache"))
	}
	if !filepath.IsAbs(state) || !filepath.IsAbs(cache) {
		return Folders{}, errors.New(
			"HOME is not set to an absolute path, so Odu has nowhere to keep its runs: set HOME or ODU_STATE_DIR")
	}
	return Folders{Root: filepath.Join(state, "odu"), Workspaces: filepath.Join(cache, "odu", "workspaces")}, nil
}

// xdg ignores a relative value, as the XDG specification requires.
func xdg(env environ.Env, name, fallback string) string {
	if dir := env.Get(name); filepath.IsAbs(dir) {
		return dir
	}
	return fallback
}

// Format is the file that says which storage format the folder is in.
func (f Folders) Format() string { return filepath.Join(f.Root, "format") }

// CheckFormat refuses a folder in another format. It must come before anything
// is written there. marked is false for a folder that does not say yet.
func (f Folders) CheckFormat() (marked bool, err error) {
	text, err := os.ReadFile(f.Format())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf(
			"the state folder cannot be read: %w; fix that, or set ODU_STATE_DIR to another folder", err)
	}
	found := strings.TrimSpace(string(text))
	if found == "" {
		return false, nil
	}
	version, err := strconv.Atoi(found)
	if err != nil {
		return true, fmt.Errorf("%s holds %.20q, which is no storage format; set ODU_STATE_DIR to another folder",
			f.Format(), found)
	}
	if err := format.Check(version); err != nil {
		return true, fmt.Errorf("%s cannot be used: %w, or set ODU_STATE_DIR to another folder", f.Root, err)
	}
	return true, nil
}

// Service is the daemon's home.
func (f Folders) Service() string { return filepath.Join(f.Root, "service") }

// Requests holds the receipts.
func (f Folders) Requests() string { return filepath.Join(f.Service(), "requests") }

// Pushes names the runs whose statuses wait for a push.
func (f Folders) Pushes() string { return filepath.Join(f.Service(), "pushes") }

// Mirrors holds a git mirror for each repository.
func (f Folders) Mirrors() string { return filepath.Join(f.Root, "mirrors") }

// Records holds the passes that later runs may reuse.
func (f Folders) Records() string { return filepath.Join(f.Root, "reuse") }

// Console holds the consoles' history.
func (f Folders) Console() string { return filepath.Join(f.Root, "console") }

// Posts is the file with the times of the latest posts to GitHub.
func (f Folders) Posts() string { return filepath.Join(f.Root, "github-posts") }

// Locks holds the locks that recipes ask for with odu:lock.
func (f Folders) Locks() string { return filepath.Join(f.Root, "locks") }
