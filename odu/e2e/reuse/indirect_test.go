//go:build linux

package reuse_test

import (
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestAFolderThatAnotherNodeMadeFirstHidesNothingOfADependency(t *testing.T) {
	for _, tag := range []string{"watched", "odu:cache=false"} {
		t.Run(tag, func(t *testing.T) {
			repo := project(newWorld(t), `
				[metadata("ci", "odu:cache")]
				[parallel]
				ci: side scan
				side:
				    @mkdir dist; touch dist/side
				[metadata("`+tag+`")]
				build:
				    @until test -e dist/side; do sleep 0.01; done; cd dist; touch $(cat ../names)
				scan: build
				    @! find . -name '*.map' | grep .
			`, files{"names": "app.js"})
			odutest.Same(t, "passed", check(repo).Passed, true)
			repo.Write("names", "app.js app.map")
			odutest.Same(t, "status", check(repo).nodes["scan"].Status, api.Failed)
		})
	}
}

func TestWhatAStoreLeadsToIsAnInput(t *testing.T) {
	w := newWorld(t)
	// just keeps a recipe's script in a store, when it has this folder.
	w.Setenv("XDG_RUNTIME_DIR", w.Home)
	store := filepath.Join(w.Home, "just")
	shell := filepath.Join(w.Home, "shell")
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		[parallel]
		ci: link script
		link:
		    @ln -s "$PWD" `+store+`/$$; grep good `+store+`/$$/data
		script:
		    #!`+shell+`
		    true
	`, files{"data": "good"})
	sh(w, w.Home, "mkdir just; cp /bin/sh shell")
	check(repo).ran("link", "script")
	check(repo).ran()
	repo.Write("data", "still good")
	check(repo).ran("link")
	sh(w, w.Home, "rm shell; cp /bin/sh shell")
	check(repo).ran("script")
}

func TestALastNodeIsNotReusedWithoutWhatItAddsToThePatch(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		[parallel]
		ci: generate build
		generate:
		    @mkdir gen; cp source gen/code
		build:
		    @mkdir dist empty .cache; cp source dist/app; echo '*' > .cache/.gitignore
	`, files{"source": "first\n", ".gitignore": "dist/\n"})
	check(repo)
	repo.Write("source", "second\n")
	check(repo)
	repo.Write("source", "first\n")
	check(repo).ran("generate")
	check(repo).ran()
	odutest.Says(t, w.Exits(0, repo.Dir, "diff").Stdout, "gen/code", "+first")
}

func TestAnInstalledScriptsUseOfTheCommitAndAnOutsideFoldersModeCount(t *testing.T) {
	w := newWorld(t)
	w.Script("stamp", "echo $ODU_SHA")
	sh(w, w.Home, "mkdir -m 700 keys")
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: version mode
		version:
		    @stamp
		mode:
		    @stat -c %a ~/keys
	`, nil)
	check(repo).ran("version", "mode")
	repo.Commit(nil)
	check(repo).ran("version").because("version", "ODU_SHA")
	sh(w, w.Home, "chmod 755 keys")
	check(repo).ran("mode")
}
