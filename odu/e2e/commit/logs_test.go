package commit_test

import (
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestTailAndGrep(t *testing.T) {
	w, repo := newRepo(t, map[string]string{
		"justfile": "ci: long open empty\nlong:\n    @seq 30000\nopen:\n    @printf '1\\n\\n29999'\nempty:\n    @true\n",
	})
	repo.Run(api.StartInput{})
	for args, want := range map[string]string{
		"long --tail 2":          "29999\n30000\n",
		"long --tail 0":          "",
		"open --tail 2":          "\n29999",
		"open --tail 9 -f":       "1\n\n29999",
		"empty --tail 1":         "",
		"long --grep ^.9999$":    "19999\n29999\n",
		"long --grep 7 --tail 2": "29987\n29997\n",
		"--grep ^29999$":         "long:29999:29999\nopen:3:29999\n",
	} {
		got := w.Exits(0, repo.Dir, append([]string{"logs"}, strings.Fields(args)...)...).Stdout
		odutest.Same(t, args, got, want)
	}
	many := w.Exits(0, repo.Dir, "logs", "long", "--tail", "20000").Stdout
	odutest.Same(t, "the first of many", many[:6], "10001\n")
	odutest.Same(t, "no match", w.Exits(1, repo.Dir, "logs", "long", "--grep", "x"), odutest.Result{Code: 1})
}

func TestARunIsFoundByItsNodeItsCommitOrItsBranch(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": "ci: a b\na:\n    @true\nb:\n    @cat state\n", "state": "first"})
	first := repo.Run(api.StartInput{}).SHA
	repo.Git("switch", "-qc", "topic/#1")
	repo.Commit(map[string]string{"state": "second"})
	repo.Run(api.StartInput{})
	repo.Commit(map[string]string{"state": "untested"})
	repo.Git("switch", "-qc", "partial")
	w.Exits(0, repo.Dir, "check", "a")

	earlier := w.Exits(0, repo.Dir, "logs", "b")
	odutest.Same(t, "b's log", earlier.Stdout, "second")
	odutest.Says(t, earlier.Stderr, "the newest run has no b")
	w.Exits(1, repo.Dir, "logs", "--run", "latest", "b")
	for rev, want := range map[string]string{"main": "first", first: "first", first[:7]: "first", "HEAD~1": "second"} {
		odutest.Same(t, rev, w.Exits(0, repo.Dir, "logs", "--run", rev, "b").Stdout, want)
	}
	repo.Git("switch", "-q", "topic/#1")
	repo.Commit(nil)
	odutest.Same(t, "a branch that has moved", w.Exits(0, repo.Dir, "logs", "--run", "topic/#1", "b").Stdout, "second")
	w.Exits(4, repo.Dir, "status", "--run", "nowhere")
}

func TestRerunCanAttach(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": "ci:\n    test -e $HOME/mended\n"})
	repo.Run(api.StartInput{})
	w.Exits(1, repo.Dir, "rerun", "--attach")
	w.Write(w.Home+"/mended", "")
	odutest.Says(t, w.Exits(0, repo.Dir, "rerun", "--attach").Stdout, " passed in ")
}
