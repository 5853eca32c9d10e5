package workspace

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// stamps record a tree just after its checkout. Unlike git's index they cover
// folders and permissions, and no recipe has reason to touch them.
//
// Their file is pairs of fields, each ended by NUL: the layout and the commits,
// then each path and its stamp. stampsEnd follows.
type stamps struct {
	layout  string
	commits []string          // of the modules
	files   map[string]string // by path
	taken   time.Time         // by the file system's clock
}

const stampsEnd = "end"

// readStamps gives no stamps if the file is missing or cut short.
func readStamps(file string) stamps {
	info, err := os.Stat(file)
	if err != nil {
		return stamps{}
	}
	data, _ := os.ReadFile(file)
	fields := strings.Split(string(data), "\x00")
	if len(fields) < 3 || len(fields)%2 == 0 || fields[len(fields)-1] != stampsEnd {
		return stamps{}
	}
	files := make(map[string]string, len(fields)/2)
	for i := 2; i+1 < len(fields); i += 2 {
		files[fields[i]] = fields[i+1]
	}
	return stamps{layout: fields[0], commits: strings.Fields(fields[1]), files: files, taken: info.ModTime()}
}

// vouchFor reports whether a file that matches its stamp is certainly unchanged. One as
// new as the stamps could have been written again within the same tick of the clock.
func (s *stamps) vouchFor(st *unix.Stat_t) bool {
	return disk.IsDir(st) || st.Ctim.Nano() < s.taken.UnixNano()
}

// write stores s, and notes when.
func (s *stamps) write(file string) error {
	var text bytes.Buffer
	add := func(key, value string) {
		for _, part := range [...]string{key, "\x00", value, "\x00"} {
			text.WriteString(part)
		}
	}
	text.Grow(96 * len(s.files))
	add(s.layout, strings.Join(s.commits, " "))
	for rel, stamp := range s.files {
		add(rel, stamp)
	}
	text.WriteString(stampsEnd)
	if err := os.WriteFile(file, text.Bytes(), 0o600); err != nil {
		return err
	}
	info, err := os.Stat(file)
	if err == nil {
		s.taken = info.ModTime()
	}
	return err
}

// stampAll stamps the tree at top as it is now.
func stampAll(top string) (map[string]string, error) {
	files := map[string]string{}
	var mu sync.Mutex
	err := disk.WalkParallel(top, func(rel string, st *unix.Stat_t) (bool, error) {
		if path.Base(rel) == ".git" {
			return false, nil
		}
		stamp := disk.Stamp(st)
		mu.Lock()
		defer mu.Unlock()
		files[rel] = stamp
		return true, nil
	})
	return files, err
}

// A difference is the files and folders that a checkout removes, and those that it writes.
type difference struct{ removed, written []string }

// compareCommits compares the modules' commits with those that they were at.
func (w *Workspace) compareCommits(ctx context.Context, from []string) (difference, error) {
	var d difference
	g := w.store.Git(w.env, w.content)
	for i, mod := range w.manifest.Modules {
		if mod.Commit == from[i] {
			continue
		}
		out, err := g.Run(ctx, "", "diff-tree", "-r", "-t", "-z", "--name-status", from[i], mod.Commit, "--")
		if err != nil {
			return d, err
		}
		for change := range slices.Chunk(git.Records(out), 2) {
			status, rel := change[0], path.Join(mod.Path, change[1])
			if status == "D" {
				d.removed = append(d.removed, rel)
			} else {
				d.written = append(d.written, rel)
			}
		}
	}
	return d, nil
}

// restamp brings the stamps of an intact tree up to date after its checkout.
// A stamp that is wrong costs only time: the next sweep does not find the tree intact.
func (d difference) restamp(top string, files map[string]string) error {
	for _, rel := range d.removed {
		delete(files, rel)
	}
	for _, rel := range d.written {
		var st unix.Stat_t
		if err := unix.Lstat(filepath.Join(top, rel), &st); err != nil {
			return err
		}
		files[rel] = disk.Stamp(&st)
	}
	return nil
}
