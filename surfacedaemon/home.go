package surfacedaemon

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A Home is the private folder of one daemon: its lock, socket and log. There
// is at most one daemon for each home. Make one with [OpenHome] or [UserHome].
type Home struct {
	Dir    string // absolute, with no symbolic link in it
	Socket string // may lie outside Dir: see [SocketPath]
}

// UserHome opens ~/.local/state/APP. It ignores XDG_STATE_HOME, so that a shell
// and an editor that disagree about it still find the same daemon.
func UserHome(app string) (Home, error) {
	dir, err := os.UserHomeDir()
	if err != nil {
		return Home{}, err
	}
	return OpenHome(filepath.Join(dir, ".local", "state", app))
}

// OpenHome creates dir if need be, and checks that only this user can enter it.
func OpenHome(dir string) (Home, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Home{}, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Home{}, err
	}
	// Every spelling of the folder must lead to the same socket.
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return Home{}, err
	}
	if err := checkPrivate(dir); err != nil {
		return Home{}, err
	}
	socket, err := SocketPath(dir, "daemon.sock")
	return Home{Dir: dir, Socket: socket}, err
}

// Log is the file that takes the output of a daemon started by a supervisor.
func (h Home) Log() string { return filepath.Join(h.Dir, "daemon.log") }

// maxSocketPath is what macOS allows; Linux allows four bytes more.
const maxSocketPath = 103

// SocketPath returns dir/name, or, when that is too long for a unix socket, a
// short path that stands for it in a private folder under /tmp. The answer does
// not depend on the environment, so every process of the user gets the same.
func SocketPath(dir, name string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dir, name))
	if err != nil || len(path) <= maxSocketPath {
		return path, err
	}
	short := fmt.Sprintf("/tmp/surface-%d", os.Geteuid())
	if err := os.Mkdir(short, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if err := checkPrivate(short); err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%s/%x.sock", short, sum[:12]), nil
}

func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a real folder: remove it", dir)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user: remove it, or run as that user", dir)
	case info.Mode().Perm()&0o077 != 0:
		return fmt.Errorf("%s is open to other users (mode %04o): chmod it to 0700", dir, info.Mode().Perm())
	}
	return nil
}
