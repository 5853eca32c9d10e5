// Package filelock takes exclusive kernel locks on files. The kernel frees a
// lock when its last holder dies, so a free lock proves that nobody is at work.
//
// A lock can be handed to a child process, which is why this package exposes
// the open file.
package filelock

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// ErrHeld is what Try returns when someone else holds the lock.
var ErrHeld = errors.New("lock is held")

// Lock is a held lock. Release and Drop may be called on nil, and more than once.
type Lock struct{ file *os.File }

// Try takes the lock at path if it is free, creating the file if need be.
func Try(path string) (*Lock, error) { return take(path, unix.LOCK_NB) }

// Wait takes the lock at path as soon as it is free. If ctx ends first, the
// wait goes on in the background and lets go at once when it succeeds.
func Wait(ctx context.Context, path string) (*Lock, error) {
	if lock, err := Try(path); !errors.Is(err, ErrHeld) {
		return lock, err
	}
	type result struct {
		lock *Lock
		err  error
	}
	taken := make(chan result)
	go func() {
		lock, err := take(path, 0)
		select {
		case taken <- result{lock, err}:
		case <-ctx.Done():
			lock.Release()
		}
	}()
	select {
	case r := <-taken:
		return r.lock, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func take(path string, how int) (*Lock, error) {
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		err = unix.Flock(int(file.Fd()), unix.LOCK_EX|how)
		// The last holder may have removed the file, leaving us a lock on nothing.
		if err == nil && stillAt(file, path) {
			return &Lock{file}, nil
		}
		file.Close()
		switch {
		case errors.Is(err, unix.EWOULDBLOCK):
			return nil, ErrHeld
		case err != nil && !errors.Is(err, unix.EINTR):
			return nil, &os.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}

func stillAt(file *os.File, path string) bool {
	held, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(held, named)
}

// Inherit adopts a lock that another process passed as descriptor fd.
func Inherit(fd int) *Lock {
	unix.CloseOnExec(fd)
	return &Lock{os.NewFile(uintptr(fd), "inherited lock")}
}

// File is the locked file. A child that inherits it shares the lock.
func (l *Lock) File() *os.File { return l.file }

// Release frees the lock, also for any process that shares it.
func (l *Lock) Release() {
	if l != nil {
		_ = unix.Flock(int(l.file.Fd()), unix.LOCK_UN) // fails only once closed
		l.file.Close()
	}
}

// Drop gives up this process's share of the lock. It stays held while a
// process that inherited it has it open.
func (l *Lock) Drop() {
	if l != nil {
		l.file.Close()
	}
}
