package footprint

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/internal/worker/watcher"
)

// This file has what Odu knows of particular tools' habits. Each rule narrows an input that would
// otherwise make the tool run after almost every edit, and docs/reuse.md gives each one.

// habits is what the rules need to know of the run so far.
type habits struct {
	// ranPython says that Python has begun to load the project's own code, which may examine files for any reason.
	ranPython bool
	// cargoRemembers says that Cargo has looked at an earlier build outside the tree, and so may trust time stamps.
	cargoRemembers bool
	callers        map[int]caller // by thread
	// parents are the processes that have started a program.
	parents map[string]bool
}

const (
	cargo  = "cargo"
	goTool = "go"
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

// goSources are the extensions of the files that Go compiles. It trusts their time stamps.
var goSources = strings.Fields(
	".go .c .cc .cpp .cxx .m .h .hh .hpp .hxx .f .F .for .f90 .s .S .sx .swig .swigcxx .syso")

// onlyAsksKind reports whether a call that examines a file is known to need no more than its kind and mode.
func (r *Recorder) onlyAsksKind(e *entry, a watcher.Access) bool {
	if !e.is(inTree) || e.is(needed) || e.before.Kind != File {
		return false
	}
	// The answer tells nothing of the content or its age. This is how CMake makes sure that a source is there.
	if a.Op == watcher.Probe {
		return true
	}
	switch caller := r.callerOf(a.Thread); caller.tool {
	case cargo: // looks for a package's README
		return slices.Contains([]string{"README.md", "README.txt", "README"}, e.name)
	case pytest: // passes every file while it looks for tests
		return !r.habits.ranPython && !strings.HasSuffix(e.name, ".py")
	case goTool:
		// It passes every file of a package while it loads it. Only after it has started the compiler does it
		// examine files for their own sake, to see whether a test's cached result still holds.
		return !a.Follow && !r.habits.parents[caller.process] && !slices.Contains(goSources, filepath.Ext(e.name))
	}
	return false
}

// A caller is the process that a thread belongs to.
type caller struct {
	tool    string // "" for any other program
	process string
}

func (r *Recorder) callerOf(thread int) caller {
	c, known := r.habits.callers[thread]
	if known {
		return c
	}
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(thread) + "/cmdline")
	args := append(strings.Split(string(line), "\x00"), "", "")
	program := filepath.Base(args[0])
	runsPytest := filepath.Base(args[1]) == pytest || args[1] == "-m" && args[2] == pytest
	switch {
	case program == cargo, program == goTool:
		c = caller{program, statusField(thread, "Tgid")}
	case strings.HasPrefix(program, "python") && runsPytest:
		c.tool = pytest
	}
	r.habits.callers[thread] = c
	return c
}

// noteStart is called when a thread is about to become another program.
func (r *Recorder) noteStart(a watcher.Access) {
	clear(r.habits.callers)
	// Before it loads anything, Go may ask vet for its flags, and start itself to keep its counters.
	if program := filepath.Base(a.Path); program != "vet" && program != goTool {
		r.habits.parents[statusField(a.Thread, "PPid")] = true
	}
}

// statusField reads one field of proc_pid_status(5).
func statusField(thread int, name string) string {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(thread) + "/status")
	_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// packagesFolder is looked for beside every module that Node.js loads, and Vite makes one just to hold its cache.
// So it does not matter whether a node beside this one has made it, though what the recipe finds in it does.
const packagesFolder = "node_modules"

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
