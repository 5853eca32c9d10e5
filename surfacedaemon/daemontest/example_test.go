package daemontest_test

import (
	"fmt"
	"testing"

	"github.com/odu-ci/odu/surfacedaemon/daemontest"
)

// startUnit is the body of a test. The unit ends with that test.
func startUnit(t testing.TB) string {
	systemd := daemontest.StartSystemd(t)
	systemd.Run(t, "systemd-run", "--user", "--unit=editor", "sleep", "600")
	return systemd.Run(t, "systemctl", "--user", "is-active", "editor")
}

func Example() {
	var t *testing.T // your test's
	fmt.Print(startUnit(t))
}
