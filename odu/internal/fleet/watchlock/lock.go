// Package watchlock has file locks that other processes can watch. Runs share slots, queues and the job
// budget through them. Any run may die at any moment, so there is no arbiter, and nobody polls.
//
// Beside each lock's file is a socket. Whoever is connected to it hears when the holder calls Notify,
// releases the lock or dies. A plain wait for the lock would hear no Notify, and could not be given up.
package watchlock

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surfacedaemon"
)

// A Lock is a held lock. It is safe for concurrent use.
type Lock struct {
	lock     *filelock.Lock
	listener net.Listener

	mu       sync.Mutex
	watchers map[net.Conn]chan struct{} // nil once released
}

func socketPath(path string) (string, error) {
	return surfacedaemon.SocketPath(filepath.Dir(path), filepath.Base(path)+".sock")
}

// Try takes the lock at path, or returns nil if someone else has it.
func Try(path string) (*Lock, error) {
	socket, err := socketPath(path)
	if err != nil {
		return nil, err
	}
	lock, err := filelock.Try(path)
	if errors.Is(err, filelock.ErrHeld) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	_ = os.Remove(socket) // a dead holder's; if it stays, Listen says so
	listener, err := net.Listen("unix", socket)
	if err != nil {
		lock.Release()
		return nil, err
	}
	l := &Lock{lock: lock, listener: listener, watchers: map[net.Conn]chan struct{}{}}
	go l.accept()
	return l, nil
}

// RemoveIfFree deletes a lock that nobody holds, and reports whether it was one.
func RemoveIfFree(path string) (bool, error) {
	lock, err := filelock.Try(path)
	if errors.Is(err, filelock.ErrHeld) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer lock.Release()
	if socket, err := socketPath(path); err == nil {
		_ = os.Remove(socket)
	}
	_ = os.Remove(path) // else the next caller does
	return true, nil
}

// File is the locked file.
func (l *Lock) File() *os.File { return l.lock.File() }

func (l *Lock) accept() {
	for {
		conn, err := l.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors
			time.Sleep(lookAgain)
			continue
		}
		// One notice at once covers any that it missed while it waited to be accepted.
		notices := make(chan struct{}, 1)
		signal(notices)
		l.mu.Lock()
		if l.watchers == nil {
			_ = conn.Close()
		} else {
			l.watchers[conn] = notices
			go l.tell(conn, notices)
		}
		l.mu.Unlock()
	}
}

// tell has a goroutine to itself, so that a suspended watcher delays no other.
func (l *Lock) tell(conn net.Conn, notices chan struct{}) {
	defer conn.Close()
	for range notices {
		if _, err := conn.Write([]byte{0}); err != nil {
			break
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.watchers, conn)
}

// Notify tells the watchers to look again.
func (l *Lock) Notify() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, notices := range l.watchers {
		signal(notices)
	}
}

// Release frees the lock and wakes its watchers. It may be called on nil, and again.
func (l *Lock) Release() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.listener.Close() // this unlinks the socket, so it comes while the lock is still ours
	l.lock.Release()
	for conn, notices := range l.watchers {
		close(notices)
		_ = conn.Close()
	}
	l.watchers = nil
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
