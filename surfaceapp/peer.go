package surfaceapp

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"syscall"
)

type peerKey struct{}

// peer is what the kernel knows about one accepted connection.
type peer struct {
	unix bool
	uid  func() (int, error) // asks once per connection
}

func withPeer(ctx context.Context, conn net.Conn) context.Context {
	_, unix := conn.LocalAddr().(*net.UnixAddr)
	return context.WithValue(ctx, peerKey{}, peer{unix: unix, uid: sync.OnceValues(func() (int, error) {
		if unix {
			return unixPeerUID(conn)
		}
		return tcpPeerUID(conn.LocalAddr().String(), conn.RemoteAddr().String())
	})})
}

// PeerUID asks the kernel which user's process sent the request. It fails when
// that cannot be told, as for a peer on another machine or one that has closed.
//
// In a server other than [Serve] it answers for TCP only, and relies on
// r.RemoteAddr: mount it outside any middleware that rewrites that field.
func PeerUID(r *http.Request) (int, error) {
	if p, ok := r.Context().Value(peerKey{}).(peer); ok {
		return p.uid()
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok {
		return 0, errors.New("the request did not come over TCP")
	}
	return tcpPeerUID(local.String(), r.RemoteAddr)
}

// Private reports whether the request came from this user over a unix socket
// that was given to [Serve].
func Private(r *http.Request) bool {
	p, ok := r.Context().Value(peerKey{}).(peer)
	if !ok || !p.unix {
		return false
	}
	uid, err := p.uid()
	return err == nil && uid == os.Geteuid()
}

var errNoPeer = errors.New("no process on this machine holds the other end of the connection")

func tcpPeerUID(local, remote string) (int, error) {
	server, err := netip.ParseAddrPort(local)
	if err != nil {
		return 0, err
	}
	client, err := netip.ParseAddrPort(remote)
	if err != nil {
		return 0, err
	}
	if !client.Addr().IsLoopback() {
		return 0, errors.New("the peer is not on loopback")
	}
	return socketOwner(unmap(client), unmap(server))
}

func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

func unixPeerUID(conn net.Conn) (uid int, err error) {
	sc, ok := conn.(syscall.Conn)
	if !ok {
		return 0, errors.New("the listener hides its sockets")
	}
	raw, err := sc.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { uid, err = socketPeerUID(int(fd)) })
	return uid, errors.Join(controlErr, err)
}
