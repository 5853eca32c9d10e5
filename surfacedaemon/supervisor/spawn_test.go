package supervisor_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/surfacedaemon/daemontest"
	"github.com/odu-ci/odu/surfacedaemon/supervisor"
)

func TestASpawnedProcessGetsItsSpecAndNoParent(t *testing.T) {
	for _, name := range []string{"this system's detacher", "the shell"} {
		t.Run(name, func(t *testing.T) {
			if name == "the shell" {
				supervisor.UseShellDetacher(t)
			}
			t.Setenv("CALLERS_SECRET", "x")
			dir, _ := filepath.EvalSymlinks(t.TempDir())
			report, reporter, _ := os.Pipe()
			defer report.Close()
			proceed, release, _ := os.Pipe()
			defer proceed.Close()
			err := supervisor.Spawn(t.Context(), supervisor.Spec{
				Path:  "/bin/sh",
				Dir:   dir,
				Log:   dir + "/log",
				Env:   []string{"GIVEN=yes", "PATH=/usr/bin:/bin"},
				Files: []*os.File{reporter, proceed},
				Args: []string{"-c", `read x <&4; echo logged >&2; sh -c 'kill -INT $$; echo ignores SIGINT' >&3
					echo "$1|$GIVEN|$CALLERS_SECRET|$(pwd)|$(ps -o ppid= -p $$)|$(ps -o pgid= -p $$)" >&3`, "sh", "it's $$ ${HOME}"},
			})
			_, _ = reporter.Close(), release.Close()
			if err != nil {
				t.Fatal(err)
			}
			text, _ := io.ReadAll(report)
			got := strings.Split(string(text), "|")
			if len(got) != 6 || strings.Join(got[:4], "|") != "it's $$ ${HOME}|yes||"+dir {
				t.Fatalf("it saw %q", text)
			}
			if strings.TrimSpace(got[4]) == strconv.Itoa(os.Getpid()) ||
				strings.TrimSpace(got[5]) == strconv.Itoa(syscall.Getpgrp()) {
				t.Errorf("still ours: parent %s, group %s", got[4], got[5])
			}
			if log, _ := os.ReadFile(dir + "/log"); !strings.Contains(string(log), "logged") {
				t.Errorf("log: %q", log)
			}
		})
	}
}

func TestSpawnRefusesWhatCannotRun(t *testing.T) {
	for want, spec := range map[string]supervisor.Spec{
		"must be absolute": {Path: "sh"},
		"/no/such/program": {Path: "/no/such/program"},
		"/no/such/folder":  {Path: "/bin/sh", Dir: "/no/such/folder"},
	} {
		if err := supervisor.Spawn(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

// pidIn waits for a process to write its id.
func pidIn(t *testing.T, path string) (pid int) {
	t.Helper()
	eventually(t, path+" is written", func() bool {
		text, _ := os.ReadFile(path)
		_, err := fmt.Sscanf(string(text), "%d\n", &pid)
		return err == nil
	})
	return pid
}

func alive(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func TestAPipeThatTheCallerInheritedIsNotKeptOpen(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	reader, inherited, _ := os.Pipe()
	defer reader.Close()
	cmd := exec.Command(self, "spawn", "/bin/sh", "-c", "echo $$ >pid; exec sleep 120")
	cmd.Dir, cmd.ExtraFiles = t.TempDir(), []*os.File{nil, nil, nil, nil, inherited}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	_ = inherited.Close()
	pid := pidIn(t, cmd.Dir+"/pid")
	_, _ = io.ReadAll(reader)
	if !alive(pid) {
		t.Fatal("the pipe ended only with the process")
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}

func TestASpawnedProcessSurvivesItsSystemdUnit(t *testing.T) {
	t.Parallel()
	manager := daemontest.StartSystemd(t)
	self, _ := os.Executable()
	manager.Install(t, "spawner", self)
	script := `export KEPT=secret
setsid sh -c 'echo $$ >detached; exec sleep 600' &
bin/spawner spawn /bin/sh -c 'echo "$KEPT $1" >saw; echo $$ >spawned; exec sleep 600' sh '${HOME} $$'
exec sleep 600`
	if err := os.WriteFile(manager.Home+"/unit.sh", []byte(script), 0o644); err != nil {
		t.Fatal(err)
	}
	manager.Run(t, "systemd-run", "--user", "--unit=editor", "--same-dir", "/bin/sh", "unit.sh")
	detached, spawned := pidIn(t, manager.Home+"/detached"), pidIn(t, manager.Home+"/spawned")
	manager.Run(t, "systemctl", "--user", "stop", "editor")
	eventually(t, "the merely detached process dies with the unit", func() bool { return !alive(detached) })
	if log, _ := os.ReadFile(manager.Home + "/spawn.log"); !alive(spawned) {
		t.Fatalf("the spawned process died too: %s", log)
	}
	if saw, _ := os.ReadFile(manager.Home + "/saw"); string(saw) != "secret ${HOME} $$\n" {
		t.Errorf("it saw %q", saw)
	}
	unit := manager.Run(t, "systemctl", "--user", "show", "my-test-*")
	if !strings.Contains(unit, "ActiveState=active") || strings.Contains(unit, "secret") {
		t.Errorf("its scope: %s", unit)
	}
}

func TestWhichCgroupsAreUnits(t *testing.T) {
	for cgroups, want := range map[string]bool{
		"0::/\n": false,
		"0::/user.slice/user-1000.slice/session-3.scope\n":                              false,
		"0::/user.slice/user-1000.slice/user@1000.service/app.slice/app-code-1.scope\n": true,
		"4:memory:/\n1:name=systemd:/system.slice/agent.service\n":                      true,
	} {
		if supervisor.InUnit(cgroups) != want {
			t.Errorf("%q: want %v", cgroups, want)
		}
	}
}
