package odutest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Check stops the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Need skips the test unless the programs are on the PATH. Under CI it fails instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Skip(t, program+" is not installed; scripts/test installs it")
		}
	}
}

// Skip skips the test for want of something. Under CI it fails instead.
func Skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Eventually waits until done returns true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start, pause := time.Now(), time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Since(start) > Patience {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// Binary is odu with its crash points, and with the race detector if the test has it.
// ODU_TEST_BIN names another, such as an installed release, which has no crash points.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	Check(t, err)
	return path
}

// TestsARelease reports whether Binary is one that ODU_TEST_BIN names.
func TestsARelease() bool { return os.Getenv("ODU_TEST_BIN") != "" }

// NeedTestBuild skips a test that a released binary cannot serve.
func NeedTestBuild(t testing.TB) {
	t.Helper()
	if TestsARelease() {
		t.Skip("the binary that ODU_TEST_BIN names has no crash points, and does not list its goroutines")
	}
}

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("ODU_TEST_BIN"); path != "" {
		return filepath.Abs(path)
	}
	flags := []string{"-tags=crashpoints"}
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		// Instrumented, the JavaScript engine is too slow for the console's limits.
		flags = append(flags, "-race", "-gcflags=modernc.org/...=-race=false -d=checkptr=0")
	}
	return Build(flags...)
})

// Root is the top of the repository.
var Root = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOWORK").Output() // without go, Build says so
	return filepath.Dir(strings.TrimSpace(string(out)))
})

// Build builds odu with these flags of go build. Tests share the result, which
// go links again only when the source has changed.
func Build(flags ...string) (string, error) {
	sum := sha256.Sum256([]byte(strings.Join(flags, "\x00")))
	dir := filepath.Join(Root(), ".tools", "builds", fmt.Sprintf("%x", sum[:6]))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := filelock.Wait(context.Background(), filepath.Join(dir, "lock"))
	if err != nil {
		return "", err
	}
	defer lock.Release()
	path := filepath.Join(dir, "odu")
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", path}, flags, []string{"./odu/cmd/odu"})...)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build odu: %w\n%s", err, out)
	}
	return path, nil
}

func noGitHub(t testing.TB) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return server.URL
}

// writeFile keeps a parallel test from forking while the file is open for
// writing, after which it could not be run.
func writeFile(path, text string, mode os.FileMode) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), mode)
}

// Same stops the test, with the difference, unless got is what it wants.
func Same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// Says fails the test unless text has each of the words.
func Says(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%.4000s", word, text)
		}
	}
}
