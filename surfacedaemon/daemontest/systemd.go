// Package daemontest runs a real systemd user manager, for tests of processes
// that must survive the unit which started them.
package daemontest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// nobody is the manager's user, who can change nothing outside the test.
const nobody = 65534

// Systemd is the manager of a user without privileges. It lasts until the test
// ends, and then every process that it or its units started is killed.
type Systemd struct {
	// Home is that user's folder, and the only one that the user can surely read.
	Home string
	env  []string
}

// StartSystemd starts a manager in scratch cgroups. It needs Linux and root, and
// skips the test otherwise. With CI=true a missing systemd fails the test.
func StartSystemd(t testing.TB) *Systemd {
	t.Helper()
	const manager = "/lib/systemd/systemd"
	if _, err := os.Stat(manager); err != nil && os.Getenv("CI") == "true" && runtime.GOOS == "linux" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("systemd is not installed")
	}
	if os.Geteuid() != 0 {
		t.Skip("making cgroups for a manager needs root")
	}
	home, err := os.MkdirTemp("/tmp", "systemd")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	must(t, os.Chown(home, nobody, nobody))
	s := &Systemd{
		Home: home,
		env:  []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home + "/run", "PATH=" + home + "/bin:/usr/bin:/bin"},
	}
	s.Run(t, "mkdir", "-m", "700", "run", "bin")

	var groups []string
	for _, root := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd"} {
		if _, err := os.Stat(root + "/cgroup.procs"); err != nil {
			continue
		}
		group := filepath.Join(root, filepath.Base(home))
		if err := os.Mkdir(group, 0o755); err != nil {
			t.Skipf("cannot make a cgroup: %v", err)
		}
		t.Cleanup(func() { removeGroup(t, group) })
		must(
			t,
			filepath.WalkDir(group, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }),
		)
		groups = append(groups, group)
	}
	// A user's manager runs only where /run says that systemd booted the machine.
	script := fmt.Sprintf(`for group; do echo $$ >"$group/cgroup.procs"; done
mount -t tmpfs tmpfs /run && mkdir -p /run/systemd/system &&
exec setpriv --reuid %d --regid %[1]d --clear-groups %s --user --unit=basic.target --log-target=console`,
		nobody, manager)
	log, err := os.Create(filepath.Join(home, "systemd.log"))
	must(t, err)
	defer log.Close()
	cmd := exec.Command(
		"unshare",
		append([]string{"--mount", "--propagation", "private", "/bin/sh", "-c", script, "sh"}, groups...)...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = s.env, home, log, log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if s.Command("systemctl", "--user", "is-active", "--quiet", "basic.target").Run() == nil {
			return s
		}
		if time.Now().After(deadline) {
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("systemd did not come up:\n%s", text)
		}
	}
}

// Command prepares a command of the manager's user, outside any unit.
func (s *Systemd) Command(argv ...string) *exec.Cmd {
	cmd := exec.Command("/usr/bin/env", argv...) // finds the program on the user's PATH
	cmd.Env, cmd.Dir = slices.Clone(s.env), s.Home
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}

// Run runs a [Systemd.Command] that must succeed, and returns its output.
func (s *Systemd) Run(t testing.TB, argv ...string) string {
	t.Helper()
	out, err := s.Command(argv...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, out)
	}
	return string(out)
}

// Install copies an executable onto the user's PATH, and returns its new path.
func (s *Systemd) Install(t testing.TB, name, path string) string {
	t.Helper()
	target := filepath.Join(s.Home, "bin", name)
	must(t, exec.Command("install", "-m", "755", path, target).Run())
	return target
}

// removeGroup kills what is left in a cgroup and those below it, and removes them.
func removeGroup(t testing.TB, group string) {
	entries, _ := os.ReadDir(group)
	for _, entry := range entries {
		if entry.IsDir() {
			removeGroup(t, filepath.Join(group, entry.Name()))
		}
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		procs, _ := os.ReadFile(group + "/cgroup.procs")
		for word := range strings.FieldsSeq(string(procs)) {
			if pid, _ := strconv.Atoi(word); pid > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		if err := os.Remove(group); err == nil || errors.Is(err, fs.ErrNotExist) {
			return
		} else if time.Now().After(deadline) {
			t.Error(err)
			return
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
