package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/odu-ci/odu/bench/internal/report"
)

// A trial is one command in one repository. Its output must have the words in says.
type trial struct {
	name, dir, command, says string
	goal                     float64
}

// compare times trials in turn, after one round that is not timed.
func (b *bench) compare(work string, rounds int, trials ...trial) error {
	row := report.Row{Work: work, Sides: make([]report.Side, len(trials))}
	for round := range rounds + 1 {
		for i, t := range trials {
			began := time.Now()
			out, err := b.shell(t.dir, t.command)
			seconds := time.Since(began).Seconds()
			if err != nil {
				return err
			}
			if round == 0 {
				row.Sides[i] = report.Side{Name: t.name, Goal: t.goal}
				continue
			}
			if !strings.Contains(out, t.says) {
				return fmt.Errorf("%s did not say %q:\n%s", t.command, t.says, out)
			}
			row.Sides[i].Samples = append(row.Sides[i].Samples, seconds)
		}
	}
	b.table().Add(row)
	return nil
}

// emptyRun is the floor: one recipe that does nothing, and no reuse.
func (b *bench) emptyRun(name string, goal float64) (trial, error) {
	dir, err := b.site.Repo(name, map[string]string{"justfile": "ci:\n    @true\n"})
	return trial{name: "An empty run", dir: dir, command: "odu run", goal: goal}, err
}

// shop gives Odu a monorepo that has passed once.
func (b *bench) shop(number int) (string, error) {
	odu := newSides()[0]
	err := b.setUp(odu, number)
	return odu.dir, err
}

func (b *bench) allReused() error {
	dir, err := b.shop(10)
	if err != nil {
		return err
	}
	empty, err := b.emptyRun("empty", 1.5)
	if err != nil {
		return err
	}
	recipes := strings.Count(justfile(), "\n    ")
	err = b.compare(fmt.Sprintf("A run that reuses all %d recipes", recipes), b.rounds(20),
		trial{name: "Odu", dir: dir, command: "odu run", says: fmt.Sprintf("(%d reused", recipes)}, empty)
	if err != nil {
		return err
	}
	return b.compare("Explain that run", b.rounds(10), trial{name: "`odu why`", dir: dir, command: "odu why"})
}

func (b *bench) manyOutputs() error {
	dir, err := b.site.Repo("outputs", map[string]string{"justfile": `[metadata("ci", "odu:cache")]
ci: use

make:
    @for i in $(seq 5000); do echo out/$i; done | xargs mkdir -p
    @for i in $(seq 5000); do for j in 0 1 2 3 4 5 6 7 8 9; do echo $j > out/$i/$j; done; done

use: make
    @cat out/1/1
`, ".gitignore": "out\n"})
	if err != nil {
		return err
	}
	empty, err := b.emptyRun("empty2", 3)
	if err != nil {
		return err
	}
	return b.compare("A run that reuses 50,000 files of outputs", b.rounds(20),
		trial{name: "Odu", dir: dir, command: "odu run", says: "(2 reused"}, empty)
}

// watched compares with the same monorepo without its tags. Both have warm tool caches, and run every recipe.
func (b *bench) watched() error {
	tagged, err := b.shop(11)
	if err != nil {
		return err
	}
	untagged, err := b.shop(12)
	if err != nil {
		return err
	}
	const untag = `sed -i.old 's/, "odu:cache"//; /odu:cache/d' justfile && rm justfile.old && git commit -qam untag`
	if _, err := b.shell(untagged, untag); err != nil {
		return err
	}
	return b.compare("A run that watches and records every recipe", b.rounds(5),
		trial{name: "Odu", dir: tagged, command: "odu run --no-cache"},
		trial{name: "Unwatched", dir: untagged, command: "odu run", goal: 1.1})
}

// manyPaths gives the memory of Odu's processes at the limit of what is recorded, and past it.
func (b *bench) manyPaths() error {
	for _, paths := range []int{249_000, 500_000} {
		dir, err := b.site.Repo(fmt.Sprint("paths", paths), map[string]string{"justfile": fmt.Sprintf(`[metadata("odu:cache")]
ci:
    @seq -f some/ordinary/folder/file-%%.0f.txt %d | xargs sh -c 'for f; do test ! -e $f; done' sh
`, paths), "some/ordinary/folder/file": ""})
		if err != nil {
			return err
		}
		stop := b.site.Watch(true)
		_, err = b.shell(dir, "odu run")
		peak := stop()
		if err != nil {
			return err
		}
		b.table().Add(report.Row{Work: fmt.Sprintf("A node that touches %d,000 paths", paths/1000), Unit: report.Bytes,
			Sides: []report.Side{
				{Name: "Odu's processes", Samples: []float64{peak}},
				{Name: "The limit", Samples: []float64{200 << 20}, Goal: 1},
			}})
	}
	return nil
}
