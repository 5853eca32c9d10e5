package remotetest_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/surface/remote/remotetest"
)

// logIn is the body of a test. The host's name does not matter.
func logIn(t testing.TB) string {
	host := remotetest.StartSSHD(t)
	out, err := exec.Command(filepath.Join(host.Bin, "ssh"), "ci-1", "echo", "logged in").Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func Example() {
	var t *testing.T // your test's
	fmt.Print(logIn(t))
}
