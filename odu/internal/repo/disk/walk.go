package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// A Visitor looks at one path, and says whether to go into it if it is a folder.
// It must not keep st.
type Visitor func(rel string, st *unix.Stat_t) (descend bool, err error)

// Walk visits rel under top and, where visit says so, what is in it. It follows
// no symlink, and passes over a path that does not exist.
func Walk(top, rel string, visit Visitor) error { return walk(1, top, rel, visit) }

// WalkParallel is Walk on every core, for a whole tree. visit is called concurrently.
func WalkParallel(top string, visit Visitor) error {
	return walk(runtime.GOMAXPROCS(0), top, ".", visit)
}

func walk(workers int, top, rel string, visit Visitor) error {
	w := walker{visit: visit}
	w.workers.SetLimit(workers)
	w.workers.Go(func() error { return w.entry(unix.AT_FDCWD, filepath.Join(top, rel), rel, new(unix.Stat_t)) })
	return w.workers.Wait()
}

type walker struct {
	visit   Visitor
	workers errgroup.Group
}

func (w *walker) entry(parent int, name, rel string, st *unix.Stat_t) error {
	err := unix.Fstatat(parent, name, st, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	if err != nil {
		return &fs.PathError{Op: "stat", Path: rel, Err: err}
	}
	descend, err := w.visit(rel, st)
	if err != nil || !descend || !IsDir(st) {
		return err
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: rel, Err: err}
	}
	handedOver := w.workers.TryGo(func() error { return w.folder(fd, rel) })
	if handedOver {
		return nil
	}
	return w.folder(fd, rel)
}

// folder visits what is in an open folder, and closes it.
func (w *walker) folder(fd int, rel string) error {
	dir := os.NewFile(uintptr(fd), rel)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return err
	}
	prefix := rel + "/"
	if rel == "." {
		prefix = ""
	}
	var st unix.Stat_t
	for _, name := range names {
		if err := w.entry(fd, name, prefix+name, &st); err != nil {
			return err
		}
	}
	return nil
}
