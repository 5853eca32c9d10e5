package run_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

const held = "ci:\n    mark ran; gate hold"

func TestRefusedStartsNameTheCauseAndLeaveNothing(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	good := w.Justfile("ci: unit\nunit:\n    true")
	dirty := w.Justfile("ci:\n    true")
	dirty.Write("new.txt", "")
	unborn := &odutest.Repo{W: w, Dir: filepath.Join(w.Dir, "unborn")}
	unborn.Write("justfile", "ci:\n    true\n")
	unborn.Git("init", "-q")
	const someSHA = "1234567"

	for name, c := range map[string]struct {
		in   api.StartInput
		code api.Code
		says string
	}{
		"no justfile": {w.Repo(map[string]string{"a": ""}).Input(api.StartInput{}), api.PipelineRefused,
			"justfile"},
		"no root":        {w.Justfile("deploy:\n    true").Input(api.StartInput{}), api.PipelineRefused, "deploy"},
		"does not parse": {w.Justfile("ci: {{").Input(api.StartInput{}), api.PipelineRefused, "justfile:1"},
		"dirty":          {dirty.Input(api.StartInput{}), api.CheckoutRefused, "--no-strict"},
		"another commit": {good.Input(api.StartInput{ExpectedSHA: someSHA}), api.CheckoutRefused, good.SHA()},
		"no commit":      {unborn.Input(api.StartInput{ExpectedSHA: someSHA}), api.CheckoutRefused, "commit"},
		"no repository":  {good.Input(api.StartInput{Checkout: w.Home}), api.CheckoutRefused, "git"},
		"no such folder": {good.Input(api.StartInput{Checkout: filepath.Join(w.Dir, "gone")}), api.CheckoutRefused,
			"gone"},
		"relative path":    {good.Input(api.StartInput{Checkout: "."}), api.BadInput, "absolute"},
		"unknown selector": {good.Input(api.StartInput{Selectors: []string{"uint"}}), api.BadInput, "unit"},
		"no host": {good.Input(api.StartInput{Platforms: []string{"riscv64-linux"}}), api.NoVenue,
			"riscv64-linux"},
		"bad request id": {good.Input(api.StartInput{Request: api.Request{RequestID: "../x"}}), api.BadInput,
			"requestId"},
	} {
		if refusal := odutest.Refused(w, c.code, api.RunStart, c.in); !strings.Contains(refusal.Message, c.says) {
			t.Errorf("%s: want %q in %q", name, c.says, refusal.Message)
		} else if name == "dirty" && !slices.Contains(refusal.Suggestion, "--no-strict") {
			t.Errorf("suggestion %q", refusal.Suggestion)
		}
	}

	git, err := w.Env.LookPath("git")
	odutest.Check(t, err)
	odutest.Check(t, os.Symlink(git, filepath.Join(w.Bin, "git")))
	w.Setenv("PATH", w.Bin)
	refusal := odutest.Refused(w, api.PipelineRefused, api.RunStart, good.Input(api.StartInput{}))
	if !strings.Contains(refusal.Message, "nstall") {
		t.Errorf("without just: %s", refusal.Message)
	}

	for _, dir := range []string{"runs", "staging", "commits", "mirrors", "workspaces", "service/requests",
		"service/requests.open"} {
		if entries, _ := os.ReadDir(filepath.Join(w.State, dir)); len(entries) > 0 {
			t.Errorf("%s holds %v", dir, entries)
		}
	}
}

func TestUnknownRunsKeysAndCursorsAreRefused(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("ci:\n    true")
	one, other := repo.Run(api.StartInput{}), repo.Run(api.StartInput{})
	for _, id := range []string{"000000000-zzzzzzzz", "../service", "", strings.Repeat("a-", 5000)} {
		odutest.Refused(w, api.UnknownRun, api.RunWait, api.WaitInput{RunID: id})
		odutest.Refused(w, api.UnknownRun, api.RunRetry, api.RetryInput{RunID: id, Request: odutest.Request()})
	}
	for _, cursor := range []string{"nonsense", other.Cursor, one.RunID + ".999"} {
		refusal := odutest.Refused(w, api.BadCursor, api.RunRead, api.ReadInput{RunID: one.RunID, After: cursor})
		if out := w.Exits(0, w.Dir, refusal.Resync[1:]...).Stdout; !strings.Contains(out, one.Cursor) {
			t.Errorf("%q gives no fresh cursor: %s", refusal.Resync, out)
		}
	}
	for _, key := range []string{"nonsense", one.RunID + ".other.1", one.RunID + "./../x.1",
		w.Node(one.RunID, "ci").LogKey + "0"} {
		odutest.Refused(w, api.BadInput, api.LogRead, api.LogInput{Key: key})
	}
}

func TestOneRequestFromManyCallersRunsOnce(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	hold := w.Gate("hold")
	repo := w.Justfile(held)
	in := repo.Input(api.StartInput{})
	answers := make([]api.Started, 8)
	var callers sync.WaitGroup
	for i := range answers {
		callers.Go(func() { answers[i] = odutest.Call(w, api.RunStart, in) })
	}
	callers.Wait()
	fresh := 0
	for _, answer := range answers {
		if odutest.Same(t, "run", answer.RunID, answers[0].RunID); !answer.Replayed {
			fresh++
		}
	}
	odutest.Same(t, "answers that are not replays", fresh, 1)
	hold.Open()
	w.Settle(answers[0].RunID)

	repo.Write("edit", "")
	again := odutest.Call(w, api.RunStart, in)
	if !again.Replayed || again.RunID != answers[0].RunID || !*again.CheckoutChanged {
		t.Fatalf("%+v", again)
	}
	in.NoStrict = true
	odutest.Refused(w, api.RequestConflict, api.RunStart, in)
	odutest.Refused(w, api.RequestConflict, api.RunRetry, api.RetryInput{RunID: again.RunID, Request: in.Request})
	odutest.Same(t, "marks", w.Marks(), []string{"ran"})
}

func TestABusyCheckoutAnswersWithItsRunUntilSuperseded(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	hold := w.Gate("hold")
	repo := w.Justfile(held)
	first := repo.Start(api.StartInput{})
	hold.Reached(1)

	busy := repo.Start(api.StartInput{})
	if busy.Accepted || *busy.Existing != (api.Existing{RunID: first.RunID, SHA: first.SHA}) {
		t.Fatalf("%+v", busy)
	}
	// A start that is refused must not cost the live run.
	odutest.Refused(w, api.BadInput, api.RunStart,
		repo.Input(api.StartInput{Supersede: true, Selectors: []string{"nothing"}}))
	odutest.Same(t, "statuses", w.Statuses(first.RunID), statuses{"ci": api.Running})

	second := repo.Start(api.StartInput{Supersede: true})
	old := odutest.Call(w, api.RunRead, api.ReadInput{RunID: first.RunID})
	if !second.Accepted || !old.Settled || *old.Outcome != api.OutcomeIncomplete {
		t.Fatalf("new %+v\nold %+v", second, old)
	}
	hold.Open()
	for range 5 { // the checkout is free by the time that anyone hears of the settlement
		odutest.Same(t, "passed", w.Settle(second.RunID).Passed, true)
		second = repo.Start(api.StartInput{})
		odutest.Same(t, "accepted", second.Accepted, true)
	}
}

func TestEachModeTestsItsOwnContent(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	hold := w.Gate("hold")
	repo := w.Repo(map[string]string{"justfile": "ci:\n    @gate hold; mark $(cat word)\nother:\n    true\n",
		"word": "committed"})
	strict := repo.Start(api.StartInput{})
	repo.Write("word", "edited")
	hold.Open()
	if end := w.Settle(strict.RunID); !end.Passed || !end.FullScope || !*end.CheckoutChanged {
		t.Fatalf("%+v", end)
	}
	end := repo.Run(api.StartInput{NoStrict: true})
	if !end.Passed || end.ContentSHA == strict.ContentSHA || *end.CheckoutChanged {
		t.Fatalf("%+v", end)
	}
	repo.Write("word", "in-place")
	inPlace := repo.Run(api.StartInput{NoSnapshot: true})
	odutest.Same(t, "marks", w.Marks(), []string{"committed", "edited", "in-place"})
	odutest.Refused(w, api.NotReplayable, api.RunRetry,
		api.RetryInput{RunID: inPlace.RunID, Request: odutest.Request(), Selector: "ci"})
	odutest.Same(t, "another root is the full scope", repo.Run(api.StartInput{NoStrict: true, Root: "other"}).FullScope,
		false)
}

func TestARunWithoutTheServiceIsFoundByALaterOne(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	finished, live := w.Justfile("ci:\n    true"), w.Justfile(held)
	hold := w.Gate("hold")
	w.Exits(0, finished.Dir, "run", "--no-service")
	w.Exits(0, live.Dir, "run", "--no-service", "--detach")
	hold.Reached(1)
	odutest.Same(t, "services", len(w.Processes("__service")), 0)

	rows := odutest.Call(w, api.RunList, api.ListInput{}).Rows
	if len(rows) != 2 || rows[0].State != api.StateRunning || !rows[1].Passed {
		t.Fatalf("%+v", rows)
	}
	odutest.Same(t, "the service starts a second run in the checkout", live.Start(api.StartInput{}).Accepted, false)
	hold.Open()
	odutest.Same(t, "passed", w.Settle(rows[0].RunID).Passed, true)

	w.Exits(0, finished.Dir, "run", "--no-service")
	odutest.Eventually(t, "the running service lists the third run", func() bool {
		page := odutest.Call(w, api.RunList, api.ListInput{})
		return page.Total == 3 && page.Rows[0].Passed
	})
}

func TestACheckoutWhosePathIsNotUTF8IsRefusedForThat(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	dir := filepath.Join(t.TempDir(), "caf\xe9")
	if err := os.Rename(w.Justfile("ci:\n    true").Dir, dir); err != nil {
		t.Skip("this file system allows no such name:", err)
	}
	if out := w.Exits(5, dir, "run").Stderr; !strings.Contains(out, "not valid UTF-8; rename") {
		t.Error(out)
	}
}
