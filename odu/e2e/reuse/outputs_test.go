//go:build linux

package reuse_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestOutputsComeBackWithTheirNodeAndOnlyThen(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: test
		install:
		    @mkdir -p modules/a; head -1 lock > modules/a/code; test -e extra && touch modules/extra || true
		patch: install
		    @cat patch >> modules/a/code
		test: patch
		    @cat modules/a/code test; ls -A modules; mkdir modules/.cache; test ! -e broken
		bare:
		    @ls
	`, files{"lock": "v1\n", "patch": "p1\n", "test": "t1\n", "extra": ""})
	check(repo).ran("install", "patch", "test")
	check(repo).ran()

	repo.Write("test", "t2\n")
	odutest.Same(t, "log", check(repo).ran("test").log("test"), "v1\np1\nt2\na\nextra\n")
	repo.Write("patch", "p2\n")
	odutest.Same(t, "log", check(repo).ran("patch", "test").log("test"), "v1\np2\nt2\na\nextra\n")
	repo.Write("lock", "v1\nan unused line\n")
	check(repo).ran("install")

	repo.Write("broken", "")
	odutest.Same(t, "status", check(repo).nodes["test"].Status, api.Failed)
	sh(w, repo.Dir, "rm broken; echo t3 > test")
	check(repo).ran("test")

	bare := run(repo, api.StartInput{NoStrict: true, Root: "bare"})
	odutest.Same(t, "another pipeline's tree", bare.log("bare"), "README.md\nextra\njustfile\nlock\npatch\ntest\n")
	check(repo).ran()

	sh(w, repo.Dir, "rm extra")
	odutest.Same(t, "log", check(repo).log("test"), "v1\np2\nt3\na\n")
}

func TestOutputsThatWereTamperedWithAreMadeAgain(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: use away
		build:
		    @mkdir dist; echo built > dist/app
		[metadata("odu:cache=false")]
		use: build
		    @cat dist/app; test ! -e vandal || (cp -p dist/app was; echo wrong > dist/app; touch -r was dist/app)
		away:
		    @echo report > ~/report
	`, nil)
	check(repo)
	repo.Write("vandal", "")
	check(repo).ran("use")
	odutest.Check(t, os.Remove(filepath.Join(w.Home, "report")))
	r := check(repo).ran("build", "use", "away").because("build", "dist/app").because("away", "report was removed")
	odutest.Same(t, "log", r.log("use"), "built\n")
}

func TestANodeThatChangesATrackedFileAlwaysRuns(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: format same
		format:
		    @echo formatted > one.txt
		same:
		    @echo second > two.txt
	`, twoFiles)
	check(repo)
	check(repo).ran("format").because("format", "changed the tracked file one.txt")
}

func TestAWriteThroughAHardLinkReachesTheFilesOtherNames(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: show
		build:
		    @mkdir out; echo built > out/a; ln out/a out/b
		patch: build
		    @sh patch.sh
		[metadata("odu:cache=false")]
		show: patch
		    @cat out/a
	`, files{"patch.sh": "rm out/b"})
	check(repo)
	for _, patch := range []string{
		"echo patched > out/b",
		"cat out/a; echo patched > out/b",
		"echo patched > out/b; rm out/b",
		"mv out/b out/c; echo patched > out/c",
		"ln out/b out/c; echo patched > out/c; rm out/c",
	} {
		repo.Write("patch.sh", patch)
		for range 2 {
			r := check(repo)
			odutest.Same(t, "log after "+patch, r.log("show"), "patched\n")
			r.because("patch", "changed out/b, which has other hard links")
		}
	}
	repo.Write("patch.sh", "cat out/b")
	check(repo)
	check(repo).ran("show")
}

func TestWalkingPastASiblingsOutputsSpoilsNothing(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: build walk
		build:
		    @mkdir -p dist/deep; cp one.txt dist/deep/$(cat one.txt)
		walk:
		    @find . -name .git -prune -o -size +1M -print
	`, twoFiles)
	run(repo, api.StartInput{NoStrict: true, Jobs: 1})
	run(repo, api.StartInput{NoStrict: true, Selectors: []string{"walk"}}).ran()
	check(repo).ran()
	repo.Write("new", "")
	check(repo).ran("walk").because("walk", "new was added")
}

func TestARecipeDoesNotLeadOduOutOfTheWorkspace(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: swap
		build:
		    @echo built > src/precious
		[metadata("odu:cache=false")]
		swap: build
		    @rm -r src; ln -s ~/mine src
	`, files{"src/a": ""})
	w.Write(filepath.Join(w.Home, "mine/precious"), "mine")
	check(repo)
	check(repo).ran("build", "swap")
	odutest.Same(t, "the user's file", sh(w, w.Home, "cat mine/precious"), "mine")
}

func TestThreadsThatRaceToMakeFoldersHideNoOutput(t *testing.T) {
	w := newWorld(t)
	odutest.Need(t, "node")
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: count
		make:
		    @node -e 'for (let i = 0; i < 900; i++) fs.promises.mkdir("out/" + (i / 3 | 0) + "/a/" + i, {recursive: true})'
		count: make
		    @find out | wc -l; cat one.txt
	`, twoFiles)
	check(repo)
	repo.Write("one.txt", "")
	odutest.Same(t, "folders", check(repo).ran("count").log("count"), "1501\n")
}

func TestASiblingsCacheInNodeModulesSpoilsNothing(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: vite resolve
		vite:
		    @mkdir -p src/node_modules/$(cat name)
		resolve:
		    @test ! -e src/node_modules/package && test ! -e src/node_modules/.vite/program
	`, files{"name": ".vite", "src/a": ""})
	run(repo, api.StartInput{NoStrict: true, Jobs: 1})
	run(repo, api.StartInput{NoStrict: true, Selectors: []string{"resolve"}}).ran()
	check(repo).ran()
	for _, name := range []string{"package", ".vite/program"} {
		sh(w, repo.Dir, "rm -rf src/node_modules")
		repo.Write("src/node_modules/"+name, "")
		odutest.Same(t, "status", check(repo).nodes["resolve"].Status, api.Failed)
	}
}

func TestAFolderThatTwoRecipesMakeComesBackWithEither(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[parallel, metadata("ci", "odu:cache")]
		ci: use-one use-two
		one:
		    @mkdir -p build/empty
		two:
		    @mkdir -p build/empty
		use-one: one
		    @cat input; find build
		use-two: two
		    @cat input; find build
	`, files{"input": "1\n"})
	check(repo).ran("one", "two", "use-one", "use-two")
	check(repo).ran()
	for _, name := range []string{"use-one", "use-two"} {
		repo.Write("input", name+"\n")
		alone := run(repo, api.StartInput{NoStrict: true, Selectors: []string{name}}).ran(name)
		odutest.Same(t, "log", alone.log(name), name+"\nbuild\nbuild/empty\n")
	}
}
