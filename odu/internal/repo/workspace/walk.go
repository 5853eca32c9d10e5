package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// A visitor looks at one path, and says whether to go into it if it is a folder.
type visitor func(rel string, st *unix.Stat_t) (descend bool, err error)

// walk visits rel under top and, where visit says so, what is in it. It follows no symlink.
func walk(top, rel string, visit visitor) error { return walkOn(1, top, rel, visit) }

// walkWide is walk on every core, for a whole tree. visit is called concurrently.
func walkWide(top string, visit visitor) error { return walkOn(runtime.GOMAXPROCS(0), top, ".", visit) }

func walkOn(workers int, top, rel string, visit visitor) error {
	w := walker{visit: visit}
	w.workers.SetLimit(workers)
	w.workers.Go(func() error { return w.entry(unix.AT_FDCWD, filepath.Join(top, rel), rel, new(unix.Stat_t)) })
	return w.workers.Wait()
}

type walker struct {
	visit   visitor
	workers errgroup.Group
}

func (w *walker) entry(parent int, name, rel string, st *unix.Stat_t) error {
	if err := unix.Fstatat(parent, name, st, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
		return nil
	} else if err != nil {
		return &fs.PathError{Op: "stat", Path: rel, Err: err}
	}
	if descend, err := w.visit(rel, st); err != nil || !descend || !isDir(st) {
		return err
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: rel, Err: err}
	}
	if w.workers.TryGo(func() error { return w.folder(fd, rel) }) {
		return nil
	}
	return w.folder(fd, rel)
}

// folder visits what is in an open folder, and closes it.
func (w *walker) folder(fd int, rel string) error {
	dir := os.NewFile(uintptr(fd), rel)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	prefix := rel + "/"
	if rel == "." {
		prefix = ""
	}
	var st unix.Stat_t
	for _, name := range names {
		if err == nil {
			err = w.entry(fd, name, prefix+name, &st)
		}
	}
	return err
}
