package commit_test

import (
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestACheckSeesTheEditsThatGitHides(t *testing.T) {
	const (
		assume = "git update-index --assume-unchanged lib/state; "
		skip   = "git update-index --skip-worktree lib/state; "
		edit   = "echo evil >lib/state"
	)
	w, _ := newRepo(t, nil)
	for _, c := range []struct{ script, want string }{
		{assume + edit, "evil"},
		{skip + "git update-index --index-version 4; " + edit, "evil"},
		{"git update-index --split-index; " + skip + edit, "evil"},
		{skip + "rm lib/state", "gone"},
		{"git sparse-checkout set --sparse-index other", "good"},
		{"git sparse-checkout set other; mkdir lib; " + edit, "evil"},
		{"rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm a; " + assume + edit, "evil"},
		{"git rm -rq --cached lib; (cd lib; git init -q; git add .; git commit -qm a); git add lib; git commit -qm a; " +
			"git -C lib update-index --assume-unchanged state; " + edit, "evil"},
	} {
		repo := w.Repo(map[string]string{
			"justfile": "ci:\n    @cat lib/state 2>/dev/null || echo gone\n", "lib/state": "good\n", "a/long/name": "",
		})
		odutest.Same(t, c.script, w.Run(w.Command(repo.Dir, "sh", "-ec", c.script)).Code, 0)
		marks := repo.Git("ls-files", "-v")
		checked := repo.Run(api.StartInput{Check: true})
		odutest.Same(t, c.script, w.Log(w.Node(checked.RunID, "ci").LogKey), c.want+"\n")
		odutest.Same(t, "checkoutChanged after "+c.script, checked.CheckoutChanged, new(false))
		odutest.Same(t, "the user's marks", repo.Git("ls-files", "-v"), marks)
	}
}

func TestAHiddenEditStopsNoStrictRunAndOutdatesACheck(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": checksState, "state": "good"})
	repo.Git("worktree", "add", "-q", "../linked")
	repo = &odutest.Repo{W: w, Dir: filepath.Join(w.Dir, "linked")}
	repo.Git("update-index", "--skip-worktree", "state")
	checked := repo.Run(api.StartInput{Check: true})
	repo.Write("state", "bad")
	odutest.Same(t, "checkoutChanged", w.Settle(checked.RunID).CheckoutChanged, new(true))
	w.Exits(0, repo.Dir, "run")
	w.Exits(1, repo.Dir, "check")
}
