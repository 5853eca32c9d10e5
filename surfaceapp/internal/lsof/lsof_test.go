package lsof_test

import (
	"net"
	"net/netip"
	"os"
	"os/exec"
	"testing"

	"github.com/odu-ci/odu/surfaceapp/internal/lsof"
)

func TestOwnerOfARealSocket(t *testing.T) {
	path, err := exec.LookPath("lsof")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("lsof is not installed")
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	conn, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	client, server := netip.MustParseAddrPort(conn.LocalAddr().String()), netip.MustParseAddrPort(l.Addr().String())
	if uid, found, err := lsof.Owner(path, client, server); uid != os.Geteuid() || !found || err != nil {
		t.Error("open:", uid, found, err)
	}
	_ = conn.Close()
	if _, found, err := lsof.Owner(path, client, server); found || err != nil {
		t.Error("closed:", found, err)
	}
}
