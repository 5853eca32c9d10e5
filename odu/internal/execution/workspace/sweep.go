package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// stamps record a tree just after its checkout. Unlike git's index they cover
// folders and permissions, and no recipe has reason to touch them.
type stamps struct {
	layout, commits string
	files           map[string]string // by path
	taken           time.Time         // by the file system's clock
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
	s := stamps{fields[0], fields[1], make(map[string]string, len(fields)/2), info.ModTime()}
	for i := 2; i+1 < len(fields); i += 2 {
		s.files[fields[i]] = fields[i+1]
	}
	return s
}

// write stamps the tree at top as it is now.
func (s stamps) write(file, top string) error {
	fields := []string{s.layout, s.commits}
	err := walk(top, ".", func(rel string, st *unix.Stat_t) (bool, error) {
		if path.Base(rel) == ".git" {
			return false, nil
		}
		fields = append(fields, rel, stamp(st))
		return true, nil
	})
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(terminated(fields, "\x00")+stampsEnd), 0o600)
}

// walk visits rel under top and, where visit says so, what is in it. It follows no symlink.
func walk(top, rel string, visit func(rel string, st *unix.Stat_t) (descend bool, err error)) error {
	return walkAt(unix.AT_FDCWD, filepath.Join(top, rel), rel, visit)
}

func walkAt(parent int, name, rel string, visit func(string, *unix.Stat_t) (bool, error)) error {
	var st unix.Stat_t
	if err := unix.Fstatat(parent, name, &st, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
		return nil
	} else if err != nil {
		return &fs.PathError{Op: "stat", Path: rel, Err: err}
	}
	if descend, err := visit(rel, &st); err != nil || !descend || !isDir(&st) {
		return err
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: rel, Err: err}
	}
	dir := os.NewFile(uintptr(fd), rel)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	prefix := rel + "/"
	if rel == "." {
		prefix = ""
	}
	for _, name := range names {
		if err == nil {
			err = walkAt(fd, name, prefix+name, visit)
		}
	}
	return err
}

// sweep removes whatever is not as the stamps say, but first moves kept paths
// aside. It reports whether every stamped file is certainly still there.
func (w *Workspace) sweep(last stamps) (intact bool, err error) {
	// A recipe may have written beside the tree, where the next one would find it.
	parent := filepath.Dir(w.Dir)
	_ = os.Chmod(parent, 0o700) // the listing reports what matters
	beside, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	for _, entry := range beside {
		if entry.Name() != filepath.Base(w.Dir) {
			if err := removeAll(filepath.Join(parent, entry.Name())); err != nil {
				return false, err
			}
		}
	}
	var strays []string
	found := 0
	err = walk(w.Dir, ".", func(rel string, st *unix.Stat_t) (bool, error) {
		was, tracked := last.files[rel]
		if tracked && was == stamp(st) {
			// Within one tick of the clock a second write leaves no trace.
			if isDir(st) || st.Ctim.Nano() < last.taken.UnixNano() {
				found++
			}
			return true, nil
		}
		if mode, err := strconv.ParseUint(was, 36, 32); err == nil && isDir(st) { // a folder with other permissions
			found++
			return true, unix.Chmod(filepath.Join(w.Dir, rel), uint32(mode)&^unix.S_IFMT)
		}
		strays = append(strays, rel)
		return false, nil
	})
	for _, rel := range strays {
		if _, tracked := last.files[rel]; err == nil && !tracked {
			err = w.park(rel)
		}
		if err == nil {
			err = removeAll(filepath.Join(w.Dir, rel))
		}
	}
	return found > 0 && found == len(last.files), err
}

// removeAll also removes read-only folders, such as Go's module cache.
func removeAll(top string) error {
	if os.RemoveAll(top) == nil {
		return nil
	}
	_ = walk(top, ".", func(rel string, st *unix.Stat_t) (bool, error) { // the next attempt reports what is left
		return isDir(st) && os.Chmod(filepath.Join(top, rel), 0o700) == nil, nil
	})
	return os.RemoveAll(top)
}

// copyFile makes a new file with from's content, permissions and time.
func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}
