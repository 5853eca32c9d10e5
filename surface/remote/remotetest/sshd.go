// Package remotetest starts a real sshd or a real Slurm cluster on loopback, for
// tests of programs that use package remote. Each lasts until its test ends.
//
// A test is skipped when a tool is missing, or fails if CI=true.
package remotetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// SSHD is a machine that the current user can log in to. Every host name leads to it.
type SSHD struct {
	// Home is the login's home folder, empty at first.
	Home string
	// Bin holds an "ssh" that runs the real one with this machine's address and
	// keys in place of the user's configuration. Put it first on PATH.
	Bin string
	// AuthorizedKeys and KnownHosts are files that a test may empty, to be refused.
	AuthorizedKeys, KnownHosts string
}

// StartSSHD starts a server whose logins have this process's PATH.
func StartSSHD(t testing.TB) *SSHD {
	t.Helper()
	sshd, ssh, keygen := tool(t, "sshd"), tool(t, "ssh"), tool(t, "ssh-keygen")
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	s := &SSHD{Home: in("home"), Bin: in("bin"), AuthorizedKeys: in("id.pub"), KnownHosts: in("known_hosts")}
	must(t, os.Mkdir(s.Home, 0o700))
	must(t, os.Mkdir(s.Bin, 0o700))
	if os.Geteuid() == 0 {
		must(t, os.MkdirAll("/run/sshd", 0o755)) // its service would make this
	}
	for _, key := range []string{"host", "id"} {
		must(t, exec.Command(keygen, "-q", "-t", "ed25519", "-N", "", "-f", in(key)).Run())
	}
	hostKey, err := os.ReadFile(in("host.pub"))
	must(t, err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	write(t, s.KnownHosts, "machine %s", hostKey)
	write(t, in("sshd_config"), `HostKey %q
AuthorizedKeysFile %q
StrictModes no
UsePAM no
PermitUserRC no
PasswordAuthentication no
KbdInteractiveAuthentication no
AcceptEnv *
SetEnv %q %q
`, in("host"), s.AuthorizedKeys, "HOME="+s.Home, "PATH="+os.Getenv("PATH"))
	write(t, in("ssh_config"), `HostName 127.0.0.1
Port %d
HostKeyAlias machine
UserKnownHostsFile %q
GlobalKnownHostsFile /dev/null
IdentityFile %q
IdentitiesOnly yes
IdentityAgent none
KexAlgorithms curve25519-sha256
`, listener.Addr().(*net.TCPAddr).Port, s.KnownHosts, in("id"))
	write(t, filepath.Join(s.Bin, "ssh"), "#!/bin/sh\necho $$ >>%q\nexec %q -F %q \"$@\"\n", filepath.Join(s.Bin, "pids"), ssh, in("ssh_config"))
	must(t, os.Chmod(filepath.Join(s.Bin, "ssh"), 0o700))

	// One sshd for each connection, as under inetd: the port is ours from the start.
	var serving sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	serving.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			socket, err := conn.File()
			_ = conn.Close()
			if err != nil {
				t.Error(err)
				return
			}
			cmd := exec.CommandContext(t.Context(), sshd, "-i", "-f", in("sshd_config"), "-E", in("sshd.log"))
			cmd.Stdin, cmd.Stdout = socket, socket
			if err := cmd.Start(); err == nil {
				serving.Go(func() { _ = cmd.Wait() })
			}
			_ = socket.Close()
		}
	})
	return s
}

// Path is a PATH on which ssh leads to this machine.
func (s *SSHD) Path() string { return s.Bin + string(os.PathListSeparator) + os.Getenv("PATH") }

// Clients lists the process ids of the ssh commands run so far, oldest first.
func (s *SSHD) Clients() []int {
	text, _ := os.ReadFile(filepath.Join(s.Bin, "pids")) // missing until the first
	var pids []int
	for word := range strings.FieldsSeq(string(text)) {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func tool(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

func write(t testing.TB, path, format string, args ...any) {
	t.Helper()
	must(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
