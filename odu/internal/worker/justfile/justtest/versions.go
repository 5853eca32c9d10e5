package justtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// The programs under which scripts/test installs the oldest just that Odu supports, and the newest that there is.
const (
	Oldest = "just-oldest"
	Newest = "just-newest"
)

// Using gives this process's environment, with a PATH on which "just" is the named version.
func Using(t testing.TB, version string) environ.Env {
	t.Helper()
	program, err := exec.LookPath(version)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(version + " is not installed; scripts/test installs it")
	}
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.Symlink(program, filepath.Join(dir, "just")); err != nil {
		t.Fatal(err)
	}
	return environ.Current().With("PATH=" + dir + ":" + os.Getenv("PATH"))
}

// OnBothVersions runs a test for each of the two, side by side.
func OnBothVersions(t *testing.T, test func(t *testing.T, env environ.Env, newest bool)) {
	t.Parallel()
	for _, version := range []string{Oldest, Newest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, Using(t, version), version == Newest)
		})
	}
}
