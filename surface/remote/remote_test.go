package remote_test

import (
	"context"
	"errors"
	"iter"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/remote"
	"github.com/odu-ci/odu/surface/remote/remotetest"
	"github.com/odu-ci/odu/surface/stdio"
)

type self struct {
	PID  int               `json:"pid"`
	Args []string          `json:"args"`
	Env  map[string]string `json:"env"`
}

var (
	agent = surface.New("agent", "1.0")
	about = surface.NewProcedure[struct{}, self](agent, "self.describe", "")
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		serve()
		return
	}
	if len(os.Args) < 2 || os.Args[1] != "agent" {
		os.Exit(m.Run())
	}
	srv := surface.NewServer(agent)
	about.Serve(srv, func(context.Context, struct{}) (self, error) {
		me := self{PID: os.Getpid(), Args: os.Args[2:], Env: map[string]string{}}
		for _, entry := range os.Environ() {
			name, value, _ := strings.Cut(entry, "=")
			me.Env[name] = value
		}
		return me, nil
	})
	if err := stdio.Serve(context.Background(), srv, surface.Expose(about)); err != nil {
		os.Exit(1)
	}
}

func config(env ...string) remote.Config {
	return remote.Config{
		Host:  "box",
		Env:   env,
		Agent: remote.Agent{Name: "test-agent", Args: []string{"agent"}, Find: remote.Self},
	}
}

// inShell stands for any command that hands its words to a machine.
func inShell(home string, env ...string) remote.Config {
	c := config(append(env, "HOME="+home, "PATH="+os.Getenv("PATH"))...)
	c.Command = []string{"env"}
	return c
}

func describe(t *testing.T, c remote.Config) (me self, phases []remote.Phase) {
	t.Helper()
	c.Report = func(e remote.Event) {
		if e.Line == "" {
			phases = append(phases, e.Phase)
		}
	}
	client := surface.NewClient(remote.Dialer(c))
	me, err := about.Call(t.Context(), client, struct{}{})
	if err != nil {
		t.Fatal(err)
	}
	_ = client.Close()
	return me, phases
}

func fault(t *testing.T, c remote.Config, permanent bool, words ...string) {
	t.Helper()
	_, err := remote.Connect(t.Context(), c)
	f, ok := errors.AsType[*remote.Fault](err)
	if !ok || f.Permanent != permanent {
		t.Fatalf("got %#v (%v), want a fault with Permanent=%v", err, err, permanent)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	syscall.ForkLock.RLock() // a parallel test that forked now would keep a script from being run
	defer syscall.ForkLock.RUnlock()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestEachStartIsOneSSHCommandAndOnlyTheFirstInstalls(t *testing.T) {
	t.Parallel()
	box := remotetest.StartSSHD(t)
	c := config("PATH=" + box.Path())
	odd := []string{"it's my $app", "two\nlines", `a\b "c" !`, ""}
	c.Agent.Args = append(c.Agent.Args, odd...)

	me, phases := describe(t, c)
	if want := []remote.Phase{
		remote.Probing,
		remote.Provisioning,
		remote.Connecting,
		remote.Connected,
		remote.Disconnected,
	}; !slices.Equal(
		phases,
		want,
	) {
		t.Errorf("cold phases: %v", phases)
	}
	if !slices.Equal(me.Args, odd) {
		t.Errorf("arguments arrived as %q", me.Args)
	}
	if err := syscall.Kill(me.PID, 0); err == nil {
		t.Error("the agent outlived Close")
	}
	_, phases = describe(t, c)
	if slices.Contains(phases, remote.Provisioning) {
		t.Errorf("warm phases: %v", phases)
	}
	if n := len(box.Clients()); n != 2 {
		t.Errorf("two starts ran ssh %d times", n)
	}
}

func TestChattyStartupFilesAreSkippedAndTheLoginPathApplies(t *testing.T) {
	t.Parallel()
	box := remotetest.StartSSHD(t)
	write(t, filepath.Join(box.Home, ".bashrc"), "echo hi; printf 'no newline'; echo oops >&2\n")
	write(
		t,
		filepath.Join(box.Home, ".profile"),
		"printf welcome; cat; read answer; PATH=$HOME/tools:$PATH; export PATH FROM_PROFILE=yes\n",
	)
	me, _ := describe(t, config("PATH="+box.Path()))
	if !strings.HasPrefix(me.Env["PATH"], box.Home+"/tools:") || me.Env["FROM_PROFILE"] != "yes" {
		t.Errorf("not the login environment: %v", me.Env)
	}
}

func TestAnyLoginShellWillDo(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "it's my $home")
	write(t, filepath.Join(home, ".profile"), "export LOGIN=profile")
	write(t, filepath.Join(home, ".zprofile"), "export LOGIN=zsh")
	write(t, filepath.Join(home, ".config/fish/config.fish"), "set -x LOGIN fish")
	for shell, want := range map[string]string{"bash": "profile", "zsh": "zsh", "fish": "fish", "false": "profile"} {
		t.Run(shell, func(t *testing.T) {
			path, err := exec.LookPath(shell)
			if err != nil && os.Getenv("CI") != "true" {
				t.Skipf("%s is not installed", shell)
			}
			c := inShell(home, "SHELL="+path)
			if shell != "false" {
				// Like sshd, this ssh sets SHELL to the user's shell, and gives its last word to that.
				bin := t.TempDir()
				write(t, filepath.Join(bin, "ssh"),
					"#!/bin/sh\nexport SHELL="+path+"\nfor last; do :; done; exec \"$SHELL\" -c \"$last\"")
				c.Command, c.Env = nil, append(c.Env, "PATH="+bin+":"+os.Getenv("PATH"))
			}
			if me, _ := describe(t, c); me.Env["LOGIN"] != want {
				t.Errorf("LOGIN is %q, want %q", me.Env["LOGIN"], want)
			}
		})
	}
}

func TestFaultsOfSSH(t *testing.T) {
	t.Parallel()
	box := remotetest.StartSSHD(t)
	c := config("PATH=" + box.Path())
	write(t, box.AuthorizedKeys, "")
	fault(t, c, true, "box: ", "Permission denied", "ssh box true")
	write(t, box.KnownHosts, "")
	fault(t, c, true, "Host key verification failed", "accept its key")

	tries := len(box.Clients())
	client := surface.NewClient(remote.Dialer(c))
	defer client.Close()
	for _, err := range surface.Resubscribe(t.Context(), func() iter.Seq2[self, error] {
		return func(yield func(self, error) bool) { yield(about.Call(t.Context(), client, struct{}{})) }
	}) {
		if err == nil {
			t.Fatal("connected")
		}
	}
	if n := len(box.Clients()) - tries; n != 1 {
		t.Errorf("a permanent fault was tried %d times", n)
	}

	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer closed.Close()
	go func() {
		if conn, err := closed.Accept(); err == nil {
			_ = conn.Close()
		}
	}()
	c.Host = "ssh://" + closed.Addr().String()
	fault(t, c, false, "exit status 255")
}

func TestFaultsOfTheMachine(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	with := func(binary remote.Binary, err error) remote.Config {
		c := inShell(home)
		c.Agent.Find = func(remote.Platform) (remote.Binary, error) { return binary, err }
		return c
	}
	fault(t, with(remote.Binary{}, errors.New("no build for it")), true, "no build for it")
	fault(
		t,
		with(remote.Binary{Missing: "install it"}, nil),
		true,
		"test-agent is not on its PATH",
		"/usr/bin",
		"install it",
	)
	broken := filepath.Join(home, "broken")
	write(t, broken, "#!/bin/sh\necho 'cannot \033[31mstart' >&2; exit 3")
	fault(t, with(remote.Binary{Path: broken}, nil), true, "exit status 3", "cannot  [31mstart")
	fault(t, inShell(broken), true, "mkdir")

	c := inShell(home)
	c.Command = []string{"no-such-scheduler"}
	fault(t, c, true, `"no-such-scheduler" is not on this machine's PATH`)
	c.Command = []string{"sh", "-c", "echo controller is down >&2; exit 1"}
	fault(t, c, false, "controller is down")
	c.Command = []string{"sh", "-c", "exec yes"}
	fault(t, c, true, "more than 1 MiB")
}

func TestAnAgentOnThePathIsUsed(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	exe, _ := os.Executable()
	write(t, filepath.Join(home, ".profile"), "PATH=$HOME:$PATH")
	if err := os.Symlink(exe, filepath.Join(home, "test-agent")); err != nil {
		t.Fatal(err)
	}
	c := inShell(home)
	c.Agent.Find = func(remote.Platform) (remote.Binary, error) { return remote.Binary{}, nil }
	if _, phases := describe(t, c); slices.Contains(phases, remote.Provisioning) {
		t.Errorf("phases: %v", phases)
	}
}

func TestACutUploadInstallsNothingAndRacingOnesAllWork(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	c := inShell(home)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.Command = []string{"sh", "-c", `dd bs=1 count=5000 2>/dev/null | "$@"`, "sh"}
	if _, err := remote.Connect(ctx, c); err == nil {
		t.Fatal("connected")
	}
	if left, _ := filepath.Glob(home + "/.cache/test-agent/agents/*/*"); len(left) > 0 {
		t.Fatalf("left behind: %v", left)
	}
	var racing sync.WaitGroup
	for range 3 {
		racing.Go(func() {
			conn, err := remote.Connect(ctx, inShell(home))
			if err != nil {
				t.Error(err)
				return
			}
			_ = conn.Close()
		})
	}
	racing.Wait()
}

func TestCancellingEndsACommandThatIsStillQueued(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pid int
	c := inShell(t.TempDir())
	c.Command = []string{"sh", "-c", "echo $$ >&2; exec sleep 600"}
	c.Report = func(e remote.Event) {
		if e.Line != "" {
			pid, _ = strconv.Atoi(e.Line)
			cancel()
		}
	}
	if _, err := remote.Connect(ctx, c); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if syscall.Kill(pid, 0) == nil {
		t.Error("the command lives on")
	}
}

func TestALostLinkSaysWhyAndTheNextCallReconnects(t *testing.T) {
	t.Parallel()
	box := remotetest.StartSSHD(t)
	client := surface.NewClient(remote.Dialer(config("PATH=" + box.Path())))
	defer client.Close()
	first, err := about.Call(t.Context(), client, struct{}{})
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(box.Clients()[0], syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	for status := range client.WatchStatus(t.Context()) {
		if status.State == surface.Disconnected {
			if !strings.Contains(status.Err.Error(), "ssh ended with signal: killed") {
				t.Errorf("cause: %v", status.Err)
			}
			break
		}
	}
	if second, err := about.Call(t.Context(), client, struct{}{}); err != nil || second.PID == first.PID {
		t.Errorf("second agent: %v, %v", second.PID, err)
	}
}

func TestThroughSrunTheCallersVariablesStayBehind(t *testing.T) {
	t.Parallel()
	cluster := remotetest.StartSlurm(t)
	c := inShell(t.TempDir(), cluster.Env, "MY_SECRET=hunter2")
	c.Command = []string{"srun", "--unbuffered"}
	me, _ := describe(t, c)
	if _, leaked := me.Env["MY_SECRET"]; leaked || me.Env["SLURM_JOB_ID"] == "" {
		t.Errorf("environment: %v", me.Env)
	}
}

func TestAHostNameIsNeverAnOption(t *testing.T) {
	for _, name := range []string{
		"ci-1", "nix@ci-2.example.net", "me@corp@box", "ssh://me@box:2222", "::1", "ssh://[::1]:22", "10.0.0.1",
	} {
		if err := remote.CheckHost(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{
		"", "-v", "-oProxyCommand=true", "me@-v", "ssh://-v", "ssh://[-v]", "a b",
		"a\n", "a;b", "$(a)", "me@", "@box", "box:22", "ssh://",
	} {
		if remote.CheckHost(name) == nil {
			t.Errorf("%q passes", name)
		}
	}
	c := config("PATH=")
	c.Host = "-v"
	fault(t, c, true, "starts like an option")
}
