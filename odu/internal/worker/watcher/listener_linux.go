//go:build linux && (amd64 || arm64)

package watcher

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// exitGrace is how long helpers that end with their parent, such as a compiler's service, may take to go.
const exitGrace = 500 * time.Millisecond

// Watch follows one command. Its owner calls Wrap, runs the command, and calls Finish.
type Watch struct {
	helperEnd *os.File
	done      chan struct{} // closed when no watched process is left

	mu       sync.Mutex
	observer Observer // nil after Finish
	outcome  Outcome
}

// Start waits for a command to watch. Processes that outlive Finish are served, unobserved,
// until they end: without a listener, every use of a path would fail for them.
func Start(observer Observer) (*Watch, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("start the watcher: %w", err)
	}
	w := &Watch{observer: observer, helperEnd: os.NewFile(uintptr(ends[1]), "watcher"), done: make(chan struct{})}
	go w.run(ends[0])
	return w, nil
}

// Wrap gives the program, the arguments and the extra files that run a command under the watch.
// self is the command that passes its further arguments, which start with HelperFlag, to Helper.
func (w *Watch) Wrap(self []string, path string, args []string) (string, []string, []*os.File) {
	return self[0], slices.Concat(self, []string{HelperFlag, path}, args), []*os.File{w.helperEnd}
}

// Finish is called once the command has exited, or has failed to start. The Observer hears no more after it.
func (w *Watch) Finish() Outcome {
	w.helperEnd.Close()
	lingering := false
	select {
	case <-w.done:
	case <-time.After(exitGrace):
		lingering = true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.observer = nil
	w.outcome.Lingering = lingering
	return w.outcome
}

func (w *Watch) run(socket int) {
	defer close(w.done)
	listener, unwatched, err := receiveListener(socket)
	unix.Close(socket)
	if listener >= 0 {
		err = w.serve(listener)
		unix.Close(listener)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outcome.Unwatched, w.outcome.Err = unwatched, err
}

// receiveListener gives the filter's listener, or -1 and the reason why there is none.
func receiveListener(socket int) (listener int, unwatched string, err error) {
	text, control := make([]byte, 512), make([]byte, unix.CmsgSpace(4))
	n, controlBytes, flags, _, err := unix.Recvmsg(socket, text, control, unix.MSG_CMSG_CLOEXEC)
	switch {
	case errors.Is(err, unix.EINTR):
		return receiveListener(socket)
	case err != nil:
		return -1, "", err
	case flags&unix.MSG_CTRUNC != 0:
		return -1, "", unix.EMFILE
	case n == 0:
		return -1, "it ended before it could be watched", nil
	case controlBytes == 0:
		return -1, string(text[:n]), nil
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlBytes])
	if err != nil {
		return -1, "", err
	}
	files, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return -1, "", err
	}
	return files[0], "", nil
}

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	arch   uint32
	_      uint64
	args   [6]uint64
}

type response struct {
	id    uint64
	_     int64
	_     int32
	flags uint32
}

// setListenerFlags is SECCOMP_IOCTL_NOTIF_SET_FLAGS.
const setListenerFlags = 0x40082104

// serve answers the filter until its last process has gone.
func (w *Watch) serve(listener int) error {
	// This hands the CPU straight from caller to listener and back. Before Linux 6.6, calls are only slower.
	_ = unix.IoctlSetInt(listener, setListenerFlags, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	polled := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
	call := &call{}
	for {
		_, err := unix.Poll(polled, -1)
		if err == nil && polled[0].Revents&unix.POLLHUP != 0 {
			return nil
		}
		if err == nil {
			err = w.answer(listener, call)
		}
		// ENOENT says that a signal took the caller out of its call.
		if err != nil && !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
}

func (w *Watch) answer(listener int, c *call) error {
	previous := c.id
	c.notification = notification{}
	if err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)); err != nil {
		c.id = previous
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// The kernel numbers calls in order, so a gap is one that was withdrawn.
	w.outcome.Interrupted = w.outcome.Interrupted || previous != 0 && c.id != previous+1
	c.observer, c.unreadable = w.observer, false
	if c.observer != nil {
		c.report()
	}
	reply := response{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
	// A caller that was killed meanwhile is unreadable too, but its call never happens.
	if err == nil && c.unreadable {
		c.observer.Miss("ran a program that does not let its calls be read")
	}
	return err
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
		if errno == 0 {
			return nil
		}
		if errno != unix.EINTR {
			return errno
		}
	}
}
