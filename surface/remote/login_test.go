package remote_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/surface/remote"
	"github.com/odu-ci/odu/surface/remote/remotetest"
)

func TestAProfileThatReplacesItsShellStillWorksOrIsNamed(t *testing.T) {
	t.Parallel()
	box := remotetest.StartSSHD(t)
	home := t.TempDir()
	for _, shell := range []string{"fish", "zsh -l", "dash"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(shell)[0]); err != nil && os.Getenv("CI") != "true" {
				t.Skipf("%s is not installed", shell)
			}
			write(t, filepath.Join(box.Home, ".bash_profile"), "export BEFORE=yes; exec "+shell)
			write(t, filepath.Join(box.Home, ".zprofile"), "export BEFORE=yes") // if the login's own shell is zsh
			if me, _ := describe(t, config("PATH="+box.Path())); me.Env["BEFORE"] != "yes" {
				t.Errorf("environment: %v", me.Env)
			}
		})
	}
	for _, line := range []string{"exit", "exec false", "exec no-such-shell"} {
		write(t, filepath.Join(home, ".profile"), line)
		fault(t, inShell(home), true, "~/.profile")
		if _, err := remote.Connect(t.Context(), inShell(home)); strings.Contains(err.Error(), "CGO") {
			t.Errorf("after %q: %v", line, err)
		}
	}
}

func TestOnlyAnAgentThatCannotBeLoadedIsBlamedOnItsBuild(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	dynamic := filepath.Join(home, "dynamic")
	write(t, dynamic, "#!/no/such/loader\n")
	c := inShell(home)
	c.Agent.Find = func(remote.Platform) (remote.Binary, error) { return remote.Binary{Path: dynamic}, nil }
	fault(t, c, true, "CGO_ENABLED=0")
}

func TestARefusedLoginSaysWhatBecameOfTheSSHAgent(t *testing.T) {
	t.Parallel()
	box := remotetest.StartSSHD(t)
	write(t, box.AuthorizedKeys, "")
	fault(t, config("PATH="+box.Path()), true, "SSH_AUTH_SOCK is not set")
	fault(t, config("PATH="+box.Path(), "SSH_AUTH_SOCK="+box.Home+"/agent"), true, box.Home+"/agent, which is gone")
}

func TestAJobKeepsItsOwnValuesAndNoneOfTheCallers(t *testing.T) {
	t.Parallel()
	cluster := remotetest.StartSlurm(t)
	home := t.TempDir()
	prolog := filepath.Join(home, "prolog")
	write(t, prolog, "#!/bin/sh\necho export CUDA_VISIBLE_DEVICES=0\n"+
		"echo export TMPDIR=$HOME; echo export SCRATCH=job\n")
	callers := []string{"TMPDIR=/tmp", "SCRATCH=mine", "ODD=it's \"two\"\nlines $x\n", "EMPTY="}
	c := inShell(home, append(callers, cluster.Env, "CUDA_VISIBLE_DEVICES=0", "HIP_VISIBLE_DEVICES=1")...)
	c.Command = []string{"srun", "--unbuffered", "--task-prolog", prolog}
	me, _ := describe(t, c)
	for name, want := range map[string]string{"CUDA_VISIBLE_DEVICES": "0", "TMPDIR": home, "SCRATCH": "job"} {
		if me.Env[name] != want {
			t.Errorf("%s is %q, want %q", name, me.Env[name], want)
		}
	}
	for _, name := range []string{"ODD", "EMPTY", "HIP_VISIBLE_DEVICES", "SURFACE_REMOTE_FORWARDED"} {
		if value, leaked := me.Env[name]; leaked {
			t.Errorf("%s is %q", name, value)
		}
	}
}
