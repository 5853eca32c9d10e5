// Package console_test runs scripts through the real service.
package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// session is one console of a user's.
type session struct {
	*odutest.World
	name string
}

func newSession(t *testing.T) session { return session{odutest.New(t), "main"} }

func (s session) input(code string, deadlineMs int64) api.ScriptInput {
	return api.ScriptInput{Code: code, Session: s.name, RequestID: odutest.Request().RequestID, DeadlineMs: &deadlineMs}
}

// run runs a script to its end.
func (s session) run(code string) api.ScriptEntry {
	s.T.Helper()
	return odutest.Call(s.World, api.ScriptRun, s.input(code, odutest.Patience.Milliseconds()))
}

func (s session) gives(code, want string) {
	s.T.Helper()
	if e := s.run(code); e.Status != api.ScriptSucceeded || string(e.Data) != want {
		s.T.Errorf("%.200q: %s with %.500s, %+v; want %s", code, e.Status, e.Data, e.Error, want)
	}
}

func (s session) fails(code string, kind api.ScriptErrorKind, message string) {
	s.T.Helper()
	e := s.run(code)
	if e.Status != api.ScriptFailed || e.Error.Kind != kind || !strings.Contains(e.Error.Message, message) {
		s.T.Errorf("%q: %s, %+v; want a failure of kind %s with %q", code, e.Status, e.Error, kind, message)
	}
}

func (s session) read(offset int) api.ScriptEntry {
	s.T.Helper()
	return odutest.Call(s.World, api.ScriptRead, api.ScriptReadInput{Session: s.name, Offset: offset})
}

// held gives a script that starts a new run each time that it runs, and waits for that run, which the gate holds.
func (s session) held() (code string, gate *odutest.Gate) {
	gate = s.Gate("held")
	repo := s.Justfile("ci:\n    gate held\n")
	return fmt.Sprintf(`console.log("started");
const { runId } = await odu.run_start({ checkout: %q, expectedSha: %q,
  requestId: "r" + Math.random(), supersede: true });
(await odu.run_wait({ runId, settle: true, deadlineMs: 600000 })).passed`, repo.Dir, repo.SHA()), gate
}
