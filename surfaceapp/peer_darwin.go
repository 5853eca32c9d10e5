package surfaceapp

import (
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/surfaceapp/internal/lsof"
)

func socketPeerUID(fd int) (int, error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(cred.Uid), nil
}

func socketOwner(client, server netip.AddrPort) (int, error) {
	uid, found, err := lsof.Owner("/usr/sbin/lsof", client, server)
	if err == nil && !found {
		err = errNoPeer
	}
	return uid, err
}
