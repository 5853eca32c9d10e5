//go:build linux

package reuse_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

const twoRecipes = `
	[metadata("ci", "odu:cache")]
	ci: one two
	one:
	    @cat one.txt
	two:
	    @cat two.txt
`

var twoFiles = files{"one.txt": "first\n", "two.txt": "second\n"}

func TestEveryFaceSaysWhatWasReusedAndWhy(t *testing.T) {
	w := newWorld(t)
	repo := project(w, twoRecipes, twoFiles)
	first := run(repo, api.StartInput{}).ran("one", "two").because("one", "No earlier pass")
	name := api.Label(first.SHA, 1)

	repo.Write("two.txt", "edited\n")
	out := w.Exits(0, repo.Dir, "run", "--no-strict").Stdout
	odutest.Says(t, out, "reused from "+name, "two.txt changed.", "(1 reused, ")
	odutest.Same(t, "the reused log", w.Exits(0, repo.Dir, "logs", "one").Stdout, "first\n")
	odutest.Same(t, "times told", strings.Count(w.Exits(0, repo.Dir, "why").Stdout, "two.txt changed"), 1)
	odutest.Says(t, w.Exits(0, repo.Dir, "why", "one").Stdout, "  one.txt\n", "/cat\n", "  PATH\n")
	odutest.Says(t, w.Exits(0, repo.Dir, "status", "-o", "json").Stdout, `"reusedFrom"`, first.RunID, `"ranBecause"`)

	repo.Commit(nil)
	strict := run(repo, api.StartInput{}).ran()
	odutest.Same(t, "full scope, reused and listed",
		[]any{strict.FullScope, strict.Reused, len(strict.Reuse)}, []any{true, 2, 2})
	run(repo, api.StartInput{NoCache: true}).ran("one", "two").because("one", "--no-cache")
	resultOf(w, w.Retry(strict.RunID, "one").EffectiveRun).ran("one").because("one", "retry")
	inPlace := run(repo, api.StartInput{NoSnapshot: true}).ran("one", "two")
	odutest.Same(t, "in place", inPlace.nodes["one"].Reuse, api.Reuse{})
}

func TestAnUntaggedPipelineIsNeitherWatchedNorRecorded(t *testing.T) {
	w := newWorld(t)
	repo := project(w, "ci:\n    @grep -h Seccomp_filters /proc/self/status /proc/$PPID/status | uniq\n", nil)
	own := sh(w, repo.Dir, "grep Seccomp_filters /proc/self/status")
	odutest.Same(t, "filters", check(repo).log("ci"), own)
	odutest.Same(t, "reuse", check(repo).nodes["ci"].Reuse, api.Reuse{})
	odutest.Same(t, "folders", sh(w, w.State, "find . -name reuse"), "")
}

func TestPassesServeOtherWorktreesTerminalsAndTheHook(t *testing.T) {
	w := newWorld(t)
	repo := project(w, twoRecipes, twoFiles)
	check(repo).ran("one", "two")
	other := &odutest.Repo{W: w, Dir: filepath.Join(w.Dir, "other")}
	repo.Git("worktree", "add", "-q", "-b", "topic", other.Dir)
	other.Commit(files{"two.txt": "edited\n"})
	w.Setenv("TERM", "another")
	w.Setenv("SSH_TTY", "/dev/pts/9")
	run(other, api.StartInput{}).ran("two")
	run(repo, api.StartInput{}).ran()

	sh(w, repo.Dir, "git init -q --bare ../origin; git remote add origin ../origin; odu hook install")
	pushed := sh(w, repo.Dir, "git commit -q --allow-empty -m again; git push -q origin main 2>&1")
	odutest.Says(t, pushed, "(2 reused, ")
}

func TestVariablesAreNamedAndNeverShownOrStored(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		commit := `+"`git rev-parse HEAD`"+`
		[metadata("ci", "odu:cache")]
		ci: plain text script variable leak
		plain:
		    @echo $API_TOKEN
		text:
		    @echo $ODU_SHA
		script:
		    @./script
		variable:
		    @echo {{ commit }}
		leak:
		    @test ! -e "/$API_TOKEN" && touch ~/"$API_TOKEN"
	`, files{"script": "#!/bin/sh\necho $ODU_SHA\n"})
	const secret = "h0rse7"
	w.Setenv("API_TOKEN", secret+"-1")
	check(repo)
	repo.Commit(nil)
	check(repo).ran("text", "script", "variable", "leak").because("text", "ODU_SHA").because("script", "ODU_SHA").
		because("variable", "variable commit").because("leak", "holds a secret")
	w.Setenv("API_TOKEN", secret+"-2")
	check(repo).because("plain", "The variable API_TOKEN changed.")

	odutest.Check(t, filepath.WalkDir(w.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.Contains(path, "/bin/") {
			if text, _ := os.ReadFile(path); strings.Contains(string(text), secret) { // it may have gone
				t.Errorf("%s holds the secret", path)
			}
		}
		return nil
	}))
}

func TestASecretThatARecipeFetchesStaysMaskedInTheNext(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: use
		login $API_TOKEN=`+"`cat ~/token`"+`:
		    @echo $API_TOKEN > session
		use: login
		    @cat session one.txt
	`, twoFiles)
	w.Write(filepath.Join(w.Home, "token"), "correct-horse-battery")
	check(repo)
	repo.Write("one.txt", "edited\n")
	odutest.Same(t, "log", check(repo).log("use"), "***\nedited\n")
}

func TestTheCallersUmaskIsAnInput(t *testing.T) {
	w := newWorld(t)
	repo := project(w, "[metadata('odu:cache')]\nci:\n    @umask\n", nil)
	sh(w, repo.Dir, "umask 022; odu run")
	odutest.Says(t, sh(w, repo.Dir, "umask 077; odu run >/dev/null; odu logs ci"), "0077")
}

func TestAFailureRemovesThePassWithTheSameInputs(t *testing.T) {
	w := newWorld(t)
	// A file in a store is no input, so it stands for a flaky test here.
	repo := project(w, "[metadata('odu:cache')]\nci:\n    @test ! -e ~/.cache/go-build/break\n", nil)
	check(repo).ran("ci")
	w.Write(filepath.Join(w.Home, ".cache/go-build/break"), "")
	check(repo).ran()
	odutest.Same(t, "with --no-cache", run(repo, api.StartInput{NoCache: true}).nodes["ci"].Status, api.Failed)
	odutest.Same(t, "afterwards", check(repo).nodes["ci"].Status, api.Failed)
}

func TestAnInputThatChangesDuringTheRunIsNotRecorded(t *testing.T) {
	w := newWorld(t)
	gate := w.Gate("read")
	repo := project(w, "[metadata('odu:cache')]\nci:\n    @cat ~/input; gate read\n", nil)
	w.Write(filepath.Join(w.Home, "input"), "before")
	started := repo.Start(api.StartInput{})
	gate.Reached(1)
	w.Write(filepath.Join(w.Home, "input"), "after")
	gate.Open()
	resultOf(w, started.RunID).because("ci", "input, which changed while it ran")
	odutest.Same(t, "the log", check(repo).log("ci"), "after")
}

func TestAListingKnowsFilesFromLinksAndFolders(t *testing.T) {
	w := newWorld(t)
	repo := project(w, "[metadata('odu:cache')]\nci:\n    @find src -type f\n", files{"src/a": ""})
	check(repo)
	sh(w, repo.Dir, "ln -sf ../README.md src/a")
	odutest.Same(t, "log", check(repo).because("ci", "src/a changed").log("ci"), "")
}

func TestGlobsAddInputsAndAreChecked(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci")]
		ci: one two
		[metadata("odu:cache", "odu:inputs=data/**/*.txt")]
		one:
		    @cat one.txt
		two:
		    @cat two.txt
	`, twoFiles)
	odutest.Says(t, check(repo).because("one", "one.txt", "odu:inputs").log("one"), "odu: It read one.txt")
	repo.Write("data/notes.md", "")
	check(repo).ran("two")
	repo.Write("data/deep/a.txt", "")
	check(repo).ran("one", "two").because("one", "data/deep/a.txt was added")
	repo.Write("data/deep/a.txt", "edited")
	check(repo).ran("one", "two")
	repo.Write("one.txt", "edited")
	check(repo).ran("one", "two")
}

func TestReadingAnotherVersionFromTheCheckoutIsAnError(t *testing.T) {
	w := newWorld(t)
	repo := project(w, "[metadata('odu:cache')]\nci:\n    @cat ~/link/one.txt\n", twoFiles)
	odutest.Check(t, os.Symlink(repo.Dir, filepath.Join(w.Home, "link")))
	repo.Git("branch", "old")
	repo.Commit(files{"one.txt": "mended\n"})
	check(repo).ran("ci")
	old := run(repo, api.StartInput{Ref: "old", ExpectedSHA: repo.Git("rev-parse", "old")}).nodes["ci"]
	odutest.Same(t, "status", old.Status, api.Errored)
	odutest.Says(t, old.Failure.Excerpt, filepath.Join(repo.Dir, "one.txt"))
}

func TestWhatRestsOnCopiedFilesServesNoStrictRun(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata("ci", "odu:cache", "odu:copy=.env")]
		ci: use alone
		make:
		    @cat .env > /dev/null 2>&1; echo same > made
		use: make
		    @cat made
		alone:
		    @true
	`, files{".gitignore": ".env\nmade\n"})
	repo.Write(".env", "A=1\n")
	check(repo)
	check(repo).ran()
	run(repo, api.StartInput{}).ran("make", "use").because("use", "odu:copy")
}

func TestRecordsExpireWithTheirRuns(t *testing.T) {
	w := newWorld(t)
	repo := project(w, twoRecipes, twoFiles)
	check(repo)
	w.Quiet()
	w.Exits(0, repo.Dir, "history", "prune", "--days", "0")
	odutest.Same(t, "files", sh(w, w.State, "find reuse -type f"), "")
	check(repo).ran("one", "two")
}

func TestANodeThatTouchesTooManyPathsIsNotRecorded(t *testing.T) {
	if !*slow {
		t.Skip("it makes 250,000 calls; pass -slow")
	}
	w := newWorld(t)
	repo := project(w, "[metadata('odu:cache')]\nci:\n    @for i in $(seq 250001); do test ! -e $i; done\n", nil)
	check(repo).ran("ci").because("ci", "more than 250,000 paths")
}

func TestAFileThatIsOnlyProbedCountsByItsExistenceAndMode(t *testing.T) {
	w := newWorld(t)
	installProbe(w)
	repo := project(w, "[metadata('odu:cache')]\nci:\n    @probe access tool\n", files{"tool": "first"})
	denied := check(repo).ran("ci").log("ci")
	repo.Write("tool", "second")
	check(repo).ran()
	sh(w, repo.Dir, "chmod +x tool")
	if allowed := check(repo).because("ci", "tool changed").log("ci"); allowed == denied {
		t.Errorf("both modes gave %q", allowed)
	}
	sh(w, repo.Dir, "rm tool")
	check(repo).because("ci", "tool was removed")
}

func TestANewFailureListsTheChangesThatItOrItsPrerequisitesRead(t *testing.T) {
	w := newWorld(t)
	repo := project(w, `
		[metadata('ci', 'odu:cache')]
		ci: test other
		build:
		    @cat src/* >program
		test: build
		    @for n in $(seq 20); do test ! -e absent$n; done; grep -q good program
		other:
		    @cat doc/other`, files{".gitignore": "program\n", "src/a": "good", "src/b": "", "doc/other": ""})
	repo.Git("branch", "-M", "main")
	check(repo).ran("build", "test", "other")
	sh(w, repo.Dir, "echo bad >src/a; rm src/b; echo edited >doc/other")
	odutest.Same(t, "changed", check(repo).nodes["test"].Failure.History.Changed, []string{"src/a", "src/b"})
}

func TestWhyListsTheChangesThatASentenceOnlyCounts(t *testing.T) {
	w := newWorld(t)
	repo := project(w, "[metadata('odu:cache')]\nci:\n    @cat a b c\n", files{"a": "", "b": "", "c": ""})
	check(repo)
	sh(w, repo.Dir, "echo | tee -a a b c justfile")
	check(repo).because("ci", "The justfile changed", "and 1 more change.")
	odutest.Says(t, w.Exits(0, repo.Dir, "why").Stdout, "→ the justfile changed\n", "→ c changed\n")
}

func TestTheFolderThatARunStartsInCountsOnlyWhereItCanBeSeen(t *testing.T) {
	for name, c := range map[string]struct {
		recipe string
		sees   bool
	}{
		"lines":               {"ci:\n    @printenv PWD", false},
		"a shell's script":    {"ci:\n    #!/usr/bin/env bash\n    printenv PWD", false},
		"another interpreter": {"ci:\n    #!/usr/bin/awk -f\n    BEGIN { print ENVIRON[\"PW\" \"D\"] }", true},
		"another shell":       {"ci:\n    @PWD\nset shell := ['printenv']", true},
		"no-cd":               {"[no-cd]\nci:\n    @pwd", true},
		"a function":          {"ci:\n    @echo {{ invocation_directory() }}", true},
		"the variable":        {"ci:\n    @echo {{ env('PWD') }}", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			repo := w.Repo(files{"justfile": "[metadata('odu:cache')]\n" + c.recipe + "\n", "below/file": ""})
			check(repo).ran("ci")
			below := repo.Dir + "/below"
			w.Exits(0, below, "check")
			odutest.Same(t, "sees", strings.HasSuffix(w.Exits(0, below, "logs", "ci").Stdout, "/below\n"), c.sees)
			odutest.Same(t, "reused", strings.Contains(w.Exits(0, below, "status").Stdout, "reused from"), !c.sees)
			w.Exits(0, below, "check", "--no-cache")
			odutest.Same(t, "sees afresh", strings.HasSuffix(w.Exits(0, below, "logs", "ci").Stdout, "/below\n"), c.sees)
		})
	}
}

func TestWhyAndShellFindANodeThatTheNewestRunLeftOut(t *testing.T) {
	w := newWorld(t)
	repo := project(w, twoRecipes, twoFiles)
	check(repo)
	repo.Write("one.txt", "edited\n")
	w.Exits(0, repo.Dir, "check", "two")
	why := w.Exits(0, repo.Dir, "why", "one")
	odutest.Says(t, why.Stdout+why.Stderr, "  one.txt\n", "the newest run has no one")
	odutest.Same(t, "the shell's file", w.Exits(0, repo.Dir, "shell", "one", "--", "cat", "one.txt").Stdout, "first\n")
}
