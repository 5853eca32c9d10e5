package workspace_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestARunFromAHookLeavesTheRepositoryAlone(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(ci(`git log -1 --format=%s; mkdir scratch; cd scratch; git init -q; ` +
		`git commit -q --allow-empty -m intruder; env | grep -c '^GIT_\(DIR\|INDEX_FILE\)=' || true`))
	linked := filepath.Join(w.Dir, "linked")
	sh(w, repo.Dir, "git init -q --bare ../remote; git remote add origin ../remote; git worktree add -q ../linked")
	sh(w, repo.Dir, "cd ../linked; git commit -q --allow-empty -m mine")
	w.Write(filepath.Join(repo.Dir, ".git/hooks/pre-push"), "#!/bin/sh\ntest -n \"$GIT_DIR\" && exec odu run\n")
	// The hook starts the service too.
	sh(w, linked, "git push -q origin HEAD")
	odutest.Same(t, "the log", w.Exits(0, linked, "logs", "ci").Stdout, "mine\n0\n")

	w.Write(filepath.Join(repo.Dir, ".git/hooks/pre-commit"), "#!/bin/sh\nexec odu run --no-strict\n")
	sh(w, linked, "echo new >file; git add file; echo newer >file; git commit -qam second")
	odutest.Same(t, "the repository", sh(w, linked,
		"git config core.bare; git log --all --format=%s | sort; git show :file; git status --porcelain"),
		"false\nChange the files\nmine\nsecond\nnewer\n")
	// Another checkout's run gets nothing of the hook's through the service.
	odutest.Same(t, "another checkout's log", output(w, repo.Dir), "Change the files\n0\n")
}

func TestKindsOfCheckout(t *testing.T) {
	t.Parallel()
	const show = `cat data; git rev-list --count HEAD`
	for _, c := range []struct{ name, make, dir, want string }{
		{"linked worktree", "git worktree add -q ../it", "it", "two\n2\n"},
		{"detached HEAD", "git checkout -q HEAD^", "repo1", "one\n1\n"},
		{"shallow clone", `git clone -q --depth 1 "file://$PWD" ../it`, "it", "two\n1\n"},
		{"partial clone", `git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" ../it`,
			"it", "two\n2\n"},
		{"odd name", `git clone -q . "../it's my \$app é"`, "it's my $app é", "two\n2\n"},
		{"symlinked path", "ln -s repo1 ../it", "it", "two\n2\n"},
		{"below the justfile", "mkdir sub; : >sub/f; git add sub; git commit -qm sub", "repo1/sub", "two\n3\n"},
		{"empty folder below the justfile", "mkdir sub", "repo1/sub", "two\n2\n"},
		{"ignored folder below the justfile",
			"echo build >.gitignore; mkdir build; : >build/f; git add -A; git commit -qm ignore", "repo1/build", "two\n3\n"},
		{"justfile in a subfolder", "mkdir 'a b'; git mv justfile data 'a b'; git commit -qm move", "repo1/a b", "two\n3\n"},
		{"Justfile", "git mv justfile Justfile; git commit -qm move", "repo1", "two\n3\n"},
		{".justfile", "git mv justfile .justfile; git commit -qm move", "repo1", "two\n3\n"},
		{"import", `mkdir ci; git mv justfile ci/x.just; echo "import 'ci/x.just'" >justfile; git add -A
			git commit -qm move`, "repo1", "two\n3\n"},
		{"symlinked justfile", "git mv justfile real; ln -s real justfile; git add -A; git commit -qm move", "repo1",
			"two\n3\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := odutest.New(t)
			repo := w.Repo(files{"justfile": ci(show), "data": "one\n"})
			repo.Commit(files{"data": "two\n"})
			sh(w, repo.Dir, c.make)
			odutest.Same(t, "the log", output(w, filepath.Join(w.Dir, c.dir)), c.want)
		})
	}
}

func TestAnIgnoredJustfileIsNotReplacedByTheOneAbove(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{"justfile": ci("mark outer"), "sub/justfile": ci("mark inner"), "sub/.gitignore": "justfile\n"})
	contains(t, "the failure", w.Exits(1, filepath.Join(repo.Dir, "sub"), "run").Stdout, "sub/justfile", "--no-snapshot")
	w.Exits(0, filepath.Join(repo.Dir, "sub"), "run", "--no-snapshot")
	odutest.Same(t, "what ran", w.Marks(), []string{"inner"})
}

func TestEachWorkspaceHasItsCommitsSubmodules(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	lib, fork := w.Repo(files{"name": "lib\n"}), w.Repo(files{"name": "fork\n"})
	repo := w.Justfile(ci("cat vendor/name 2>/dev/null || ls"))
	sh(w, repo.Dir, "git submodule -q add "+lib.Dir+" vendor; git commit -qm add")
	odutest.Same(t, "added", output(w, repo.Dir), "lib\n")
	repo.Write("vendor/name", "edited\n")
	contains(t, "the refusal", w.Exits(5, repo.Dir, "run").Stderr, "vendor", "--no-strict")
	odutest.Same(t, "edited", output(w, repo.Dir, "--no-strict"), "edited\n")

	sh(w, repo.Dir, "git submodule -q set-url vendor "+fork.Dir)
	sh(w, repo.Dir, "cd vendor; git fetch -q origin; git checkout -qf origin/main; cd ..; git commit -qam repoint")
	odutest.Same(t, "repointed", output(w, repo.Dir), "fork\n")
	sh(w, repo.Dir, "git rm -qf vendor; git commit -qm remove")
	odutest.Same(t, "removed", output(w, repo.Dir), "justfile\n")
}

func TestLFSInASubmodule(t *testing.T) {
	t.Parallel()
	odutest.Need(t, "git-lfs")
	w := odutest.New(t)
	sh(w, w.Dir, "git lfs install --skip-repo")
	art := w.Repo(files{".gitattributes": "*.png filter=lfs diff=lfs merge=lfs -text\n", "logo.png": "PNG\x00pixels"})
	repo := w.Justfile(ci("cat art/logo.png"))
	sh(w, repo.Dir, "git submodule -q add "+art.Dir+" art; git commit -qm art")
	odutest.Same(t, "the image", output(w, repo.Dir), "PNG\x00pixels")

	// A pointer must never stand in for the content.
	sh(w, w.Dir, "GIT_LFS_SKIP_SMUDGE=1 git clone -q --recurse-submodules "+repo.Dir+" pointers")
	contains(t, "the refusal", w.Exits(5, filepath.Join(w.Dir, "pointers"), "run").Stderr, "logo.png", "lfs pull")
}

func TestEachRunHasItsCallersEnvironment(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	original := w.Env
	w.Setenv("COLOUR", "first")
	const justfile = `echo "${COLOUR:-none}"; newtool 2>/dev/null || echo no tool`
	one, two, unseen := w.Justfile(ci(justfile)), w.Justfile(ci(justfile)), w.Justfile(ci(justfile))
	odutest.Same(t, "the service's starter", output(w, one.Dir), "first\nno tool\n")

	// The service has never seen this PATH, which also has another just.
	tools := filepath.Join(w.Dir, "tools")
	just, err := w.Env.LookPath("just")
	odutest.Check(t, err)
	w.Write(filepath.Join(tools, "newtool"), "#!/bin/sh\necho tool via $VIA\n")
	w.Write(filepath.Join(tools, "just"), "#!/bin/sh\nVIA=shim exec "+just+` "$@"`+"\n")
	w.Env = original.With("PATH="+tools+":"+original.Get("PATH"), "COLOUR=second")
	odutest.Same(t, "a later caller", output(w, two.Dir), "second\ntool via shim\n")

	// Over the port, as from a browser, a run gets its checkout's last environment.
	w.Env = original.With("COLOUR=unsent")
	odutest.Same(t, "over the port", output(w, one.Dir, "--origin", w.Origin), "first\nno tool\n")
	odutest.Same(t, "over the port, in a new checkout", output(w, unseen.Dir, "--origin", w.Origin), "none\nno tool\n")
}

func TestARunLeavesNoTrace(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{"edited": "old", "deleted": "old", "justfile": odutest.Dedent(`
		export DERIVED := ` + "`echo $PLAIN`" + `
		ci:
		    @test "$DERIVED" = "$PLAIN"; echo "$DEPLOY_TOKEN"; sleep 600 &
		    @echo junk >junk; git add -A; git commit -qm junk; git tag junk; git config user.name junk; git gc -q`)})
	w.Setenv("PLAIN", "plain-value-5e0c")
	w.Setenv("DEPLOY_TOKEN", "secret-value-91b7")
	w.Setenv("TMPDIR", filepath.Join(w.Dir, "tmp"))
	odutest.Check(t, os.Mkdir(w.Env.Get("TMPDIR"), 0o700))
	fingerprint := func() string {
		return sh(w, repo.Dir, `find . -printf '%p %m %s %T@ %C@\n' | sort; find . -type f -exec cksum {} + | sort`)
	}
	for _, flags := range [][]string{nil, {"--no-strict"}, {"--no-strict", "--no-service"}} {
		before := fingerprint()
		contains(t, "the log", output(w, repo.Dir, flags...), "***\n")
		odutest.Same(t, "the checkout and its .git", fingerprint(), before)
		sh(w, repo.Dir, "echo more >>edited; rm -f deleted; echo staged >new; git add new; echo untracked >loose")
	}
	odutest.Same(t, "a retry passed", w.Settle(w.Retry(repo.Run(api.StartInput{NoStrict: true}).RunID,
		"ci").EffectiveRun).Passed, true)
	w.Quiet()
	odutest.Same(t, "temporary files", sh(w, w.Dir, "ls -A tmp"), "")
	// The environment travels in base64, at any of three alignments.
	for _, text := range []string{"plain-value-5e0c", "secret-value-91b7", "cGxhaW4tdmFsdWUt", "bGFpbi12YWx1ZS01",
		"YWluLXZhbHVlLTVl"} {
		odutest.Same(t, "files that hold "+text, holding(w, text), nil)
	}
}
