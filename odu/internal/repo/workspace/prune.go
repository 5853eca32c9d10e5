package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Prune frees what only runs that are no longer retained need, and workspaces
// that have been idle for idleFor. It leaves alone what is in use.
func (s Store) Prune(ctx context.Context, env environ.Env, retained func(runID string) bool, idleFor time.Duration) error {
	// A run's content is pinned just before the run exists.
	return s.prune(ctx, env, retained, min(idleFor, 10*time.Minute), idleFor)
}

// PruneHost is Prune for a machine that runs lanes for others, and so cannot
// tell which runs are retained: it frees what has not been used for idleFor.
func (s Store) PruneHost(ctx context.Context, env environ.Env, idleFor time.Duration) error {
	return s.prune(ctx, env, func(string) bool { return false }, idleFor, idleFor)
}

func (s Store) prune(ctx context.Context, env environ.Env, retained func(string) bool, pinFor, idleFor time.Duration) error {
	var errs []error
	for _, dir := range repositories(s.Mirrors) {
		lock, err := filelock.Try(filepath.Join(dir, "lock"))
		if err == nil {
			errs = append(errs, (&mirror{dir: dir, env: env, lock: lock}).prune(ctx, retained, pinFor, idleFor))
			lock.Release()
		}
	}
	for _, base := range repositories(s.Workspaces) {
		for _, home := range children(base) {
			errs = append(errs, pruneWorkspace(home, idleFor))
		}
		_ = os.Remove(base) // only if it is empty
	}
	return errors.Join(errs...)
}

// children lists a folder as full paths. One that cannot be read has nothing to free.
func children(dir string) []string {
	entries, _ := os.ReadDir(dir)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(dir, entry.Name())
	}
	return paths
}

// repositories lists the folders that Capture named. ODU_STATE_DIR may be a
// folder in which the user has "workspaces" of their own.
func repositories(dir string) []string {
	return slices.DeleteFunc(children(dir), func(path string) bool {
		id := path[strings.LastIndexByte(path, '-')+1:]
		return len(id) != mirrorIDLength || !isHex(id)
	})
}

// recent reports whether the file was written within age.
func recent(path string, age time.Duration) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) < age
}

func pruneWorkspace(home string, idleFor time.Duration) error {
	used := func() bool { return recent(filepath.Join(home, "owner"), idleFor) }
	// Even a moment's lock could send a starting lane to a cold workspace.
	if used() && !exists(filepath.Join(home, "copied")) {
		return nil
	}
	lock, err := filelock.Try(filepath.Join(home, "lock"))
	if err != nil {
		return nil // it is in use, or gone
	}
	defer lock.Release()
	if used() {
		return Scrub(home)
	}
	return removeLocked(home, "stamps")
}

// removeLocked removes a folder whose lock the caller holds, starting with the
// entries that vouch for the rest. The lock goes last, so that nobody can take
// a new one on a half-removed folder.
func removeLocked(dir string, first ...string) error {
	var paths []string
	for _, name := range first {
		paths = append(paths, filepath.Join(dir, name))
	}
	lock := filepath.Join(dir, "lock")
	paths = append(paths, slices.DeleteFunc(children(dir), func(path string) bool { return path == lock })...)
	for _, path := range append(paths, lock) {
		if err := removeAll(path); err != nil {
			return err
		}
	}
	_ = os.Remove(dir) // a newcomer may already have moved in
	return nil
}

// maxPacks is how many packs a mirror gathers before they are merged.
const maxPacks = 50

// prune drops pins. Collecting what they held walks the whole history and holds
// up new runs, so it is done at most once in every.
func (m *mirror) prune(ctx context.Context, retained func(string) bool, pinFor, every time.Duration) error {
	var pins []string
	for _, pin := range children(m.path("pins")) {
		if retained(filepath.Base(pin)) || recent(pin, pinFor) {
			pins = append(pins, pin)
		} else if err := errors.Join(os.WriteFile(m.path("garbage"), nil, 0o600), os.Remove(pin)); err != nil {
			return err
		}
	}
	if len(pins) == 0 {
		if _, err := os.ReadDir(m.path("pins")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return removeLocked(m.dir, "HEAD", "contents", "tips")
	}
	if !exists(m.path("garbage")) || recent(m.path("collected"), every) {
		return m.mergePacks(ctx)
	}
	if err := m.collect(ctx, pins); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(m.path("collected"), nil, 0o600), removeAll(m.path("garbage")))
}

// mergePacks joins all packs but the largest, once there are enough to slow git down.
func (m *mirror) mergePacks(ctx context.Context) error {
	var names []string
	size := map[string]int64{}
	for _, path := range children(m.path("objects", "pack")) {
		if info, err := os.Stat(path); err == nil && filepath.Ext(path) == ".idx" {
			name := strings.TrimSuffix(filepath.Base(path), ".idx")
			names, size[name] = append(names, name), info.Size()
		}
	}
	if len(names) <= maxPacks {
		return nil
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(size[b], size[a]) })
	merged, err := m.git().run(ctx, "^"+terminated(names, ".pack\n"), "pack-objects", "--quiet", "--delta-base-offset", "--stdin-packs", m.path("objects", "pack", "pack"))
	for _, name := range names[1:] {
		for _, ext := range []string{".idx", ".pack", ".rev", ".promisor"} {
			if err == nil && !slices.Contains(lines(merged), strings.TrimPrefix(name, "pack-")) {
				err = removeAll(m.path("objects", "pack", name+ext))
			}
		}
	}
	return err
}

// collect packs what the pins need and deletes every other object. Each step
// leaves the mirror sound: claims go before the objects that they speak of.
func (m *mirror) collect(ctx context.Context, pins []string) error {
	keep := map[string]bool{}
	var modules []module
	for _, pin := range pins {
		key, err := os.Readlink(pin)
		if err != nil {
			return err
		}
		if path := m.path("contents", key); !keep[path] && exists(path) {
			mf, err := m.manifest(key)
			if err != nil {
				return err
			}
			keep[path], modules = true, append(modules, mf.Modules...)
		}
	}
	for _, mod := range modules {
		for _, oid := range mod.LFS {
			keep[lfsPath(m.path("lfs"), oid)] = true
		}
	}
	scratch, err := m.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fresh := &mirror{dir: scratch}
	if err := os.MkdirAll(fresh.path("objects", "pack"), 0o700); err != nil {
		return err
	}
	groups := mergedGroups(modules)
	for _, g := range groups {
		if err := fresh.pack(ctx, m.git(), g, nil, nil); err != nil {
			return err
		}
	}
	// Git sees a pack once its index is there, and indexes sort first.
	for _, file := range slices.Backward(children(fresh.path("objects", "pack"))) {
		target := m.path("objects", "pack", filepath.Base(file))
		if err := os.Rename(file, target); err != nil {
			return err
		}
		keep[target] = true
	}
	keep[m.path("objects", "pack")] = true
	doomed := slices.Concat(children(m.path("tips")), children(m.path("contents")), children(m.path("objects", "pack")), children(m.path("objects")), m.lfsFiles())
	for _, path := range children(m.dir) {
		if strings.HasPrefix(filepath.Base(path), "tmp-") && !recent(path, 24*time.Hour) { // a shipment holds no lock
			doomed = append(doomed, path)
		}
	}
	for _, path := range doomed {
		if !keep[path] {
			if err := removeAll(path); err != nil {
				return err
			}
		}
	}
	for _, g := range groups {
		if err := m.addTips(g); err != nil {
			return err
		}
	}
	return nil
}
