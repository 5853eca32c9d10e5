package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/bench/internal/report"
	"github.com/odu-ci/odu/odu/api"
)

const eachOf8 = "xargs -n1 -P8 just --no-deps <names"

func wideGraph(b *bench) {
	dir := b.repo("wide", graph(200, false))
	b.compare("200 empty recipes", 15,
		b.oduSide(dir, "run", "-j8"),
		b.shSide("one `just --no-deps` each, 8 at once", 1.25, dir, eachOf8),
		b.shSide("`just`, `[parallel]`", 0, dir, "exec just ci"),
		b.shSide("`task -C8`", 0, dir, "exec task -C8 ci"))
}

func chain(b *bench) {
	dir := b.repo("chain", graph(50, true))
	b.compare("A chain of 50", 15,
		b.oduSide(dir, "run"),
		b.shSide("one `just --no-deps` each", 0, dir, "xargs -n1 just --no-deps <names"),
		b.shSide("`just`", 0, dir, "exec just ci"),
		b.shSide("`task`", 0, dir, "exec task ci"))
}

func largeGraph(b *bench) {
	n := b.size(2000, 400)
	large, small := b.repo("large", graph(n, false)), b.repo("small", graph(n/10, false))
	few := b.oduSide(small, "run", "-j8")
	few.name = fmt.Sprintf("the same, %d recipes", n/10)
	b.compare(fmt.Sprintf("%d empty recipes", n), 2,
		b.oduSide(large, "run", "-j8"),
		few,
		b.shSide("one `just --no-deps` each, 8 at once", 0, large, eachOf8))
}

func largeLog(b *bench) {
	mb := b.size(200, 20)
	log := b.testLog(mb * 1e6)
	dir := b.repo("log", oneRecipe("cat "+log))
	sides := []side{
		b.oduSide(dir, "run"),
		b.shSide("`just \\| cat > file`", 1.5, dir, "just ci | cat >../copy"),
		b.shSide("the same, then `sync file`", 0, dir, "just ci | cat >../copy && sync ../copy"),
		b.shSide("`task > file`", 0.5, dir, "exec task ci >../copy"),
		b.shSide("`task -o group > file`", 0, dir, "exec task -o group ci >../copy"),
	}
	for i := range sides {
		// No side pays for writing back, or for deleting, what another left.
		sides[i].before = func() { b.sh(b.Root, "rm -f copy state/runs/*/attempts/ci-*/1/log && sync") }
	}
	measured := b.compare(fmt.Sprintf("A %d MB log", mb), 15, sides...)
	b.memoryLimit(fmt.Sprintf("Memory, at a %d MB log", mb), "the largest Odu process", measured[0].Memory, 64)

	dir = b.repo("longer", oneRecipe("cat"+strings.Repeat(" "+log, 10)))
	stop := b.Watch(true)
	b.odu(dir, "run")
	b.memoryLimit(fmt.Sprintf("Memory, at a %d MB log", 10*mb), "the largest Odu process", stop(), 64)
}

func warmRun(b *bench) {
	dir := b.repo("warm", withSources(oneRecipe("true"), 3000))
	fresh := b.shSide("a new worktree, then `just`", 0, dir, "git worktree add -q --detach ../new && cd ../new && just ci")
	fresh.before = func() { b.sh(dir, "rm -rf ../new && git worktree prune") }
	// This is what Odu does too: it keeps one tree, and makes it match the commit.
	b.sh(dir, "git worktree add -q --detach ../kept")
	const runInKept = ` && cd ../kept && git checkout -qf --detach "$commit" && git clean -qffdx && just ci`
	const kept = "a reused worktree, cleaned, then `just`"
	// Git reads every file again that is as new as its index.
	b.pause(1100)
	b.sh(dir, "git status && git -C ../kept status && sync")
	b.compare("A warm run, 3,000 files, clean", 15,
		b.oduSide(dir, "run"),
		b.shSide(kept, 0.5, dir, "commit=$(git rev-parse HEAD)"+runInKept),
		fresh,
		b.shSide("`just` in the checkout", 0, dir, "exec just ci"),
		b.shSide("`task` in the checkout", 0, dir, "exec task ci"))

	dirty, edits := b.oduSide(dir, "run", "--no-strict"), 0
	dirty.before = func() {
		edits++
		check(os.WriteFile(filepath.Join(dir, source(edits%5)), fmt.Appendln(nil, "edit", edits), 0o644))
	}
	b.compare("The same, with a new edit each time", 15,
		dirty,
		b.shSide("`git stash create`, and "+kept, 0, dir, "commit=$(git stash create)"+runInKept))
}

func search(b *bench) {
	mb := b.size(200, 20)
	log := b.testLog(mb * 1e6)
	id := b.start(b.repo("search", oneRecipe("cat "+log)))
	b.settle(id)
	ours := side{name: "`odu surface log_search`", odu: true, run: func() {
		found := decode[api.Matches](b.odu(b.Root, "surface", "log_search", "--run-id", id, "--pattern", needle, "--json"))
		expect(len(found.Matches) == 1, "log_search found %d lines, not 1", len(found.Matches))
	}}
	b.compare(fmt.Sprintf("Find a word in %d MB", mb), 11, ours, b.shSide("`grep -n`", 2, b.Root, "exec grep -n "+needle+" "+log))
}

func idle(b *bench) {
	b.odu(b.repo("idle", oneRecipe("true")), "run")
	check(b.Quiet(1))
	b.pause(2000) // for the pruning that follows a run
	for _, service := range b.Processes() {
		before, period := service.Wakeups(), b.size(10, 1)
		for range period {
			b.pause(1000)
		}
		b.table.Add(report.Row{Work: fmt.Sprintf("An idle service, over %d s", period), Unit: report.PerSecond, Sides: []report.Side{
			{Name: "wake-ups", Samples: []float64{(service.Wakeups() - before) / float64(period)}, Memory: service.Peak()},
		}})
	}
}
