package workspace

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// stamps record a tree just after its checkout. Unlike git's index they cover
// folders and permissions, and no recipe has reason to touch them.
type stamps struct {
	layout  string
	commits []string          // of the modules
	files   map[string]string // by path
	taken   time.Time         // by the file system's clock
}

// stamp changes whenever the file does: nobody can set a change time back.
func stamp(st *unix.Stat_t) string {
	b := strconv.AppendUint(make([]byte, 0, 48), uint64(st.Mode), 36)
	if !isDir(st) {
		for _, n := range []int64{st.Size, int64(st.Ino), st.Mtim.Nano(), st.Ctim.Nano()} {
			b = strconv.AppendInt(append(b, ' '), n, 36)
		}
	}
	return string(b)
}

func isDir(st *unix.Stat_t) bool { return st.Mode&unix.S_IFMT == unix.S_IFDIR }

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
	s := stamps{fields[0], strings.Fields(fields[1]), make(map[string]string, len(fields)/2), info.ModTime()}
	for i := 2; i+1 < len(fields); i += 2 {
		s.files[fields[i]] = fields[i+1]
	}
	return s
}

func (s stamps) write(file string) error {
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
	return os.WriteFile(file, text.Bytes(), 0o600)
}

// stampAll stamps the tree at top as it is now.
func stampAll(top string) (map[string]string, error) {
	files := map[string]string{}
	var mu sync.Mutex
	return files, walkWide(top, func(rel string, st *unix.Stat_t) (bool, error) {
		if path.Base(rel) == ".git" {
			return false, nil
		}
		now := stamp(st)
		mu.Lock()
		defer mu.Unlock()
		files[rel] = now
		return true, nil
	})
}

// A difference is the files and folders that a checkout removes, and those that it writes.
type difference struct{ removed, written []string }

// differ compares the modules' commits with those that they were at.
func (w *Workspace) differ(ctx context.Context, from []string) (d difference, err error) {
	for i, mod := range w.modules {
		if mod.Commit == from[i] {
			continue
		}
		out, err := w.mirror.git().run(ctx, "", "diff-tree", "-r", "-t", "-z", "--name-status", from[i], mod.Commit, "--")
		if err != nil {
			return d, err
		}
		for change := range slices.Chunk(records(out), 2) {
			if rel := path.Join(mod.Path, change[1]); change[0] == "D" {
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
		files[rel] = stamp(&st)
	}
	return nil
}
