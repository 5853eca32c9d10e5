package surface

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// A privateListener is one that only its owner can reach.
type privateListener struct{ net.Listener }

func (*privateListener) Private() bool { return true }

// ListenUnix listens on a socket that only this user can reach. Its folder is
// made if need be, and must be the user's own, with mode 0700. A dead socket at
// path is replaced; a live one fails with syscall.EADDRINUSE, and any other file
// is left alone. Closing the listener removes the socket.
func ListenUnix(path string) (net.Listener, error) {
	if limit := len(syscall.RawSockaddrUnix{}.Path) - 1; len(path) > limit {
		return nil, fmt.Errorf("listen on %s: a socket's path is at most %d bytes; use a shorter folder", path, limit)
	}
	dir, err := openPrivateDir(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", path, err)
	}
	defer dir.Close()
	// Without a lock, two servers could both find the socket dead, and one remove the other's.
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir.Name(), err)
	}
	if err := removeDeadSocket(path); err != nil {
		return nil, fmt.Errorf("listen on %s: %w", path, err)
	}
	l, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	return &privateListener{l}, nil
}

func openPrivateDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a link; use a real folder", dir)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return nil, fmt.Errorf("%s belongs to another user", dir)
	case info.Mode().Perm()&0o077 != 0:
		return nil, fmt.Errorf("%s is open to other users; chmod 700 it, or use a folder of its own", dir)
	}
	return os.Open(dir)
}

func removeDeadSocket(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Type() != fs.ModeSocket:
		return errors.New("a file that is not a socket is in the way")
	}
	probe, err := net.Dial("unix", path)
	if err == nil {
		_ = probe.Close() // nothing was written
		return fmt.Errorf("another server is listening: %w", syscall.EADDRINUSE)
	}
	if !errors.Is(err, syscall.ECONNREFUSED) {
		return err
	}
	return os.Remove(path)
}

// DialUnix dials a socket served by [Server.Serve].
func DialUnix(path string) Dialer {
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}
}
