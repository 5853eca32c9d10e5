package workspace_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
)

func (w *world) host() workspace.Store {
	return workspace.NewStore(filepath.Join(w.home, "host", "mirrors"), filepath.Join(w.home, "host", "workspaces"))
}

// ship carries c to the host, and counts the bytes that took.
func (w *world) ship(c mirror.Content) (sent int64) {
	w.Helper()
	w.must(w.host().Receive(w.Context(), w.env, c, func(has mirror.Inventory, dir string) error {
		err := w.store.Ship(w.Context(), w.env, c, has, func(part string) io.WriteCloser {
			file, err := os.Create(filepath.Join(dir, part))
			w.must(err)
			return file
		})
		parts, _ := os.ReadDir(dir)
		for _, part := range parts {
			info, err := part.Info()
			w.must(err)
			sent += info.Size()
		}
		return err
	}))
	return sent
}

// shipped gives a workspace on the host that holds c.
func (w *world) shipped(c mirror.Content) string {
	w.Helper()
	w.ship(c)
	ws := w.prepare(w.host(), c, w.app)
	w.must(ws.Release())
	return ws.Dir
}

func TestShipSendsOnlyWhatTheHostLacks(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `head -c 300000 /dev/urandom >big; save big`)
	c := w.capture(w.app, false)
	if first, again := w.ship(c), w.ship(c); first < 300000 || again != 0 {
		t.Errorf("sent %d bytes, then %d", first, again)
	}
	for _, script := range []string{`echo more >>big`, `save more`, `git tag v1`, `git checkout -q HEAD^`} {
		w.sh(w.app, script)
		c = w.capture(w.app, true)
		if sent := w.ship(c); sent > 5000 {
			t.Errorf("after %s: sent %d bytes", script, sent)
		}
		w.expect(w.shipped(c), `cksum big; git tag`, w.sh(w.app, `cksum big; git tag`))
	}
	// The host's tips now name commits that this machine has never seen.
	w.must(os.RemoveAll(w.store.Mirrors))
	w.sh(w.app, `git tag -d v1; echo other >a`)
	w.expect(w.shipped(w.capture(w.app, true)), `cat a`, "other")

	w.must(w.host().PruneHost(t.Context(), w.env, time.Hour))
	if sent := w.ship(c); sent != 0 {
		t.Errorf("pruning dropped content in recent use")
	}
	w.must(w.host().PruneHost(t.Context(), w.env, 0))
	w.expect(w.home, `find host -mindepth 2`, "")
}

func TestTakePrefersTheCheckoutsOwnWorkspace(t *testing.T) {
	w := newWorld(t)
	c := w.capture(w.app, false)
	a, b := w.prepare(w.store, c, "a"), w.prepare(w.store, c, "b")
	w.must(a.Release())
	w.must(b.Release())
	again, other := w.prepare(w.store, c, "b"), w.prepare(w.store, c, "c")
	if a.Dir == b.Dir || again.Dir != b.Dir || other.Dir != a.Dir {
		t.Errorf("a %s, b %s, b again %s, c %s", a.Dir, b.Dir, again.Dir, other.Dir)
	}
}

func TestKeep(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `mkdir out; echo x >out/.gitkeep; save out; echo 'out/*' >>.gitignore; save ignore`)
	c := w.capture(w.app, true)
	globs := []string{"**/cache", "out", "venv", "loose"}
	lane := func(pipeline string, globs []string, script, want string) (dropped []string) {
		t.Helper()
		ws := w.prepare(w.store, c, pipeline)
		if globs != nil {
			var err error
			dropped, err = ws.Keep(t.Context(), "ci", globs)
			w.must(err)
		}
		w.expect(ws.Dir, script, want)
		w.must(ws.Release())
		return dropped
	}
	const clean = "./.gitignore ./a ./out/.gitkeep ./src/b"
	lane("a", globs, `mkdir -p cache new/cache venv; echo '*' >venv/.gitignore
		touch cache/f new/cache/f new/junk out/f loose .env; chmod 500 cache`, "")
	lane("b", globs, listing, clean)
	lane("a", nil, listing+`; mkdir cache; touch cache/from-strict`, clean)
	dropped := lane("a", globs, listing,
		"./.gitignore ./a ./cache/f ./new/cache/f ./out/.gitkeep ./out/f ./src/b ./venv/.gitignore")
	if strings.Join(dropped, " ") != "loose" {
		t.Errorf("dropped %v", dropped)
	}
	w.sh(w.app, `echo tracked >out/f; git add -f out/f`)
	c = w.capture(w.app, true)
	lane("a", []string{"out"}, `cat out/f; ls`, "tracked\na\nout\nsrc")
}

func TestCopy(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `mkdir -p cache/deep; echo secret >../real; ln -s ../real .env; echo secret >src/.env
		echo secret >cache/deep/key; chmod 600 cache/deep/key`)
	ws := w.prepare(w.store, w.capture(w.app, true), w.app)
	w.sh(w.app, `echo later >a`)
	globs, err := workspace.Globs("src", []string{"../**/.env", "../cache/", "../a", "../.git/config", "missing"})
	w.must(err)
	copied, err := ws.Copy(w.app, globs)
	w.must(err)
	if got := strings.Join(copied, " "); got != ".env cache/deep/key src/.env" {
		t.Errorf("copied %s", got)
	}
	w.expect(ws.Dir, `cat .env src/.env a; ls -l cache/deep/key | cut -c-10`, "secret\nsecret\none\n-rw-------")
	w.sh(ws.Dir, `chmod 500 cache/deep; rm -r src; ln -s "$HOME"/it*/src src`)
	w.must(ws.Release())
	w.expect(w.home, `grep -rl secret state || cat it*/src/.env`, "secret")

	for _, glob := range []string{"../../x", "/etc/passwd", "[a"} {
		if _, err := workspace.Globs("src", []string{glob}); err == nil {
			t.Errorf("%s was accepted", glob)
		}
	}
}

func TestPrune(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `head -c 300000 /dev/urandom >big`)
	old, err := w.tryCapture(w.app, "old", true)
	w.must(err)
	w.sh(w.app, `rm big; echo new >a`)
	kept, err := w.tryCapture(w.app, "kept", true)
	w.must(err)
	busy := w.prepare(w.store, kept, "busy")
	w.must(w.prepare(w.store, old, "idle").Release())

	// A pin is not judged before its run has had time to appear.
	w.must(w.store.Prune(t.Context(), w.env, func(string) bool { return false }, time.Hour))
	w.must(w.store.Pin(t.Context(), w.env, old, "old"))

	w.must(w.store.Prune(t.Context(), w.env, func(run string) bool { return run == "kept" }, 0))
	w.expect(w.home, `find state -size +200k; ls state/workspaces/*`, "1")
	w.refused(w.store.Pin(t.Context(), w.env, old, "retry"), api.NotReplayable, "no longer")
	w.expect(busy.Dir, `git show HEAD:a HEAD^:a`, "new\none")
	w.sh(w.app, `save next`)
	w.expect(w.tree(w.app, false), `git log --format=%s`, "next\nfirst")

	w.must(busy.Release())
	w.sh(w.home, `mkdir -p state/workspaces/mine/1 state/mirrors/mine`)
	w.must(w.store.Prune(t.Context(), w.env, func(string) bool { return false }, 0))
	w.expect(w.home, `find state -mindepth 2 | sort`,
		"state/mirrors/mine\nstate/workspaces/mine\nstate/workspaces/mine/1")
}

func TestPruneMergesPacks(t *testing.T) {
	w := newWorld(t)
	var last mirror.Content
	for range 52 {
		w.sh(w.app, `echo x >>a; git commit -qam more`)
		last = w.capture(w.app, false)
	}
	w.must(w.store.Prune(t.Context(), w.env, func(string) bool { return true }, time.Hour))
	w.expect(w.home, `ls state/mirrors/*/objects/pack | grep -c 'pack$'`, "2")
	w.expect(w.prepare(w.store, last, w.app).Dir, `git log -p | grep -c '^+x'`, "52")
}

func TestAnotherRootLeavesKeptPathsAlone(t *testing.T) {
	w := newWorld(t)
	c := w.capture(w.app, true)
	lane := func(root string, globs []string, script, want string) {
		t.Helper()
		ws := w.prepare(w.store, c, w.app)
		_, err := ws.Keep(t.Context(), root, globs)
		w.must(err)
		w.expect(ws.Dir, script, want)
		w.must(ws.Release())
	}
	lane("ci", []string{"cache"}, `echo warm >cache`, "")
	lane("other", nil, `ls; echo cold >cache`, "a\nsrc")
	lane("third", []string{".env"}, `ls; echo third >.env`, "a\nsrc")
	lane("ci", []string{"cache"}, `cat cache; test ! -e .env`, "warm")
	lane("ci", nil, `ls`, "a\nsrc")
	lane("ci", []string{"cache"}, `ls`, "a\nsrc")
	lane("third", []string{".env"}, `cat .env`, "third")
}

func TestVisitShowsARefWhateverIsInTheWorkingTree(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `git checkout -qb side; echo side >a; save side; git tag -a v1 -m v1; git checkout -q main; mkdir new
		echo edit >a`)
	lanes := w.tree(w.app, false)
	w.sh(lanes, `touch output`)
	for rev, branch := range map[string]string{"side": "side", "refs/heads/side": "side", "v1": "", "side~0": ""} {
		c, err := checkout.InspectRef(t.Context(), w.env, filepath.Join(w.app, "new"), rev)
		w.must(err)
		if c.Branch != branch || c.Dirty || c.Subject != "side" {
			t.Errorf("%s gave %+v", rev, c)
		}
		w.must(w.store.Visit(t.Context(), w.env, c, func(_, dir string) error {
			w.expect(dir, `cat a`, "side")
			return nil
		}))
	}
	w.expect(lanes, `ls`, "a\noutput\nsrc")
	for _, rev := range []string{"nothing", "--all", "main..side", "main:a"} {
		_, err := checkout.InspectRef(t.Context(), w.env, w.app, rev)
		w.refused(err, api.BadInput, "names no commit")
	}
}
