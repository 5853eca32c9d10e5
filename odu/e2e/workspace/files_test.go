package workspace_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestArtifactsAreKeptAlsoOnFailureAndStoredOnce(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{".gitignore": "out\n*.log\n", "web/justfile": odutest.Dedent(`
		[metadata("ci")]
		ci: build test
		[metadata("odu:artifact=out", "odu:artifact=*.log")]
		build:
		    mkdir -p out/deep; printf 'é-binary' >out/deep/app; chmod +x out/deep/app; : >out/empty; echo b >a.log
		[metadata("odu:artifact=*.log")]
		test: build
		    echo t >a.log; false
	`)})
	web := filepath.Join(repo.Dir, "web")
	contains(t, "the summary", w.Exits(1, web, "run").Stdout, "odu artifacts", "list 4 files")
	w.Exits(1, web, "run")
	names := strings.Fields(sh(w, w.State, `grep -rl é-binary files runs/*/files | xargs stat -c %i`))
	odutest.Same(t, "the inodes of one content", names, []string{names[0], names[0], names[0]})

	contains(t, "the list", w.Exits(0, web, "artifacts", "build").Stdout, "out/deep/app", "out/empty")
	w.Exits(0, web, "artifacts", "--to", w.Dir+"/all")
	odutest.Same(t, "the copies", sh(w, w.Dir+"/all", `test -x out/deep/app
		cat out/empty out/deep/app build@*/a.log test@*/a.log`),
		"é-binaryb\nt\n")
	w.Exits(0, web, "artifacts", "test", "--to", w.Dir+"/one")
	odutest.Same(t, "one node's", sh(w, w.Dir+"/one", `ls; cat a.log`), "a.log\nt\n")

	run := odutest.Call(w, api.RunList, api.ListInput{}).Rows[0].RunID
	page := odutest.Call(w, api.ArtifactList, api.ArtifactsInput{RunID: run, After: 1, Limit: 1})
	odutest.Same(t, "a page", []any{page.Artifacts[0].Path, page.Total, *page.Next}, []any{"out/deep/app", 4, 2})
	in := api.ArtifactInput{ArtifactKey: api.ArtifactKey{Key: page.Artifacts[0].Key}}
	odutest.Same(t, "its text", *odutest.Call(w, api.ArtifactRead, in).Text, "é-binary")
	odutest.Refused(w, api.BadInput, api.ArtifactRead,
		api.ArtifactInput{ArtifactKey: api.ArtifactKey{Key: run + "/../run.json"}})

	w.Exits(0, web, "history", "prune", "--days", "0")
	odutest.Refused(w, api.Expired, api.ArtifactRead, in)
	odutest.Same(t, "what is left", sh(w, w.State, `find files runs -path '*files/*'`), "")
}

func TestNoArtifactIsASecretACopyOrAFileOutsideTheWorkspace(t *testing.T) {
	t.Parallel()
	const secret = "sk-live-7c41d09a"
	w := odutest.New(t)
	w.Setenv("API_TOKEN", secret)
	w.Write(w.Home+"/private/key", "outside")
	repo := w.Repo(files{".gitignore": "out\nlocal.cfg\n", "local.cfg": "copied", "justfile": odutest.Dedent(`
		[metadata("ci", "odu:copy=local.cfg", "odu:artifact=**", "odu:artifact=out/folder/*")]
		ci:
		    @mkdir out; cd out; ln -s ~/private folder; ln -s ~/private/key link; ln -s ../.gitignore inside
		    @cd out; mkfifo pipe; cp ../local.cfg renamed; printf '\0%s\0' $API_TOKEN >leak; touch $API_TOKEN.txt
		    @truncate -s 1025M out/huge
	`)})
	contains(t, "the summary", w.Exits(0, repo.Dir, "run", "--no-strict").Stdout, "9 artifacts were withheld")
	copied := w.Exits(1, repo.Dir, "artifacts", "--to", w.Dir+"/to")
	contains(t, "the notes", copied.Stderr, "out/leak of", "it holds a secret", "out/renamed of", "an odu:copy file",
		"out/folder/key of", "out of the workspace", "out/***.txt", "at most 1.0 GiB")
	odutest.Same(t, "the copies", sh(w, w.Dir+"/to", `find . ! -type d | sort`),
		"./.gitignore\n./justfile\n./out/inside\n")
	odutest.Same(t, "stored secrets", holding(w, secret, filepath.Join(w.State, "workspaces")), nil)

	sh(w, w.Dir, `rm -r to/out; ln -s ~/private to/out`)
	w.Exits(1, repo.Dir, "artifacts", "--to", w.Dir+"/to")
	odutest.Same(t, "the folder outside", sh(w, w.Home, `ls private`), "key\n")
}

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func TestApplyMergesAFormattersChangesWithLaterEdits(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{".gitignore": "built\n", "text": tenLines, "old": "x\n", "run": "x\n",
		"justfile": odutest.Dedent(`
		ci:
		    sed -i s/^2$/two/ text; rm old; chmod +x run; mkdir 'new é'; printf 'a\0\377' >'new é/bin'; ln -s text link
		    touch built mine.swp; git init -q nested; git add text; git commit -qm recipe; rm -rf .git
	`)})
	sh(w, repo.Dir, `mkdir -p .git/info; echo '*.swp' >.git/info/exclude; sed -i s/10/ten/ text; chmod 600 text`)
	contains(t, "the summary", w.Exits(0, repo.Dir, "run", "--no-strict").Stdout, "changed 5 files", "odu diff",
		"odu apply")
	patch := w.Exits(0, repo.Dir, "diff").Stdout
	contains(t, "the patch", patch, "-2\n+two\n", "GIT binary patch")
	odutest.Same(t, "sections", strings.Count(patch, "diff --git"), 5)

	const state = `find . -path ./.git -prune -o -printf '%p %m\n' | sort; cat text
		find .git -type f | sort | xargs cksum`
	sh(w, repo.Dir, `sed -i s/^2$/mine/ text`)
	before := sh(w, repo.Dir, state)
	contains(t, "the refusal", w.Exits(1, repo.Dir, "apply").Stderr, "nothing was applied", "(text)")
	odutest.Same(t, "the checkout", sh(w, repo.Dir, state), before)

	sh(w, repo.Dir, `sed -i 's/^mine$/2/; s/^4$/four/' text`)
	gitDir := sh(w, repo.Dir, `find .git -type f | sort | xargs cksum`)
	contains(t, "the answer", w.Exits(0, repo.Dir, "apply").Stdout, "Changed 5 files")
	odutest.Same(t, "the result", sh(w, repo.Dir, `test -x run -a ! -e old; cat link new*/bin; stat -c %a text`),
		"1\ntwo\n3\nfour\n5\n6\n7\n8\n9\nten\na\x00\xff600\n")
	odutest.Same(t, ".git", sh(w, repo.Dir, `find .git -type f | sort | xargs cksum`), gitDir)
	contains(t, "a second time", w.Exits(0, repo.Dir, "apply").Stdout, "nothing to apply")
}

func TestApplyReachesSubmodulesAndKeepsLineEndings(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	lib := w.Repo(files{"text": tenLines})
	repo := w.Repo(files{"text": tenLines, "justfile": ci(`sed -i s/^2/two/ text lib/text`)})
	sh(w, repo.Dir, `git submodule -q add `+lib.Dir+` lib; git commit -qm lib
		git config core.autocrlf true; rm text; git checkout -q text`)
	w.Exits(0, repo.Dir, "run")
	w.Exits(0, repo.Dir, "apply")
	odutest.Same(t, "the result", sh(w, repo.Dir, `head -qn2 text lib/text`), "1\r\ntwo\r\n1\ntwo\n")
}

func TestAPatchWithTheContentOfACopiedFileIsWithheld(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	const justfile = "[metadata('ci', 'odu:copy=key')]\nci:\n    mv key moved\n"
	repo := w.Repo(files{".gitignore": "key\n", "key": "private\n", "justfile": justfile})
	contains(t, "the summary", w.Exits(0, repo.Dir, "check").Stdout, "moved has the content of an odu:copy file")
	odutest.Same(t, "the patch", w.Exits(1, repo.Dir, "diff").Stdout, "")
}

func TestAPatchWithASecretIsWithheldAndARunWithoutChangesHasNone(t *testing.T) {
	t.Parallel()
	const secret = "sk-live-7c41d09a"
	w := odutest.New(t)
	w.Setenv("API_TOKEN", secret)
	repo := w.Repo(files{"a": "", "justfile": ci(`echo fine >a; printf '\0%s' $API_TOKEN >leak`) + "idle:\n    touch a\n"})
	contains(t, "the summary", w.Exits(0, repo.Dir, "run").Stdout, "was not kept: it holds a secret, in leak")
	odutest.Same(t, "the patch", w.Exits(1, repo.Dir, "diff").Stdout, "")
	w.Exits(1, repo.Dir, "apply")
	odutest.Same(t, "the checkout", repo.Git("status", "--porcelain"), "")

	if summary := w.Exits(0, repo.Dir, "run", "--root", "idle").Stdout; strings.Contains(summary, "odu diff") {
		t.Errorf("a touched file counts as changed:\n%s", summary)
	}
	odutest.Same(t, "an empty patch", w.Exits(0, repo.Dir, "diff").Stdout, "")
}

func TestApplyFollowsAPathFromOneKindToAnother(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{
		"file": "x\n", "folder/a": "x\n", "linked/a": "x\n", "typed": "x\n", "other/a": "y\n",
		"justfile": odutest.Dedent(`
			ci:
			    rm -r file folder linked typed; mkdir file; echo new >file/a; echo new >folder
			    ln -s other linked; ln -s folder typed; touch empty "$(printf 'odd\\n"name')"
		`),
	})
	const state = `find . -name .git -prune -o -printf '%p %y %m %l\n' | sort; cat file/a folder`
	want := sh(w, repo.Dir, `cp -r . ../plain; cd ../plain; just ci 2>/dev/null; `+state)
	sh(w, repo.Dir, `(umask 077; odu web); odu run; odu apply`)
	odutest.Same(t, "the checkout", sh(w, repo.Dir, state), want)
	contains(t, "a second time", w.Exits(0, repo.Dir, "apply").Stdout, "nothing to apply")
}

func TestApplyNamesWhyItCannotMerge(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{"justfile": ci("chmod +x a; echo new >>f"), "a": "", "f": "old\n"})
	repo.Run(api.StartInput{})
	sh(w, repo.Dir, "rm f")
	contains(t, "the refusal", w.Odu(repo.Dir, "apply").Stderr, "(f has been removed)")
	sh(w, repo.Dir, `echo mine >f; rm -rf "$ODU_STATE_DIR/mirrors"`)
	contains(t, "the refusal", w.Odu(repo.Dir, "apply").Stderr, "no longer in Odu's mirror")
}
