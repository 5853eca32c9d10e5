package service_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surfacedaemon/daemontest"
)

// familyOf lists a process, its session and all its descendants.
func familyOf(t *testing.T, root int) []int {
	table, err := exec.Command("ps", "-e", "-o", "pid=,ppid=,sess=").Output()
	odutest.Check(t, err)
	family, in := []int{root}, map[int]bool{root: true}
	for known := 0; known < len(family); {
		known = len(family)
		for line := range strings.Lines(string(table)) {
			var pid, parent, session int
			if _, err := fmt.Sscan(line, &pid, &parent, &session); err == nil && !in[pid] &&
				(in[parent] || session == root) {
				family, in[pid] = append(family, pid), true
			}
		}
	}
	return family
}

func TestKillingTheCallersWholeTreeEndsNeitherServiceNorRun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	held := w.Gate("held")
	repo := w.Justfile(heldJustfile)
	editor := w.Command(repo.Dir, "sh", "-c", "odu run; sleep 600")
	editor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	odutest.Check(t, editor.Start())
	held.Reached(1)
	pid := theService(w)
	for _, member := range familyOf(t, editor.Process.Pid) {
		_ = syscall.Kill(member, syscall.SIGKILL)
	}
	_ = editor.Wait()
	held.Open()
	w.Exits(0, repo.Dir, "wait", "--settle")
	if theService(w) != pid || len(w.Marks()) != 1 {
		t.Errorf("the service was replaced, or the recipe ran again: %v", w.Marks())
	}
}

func TestRestartingASystemdUnitEndsNeitherServiceNorRun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	manager := daemontest.StartSystemd(t)
	just, err := exec.LookPath("just")
	odutest.Check(t, err)
	manager.Install(t, "just", just)
	manager.Install(t, "odu", odutest.Binary(t))
	in := func(name string) string { return filepath.Join(manager.Home, name) }
	// The manager's user is not the world's, and takes only its port and its GitHub.
	w.Write(in("bin/user"), fmt.Sprintf("#!/bin/sh\ncd %s/repo && PATH=%[1]s/bin:$PATH "+
		"ODU_WEB_ORIGIN=%s ODU_GITHUB_API=%s GORACE=atexit_sleep_ms=0 exec \"$@\"\n",
		manager.Home, w.Origin, w.Env.Get("ODU_GITHUB_API")))
	manager.Run(t, "sh", "-ec", `mkfifo gate; git init -q repo; cd repo
		printf 'ci:\n    echo $$ >>~/ran; read x <~/gate\n' >justfile
		git add .; git -c user.name=Tester -c user.email=tester@example.invalid commit -qm first`)
	user := func(argv ...string) string { return manager.Run(t, append([]string{"user"}, argv...)...) }
	lines := func(name string) []string {
		text, _ := os.ReadFile(in(name))
		return strings.Fields(string(text))
	}
	await := func(name string, n int) {
		odutest.Eventually(t, fmt.Sprint(name, " has ", n, " lines"), func() bool { return len(lines(name)) >= n })
	}
	service := func() string { return user("odu", "surface", "--origin", w.Origin, "get", "service") }
	finish := func(runs int) {
		t.Helper()
		// Opening the pipe would wait for ever if the recipe were dead.
		pid, _ := strconv.Atoi(lines("ran")[runs-1])
		odutest.Check(t, syscall.Kill(pid, 0))
		manager.Run(t, "sh", "-c", "echo >gate")
		user("odu", "wait", "--settle")
		if len(lines("ran")) != runs {
			t.Errorf("the recipe ran %d times", len(lines("ran")))
		}
	}

	// An editor's unit starts both the service and a run.
	w.Write(in("bin/editor"), "#!/bin/sh\n[ -e ~/edited ] || odu run --detach\necho $$ >>~/edited\nexec sleep 600\n")
	user("systemd-run", "--user", "--unit=editor", in("bin/user"), "editor")
	await("edited", 1)
	await("ran", 1)
	before := service()
	user("systemctl", "--user", "restart", "editor")
	await("edited", 2)
	if after := service(); after != before {
		t.Errorf("the service was %s and is %s", before, after)
	}
	finish(1)
	user("odu", "web", "--stop")

	// The service is itself a unit.
	user("systemd-run", "--user", "--unit=odu", "--property=StandardOutput=append:"+in("served"),
		"--property=StandardError=null",
		in("bin/user"), "odu", "web", "--foreground")
	await("served", 1)
	user("odu", "run", "--detach")
	await("ran", 2)
	user("systemctl", "--user", "restart", "odu")
	await("served", 2)
	finish(2)
}

// nextBuild is odu with a later minor version of the protocol, so it serves
// this build's commands but cannot use this build's service.
func nextBuild(t *testing.T) string {
	source := filepath.Join(odutest.Root(), "odu", "api", "doc.go")
	text, err := os.ReadFile(source)
	odutest.Check(t, err)
	dir := filepath.Join(odutest.Root(), ".tools", "next-build")
	patched := strings.Replace(string(text), strconv.Quote(api.ProtocolVersion), strconv.Quote(api.ProtocolVersion+"9"),
		1)
	odutest.Check(t, os.MkdirAll(dir, 0o755))
	odutest.Check(t, os.WriteFile(dir+"/patched", []byte(patched), 0o644))
	odutest.Check(t, os.WriteFile(dir+"/overlay.json",
		fmt.Appendf(nil, `{"Replace": {%q: %q}}`, source, dir+"/patched"), 0o644))
	path, err := odutest.Build("-overlay=" + dir + "/overlay.json")
	odutest.Check(t, err)
	return path
}

// watcher runs odu in the background. Its output so far is in a file.
func watcher(w *odutest.World, dir string, args ...string) (output func() string, end func() error) {
	file, err := os.CreateTemp(w.Dir, "output")
	odutest.Check(w.T, err)
	defer file.Close()
	cmd := w.Command(dir, "odu", args...)
	cmd.Stdout = file
	odutest.Check(w.T, cmd.Start())
	return func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}, cmd.Wait
}

func TestTwoBuildsAcrossAnUpgradeWithALiveRun(t *testing.T) {
	t.Parallel()
	w, next := odutest.New(t), nextBuild(t)
	held := w.Gate("held")
	repo := w.Justfile(heldJustfile)
	progress, ran := watcher(w, repo.Dir, "run")
	held.Reached(1)
	old := theService(w)
	verdict, waited := watcher(w, repo.Dir, "wait", "--settle", "-o", "json")
	log, followed := watcher(w, repo.Dir, "logs", "-f", "ci")
	odutest.Eventually(t, "the log is followed", func() bool { return log() == "before\n" })

	for _, args := range [][]string{{"web"}, {"status"}, {"surface", "run_list"}} {
		refusal := w.Run(w.Command(repo.Dir, next, args...))
		odutest.Says(t, refusal.Stderr, "incompatible", "odu web --upgrade")
		if refusal.Code == 0 ||
			theService(w) != old {
			t.Fatalf("%s: %v", args, refusal)
		}
	}
	upgrade := w.Run(w.Command(repo.Dir, next, "web", "--upgrade"))
	if upgrade.Code != 0 || upgrade.Stdout != w.Origin+"\n" {
		t.Fatal(upgrade)
	}
	upgraded := theService(w)
	for _, args := range [][]string{{"web"}, {"status"}} {
		odutest.Says(t, w.Exits(0, repo.Dir, args...).Stderr, "another build", "odu web --upgrade")
	}
	if upgraded == old || theService(w) != upgraded {
		t.Fatalf("the service was %d, then %d, and is %d", old, upgraded, theService(w))
	}

	// The new service also steers the old build's coordinator.
	run := odutest.Call(w, api.RunList, api.ListInput{}).Rows[0].RunID
	cancel := api.CancelInput{RunID: run, Request: odutest.Request(),
		Scope: api.CancelScope{Kind: api.CancelNode, Node: api.SetupName}}
	if got := odutest.Call(w, api.RunCancel, cancel); got.Effective != api.Nothing {
		t.Errorf("%+v", got)
	}
	held.Open()
	for _, end := range []func() error{ran, waited, followed} {
		odutest.Check(t, end())
	}
	if odutest.Says(t, verdict(), `"passed"`); log() != "before\nafter\n" || len(w.Marks()) != 1 {
		t.Errorf("log %q, marks %v, progress:\n%s", log(), w.Marks(), progress())
	}
}

func TestReplacingTheBinaryOnDiskBreaksNoRun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	installed := filepath.Join(w.Bin, "odu")
	odutest.Check(t, os.Remove(installed))
	odutest.Check(t, exec.Command("install", "-m", "755", odutest.Binary(t), installed).Run())
	w.Hosts(fmt.Sprintf(`{%q: {"host": "localhost", "slots": 1}}`, odutest.Platform))
	held := w.Gate("held")
	live := w.Justfile(heldJustfile).Start(api.StartInput{}).RunID
	held.Reached(1)
	queued := w.Justfile("ci:\n    true").Start(api.StartInput{}).RunID
	queuedAt(w, queued, 1)

	odutest.Check(t, os.Remove(installed))
	w.Script("odu", "mark wrong binary; exit 9")
	held.Open()
	passes(w, live)
	passes(w, queued)
	passes(w, w.Retry(live, "ci").EffectiveRun)
	if marks := strings.Join(w.Marks(), ","); marks != "ran,ran" {
		t.Error(marks)
	}
}
