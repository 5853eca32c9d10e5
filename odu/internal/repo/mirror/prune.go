package mirror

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

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Retention says what a store keeps.
type Retention struct {
	// Retained reports whether a run is still kept.
	Retained func(runID string) bool
	// PinsFor is how long a new pin holds, whatever Retained says.
	PinsFor time.Duration
	// CollectEvery is the least time between two collections of a mirror's
	// garbage. Each walks the whole history, and holds up new runs.
	CollectEvery time.Duration
}

// Collect frees what only runs that are no longer retained need. It leaves alone a mirror that is in use.
func (s Store) Collect(ctx context.Context, env environ.Env, keep Retention) error {
	var errs []error
	for _, dir := range FoldersIn(s.Mirrors) {
		lock, err := filelock.Try(filepath.Join(dir, "lock"))
		if err != nil {
			continue
		}
		m := &mirror{dir: dir, env: env, lock: lock}
		errs = append(errs, m.prune(ctx, keep))
		lock.Release()
	}
	return errors.Join(errs...)
}

func (m *mirror) prune(ctx context.Context, keep Retention) error {
	pins, err := m.dropPins(keep)
	if err != nil {
		return err
	}
	if len(pins) == 0 {
		return disk.RemoveLocked(m.dir, "HEAD", "contents", "tips")
	}
	if !disk.Exists(m.path("garbage")) || disk.WrittenWithin(m.path("collected"), keep.CollectEvery) {
		return m.mergePacks(ctx)
	}
	if err := m.collectGarbage(ctx, pins); err != nil {
		return err
	}
	if err := os.WriteFile(m.path("collected"), nil, 0o600); err != nil {
		return err
	}
	return os.Remove(m.path("garbage"))
}

// dropPins removes the pins that have expired, and lists the others.
func (m *mirror) dropPins(keep Retention) ([]string, error) {
	entries, err := os.ReadDir(m.path("pins"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var pins []string
	for _, entry := range entries {
		pin := m.path("pins", entry.Name())
		if keep.Retained(entry.Name()) || disk.WrittenWithin(pin, keep.PinsFor) {
			pins = append(pins, pin)
			continue
		}
		// On a full disk the note fails, and the pin must go all the same.
		noteErr := os.WriteFile(m.path("garbage"), nil, 0o600)
		if err := errors.Join(noteErr, os.Remove(pin)); err != nil {
			return nil, err
		}
	}
	return pins, nil
}

// maxPacks is how many packs a mirror gathers before they are merged.
const maxPacks = 50

// mergePacks joins all packs but the largest, once there are enough to slow git down.
func (m *mirror) mergePacks(ctx context.Context) error {
	var names []string
	sizes := map[string]int64{}
	for _, path := range disk.Children(m.path("objects", "pack")) {
		name, isIndex := strings.CutSuffix(filepath.Base(path), ".idx")
		info, err := os.Stat(path)
		if isIndex && err == nil {
			names = append(names, name)
			sizes[name] = info.Size()
		}
	}
	if len(names) <= maxPacks {
		return nil
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	largest, others := names[0], names[1:]
	list := "^" + largest + ".pack\n" + strings.Join(others, ".pack\n") + ".pack\n"
	out, err := m.git().Run(ctx, list,
		"pack-objects", "--quiet", "--delta-base-offset", "--stdin-packs", m.packPrefix())
	if err != nil {
		return err
	}
	merged := git.Lines(out)
	for _, name := range others {
		if slices.Contains(merged, strings.TrimPrefix(name, "pack-")) {
			continue // the result is a pack that was there already
		}
		for _, extension := range []string{".idx", ".pack", ".rev", ".promisor"} {
			if err := disk.RemoveAll(m.path("objects", "pack", name+extension)); err != nil {
				return err
			}
		}
	}
	return nil
}

// collectGarbage packs what the pins need and deletes every other object.
func (m *mirror) collectGarbage(ctx context.Context, pins []string) error {
	needed := map[string]bool{m.path("objects", "pack"): true}
	groups, err := m.markPinned(pins, needed)
	if err != nil {
		return err
	}
	if err := m.repack(ctx, groups, needed); err != nil {
		return err
	}
	// Records go before the objects that they speak of, so a crash leaves the mirror sound.
	var candidates []string
	for _, dir := range []string{"tips", "contents", "objects/pack", "objects"} {
		candidates = append(candidates, disk.Children(m.path(dir))...)
	}
	candidates = append(candidates, m.lfsFiles()...)
	for _, path := range disk.Children(m.dir) {
		// A shipment holds no lock, so a recent scratch folder may be in use.
		if strings.HasPrefix(filepath.Base(path), "tmp-") && !disk.WrittenWithin(path, 24*time.Hour) {
			candidates = append(candidates, path)
		}
	}
	for _, path := range candidates {
		if needed[path] {
			continue
		}
		if err := disk.RemoveAll(path); err != nil {
			return err
		}
	}
	return m.markComplete(groups)
}

// markPinned adds the pins' manifests and LFS files to needed, and gives their revisions.
func (m *mirror) markPinned(pins []string, needed map[string]bool) ([]group, error) {
	var modules []Module
	for _, pin := range pins {
		key, err := os.Readlink(pin)
		if err != nil {
			return nil, err
		}
		path := m.path("contents", key)
		if needed[path] || !m.has(key) {
			continue
		}
		needed[path] = true
		manifest, err := readManifest(path)
		if err != nil {
			return nil, err
		}
		for _, mod := range manifest.Modules {
			for _, oid := range mod.LFS {
				needed[lfsPath(m.path("lfs"), oid)] = true
			}
		}
		modules = append(modules, manifest.Modules...)
	}
	return mergedGroups(modules), nil
}

// repack writes one new pack for each group, and adds their files to needed.
func (m *mirror) repack(ctx context.Context, groups []group, needed map[string]bool) error {
	scratch, err := m.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fresh := &mirror{dir: scratch}
	if err := os.MkdirAll(fresh.path("objects", "pack"), 0o700); err != nil {
		return err
	}
	for _, g := range groups {
		if err := fresh.pack(ctx, m.git(), g, g.revs, nil); err != nil {
			return err
		}
	}
	files, err := os.ReadDir(fresh.path("objects", "pack"))
	if err != nil {
		return err
	}
	// Git sees a pack once its index is there, and indexes sort first.
	for _, file := range slices.Backward(files) {
		target := m.path("objects", "pack", file.Name())
		if err := os.Rename(fresh.path("objects", "pack", file.Name()), target); err != nil {
			return err
		}
		needed[target] = true
	}
	return nil
}
