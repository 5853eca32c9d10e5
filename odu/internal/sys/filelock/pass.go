package filelock

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// Channel makes a socket over which locks can be sent to a child that is already running.
func Channel() (ours *net.UnixConn, theirs *os.File, err error) {
	// Holding ForkLock keeps another goroutine's child from inheriting them.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	first, second := os.NewFile(uintptr(fds[0]), "channel"), os.NewFile(uintptr(fds[1]), "channel")
	defer first.Close()
	conn, err := net.FileConn(first)
	if err != nil {
		second.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), second, nil
}

// Send shares up to two locks with the channel's other end, leaving out nil ones. A lock
// on its way stays held, also if the sender dies, until that end is closed.
func Send(channel *net.UnixConn, locks ...*Lock) error {
	var fds []int
	for _, l := range locks {
		if l != nil {
			fds = append(fds, int(l.file.Fd()))
		}
	}
	_, _, err := channel.WriteMsgUnix([]byte{0}, syscall.UnixRights(fds...), nil)
	return err
}

// Receive waits for what Send sends, and gives io.EOF if the channel closes
// first. A child that is started meanwhile may inherit the locks.
func Receive(channel *os.File) (locks []*Lock, err error) {
	const maxLocks, descriptorSize = 2, 4
	control := make([]byte, syscall.CmsgSpace(maxLocks*descriptorSize))
	n, controlLen, _, _, err := syscall.Recvmsg(int(channel.Fd()), make([]byte, 1), control, 0)
	if err != nil {
		return nil, os.NewSyscallError("recvmsg", err)
	} else if n == 0 {
		return nil, io.EOF
	}
	var fds []int
	messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
	if len(messages) == 1 {
		fds, err = syscall.ParseUnixRights(&messages[0])
	}
	if len(fds) == 0 {
		return nil, errors.Join(errors.New("no lock arrived"), err)
	}
	for _, fd := range fds {
		locks = append(locks, Inherit(fd))
	}
	return locks, nil
}
