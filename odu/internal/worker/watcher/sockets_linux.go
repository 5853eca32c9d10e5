//go:build linux && (amd64 || arm64)

package watcher

import (
	"encoding/binary"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// address reads a sockaddr. It gives a path, an Address, or neither if only the kernel is at the other end.
func (c *call) address(pointer, size uint64) (path string, address Address) {
	raw := c.memory(pointer, int(min(uint32(size), unix.SizeofSockaddrAny)))
	if len(raw) < 3 {
		return "", Address{}
	}
	withPort := func(ip []byte) Address {
		parsed, _ := netip.AddrFromSlice(ip) // its length is right
		return Address{IP: netip.AddrPortFrom(parsed.Unmap(), binary.BigEndian.Uint16(raw[2:]))}
	}
	family := binary.NativeEndian.Uint16(raw)
	switch {
	case family == unix.AF_UNIX && raw[2] == 0:
		return "", Address{Abstract: "@" + string(raw[3:])}
	case family == unix.AF_UNIX:
		return c.absolute(workingDir, unix.ByteSliceToString(raw[2:])), Address{}
	case family == unix.AF_INET && len(raw) >= 8:
		return "", withPort(raw[4:8])
	case family == unix.AF_INET6 && len(raw) >= 24:
		return "", withPort(raw[8:24])
	case family != unix.AF_UNSPEC && family != unix.AF_NETLINK && family != unix.AF_ALG:
		c.observer.Miss("used a socket of family " + strconv.Itoa(int(family)))
	}
	return "", Address{}
}

func (c *call) connect(pointer, size uint64) {
	path, address := c.address(pointer, size)
	c.access(Connect, path, true)
	if address != (Address{}) {
		c.observer.Connect(address)
	}
}

// sendMessages reports the addresses of an array of mmsghdr, whose first fields are those of one msghdr.
func (c *call) sendMessages(count uint32) {
	const headerSize, mostMessages = unix.SizeofMsghdr + 8, 1024
	for i := range uint64(min(count, mostMessages)) {
		header := c.memory(c.args[1]+i*headerSize, 12)
		if len(header) == 12 {
			c.connect(binary.NativeEndian.Uint64(header), uint64(binary.NativeEndian.Uint32(header[8:])))
		}
	}
}

// bind reports a socket as served only where that is sure to be the caller's:
// an address that someone else holds can be asked for, but never listened on.
func (c *call) bind() {
	path, _ := c.address(c.args[1], c.args[2])
	c.access(Change, path, false)
}

// listen asks the socket for its address, since the caller may have left the port to the kernel.
// If that fails, a later connection only counts as one to a stranger.
func (c *call) listen() {
	process, err := unix.PidfdOpen(c.process(), 0)
	if err != nil {
		return
	}
	defer unix.Close(process)
	socket, err := unix.PidfdGetfd(process, int(int32(c.args[0])), 0)
	if err != nil {
		return
	}
	defer unix.Close(socket)
	name, _ := unix.Getsockname(socket)
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		c.observer.Serve(Address{IP: netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port))})
	case *unix.SockaddrInet6:
		c.observer.Serve(Address{IP: netip.AddrPortFrom(netip.AddrFrom16(name.Addr).Unmap(), uint16(name.Port))})
	case *unix.SockaddrUnix:
		if strings.HasPrefix(name.Name, "@") {
			c.observer.Serve(Address{Abstract: name.Name})
		}
	}
}

// process is the id of the calling thread's process, or 0.
func (c *call) process() int {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(int(c.thread)) + "/status")
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	number, _, _ := strings.Cut(rest, "\n")
	id, _ := strconv.Atoi(number)
	return id
}
