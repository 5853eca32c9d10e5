package commit_test

import (
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestARefIsTestedWithItsOwnJustfile(t *testing.T) {
	w, repo := newRepo(t, map[string]string{
		"justfile": "ci: old\nold:\n    mark old on $(git branch --show-current)\n",
	})
	repo.Git("branch", "first")
	repo.Git("tag", "-am", "One", "v1")
	first := repo.SHA()
	repo.Commit(map[string]string{"justfile": "ci:\n    false\n"})
	repo.Write("justfile", "this does not parse")
	before := repo.Git("for-each-ref") + repo.Git("status", "--porcelain", "--branch")

	odutest.Says(t, w.Exits(0, repo.Dir, "run", "--ref", "first", "old").Stdout, first[:7]+"#1 (first)")
	w.Exits(0, repo.Dir, "run", "--ref", "v1")
	odutest.Same(t, "marks", w.Marks(), []string{"old on first", "old on"})
	w.Exits(3, repo.Dir, "wait") // it says nothing of HEAD
	odutest.Says(t, w.Exits(1, repo.Dir, "run", "--ref", "HEAD").Stdout, "odu logs --run ")
	odutest.Same(t, "the checkout", repo.Git("for-each-ref")+repo.Git("status", "--porcelain", "--branch"), before)

	for words, args := range map[string][]string{
		"names no commit":    {"--ref", "nowhere"},
		"--ref is empty":     {"--ref", ""},
		"not the working":    {"--ref", "first", "--no-strict"},
		"none to supersede":  {"--ref", "first", "--supersede"},
		"is commit " + first: {"--ref", "first", "--expected-sha", repo.SHA()},
	} {
		odutest.Says(t, w.Exits(5, repo.Dir, append([]string{"run"}, args...)...).Stderr, words)
	}
	odutest.Refused(w, api.BadInput, api.RunStart, api.StartInput{Checkout: repo.Dir, Request: odutest.Request()})
}

func TestARefDoesNotOccupyTheCheckout(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": "ci:\n    gate held\n"})
	gate := w.Gate("held")
	before := repo.Start(api.StartInput{Ref: "main"})
	own := repo.Start(api.StartInput{})
	after := repo.Start(api.StartInput{Ref: "main"})
	gate.Reached(3)
	w.Exits(0, repo.Dir, "cancel")
	gate.Open()
	odutest.Same(t, "which passed",
		[]bool{w.Settle(before.RunID).Passed, w.Settle(own.RunID).Passed, w.Settle(after.RunID).Passed},
		[]bool{true, false, true})
}

func TestFailFastCancelsTheRest(t *testing.T) {
	w, repo := newRepo(t, map[string]string{
		"justfile": "[parallel]\nci: slow broken\nslow:\n    gate never\nbroken:\n    false\n",
	})
	w.Gate("never")
	odutest.Says(t, w.Exits(1, repo.Dir, "run", "--fail-fast").Stdout, "1 failed, 1 cancelled")
}
