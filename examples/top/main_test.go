package main

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/examples/top/monitor"
	"github.com/odu-ci/odu/surfacedaemon"
)

// A user has a home of their own, and so a daemon of their own.
type user struct {
	exampletest.Program
	home surfacedaemon.Home
}

func (u user) daemon(t *testing.T) (pid int, running bool) {
	pid, running, err := u.home.Holder()
	exampletest.Check(t, err)
	return pid, running
}

func TestTop(t *testing.T) {
	path := exampletest.Build(t, "top").Path
	for name, test := range map[string]func(*testing.T, user){
		"Readme":                                    func(_ *testing.T, u user) { u.FollowReadme() },
		"KillReachesOneProcess":                     killReachesOneProcess,
		"ThePageStopsAProcess":                      thePageStopsAProcess,
		"LessonTheMCPBridgeOutlivesItsDaemon":       theBridgeOutlivesItsDaemon,
		"LessonADaemonDoesNotOutliveItsDeletedHome": aDaemonDoesNotOutliveItsHome,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			home, err := surfacedaemon.OpenHome(filepath.Join(dir, ".local/state/surface-top"))
			exampletest.Check(t, err)
			u := user{exampletest.At(t, path, "HOME="+dir), home}
			t.Cleanup(func() { u.Run("stop") })
			test(t, u)
		})
	}
}

func killReachesOneProcess(t *testing.T, u user) {
	pid, ended := exampletest.Sleeper(t)
	exampletest.Contains(t, u.Run("keys", "processes"), `"`+pid+`"`)
	u.Run("proc_kill", pid)
	exampletest.Contains(t, ended(), "terminated")
	u.Await(`"present":false`, "get", "processes", pid)

	for _, many := range []string{`{"pid":0}`, `{"pid":-1}`, `{"pid":4294967295}`} {
		if monitor.Kill.Validate([]byte(many)) == nil {
			t.Errorf("%s is accepted", many)
		}
	}
}

func thePageStopsAProcess(t *testing.T, u user) {
	tsx, chromium := exampletest.NodeTool(t, "tsx"), exampletest.Tool(t, "chromium", "chromium-browser", "google-chrome")
	pid, ended := exampletest.Sleeper(t)
	exampletest.At(t, tsx).Run("page/visit.ts", chromium, u.Run("web"), pid)
	exampletest.Contains(t, ended(), "terminated")
}

func theBridgeOutlivesItsDaemon(t *testing.T, u user) {
	session := u.MCP("mcp")
	busiest := func() error {
		text, err := exampletest.CallTool(t.Context(), session, "busiest", map[string]int{"count": 2})
		var answer struct{ Value []monitor.Process }
		if err == nil && (json.Unmarshal([]byte(text), &answer) != nil || len(answer.Value) != 2) {
			t.Errorf("the answer is %s", text)
		}
		return err
	}
	exampletest.Check(t, busiest())
	first, _ := u.daemon(t)
	u.Run("stop")
	if err := busiest(); err != nil { // it may have been sent before the bridge saw the link end
		exampletest.Contains(t, err.Error(), "Transport")
		exampletest.Check(t, busiest())
	}
	if second, running := u.daemon(t); !running || second == first {
		t.Errorf("the daemon was %d and is %d", first, second)
	}
}

func aDaemonDoesNotOutliveItsHome(t *testing.T, u user) {
	addr := strings.TrimPrefix(u.Run("web"), "http://")
	exampletest.Check(t, os.RemoveAll(u.home.Dir))
	exampletest.Eventually(t, "the daemon to free its port", func() bool {
		l, err := net.Listen("tcp", addr)
		return err == nil && l.Close() == nil
	})
}
