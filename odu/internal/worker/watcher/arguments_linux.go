//go:build linux && (amd64 || arm64)

package watcher

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// call is the notification that is being answered, with the means to read its arguments.
type call struct {
	notification
	observer Observer
	// unreadable says that the system kept an argument from us.
	unreadable bool
	buffer     [unix.PathMax]byte
}

// memory reads up to size bytes of the caller. They are valid until the next read.
func (c *call) memory(address uint64, size int) []byte {
	if address == 0 || size <= 0 {
		return nil
	}
	// A read stops at the first piece that is not mapped, so the second page is a piece of its own.
	const page = 4096
	first := min(size, page-int(address%page))
	remote := []unix.RemoteIovec{
		{Base: uintptr(address), Len: first},
		{Base: uintptr(address) + uintptr(first), Len: size - first},
	}
	local := []unix.Iovec{{Base: &c.buffer[0], Len: uint64(size)}}
	n, err := unix.ProcessVMReadv(int(c.thread), local, remote, 0)
	if err != nil {
		// A bad address fails the call itself, unless it only has a tag that the CPU ignores.
		c.unreadable = c.unreadable || !errors.Is(err, unix.EFAULT) || address>>56 != 0
		return nil
	}
	return c.buffer[:n]
}

// text reads a C string. One that is too long for a path gives "".
func (c *call) text(address uint64) string {
	for _, size := range [...]int{256, unix.PathMax} {
		text, _, ended := bytes.Cut(c.memory(address, size), []byte{0})
		if ended {
			return string(text)
		}
	}
	return ""
}

// path gives the absolute path that the arguments at these positions name, or "" if they name none.
func (c *call) path(dir, path int) string {
	return c.absolute(dir, c.text(c.args[path]))
}

func (c *call) absolute(dir int, name string) string {
	if name == "" || name[0] == '/' {
		return name
	}
	folder := c.openFile(dir)
	if folder == "" {
		return ""
	}
	return folder + "/" + name
}

// openFile gives the path of the descriptor at this position, or "" if it has none, as a pipe does not.
func (c *call) openFile(position int) string {
	link := "/proc/" + strconv.Itoa(int(c.thread))
	if position == workingDir || int32(c.args[position]) == unix.AT_FDCWD {
		link += "/cwd"
	} else {
		link += "/fd/" + strconv.Itoa(int(int32(c.args[position])))
	}
	n, err := unix.Readlink(link, c.buffer[:])
	if err != nil {
		// A descriptor that is not open fails the call itself. Without /proc, no link can be read.
		notOpen := errors.Is(err, unix.ENOENT) &&
			unix.Access("/proc/"+strconv.Itoa(int(c.thread))+"/fd", unix.F_OK) == nil
		c.unreadable = c.unreadable || !notOpen
		return ""
	}
	path := string(c.buffer[:n])
	if !strings.HasPrefix(path, "/") {
		return ""
	}
	return path
}
