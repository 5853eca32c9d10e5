package console_test

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surface"
)

func TestResultsSurviveARestartAndAKillGivesLost(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.gives("{ small: 1 }", `{"small":1}`)
	large := s.run("'x'.repeat(100_000)")
	if !large.Large || large.Data != nil || large.DataBytes != 100_002 {
		t.Fatalf("a large result is %+v", large)
	}
	code, gate := s.held()
	request := s.input(code, 0)
	if e := odutest.Call(s.World, api.ScriptRun, request); e.Status != api.ScriptRunning || e.Offset != 3 {
		t.Fatalf("at its deadline the script is %+v", e)
	}
	gate.Reached(1)

	s.Signal(syscall.SIGKILL, "__service")
	odutest.Eventually(t, "the console's processes end with the service", func() bool {
		return len(s.Processes("__console-script"))+len(s.Processes("__console-checker")) == 0
	})
	if e := s.read(3); e.Status != api.ScriptLost || e.Code != code {
		t.Errorf("after the kill the script is %+v", e)
	}
	if e := odutest.Call(s.World, api.ScriptRun, request); e.Status != api.ScriptLost || !e.Replayed || e.Offset != 3 {
		t.Errorf("its repeat gave %+v", e)
	}
	s.gives("[results[1].data.small, (await results[0].load()).length, "+
		"results.byOffset(1).data, (await odu.run_list({})).total]",
		`[1,100000,{"small":1},1]`)

	// An orderly stop loses a script too, and keeps what it printed.
	stopped := odutest.Call(s.World, api.ScriptRun, s.input(code, 0))
	gate.Reached(2)
	s.Exits(0, s.Dir, "web", "--stop")
	if e := s.read(stopped.Offset); e.Status != api.ScriptLost || len(e.Console) != 1 {
		t.Errorf("after the stop the script is %+v", e)
	}
	gate.Open()
	s.Quiet()
}

func TestACrashAroundTheReceiptNeverRunsAScriptTwice(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	for i, step := range []struct {
		point string
		want  api.ScriptStatus
	}{{"receipt.acted", api.ScriptLost}, {"receipt.answered", api.ScriptLost}, {"receipt.begun", api.ScriptSucceeded}} {
		crashed := s.CrashAt(step.point)
		if e := s.run("1"); !crashed() || e.Status != step.want || e.Offset != i+1 {
			t.Errorf("after a crash at %s (%v) the repeat gave %+v", step.point, crashed(), e)
		}
	}
}

func TestASessionIsSharedAndPruned(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	next, stop := iter.Pull2(api.Scripts.Watch(s.Context(), s.Dial(), api.ScriptsInput{Session: s.name}))
	defer stop()
	until := func(done func(api.ScriptsFrame) bool) {
		t.Helper()
		for {
			frame, err, _ := next()
			if odutest.Check(t, err); done(frame) {
				return
			}
		}
	}
	sees := func(offset int, status api.ScriptStatus) {
		t.Helper()
		until(func(f api.ScriptsFrame) bool {
			return len(f.Entries) > 0 && f.Entries[len(f.Entries)-1].Offset == offset &&
				f.Entries[len(f.Entries)-1].Status == status
		})
	}
	until(func(f api.ScriptsFrame) bool { return f.Snapshot })
	odutest.Call(s.World, api.ScriptHelp, api.ScriptGuideInput{})
	odutest.Call(s.World, api.ScriptList, api.ScriptListInput{})
	dir := filepath.Join(s.State, "console")
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("looking stored something: %v", err)
	}

	first := s.input("Math.random()", odutest.Patience.Milliseconds())
	one := odutest.Call(s.World, api.ScriptRun, first)
	sees(1, api.ScriptSucceeded)
	first.DeadlineMs = nil
	if again := odutest.Call(s.World, api.ScriptRun, first); !again.Replayed || string(again.Data) != string(one.Data) {
		t.Errorf("the repeat of %+v gave %+v", one, again)
	}
	other := first
	other.Code = "2"
	odutest.Refused(s.World, api.RequestConflict, api.ScriptRun, other)
	odutest.Refused(s.World, api.BadInput, api.ScriptRead, api.ScriptReadInput{Session: s.name, Offset: 9})
	odutest.Refused(s.World, api.BadInput, api.ScriptRead, api.ScriptReadInput{Session: "../runs", Offset: 1})

	for n := 2; n <= 21; n++ {
		s.gives(fmt.Sprint(n), fmt.Sprint(n))
	}
	s.fails("results.byOffset(1)", api.ScriptThrew, "not among the retained results")
	s.gives("[results.length, results[0].data, results.byOffset(2).data]", "[20,21,2]")
	s.Write(filepath.Join(dir, s.name, "23.json"), "{ torn")
	s.gives("results[0].data", "21")
	if e := s.read(23); e.Error == nil || !strings.Contains(e.Error.Message, "cannot be read") {
		t.Errorf("a damaged entry is %+v", e)
	}

	code, gate := s.held()
	held := odutest.Call(s.World, api.ScriptRun, s.input(code, 0))
	sees(held.Offset, api.ScriptRunning)
	gate.Reached(1)
	s.Exits(0, s.Dir, "history", "prune", "--days", "0")
	until(func(f api.ScriptsFrame) bool { return f.Snapshot && len(f.Entries) == 1 })
	odutest.Refused(s.World, api.Expired, api.ScriptRun, first)

	e := odutest.Call(s.World, api.ScriptCancel, api.ScriptCancelInput{Session: s.name, Offset: held.Offset})
	if e.Status != api.ScriptCancelled {
		t.Errorf("the cancelled script is %+v", e)
	}
	sees(held.Offset, api.ScriptCancelled)
	s.Exits(0, s.Dir, "history", "prune", "--days", "0")
	if left := odutest.Call(s.World, api.ScriptList, api.ScriptListInput{}); left.Total != 0 {
		t.Errorf("pruning left %+v", left)
	}

	// The run is still held, so these all wait.
	wait := "await odu.run_wait({ runId: (await odu.run_list({})).rows[0].runId, deadlineMs: 600000 })"
	for range 8 {
		odutest.Call(s.World, api.ScriptRun, s.input(wait, 0))
	}
	if _, err := api.ScriptRun.Call(s.Context(), s.Client(), s.input(wait, 0)); err == nil ||
		surface.Classify(err).Code != surface.CodeLimit {
		t.Errorf("a ninth script at once gave %v", err)
	}
	gate.Open()
	s.Quiet()
}
