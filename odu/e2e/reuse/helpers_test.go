//go:build linux

// Package reuse_test runs pipelines with odu:cache through the real binary.
package reuse_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

type files = map[string]string

// newWorld is a user for a test that runs beside the others.
func newWorld(t *testing.T) *odutest.World {
	t.Helper()
	t.Parallel()
	return odutest.New(t)
}

// project makes a repository of a justfile, a README and these files.
func project(w *odutest.World, justfile string, more files) *odutest.Repo {
	w.T.Helper()
	all := files{"justfile": odutest.Dedent(justfile), "README.md": "Read me.\n"}
	for name, text := range more {
		all[name] = text
	}
	return w.Repo(all)
}

// result is a settled run's recipes, by name.
type result struct {
	api.Attention
	w     *odutest.World
	nodes map[string]api.Node
}

// check runs the working tree.
func check(repo *odutest.Repo) result { return run(repo, api.StartInput{NoStrict: true}) }

func run(repo *odutest.Repo, in api.StartInput) result {
	repo.W.T.Helper()
	return resultOf(repo.W, repo.Start(in).RunID)
}

func resultOf(w *odutest.World, runID string) result {
	w.T.Helper()
	r := result{Attention: w.Settle(runID), w: w, nodes: map[string]api.Node{}}
	for _, n := range w.Frame(runID).Nodes {
		name, _ := api.SplitNodeID(n.ID)
		if n.Kind != api.SetupNode {
			r.nodes[name] = n
		} else if n.Status != api.OK {
			w.T.Fatalf("set-up is %s: %s", n.Status, w.Log(n.LogKey))
		}
	}
	return r
}

func (r result) log(name string) string { return r.w.Log(r.nodes[name].LogKey) }

func (r result) String() string {
	var lines []string
	for name, n := range r.nodes {
		lines = append(lines, name+": "+string(n.Status)+". "+n.RanBecause+"\n"+r.log(name))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// ran stops the test unless the run passed, with just these recipes run and all others reused.
func (r result) ran(names ...string) result {
	r.w.T.Helper()
	for name, n := range r.nodes {
		if !r.Passed || slices.Contains(names, name) != (n.ReusedFrom == nil) {
			r.w.T.Fatalf("want a pass in which only %v ran, got:\n%v", names, r)
		}
	}
	return r
}

// because stops the test unless a recipe ran, for a reason with these words.
func (r result) because(name string, words ...string) result {
	r.w.T.Helper()
	odutest.Says(r.w.T, r.nodes[name].RanBecause, words...)
	return r
}

// installProbe puts testdata/probe on the PATH.
func installProbe(w *odutest.World) {
	w.T.Helper()
	cmd := exec.Command("go", "build", "-o", filepath.Join(w.Bin, "probe"), "./testdata/probe")
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		w.T.Fatalf("%v\n%s", err, out)
	}
}

// sh runs a script as the user, which must succeed.
func sh(w *odutest.World, dir, script string) string {
	w.T.Helper()
	result := w.Run(w.Command(dir, "sh", "-ec", script))
	if result.Code != 0 {
		w.T.Fatalf("%s: %v", script, result)
	}
	return result.Stdout
}
