package workspace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
)

func TestLinkedWorktreeFromAHook(t *testing.T) {
	w := newWorld(t)
	linked := filepath.Join(w.home, "line\nbreak: \"x\"")
	w.sh(w.app, `git worktree add -q -b side '`+linked+`'`)
	w.sh(linked, `echo side >a; save side; echo edit >src/b`)
	main := w.capture(w.app, false)
	before := w.fingerprint(w.app)
	plain := w.env
	w.env = w.env.With("GIT_DIR="+filepath.Join(w.app, ".git"), "GIT_INDEX_FILE=.git/index", "GIT_WORK_TREE=.",
		"GIT_PREFIX=src/")
	side, tree := w.capture(linked, true), w.tree(linked, true)
	w.env = plain
	w.expect(tree, `cat a src/b`, "side\nedit")
	if side.Mirror != main.Mirror || w.fingerprint(w.app) != before {
		t.Errorf("mirrors %s and %s, or the main checkout changed", main.Mirror, side.Mirror)
	}
}

func TestOddRepositories(t *testing.T) {
	w := newWorld(t)
	w.sh(w.home, `git init -q --object-format=sha256 'a:b "c"\d'; cd a:*; echo x >f; save one; git tag 'é'
		git tag blob HEAD:f; echo y >"$(printf 'caf\351')" || echo y >cafe`)
	w.expect(w.tree(filepath.Join(w.home, `a:b "c"\d`), true), `cat f caf*; git tag`, "x\ny\nblob\né")
	w.sh(w.home, `git clone -q --shared it* borrower; git init -q --separate-git-dir=elsewhere.git apart; cd apart
		echo z >f; save one`)
	w.expect(w.tree(filepath.Join(w.home, "borrower"), false), `cat a`, "one")
	w.expect(w.tree(filepath.Join(w.home, "apart"), false), `cat f`, "z")
}

func TestOriginLosesItsCredentials(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `git remote add origin x; git config url.https://token@github.com/.insteadOf gh:`)
	for url, want := range map[string]string{
		"https://ghp_token@github.com/a/b":        "https://github.com/a/b a/b",
		"https://me:p@ss/word@example.com/a/b/":   "https://example.com/a/b/ a/b",
		"https://example.com/x/a/b.git?token=abc": "https://example.com/x/a/b.git a/b",
		"ssh://git:secret@example.com:22/a/b.git": "ssh://git@example.com:22/a/b.git a/b",
		"git@github.com:a/b.git":                  "git@github.com:a/b.git a/b",
		"gh:a/b":                                  "https://github.com/a/b a/b",
		"ext::sshpass -p secret ssh host %S":      " it's my $app",
		"../up":                                   filepath.Join(w.home, "up") + " it's my $app",
	} {
		w.sh(w.app, `git remote set-url origin '`+url+`'`)
		if c, err := checkout.Inspect(t.Context(), w.env, w.app); err != nil || c.Origin+" "+c.Repo != want {
			t.Errorf("%s: got %q %q, %v", url, c.Origin, c.Repo, err)
		}
	}
}

func TestShallowClone(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `echo 2 >a; save second; echo 3 >a; save third; git clone -q --depth 1 "file://$PWD" ../shallow
		echo edit >../shallow/a`)
	clone := filepath.Join(w.home, "shallow")
	const history = `git rev-parse --is-shallow-repository; git log --format=%s -3 | tail -1`
	for _, tree := range []string{w.tree(clone, true), w.shipped(w.capture(clone, true))} {
		w.expect(tree, history+"; cat a", "true\nthird\nedit")
	}
	w.sh(clone, `git fetch -q --unshallow`)
	for _, tree := range []string{w.tree(clone, false), w.shipped(w.capture(clone, false))} {
		w.expect(tree, history, "false\nfirst")
	}
}

func TestPartialClones(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `echo 2 >a; save second`)
	for _, filter := range []string{"blob:none", "tree:0"} {
		clone := filepath.Join(w.home, filter[:4])
		w.sh(w.app, `git clone -q --sparse --filter=`+filter+` "file://$PWD" ../`+filter[:4])
		before := w.fingerprint(clone)
		for _, tree := range []string{w.tree(clone, false), w.shipped(w.capture(clone, false))} {
			w.expect(tree, `cat a src/b; git log --format=%s; git show HEAD^:a`, "2\ntwo\nsecond\nfirst\none")
		}
		if w.fingerprint(clone) != before {
			t.Errorf("%s: the clone changed", filter)
		}
		// The older commit is in the mirror already, but its files are not.
		w.sh(clone, `git checkout -q HEAD^; echo new >c`)
		for _, tree := range []string{w.tree(clone, true), w.shipped(w.capture(clone, true))} {
			w.expect(tree, `cat a src/b c`, "one\ntwo\nnew")
		}
	}
	w.sh(w.app, `git clone -q --sparse --filter=blob:none "file://$PWD" ../offline
		git -C ../offline remote set-url origin /nowhere`)
	_, err := w.tryCapture(filepath.Join(w.home, "offline"), "run", false)
	w.refused(err, api.CheckoutRefused, "partial clone")
}

func TestSubmodulesAddedRepointedAndRemoved(t *testing.T) {
	w := newWorld(t)
	w.sh(w.home, `for name in inner lib fork; do git init -q $name; (cd $name; echo $name >f; save one
		git tag v-$name); done
		cd lib; git submodule -q add ../inner 'in ner'; save nested`)
	w.sh(w.app, `git submodule -q add ../lib vendor/lib; git submodule -q update --init --recursive; save add
		mv ../lib ../inner "$(mktemp -d "$HOME/moved.XXXXXX")"`)
	added := w.capture(w.app, false)
	for _, tree := range []string{w.tree(w.app, false), w.shipped(added)} {
		w.expect(tree, `cat vendor/lib/f 'vendor/lib/in ner/f'; git -C vendor/lib tag
			git submodule -q update --init --recursive; git status --porcelain
			git submodule status --recursive | grep -c '^ '`, "lib\ninner\nv-lib\n2")
	}
	w.sh(w.tree(w.app, false), `cd 'vendor/lib/in ner'; echo x >f; echo x >g; save damage; echo x >h`)
	w.expect(w.tree(w.app, false), `cat 'vendor/lib/in ner'/*; git status --porcelain`, "inner")

	// A new linked worktree has empty submodule folders.
	w.sh(w.app, `git worktree add -q ../linked`)
	w.expect(w.tree(filepath.Join(w.home, "linked"), false), `cat 'vendor/lib/in ner/f'`, "inner")

	w.sh(w.app, `git submodule -q deinit -f vendor/lib; rm -rf .git/modules
		git config -f .gitmodules submodule.vendor/lib.url ../fork
		git clone -q ../fork vendor/lib; save repoint`)
	w.expect(w.tree(w.app, false), `ls vendor/lib; cat vendor/lib/f
		basename "$(git -C vendor/lib remote get-url origin)"`, "f\nfork\nfork")
	w.sh(w.app, `rm -rf vendor .gitmodules; save remove`)
	w.expect(w.tree(w.app, false), `ls`, "a\nsrc")
	w.expect(w.prepare(w.store, added, w.app).Dir, `cat vendor/lib/f`, "lib")
}

func TestDirtySubmodulesInASnapshot(t *testing.T) {
	w := newWorld(t)
	w.sh(w.home, `git init -q lib; cd lib; echo lib >f; save one`)
	w.sh(w.app, `git submodule -q add ../lib; git submodule -q add ../lib moved; git config submodule.lib.ignore all
		save add
		echo edit >lib/f; echo new >lib/g; (cd moved; echo unpushed >f; save two); git init -q stray; cd stray
		echo stray >f; save one`)
	before := w.fingerprint(w.app)
	c := w.capture(w.app, true)
	for _, tree := range []string{w.tree(w.app, true), w.shipped(c)} {
		w.expect(tree, `cat lib/f lib/g moved/f stray/f; git status --porcelain`, "edit\nnew\nunpushed\nstray")
	}
	if w.store.Changed(t.Context(), w.env, w.app, c) || w.fingerprint(w.app) != before {
		t.Error("the checkout changed")
	}
	if files, err := w.store.Files(t.Context(), w.env, c); err != nil || !strings.Contains(strings.Join(files, " "),
		"lib/f lib/g") {
		t.Errorf("files: %v, %v", files, err)
	}
	if w.sh(w.app, `echo again >lib/f`); !w.store.Changed(t.Context(), w.env, w.app, c) {
		t.Error("an edit in a submodule went unnoticed")
	}
}

func TestMissingSubmodulesAreRefused(t *testing.T) {
	w := newWorld(t)
	w.sh(w.home, `git init -q lib; cd lib; echo lib >f; save one`)
	w.sh(w.app, `git submodule -q add ../lib; save add; git clone -q . ../plain; git clone -q --recursive . ../stale
		cd lib; echo 2 >f; save two; cd ..; save bump; git -C ../stale pull -q --no-recurse-submodules`)
	for _, clone := range []string{"plain", "stale"} {
		_, err := w.tryCapture(filepath.Join(w.home, clone), "run", false)
		w.refused(err, api.CheckoutRefused, "submodule lib")
	}
	plain := filepath.Join(w.home, "plain")
	w.sh(plain, `git config -f .gitmodules submodule.lib.update none; save optional`)
	w.expect(w.tree(plain, false), `ls -A lib`, "")
}

func (w *world) needLFS() {
	if _, err := exec.LookPath("git-lfs"); err != nil && os.Getenv("CI") == "" {
		w.Skip("git-lfs is not installed")
	}
	w.sh(w.home, `git lfs install --skip-repo`)
}

func TestLFS(t *testing.T) {
	w := newWorld(t)
	w.needLFS()
	w.sh(w.home, `git init -q art; cd art; git lfs track '*.png'; printf 'inner\0image' >'a b.png'; save one`)
	w.sh(w.app, `printf 'plain\0file' >old.bin; save plain; git lfs track '*.bin'; printf 'big\0file' >big.bin
		: >empty.bin
		git add .gitattributes big.bin empty.bin; git submodule -q add ../art; git commit -qm lfs`)
	const files = `cat big.bin old.bin empty.bin 'art/a b.png' | tr '\0' -`
	w.expect(w.tree(w.app, false), files+`; git status --porcelain -- big.bin art; rm big.bin; git checkout -q big.bin
		tr '\0' - <big.bin`, "big-fileplain-fileinner-imagebig-file")

	w.sh(w.app, `printf 'BIG\0file' >big.bin; printf 'INNER\0image' >'art/a b.png'`)
	before := w.fingerprint(w.app)
	c := w.capture(w.app, true)
	w.expect(w.tree(w.app, true), files+`; git cat-file -p HEAD:big.bin | head -c 7`,
		"BIG-fileplain-fileINNER-imageversion")
	if w.store.Changed(t.Context(), w.env, w.app, c) || w.fingerprint(w.app) != before {
		t.Error("the checkout changed")
	}

	// A host has no git-lfs, and no configuration for it.
	w.sh(w.home, `mkdir bin; for tool in git sh cat cmp tr touch; do ln -s "$(command -v $tool)" bin; done`)
	w.env = w.env.With("PATH="+filepath.Join(w.home, "bin"), "HOME="+filepath.Join(w.home, "bin"))
	w.expect(w.shipped(c), files+`; touch -t 200001010000 big.bin art/*; git status --porcelain
		printf 'BAD\0file' >big.bin; git diff --name-only`, "BIG-fileplain-fileINNER-imagebig.bin")
}

func TestMissingLFSFilesAreRefused(t *testing.T) {
	w := newWorld(t)
	w.needLFS()
	w.sh(w.app, `git lfs track '*.bin'; echo big >big.bin; save lfs
		GIT_LFS_SKIP_SMUDGE=1 git clone -q "file://$PWD" ../pointers; rm -r .git/lfs`)
	_, err := w.tryCapture(filepath.Join(w.home, "pointers"), "run", false)
	w.refused(err, api.CheckoutRefused, "big.bin")
	w.expect(w.tree(w.app, false), `cat big.bin`, "big")
}
