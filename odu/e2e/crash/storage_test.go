package crash_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	odutest.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // a folder has none
		files[path] = string(text)
		return err
	}))
	return files
}

func TestANewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("ci:\n    mark ran")
	w.Write(filepath.Join(w.State, "format"), "2\n")
	w.Write(filepath.Join(w.State, "runs", "0aaaaaaaa-bbbbbbbb", "run.json"), `{"format":2}`)
	before := contents(t, w.State)
	for _, args := range [][]string{{"run"}, {"run", "--no-service"}, {"web"}, {"history", "prune"}} {
		out := w.Odu(repo.Dir, args...)
		if out.Code == 0 || !strings.Contains(out.Stderr, "format 2") || !strings.Contains(out.Stderr, "upgrade Odu") {
			t.Errorf("%q: %v", args, out)
		}
	}
	odutest.Same(t, "the state folder", contents(t, w.State), before)
}

func TestADamagedRunSpoilsOnlyItsOwnRow(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("ci:\n    echo fine")
	rewrite := func(path string, edit func(string) string) {
		text, err := os.ReadFile(path)
		odutest.Check(t, errors.Join(err, os.WriteFile(path, []byte(edit(string(text))), 0o600)))
	}
	damages := []func(dir string){
		func(dir string) { odutest.Check(t, os.Remove(dir+"/events")) },
		func(dir string) { rewrite(dir+"/events", func(string) string { return "" }) },
		func(dir string) { rewrite(dir+"/events", func(s string) string { return s[:len(s)-3] }) },
		func(dir string) { rewrite(dir+"/events", func(s string) string { return "\x00\x00" + s }) },
		func(dir string) {
			rewrite(dir+"/run.json", func(s string) string { return s[:40] })
			odutest.Check(t, os.Remove(dir+"/summary.json"))
		},
		func(dir string) {
			rewrite(dir+"/run.json", func(s string) string { return strings.Replace(s, `"format":1`, `"format":2`, 1) })
			odutest.Check(t, os.Remove(dir+"/summary.json"))
		},
	}
	var runs []string
	for range len(damages) + 1 {
		runs = append(runs, repo.Run(api.StartInput{}).RunID)
	}
	w.Quiet()
	w.Exits(0, w.Dir, "web", "--stop")
	for i, damage := range damages {
		damage(filepath.Join(w.State, "runs", runs[i]))
	}
	whole := runs[len(damages)]
	w.Write(filepath.Join(w.State, "runs", whole, "summary.json"), "{") // derived, so no damage
	foreign := filepath.Join(w.State, "runs", "0aaaaaaaa-bbbbbbbb", "manifest.json")
	w.Write(foreign, "{}")

	rows := odutest.Call(w, api.RunList, api.ListInput{}).Rows
	odutest.Same(t, "rows", len(rows), len(runs))
	for _, row := range rows {
		odutest.Same(t, "passed, of "+row.RunID, row.Passed, row.RunID == whole)
	}
	odutest.Same(t, "a new run passes", repo.Run(api.StartInput{}).Passed, true)
	odutest.Same(t, "runs kept by pruning", odutest.Call(w, api.CatalogPrune, api.PruneInput{Days: new(0)}).Kept,
		1) // the newer format
	odutest.Same(t, "another program's folder", len(contents(t, filepath.Dir(foreign))), 2)
}

func TestTheStateFolderIsPrivate(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Justfile("ci:\n    echo fine").Run(api.StartInput{})
	w.Quiet()
	odutest.Check(t, filepath.Walk(w.State, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return nil // the service tidies meanwhile
		}
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		// Below these, git and recipes choose the modes.
		if info.Name() == "mirrors" || info.Name() == "workspaces" {
			return fs.SkipDir
		}
		return nil
	}))
}

func TestARetryIsRefusedWhenAnEarlierOneOfItsChainIsDamaged(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	parent := w.Justfile("[metadata(\"ci\")]\nci: one two\n" +
		"one:\n    test ! -e $HOME/flip\ntwo:\n    test -e $HOME/flip").Run(api.StartInput{}).RunID
	w.Write(filepath.Join(w.Home, "flip"), "")
	sibling := w.Settle(w.Retry(parent, "one").EffectiveRun)
	odutest.Same(t, "the sibling passed", sibling.Passed, false)
	w.Quiet()
	w.Exits(0, w.Dir, "web", "--stop")
	w.Write(filepath.Join(w.State, "runs", sibling.RunID, "events"), "nonsense\n")

	refusal := odutest.Refused(w, api.NotReplayable, api.RunRetry,
		api.RetryInput{RunID: parent, Request: odutest.Request(), Selector: "two"})
	odutest.Same(t, "the refusal names the damaged run", strings.Contains(refusal.Message, sibling.RunID), true)
}
