// Package service_test follows the per-user service through the real binary: who may reach
// it, what it and its runs survive, and how several runs share one machine.
package service_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacedaemon"
)

const heldJustfile = `
	ci:
	    @mark ran; echo before; gate held; echo after`

func passes(w *odutest.World, run string) {
	w.T.Helper()
	if final := w.Settle(run); !final.Passed {
		w.T.Fatalf("the run did not pass: %+v", final)
	}
}

// theService is the process id of the one service that there must be.
func theService(w *odutest.World) int {
	w.T.Helper()
	var found []odutest.Process
	// A process that the service has forked looks the same until it runs its own program.
	odutest.Eventually(w.T, "there is one service", func() bool {
		found = w.Processes("__service")
		return len(found) == 1
	})
	return found[0].PID
}

func TestTwentyLaunchersLeaveOneServiceThatOutlivesTheirShells(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	start := w.Gate("start")
	var shells []*exec.Cmd
	for range 20 {
		shell := w.Command(w.Dir, "sh", "-c", `gate start; mark "$(odu web 2>&1)"; exec sleep 600`)
		shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		odutest.Check(t, shell.Start())
		shells = append(shells, shell)
	}
	start.Reached(20)
	start.Open()
	odutest.Eventually(t, "all have answered", func() bool { return len(w.Marks()) >= 20 })
	pid := theService(w)
	for _, shell := range shells {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGHUP)
		_ = shell.Wait()
	}
	if got := strings.Join(w.Marks(), " ") + " "; got != strings.Repeat(w.Origin+" ", 20) {
		t.Errorf("they printed %s", got)
	}
	odutest.Says(t, w.Exits(0, w.Dir, "surface", "--origin", w.Origin, "get", "service", "--json").Stdout,
		fmt.Sprintf(`"pid":%d`, pid), `"ready"`)

	odutest.Says(t, w.Exits(0, w.Dir, "web", "--stop").Stdout, "Stopped")
	odutest.Says(t, w.Exits(0, w.Dir, "web", "--stop").Stdout, "not running")
	w.Exits(3, w.Dir, "surface", "--origin", w.Origin, "get", "service")
}

func TestAnotherProgramOnThePortIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter,
		r *http.Request) {
		t.Errorf("it was sent %s", r.URL)
	}))
	defer other.Close()
	w.Setenv("ODU_WEB_ORIGIN", other.URL)
	repo := w.Justfile("ci:\n    mark ran")
	for _, args := range [][]string{{"web"}, {"web", "--upgrade"}, {"web", "--foreground"}, {"run"}} {
		result := w.Odu(repo.Dir, args...)
		if odutest.Says(t, result.Stderr, other.URL, "in use by another program", "ODU_WEB_ORIGIN"); result.Code == 0 ||
			result.Stdout != "" {
			t.Errorf("%s: %v", args, result)
		}
	}
	odutest.Eventually(t, "no service is left on any port", func() bool { return len(w.Processes()) == 0 })
	w.Exits(0, repo.Dir, "run", "--no-service")
}

func TestAStateFolderTooLongForASocket(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Setenv("ODU_STATE_DIR", filepath.Join(w.Dir, strings.Repeat("s", 120)))
	w.Hosts(fmt.Sprintf(`{%q: {"host": "localhost", "slots": 1}}`, odutest.Platform))
	held := w.Gate("held")
	first := w.Justfile(heldJustfile).Start(api.StartInput{}).RunID
	held.Reached(1)
	repo := w.Justfile("ci:\n    true")
	second := repo.Start(api.StartInput{}).RunID
	queuedAt(w, second, 1)
	w.Cancel(first)
	passes(w, second)
	odutest.Says(t, w.Exits(0, repo.Dir, "lease").Stdout, "held")
	odutest.Says(t, w.Exits(0, repo.Dir, "release").Stdout, "Released")
}

func TestForeignHostsAndOriginsAreRefusedOnEveryRoute(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Setenv("ODU_WEB_ALLOWED_ORIGINS", "https://ci.example.net, https://odu.example.net")
	w.Exits(0, w.Dir, "web")
	status := func(path, host, origin string) int {
		request, err := http.NewRequestWithContext(w.Context(), "GET", w.Origin+path, nil)
		odutest.Check(t, err)
		request.Host, request.Close = host, true
		if origin != "" {
			request.Header.Set("Origin", origin)
		}
		answer, err := http.DefaultTransport.RoundTrip(request)
		odutest.Check(t, err)
		defer answer.Body.Close()
		return answer.StatusCode
	}
	for _, path := range []string{"/", "/runs/x", "/rpc/ws", "/mcp"} {
		host, origin := status(path, "other.example", ""), status(path, "", "http://other.example")
		if host != 421 || origin != 403 {
			t.Errorf("%s: %d for a foreign Host, %d for a foreign Origin", path, host, origin)
		}
		own, proxied := status(path, "", w.Origin), status(path, "odu.example.net", "https://odu.example.net")
		if own == 403 || own == 421 || proxied != own {
			t.Errorf("%s: %d for its own page, %d through the allowed proxy", path, own, proxied)
		}
	}
}

func TestPrivateMembersCannotBeCalledOverThePort(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	odutest.Call(w, api.CatalogPrune, api.PruneInput{DryRun: true})
	pid := theService(w)
	client := surface.NewClient(surfaceapp.Dial(w.Origin))
	defer client.Close()
	_, err := api.RunList.Call(w.Context(), client, api.ListInput{})
	odutest.Check(t, err)
	_, prune := api.CatalogPrune.Call(w.Context(), client, api.PruneInput{DryRun: true})
	_, imported := api.CatalogImport.Call(w.Context(), client, api.ImportInput{Checkout: w.Dir})
	for _, err := range []error{prune, imported, surfacedaemon.AskDrain(w.Context(), client)} {
		odutest.Says(t, strings.ToLower(fmt.Sprint(err)), "unknown")
	}
	if theService(w) != pid {
		t.Error("the service was replaced")
	}
}

func TestAnotherUserIsRefusedUnlessLoopbackIsTrusted(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("acting as another user needs root")
	}
	w := odutest.New(t)
	w.Exits(0, w.Dir, "web")
	theirs := filepath.Join(w.Dir, "their-odu")
	odutest.Check(t, exec.Command("install", "-m", "755", odutest.Binary(t), theirs).Run())
	odutest.Check(t, os.Chmod(w.Dir, 0o755))
	asNobody := func(args ...string) odutest.Result {
		cmd := w.Command("/", theirs, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		return w.Run(cmd)
	}
	overPort := []string{"surface", "--origin", w.Origin, "run_list"}
	for want, args := range map[string][]string{"belongs to another user": overPort,
		"permission denied": {"surface", "run_list"}} {
		result := asNobody(args...)
		if odutest.Says(t, result.Stderr, want); result.Code != 3 {
			t.Error(result)
		}
	}
	w.Setenv("ODU_WEB_TRUST_LOOPBACK", "1")
	w.Exits(0, w.Dir, "web", "--upgrade")
	if result := asNobody(overPort...); result.Code != 0 {
		t.Error(result)
	}
}

func TestAMistypedSettingIsNamedAndStopsNoService(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Exits(0, w.Dir, "web")
	pid := theService(w)
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(w.Origin, "http://"))
	for _, setting := range []string{
		"ODU_WEB_ORIGIN=127.0.0.1:" + port, "ODU_WEB_ORIGIN=http://0.0.0.0:" + port,
		"ODU_WEB_ORIGIN=http://localhost:99999",
		"ODU_WEB_ALLOWED_ORIGINS=*", "ODU_WEB_ALLOWED_ORIGINS=ci.example.net",
	} {
		result := w.Run(w.Command(w.Dir, "env", setting, "odu", "web", "--upgrade"))
		name, _, _ := strings.Cut(setting, "=")
		if odutest.Says(t, result.Stderr, name); result.Code == 0 || theService(w) != pid {
			t.Errorf("%s: %v", setting, result)
		}
	}
}
