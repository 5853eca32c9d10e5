package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
)

func longHistory(b *bench) {
	runs := b.size(10_000, 500)
	b.seed(runs)
	check(b.onNewSite(func(short *bench) {
		short.seed(runs / 10)
		start := func(on *bench, name string, goal float64) side {
			return side{name: name, goal: goal, odu: true, on: on,
				before: func() { on.odu(on.Root, "web", "--stop") }, run: func() { on.odu(on.Root, "web") }}
		}
		b.compare(fmt.Sprintf("Start the service, with %d runs", runs), 7,
			start(b, "`odu web`", 0), start(short, fmt.Sprintf("with %d runs", runs/10), 10))
	}))
	check(b.onNewSite(func(fresh *bench) {
		dirs := map[*bench]string{b: b.repo("new", oneRecipe("true")), fresh: fresh.repo("new", oneRecipe("true"))}
		ids := map[*bench]string{}
		both := func(work, command string, rounds int, do func(on *bench)) float64 {
			return b.compare(fmt.Sprintf("%s, with %d runs", work, runs), rounds,
				side{name: "`odu " + command + "`", odu: true, run: func() { do(b) }},
				side{name: "with a new history", odu: true, goal: 1.2, on: fresh, run: func() { do(fresh) }})[0].Memory
		}
		both("Start a run", "run --detach", 31, func(on *bench) { ids[on] = on.start(dirs[on]) })
		both("Wait for a finished run", "surface run_wait", 31, func(on *bench) { on.settle(ids[on]) })
		peak := both("The first page of the list", "surface run_list", 31, func(on *bench) { on.odu(on.Root, "surface", "run_list", "--json") })
		b.memoryLimit(fmt.Sprintf("Memory, with %d runs", runs), "the service", peak, 100)
	}))
}

// seedFolder seeds a state folder that outlives the site.
func (b *bench) seedFolder(dir string, runs int) {
	entries, _ := os.ReadDir(dir) // it need not exist
	expect(len(entries) == 0, "%s is not empty, and may hold real runs: name a new folder", dir)
	b.odu(b.Root, "web", "--stop")
	b.State = must(filepath.Abs(dir))
	b.seed(runs)
}

// seed makes a history of this many runs, and restarts the service on it. Real
// runs would take minutes, so it makes one that passes and one that fails, and
// copies their files under other ids, commits, branches and times.
func (b *bench) seed(runs int) {
	dir := b.repo("seed", map[string]string{"justfile": `[metadata('ci')]
ci: lint test docs
build:
    echo built
lint:
    echo 'no findings'
test: build
    test -z "${BROKEN:-}" || { printf -- '--- FAIL: TestTotal (0.00s)\n    cart_test.go:14: got 3, want 4\nFAIL\n'; exit 1; }
docs: build
    echo '12 pages'
`})
	passed := b.settle(b.start(dir))
	b.Env = append(b.Env, "BROKEN=1")
	failed := b.settle(b.start(dir))
	expect(passed.Passed && !failed.Passed, "the runs to copy ended as %v and %v", *passed.Outcome, *failed.Outcome)
	check(b.Quiet(b.residents))
	b.odu(b.Root, "web", "--stop")

	good, bad := b.original(passed), b.original(failed)
	for i := range runs - 2 {
		from := good
		if i%5 == 0 {
			from = bad
		}
		// Three weeks in all, which is too recent to be pruned.
		from.copy(b.State, i, time.Duration(i+1)*(21*24*time.Hour/time.Duration(runs)))
		check(b.ctx.Err())
	}
	b.sh(b.Root, "sync")
	total := decode[api.Listing](b.odu(b.Root, "surface", "run_list", "--json")).Total
	expect(total == runs, "the service lists %d runs after seeding, not %d", total, runs)
}

// An original is every file that a run left in the state folder, by its path there.
type original struct {
	id, sha, request string
	files, links     map[string]string
}

func (b *bench) original(a api.Attention) original {
	manifest := string(must(os.ReadFile(filepath.Join(b.State, "runs", a.RunID, "run.json"))))
	o := original{a.RunID, a.SHA, decode[api.Request](manifest).RequestID, map[string]string{}, map[string]string{}}
	check(fs.WalkDir(os.DirFS(b.State), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(b.State, name); {
		case err != nil || !strings.Contains(name, o.id) && !strings.Contains(name, o.request) || strings.HasPrefix(name, "changed/"):
		case entry.Type() == fs.ModeSymlink:
			o.links[name] = must(os.Readlink(path))
		case entry.Type().IsRegular():
			o.files[name] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return o
}

var timestamp = regexp.MustCompile(`[aA]t":\d{13}`)

func (o original) copy(state string, n int, age time.Duration) {
	created, _, _ := strings.Cut(o.id, "-")
	id := fmt.Sprintf("%09s-%08d", strconv.FormatInt(must(strconv.ParseInt(created, 36, 64))-age.Milliseconds(), 36), n)
	sha := fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:len(o.sha)]
	rename := strings.NewReplacer(o.id, id, o.request, "seed-"+id, o.sha, sha, `"branch":"main"`, fmt.Sprintf(`"branch":"topic-%d"`, n/7))
	for name, text := range o.files {
		text = timestamp.ReplaceAllStringFunc(rename.Replace(text), func(field string) string {
			return field[:4] + strconv.FormatInt(must(strconv.ParseInt(field[4:], 10, 64))-age.Milliseconds(), 10)
		})
		// A journal must keep its length, which its summary records.
		if filepath.Base(name) == "events" {
			expect(len(text) == len(o.files[name]), "the copy of %s has another length", name)
		}
		path := filepath.Join(state, rename.Replace(name))
		check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	for name, target := range o.links {
		check(os.Symlink(target, filepath.Join(state, rename.Replace(name))))
	}
}
