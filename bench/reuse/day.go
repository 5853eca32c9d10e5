package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/bench/internal/report"
)

// A side is one tool, with its own copy of the monorepo.
type side struct {
	name string
	goal float64
	// check follows an edit, and strict a commit.
	check, strict string
	// installs says that its checks include the install. The others install only when the lock file changes.
	installs bool
	turbo    string

	dir   string
	spent map[string][]float64 // by the kind of edit
}

func newSides() []*side {
	const turbo = "turbo run build test lint vet gotest --concurrency=100%"
	return []*side{
		{name: "Odu", check: "odu check", strict: "odu run", installs: true},
		{name: "Turborepo, default inputs", goal: 0.5, check: turbo, strict: turbo, turbo: turboConfig(false)},
		{name: "Turborepo, best globs", goal: 1, check: turbo, strict: turbo, turbo: turboConfig(true)},
		{name: "Vite Task", goal: 0.5, check: "vp run -r check", strict: "vp run -r check"},
		{name: "just", goal: 1.0 / 3, check: "just ci", strict: "just ci", installs: true},
	}
}

// peers are installed outside the monorepo, so that they are no part of its install.
var peers = []string{"turbo@2.11.19", "vite-plus@1.12.0"}

// makeLockFiles gives the lock file for each of lockedVersions, and fills npm's cache.
func (b *bench) makeLockFiles() (locks []string, err error) {
	dir, err := b.site.Repo("locks", monorepo())
	if err != nil {
		return nil, err
	}
	for i := range lockedVersions {
		if err := writeFiles(dir, map[string]string{"package.json": rootManifest(i)}); err != nil {
			return nil, err
		}
		if _, err := b.shell(dir, "npm install --no-audit --no-fund"); err != nil {
			return nil, err
		}
		lock, err := os.ReadFile(filepath.Join(dir, "package-lock.json"))
		if err != nil {
			return nil, err
		}
		locks = append(locks, string(lock))
	}
	return locks, nil
}

func writeFiles(dir string, files map[string]string) error {
	var errs []error
	for name, text := range files {
		path := filepath.Join(dir, name)
		// An editor saves only the file that changed.
		if old, err := os.ReadFile(path); err != nil || string(old) != text {
			errs = append(errs, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return errors.Join(errs...)
}

// setUp gives a side its repository, and two runs that are not timed: some tools settle only in the second.
func (b *bench) setUp(s *side, number int) (err error) {
	if b.locks == nil {
		if b.locks, err = b.makeLockFiles(); err != nil {
			return err
		}
	}
	files := monorepo()
	files["package-lock.json"] = b.locks[0]
	if s.turbo != "" {
		files["turbo.json"] = s.turbo
	}
	if s.dir, err = b.site.Repo(fmt.Sprint("shop", number), files); err != nil {
		return err
	}
	s.spent = map[string][]float64{}
	command := s.strict + " && " + s.strict
	if !s.installs {
		command = install + " && " + command
	}
	_, err = b.shell(s.dir, command)
	return err
}

// day makes each edit on every side in turn, so that a slow spell of the machine falls on all.
func (b *bench) day() error {
	sides := slices.DeleteFunc(newSides(), func(s *side) bool { return s.name != "Odu" && !b.sides.MatchString(s.name) })
	installPeers := "npm install --no-audit --no-fund --prefix peers " + strings.Join(peers, " ")
	if _, err := b.shell(b.site.Root, installPeers); err != nil {
		return err
	}
	for i, s := range sides {
		if err := b.setUp(s, i); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	for _, change := range workingDay(b.changes) {
		for _, e := range append(change, edit{kind: "a commit"}) {
			for _, s := range sides {
				if err := b.step(s, e); err != nil {
					return fmt.Errorf("%s, after %s: %w", s.name, e.kind, err)
				}
			}
		}
	}
	b.printDay(sides)
	return nil
}

// printDay prints the totals, and then a table of the median wait after each kind of edit.
func (b *bench) printDay(sides []*side) {
	day := report.Row{Work: fmt.Sprintf("%d changes", b.changes)}
	heading, rule := "| The median wait after |", "|---|"
	for _, s := range sides {
		total := 0.0
		for _, seconds := range slices.Concat(slices.Collect(maps.Values(s.spent))...) {
			total += seconds
		}
		day.Sides = append(day.Sides, report.Side{Name: s.name, Samples: []float64{total}, Goal: s.goal})
		heading += " " + s.name + " |"
		rule += "--:|"
	}
	report.NewTable(os.Stdout, "A working day").Add(day)
	fmt.Printf("\n%s\n%s\n", heading, rule)
	for _, kind := range slices.Sorted(maps.Keys(sides[0].spent)) {
		fmt.Printf("| %s |", kind)
		for _, s := range sides {
			fmt.Printf(" %s |", report.Seconds.Format(report.Median(s.spent[kind])))
		}
		fmt.Println()
	}
}

// step makes an edit, or with no files a commit, and times the check that follows.
func (b *bench) step(s *side, e edit) error {
	command, files := s.check, e.files
	switch {
	case e.lock > 0:
		files = map[string]string{"package.json": rootManifest(e.lock), "package-lock.json": b.locks[e.lock]}
		if !s.installs {
			command = install + " && " + command
		}
	case files == nil:
		command = s.strict
		if _, err := b.shell(s.dir, "git add -A && git commit -qm change"); err != nil {
			return err
		}
	}
	if err := writeFiles(s.dir, files); err != nil {
		return err
	}
	began := time.Now()
	out, err := b.shell(s.dir, command)
	s.spent[e.kind] = append(s.spent[e.kind], time.Since(began).Seconds())
	if b.verbose {
		fmt.Fprintf(os.Stderr, "== %s, after %s: %v\n%s", s.name, e.kind, time.Since(began), out)
	}
	return err
}
