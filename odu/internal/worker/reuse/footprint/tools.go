package footprint

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// This file has what Odu knows of particular tools' habits. Each rule narrows an input that would
// otherwise make the tool run after almost every edit, and docs/reuse.md gives each one.

// habits is what the rules need to know of the run so far.
type habits struct {
	// ranPython says that Python has begun to load the project's own code, which may examine files for any reason.
	ranPython bool
	// cargoRemembers says that Cargo has looked at an earlier build outside the tree, and so may trust time stamps.
	cargoRemembers bool
	// programs has the tool that each thread belongs to, or "".
	programs map[int]string
}

const (
	cargo  = "cargo"
	pytest = "pytest"
)

// noteHabits is called for each name that a path goes through for the first time.
func (r *Recorder) noteHabits(e *entry) {
	switch {
	case e.name == bytecodeFolder:
		r.notePython(e)
	case strings.HasSuffix(e.name, "fingerprint"):
		name := r.view.name(e.path())
		r.habits.cargoRemembers = r.habits.cargoRemembers || !InTree(name) || r.view.Warm(name)
	}
}

// notePython is called for a file or folder that Python loads code from.
func (r *Recorder) notePython(e *entry) {
	if !r.habits.ranPython && e.is(inTree|inCheckout) && !strings.Contains(e.path(), "/site-packages/") {
		r.habits.ranPython = true
	}
}

// onlyAsksKind reports whether a call that examines a file is known to ask no more than whether it is one.
// Cargo does so to find a package's README, and pytest for every file while it looks for tests.
func (r *Recorder) onlyAsksKind(e *entry, thread int) bool {
	switch {
	case !e.is(inTree) || e.is(needed) || e.before.Kind != File:
		return false
	case slices.Contains([]string{"README.md", "README.txt", "README"}, e.name) && r.toolOf(thread) == cargo:
		return true
	}
	return !r.habits.ranPython && !strings.HasSuffix(e.name, ".py") && r.toolOf(thread) == pytest
}

func (r *Recorder) toolOf(thread int) string {
	tool, known := r.habits.programs[thread]
	if known {
		return tool
	}
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(thread) + "/cmdline")
	args := append(strings.Split(string(line), "\x00"), "", "")
	program := filepath.Base(args[0])
	switch {
	case program == cargo:
		tool = cargo
	case strings.HasPrefix(program, "python") && (filepath.Base(args[1]) == pytest || args[1] == "-m" && args[2] == pytest):
		tool = pytest
	}
	if r.habits.programs == nil {
		r.habits.programs = map[int]string{}
	}
	r.habits.programs[thread] = tool
	return tool
}

// bundlerNames are what esbuild, and so Vite and Vitest, looks for in each folder above a project.
var bundlerNames = []string{
	"package.json", "tsconfig.json", "jsconfig.json", "node_modules", ".pnp.cjs", ".pnp.js", ".pnp.data.json",
}

// narrowListingsAbove handles a tool that lists every folder from the root down to the tree. Such a folder may be
// /tmp or the home, whose names always change. Only that search has reason to list Odu's own folders too.
func (r *Recorder) narrowListingsAbove() {
	top, _ := r.resolve(r.view.Top, true, 0)
	home, _ := r.resolve(r.view.Home, true, 0)
	if top == nil || home == nil {
		return
	}
	for _, own := range []*entry{top.parent, home, home.parent} {
		if _, listed := r.listings[own]; !listed {
			return
		}
	}
	for folder := top.parent; folder != nil; folder = folder.parent {
		delete(r.listings, folder)
		for _, name := range bundlerNames {
			e, _ := r.step(folder, name)
			e.need()
		}
	}
}
