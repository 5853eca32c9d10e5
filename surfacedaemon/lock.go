package surfacedaemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// ErrRunning is what [Run] returns when another daemon holds the home.
var ErrRunning = errors.New("a daemon is already running")

// A home's lock is a POSIX record lock, which dies with its process, is not passed
// to children, and lets anyone ask the kernel for the holder without taking it.
// Its one trap is that closing any descriptor of the file drops the lock, so a
// process must never open a lock that it holds: ownLocks lists those.
var (
	locksMu  sync.Mutex
	ownLocks []fs.FileInfo
)

type homeLock struct {
	file *os.File
	info fs.FileInfo
}

func (h Home) lockPath() string { return filepath.Join(h.Dir, "daemon.lock") }

func (h Home) ownsLock() bool {
	return slices.ContainsFunc(ownLocks, func(own fs.FileInfo) bool { return isAt(own, h.lockPath()) })
}

// isAt reports whether path still names the file.
func isAt(file fs.FileInfo, path string) bool {
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(file, now)
}

func (h Home) claim() (*homeLock, error) {
	locksMu.Lock()
	defer locksMu.Unlock()
	if h.ownsLock() {
		return nil, ErrRunning
	}
	file, err := os.OpenFile(h.lockPath(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil {
		err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	if err != nil {
		_ = file.Close() // nothing was written
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			return nil, ErrRunning
		}
		return nil, fmt.Errorf("lock %s: %w", h.lockPath(), err)
	}
	ownLocks = append(ownLocks, info)
	return &homeLock{file: file, info: info}, nil
}

func (l *homeLock) release() {
	locksMu.Lock()
	defer locksMu.Unlock()
	ownLocks = slices.DeleteFunc(ownLocks, func(own fs.FileInfo) bool { return own == l.info })
	_ = l.file.Close() // nothing was written
}

// Holder asks the kernel whether a daemon holds the home, and for its process
// id. The id is not positive when that process is in another pid namespace.
func (h Home) Holder() (pid int, held bool, err error) {
	locksMu.Lock()
	defer locksMu.Unlock()
	if h.ownsLock() {
		return os.Getpid(), true, nil
	}
	file, err := os.Open(h.lockPath())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, false, nil
	}
	if err != nil {
		return 0, false, err
	}
	defer file.Close()
	query := unix.Flock_t{Type: unix.F_RDLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &query); err != nil {
		return 0, false, fmt.Errorf("ask who holds %s: %w", h.lockPath(), err)
	}
	return int(query.Pid), query.Type != unix.F_UNLCK, nil
}
