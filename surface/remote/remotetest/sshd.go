// Package remotetest starts a real sshd or a real Slurm cluster on loopback, for
// tests of programs that use package remote. Each lasts until its test ends.
//
// A test is skipped when a tool is missing, or fails if CI=true.
package remotetest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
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

	config  string // the client's
	stop    context.CancelFunc
	serving sync.WaitGroup
}

// StartSSHD is [NewSSHD] for a test.
func StartSSHD(t testing.TB) *SSHD {
	t.Helper()
	tool(t, "sshd")
	tool(t, "ssh")
	s, err := NewSSHD(t.TempDir())
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

// NewSSHD starts a server that keeps its files in dir, and whose logins have
// this process's PATH. The caller must Close it.
func NewSSHD(dir string) (*SSHD, error) {
	sshd, noServer := lookPath("sshd")
	ssh, noClient := lookPath("ssh")
	in := func(name string) string { return filepath.Join(dir, name) }
	s := &SSHD{Home: in("home"), Bin: in("bin"), AuthorizedKeys: in("id.pub"), KnownHosts: in("known_hosts")}
	s.config = in("ssh_config")
	errs := []error{noServer, noClient, os.Mkdir(s.Home, 0o700), os.Mkdir(s.Bin, 0o700)}
	if os.Geteuid() == 0 {
		errs = append(errs, os.MkdirAll("/run/sshd", 0o755)) // its service would make this
	}
	for _, key := range []string{"host", "id"} {
		errs = append(errs, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", in(key)).Run())
	}
	hostKey, err := os.ReadFile(in("host.pub"))
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		write(s.KnownHosts, "machine %s", hostKey),
		write(in("sshd_config"), serverConfig, in("host"), s.AuthorizedKeys, "HOME="+s.Home, "PATH="+os.Getenv("PATH")),
		write(in("ssh_config"), clientConfig, listener.Addr().(*net.TCPAddr).Port, s.KnownHosts, in("id")),
		write(in("bin/ssh"), "#!/bin/sh\necho $$ >>%q\nexec %q -F %q \"$@\"\n", in("bin/pids"), ssh, in("ssh_config")),
	)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	s.serving.Go(func() { s.serve(ctx, listener, sshd, "-i", "-f", in("sshd_config"), "-E", in("sshd.log")) })
	return s, nil
}

const serverConfig = `HostKey %q
AuthorizedKeysFile %q
StrictModes no
UsePAM no
PermitUserRC no
PasswordAuthentication no
KbdInteractiveAuthentication no
AcceptEnv *
SetEnv %q %q
`

const clientConfig = `HostName 127.0.0.1
Port %d
HostKeyAlias machine
UserKnownHostsFile %q
GlobalKnownHostsFile /dev/null
IdentityFile %q
IdentitiesOnly yes
IdentityAgent none
KexAlgorithms curve25519-sha256
`

// serve runs one sshd for each connection, as inetd does, so the port is ours from the start.
func (s *SSHD) serve(ctx context.Context, listener *net.TCPListener, sshd string, args ...string) {
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		// On any failure the client finds its connection closed.
		if socket, err := conn.File(); err == nil {
			cmd := exec.CommandContext(ctx, sshd, args...)
			cmd.Stdin, cmd.Stdout = socket, socket
			if err := cmd.Start(); err == nil {
				s.serving.Go(func() { _ = cmd.Wait() })
			}
			_ = socket.Close()
		}
		_ = conn.Close()
	}
}

// Configure adds lines to the ssh configuration, as a user would to ~/.ssh/config.
func (s *SSHD) Configure(t testing.TB, lines ...string) {
	t.Helper()
	text, err := os.ReadFile(s.config)
	must(t, err)
	must(t, write(s.config, "%s%s\n", text, strings.Join(lines, "\n")))
}

// Close stops the server and cuts its connections.
func (s *SSHD) Close() {
	s.stop()
	s.serving.Wait()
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

// lookPath also looks where servers are installed, which is not on every user's PATH.
func lookPath(name string) (string, error) {
	if path, err := exec.LookPath("/usr/sbin/" + name); err == nil {
		return path, nil
	}
	return exec.LookPath(name)
}

func tool(t testing.TB, name string) string {
	t.Helper()
	path, err := lookPath(name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%s is not installed", name)
	}
	return path
}

// write keeps other goroutines from forking meanwhile, after which a script could not be run.
func write(path, format string, args ...any) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o700)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
