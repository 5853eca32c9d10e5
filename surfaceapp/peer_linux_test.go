package surfaceapp_test

import (
	"net"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/surfaceapp"
)

// connectAsNobody relies on a socket belonging to the file system user of the thread that made it.
func connectAsNobody(t *testing.T, address string) net.Conn {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("acting as another user needs root")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Setfsuid(65534); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Setfsuid(0) }()
	return connect(t, address)
}

func TestAnotherUserIsRefusedUnlessLoopbackIsTrusted(t *testing.T) {
	for _, listen := range []string{"127.0.0.1:0", "[::1]:0"} {
		t.Run(listen, func(t *testing.T) {
			strict := serveGuarded(t, "tcp", listen, surfaceapp.Options{})
			for _, path := range []string{"/", surfaceapp.RPCPath} {
				if got := statusOf(t, connectAsNobody(t, strict), path, strict); got != 403 {
					t.Errorf("%s: %d", path, got)
				}
			}
			trusting := serveGuarded(t, "tcp", listen, surfaceapp.Options{Policy: surfaceapp.Anyone})
			if got := statusOf(t, connectAsNobody(t, trusting), "/", trusting); got != 200 {
				t.Errorf("trusted: %d", got)
			}
			if got := statusOf(t, connectAsNobody(t, trusting), "/", trusting, "http://other.example"); got != 403 {
				t.Errorf("trusted, from a foreign page: %d", got)
			}
		})
	}
}
