package service_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestTheServiceOutlastsTheDeletionOfItsFolders(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("ci:\n    true\nheld:\n    gate held\n")
	gate := w.Gate("held")
	repo.Run(api.StartInput{})
	repo.Start(api.StartInput{Root: "held"})
	gate.Reached(1)
	pid := w.Processes("__service")[0].PID
	for _, name := range []string{"bin", "staging", "runs", "changed", "commits", "service/requests"} {
		odutest.Check(t, os.RemoveAll(filepath.Join(w.State, name)))
	}

	w.Exits(0, repo.Dir, "run")
	w.Exits(0, repo.Dir, "run", "--no-service")
	odutest.Eventually(t, "the board has just the two new runs", func() bool {
		list := odutest.Call(w, api.RunList, api.ListInput{})
		return list.Total == 2 && list.Rows[0].Passed && list.Rows[1].Passed
	})
	odutest.Same(t, "the service", w.Processes("__service")[0].PID, pid)
	w.Quiet()
}

func TestOnlyOdusOwnFilesInTheCheckoutExpire(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(map[string]string{
		".gitignore": ".ci/\n",
		"justfile":   "ci: quiet loud edited\nquiet:\n    @true\nloud:\n    date +%N\nedited:\n    date\n",
	})
	repo.Run(api.StartInput{})
	repo.Run(api.StartInput{})
	first := repo.SHA()
	repo.Commit(nil)
	repo.Run(api.StartInput{})
	w.Quiet()
	theirs := []string{legacy.RecordPath(first, 9), legacy.LogPath(first, "", odutest.ID("edited")), ".ci/notes"}
	for _, name := range theirs {
		repo.Write(name, "someone else's")
	}
	entries := func() (files []string) {
		odutest.Check(t, fs.WalkDir(os.DirFS(repo.Dir), ".ci", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, name)
			}
			return err
		}))
		return files
	}
	before := entries()
	w.Exits(0, repo.Dir, "history", "prune", "--days", "0", "--dry-run")
	odutest.Same(t, "after a dry run", entries(), before)
	w.Exits(0, repo.Dir, "history", "prune", "--days", "0")
	odutest.Same(t, "what is left", entries(), theirs)
	if _, err := os.Stat(filepath.Join(repo.Dir, ".ci", api.ShortSHA(repo.SHA()))); err == nil {
		t.Error("an empty folder is left")
	}
}
