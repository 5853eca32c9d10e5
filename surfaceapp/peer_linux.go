package surfaceapp

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"
)

func socketPeerUID(fd int) (int, error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(cred.Uid), nil
}

// Layouts from linux/inet_diag.h. Ports and addresses are big-endian bytes.
type (
	diagSocket struct {
		SrcPort, DstPort [2]byte
		Src, Dst         [16]byte
		Interface        uint32
		Cookie           [2]uint32
	}
	diagRequest struct {
		Header                   unix.NlMsghdr
		Family, Protocol, Ext, _ uint8
		States                   uint32
		Socket                   diagSocket
	}
	diagAnswer struct {
		Header                              unix.NlMsghdr
		Family, State, Timer, Retransmits   uint8
		Socket                              diagSocket
		Expires, RQueue, WQueue, UID, Inode uint32
	}
)

const tcpEstablished = 1

// socketOwner asks sock_diag who owns the socket that leads from client to server.
func socketOwner(client, server netip.AddrPort) (int, error) {
	req := diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: 1 << tcpEstablished}
	req.Header = unix.NlMsghdr{Len: uint32(binary.Size(req)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if client.Addr().Is4() {
		req.Family = unix.AF_INET
	}
	req.Socket.Cookie = [2]uint32{^uint32(0), ^uint32(0)} // INET_DIAG_NOCOOKIE
	binary.BigEndian.PutUint16(req.Socket.SrcPort[:], client.Port())
	binary.BigEndian.PutUint16(req.Socket.DstPort[:], server.Port())
	copy(req.Socket.Src[:], client.Addr().AsSlice())
	copy(req.Socket.Dst[:], server.Addr().AsSlice())
	question, err := binary.Append(nil, binary.NativeEndian, req)
	if err != nil {
		return 0, err
	}
	reply, err := askSockDiag(question)
	if err != nil {
		return 0, fmt.Errorf("sock_diag: %w", err)
	}
	// A socket that its process has closed reads as root's, with no inode.
	var answer diagAnswer
	_, err = binary.Decode(reply, binary.NativeEndian, &answer)
	found := err == nil && answer.Header.Type == unix.SOCK_DIAG_BY_FAMILY
	if !found || answer.State != tcpEstablished || answer.Inode == 0 {
		return 0, errNoPeer
	}
	return int(answer.UID), nil
}

func askSockDiag(question []byte) ([]byte, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	if err := unix.Sendto(fd, question, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return nil, err
	}
	// The kernel has queued its answer by the time Sendto returns.
	reply := make([]byte, 1024)
	n, _, err := unix.Recvfrom(fd, reply, unix.MSG_DONTWAIT)
	if err != nil {
		return nil, err
	}
	return reply[:n], nil
}
