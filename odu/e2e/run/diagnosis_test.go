package run_test

import (
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestAFailureHasItsPlaceAndSource(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Setenv("API_TOKEN", "hush-0123456789")
	repo := w.Repo(map[string]string{
		"src/index.ts": "top\n", "server/src/index.ts": "server\n", "web/src/index.ts": "web hush-0123456789\nnext\n",
		"tsc":          "echo 'src/index.ts(1,1): error TS2304: no'; exit 2\n",
		"web/justfile": "check:\n    @sh ../tsc\n",
		"justfile": odutest.Dedent(`
			mod web 'web/justfile'
			[metadata("ci")]
			ci: by-cd by-attribute web::check
			by-cd:
			    @cd web && sh ../tsc
			[working-directory("web")]
			by-attribute:
			    @sh ../tsc`)})
	want := &api.Snippet{File: "web/src/index.ts", Line: 1, FirstLine: 1, Lines: []string{"web ***", "next"}}
	for _, in := range []api.StartInput{{}, {NoSnapshot: true}} {
		failures := repo.Run(in).Failures
		odutest.Same(t, "the failures", len(failures), 3)
		for _, f := range failures {
			odutest.Same(t, f.Node+"'s place", f.Tests,
				[]api.FailedTest{{Name: "TS2304: no", File: want.File, Line: 1}})
			odutest.Same(t, f.Node+"'s source", f.Snippet, want)
		}
	}
	odutest.Says(t, w.Exits(1, repo.Dir, "run", "by-cd").String(), "→ web/src/index.ts:1  TS2304", "> 1  web ***")
}

func TestAHintSaysWhyAFileIsNotInTheWorkspace(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.RepoAt(filepath.Join(w.Dir, "code", "app"), map[string]string{
		".gitignore": "*.log\n", "kept.txt": "",
		"justfile": odutest.Dedent(`
			[metadata("ci")]
			ci: ignored beside nowhere removed
			ignored:
			    cat testdata/rows.log
			beside:
			    cd ../lib
			nowhere:
			    cat gone.log
			removed:
			    rm kept.txt; cat kept.txt`)})
	repo.Write("testdata/rows.log", "1\n")
	w.Write(filepath.Join(w.Dir, "code", "lib", "lib.c"), "")
	run := repo.Run(api.StartInput{}).RunID
	odutest.Says(t, w.Node(run, "ignored").Failure.Hint, "testdata/rows.log is in your checkout", ".gitignore:1",
		"*.log")
	odutest.Says(t, w.Node(run, "beside").Failure.Hint, "../lib exists beside your checkout")
	odutest.Same(t, "a file that is nowhere", w.Node(run, "nowhere").Failure.Hint, "")
	odutest.Same(t, "a file that the recipe removed", w.Node(run, "removed").Failure.Hint, "")
	odutest.Says(t, w.Exits(1, repo.Dir, "run", "ignored").String(), "! testdata/rows.log is in your checkout")
}
