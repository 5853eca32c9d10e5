package surfacedaemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"
)

// A Lifetime says when a daemon ends by itself. The zero value is forever. With
// both fields set, whichever comes first ends it. Neither polls.
type Lifetime struct {
	// Idle ends the daemon after this long with no connection on
	// [Daemon.Listener] or a [Daemon.Track] listener, and no [Daemon.Busy] work.
	Idle time.Duration
	// Process ends the daemon when the process with this id exits.
	Process int
}

// idleTimer fires after a time in which nothing was busy.
type idleTimer struct {
	after time.Duration
	fire  func()

	mu    sync.Mutex
	busy  int
	timer *time.Timer
}

// Busy keeps an idle daemon alive until done is called, for work that outlives
// the connection that asked for it. Calling done again does nothing.
func (d *Daemon) Busy() (done func()) {
	t := &d.idle
	if t.after == 0 {
		return func() {}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.busy++
	if t.timer != nil {
		t.timer.Stop()
	}
	return sync.OnceFunc(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.busy--
		if t.busy == 0 {
			t.timer = time.AfterFunc(t.after, t.fire)
		}
	})
}

// Track makes the open connections of l count as work for [Lifetime.Idle].
func (d *Daemon) Track(l net.Listener) net.Listener {
	if d.idle.after == 0 {
		return l
	}
	return trackedListener{l, d}
}

type trackedListener struct {
	net.Listener
	daemon *Daemon
}

func (l trackedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return trackedConn{conn, l.daemon.Busy()}, nil
}

type trackedConn struct {
	net.Conn
	done func()
}

func (c trackedConn) Close() error {
	c.done()
	return c.Conn.Close()
}

// SyscallConn keeps the peer's credentials within reach of an access policy.
func (c trackedConn) SyscallConn() (syscall.RawConn, error) {
	if sc, ok := c.Conn.(syscall.Conn); ok {
		return sc.SyscallConn()
	}
	return nil, errors.ErrUnsupported
}

// watchHome ends the daemon once nobody could find it any more: it would
// otherwise outlive a deleted test folder or worktree, and keep its port.
// Call stop only when giving up the lock: on macOS the watcher has it open.
func (d *Daemon) watchHome(lock, socket fs.FileInfo) (stop func()) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		slog.Warn("the daemon will not notice if its home is deleted", "error", err)
		return func() {}
	}
	for _, dir := range []string{d.home.Dir, filepath.Dir(d.home.Dir), filepath.Dir(d.home.Socket)} {
		if err := watcher.Add(dir); err != nil {
			slog.Warn("the daemon will not notice if its home is deleted", "error", err)
		}
	}
	go func() {
		for open := true; open; {
			if !isAt(lock, d.home.lockPath()) || !isAt(socket, d.home.Socket) {
				d.stop(errors.New("its home or socket was deleted"))
				return
			}
			select {
			case _, open = <-watcher.Events:
			case _, open = <-watcher.Errors:
			}
		}
	}()
	return func() { _ = watcher.Close() } // it only read
}

// watchProcess ends the daemon when the process exits.
func (d *Daemon) watchProcess(ctx context.Context, pid int) error {
	exited, err := exitNotice(pid)
	if err != nil {
		return fmt.Errorf("bind the daemon to process %d: %w", pid, err)
	}
	ended, end, err := os.Pipe()
	if err != nil {
		return errors.Join(err, unix.Close(exited))
	}
	context.AfterFunc(ctx, func() { _ = end.Close() }) // wakes the poll below
	go func() {
		defer unix.Close(exited)
		defer ended.Close()
		fds := []unix.PollFd{{Fd: int32(exited), Events: unix.POLLIN}, {Fd: int32(ended.Fd()), Events: unix.POLLIN}}
		for {
			_, err := unix.Poll(fds, -1)
			if !errors.Is(err, unix.EINTR) {
				d.stop(fmt.Errorf("process %d exited", pid))
				return
			}
		}
	}()
	return nil
}
