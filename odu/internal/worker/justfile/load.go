// Package justfile calls the real just: to read a justfile's graph, and to run its recipes one node at a time as
// plain just would have run them together.
//
// Plain just reads its files and evaluates its variables once, while Odu calls it for each node. So where that could
// differ, a Runner evaluates once, and has the nodes run a copy of the justfile that holds the results.
package justfile

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// Loaded is a justfile and its pipeline. It is not safe for concurrent use; its Graph is.
type Loaded struct {
	Graph *pipeline.Graph
	// Path is the justfile.
	Path string
	// Arguments are the request's, as PARAMETER=VALUE.
	Arguments []string

	just    Just
	top     *pipeline.Module
	recipes []*pipeline.Recipe // those that the pipeline runs
	byName  map[string]*pipeline.Recipe
	sources *sources
}

const unreadable = "just cannot read the justfile"

// Load reads the pipeline under root, or under the justfile's own root if that is "". It calls just once and
// evaluates nothing. Its errors are pipeline_refused refusals, unless ctx ends.
func (j Just) Load(ctx context.Context, root string) (*Loaded, error) {
	return j.LoadFor(ctx, pipeline.Request{Root: root})
}

// LoadFor is Load for a run that may have selectors and arguments, which it may refuse as bad input. Under
// `set lazy`, a Runner then leaves alone the variables that only the rest of the pipeline uses.
func (j Just) LoadFor(ctx context.Context, request pipeline.Request) (*Loaded, error) {
	dir, err := filepath.EvalSymlinks(j.Dir)
	if err != nil {
		return nil, api.Refuse(api.PipelineRefused, "cannot look for a justfile: %v", err)
	}
	out, err := j.output(ctx, "--ceiling", ceiling(dir), "--dump", "--dump-format", "json")
	if err != nil {
		return nil, j.refusal(ctx, unreadable, err)
	}
	l := &Loaded{just: j, top: &pipeline.Module{}, byName: map[string]*pipeline.Recipe{}, sources: newSources(j.Env)}
	if err := json.Unmarshal([]byte(dumpLine(out)), l.top); err != nil {
		return nil, api.Refuse(api.PipelineRefused,
			"cannot read the output of `just --dump`: %v. Odu needs just 1.48 or later", err)
	}
	l.Graph, l.recipes, err = pipeline.Build(l.top, request, l.sources)
	if err != nil {
		return nil, err
	}
	for _, r := range l.recipes {
		l.byName[r.Namepath] = r
	}
	var selected []*pipeline.Recipe
	for _, name := range l.Graph.Recipes(request.Selectors) {
		selected = append(selected, l.byName[name])
	}
	if len(request.Args) > 0 && len(selected) > 0 {
		l.Arguments = selected[0].NameWords(request.Args)
	}
	if len(request.Selectors) > 0 {
		l.recipes = withDependencies(selected)
	}
	l.Path = l.top.Source
	return l, nil
}

// HasOtherRoot reports whether the justfile has a root of its own, and the graph is not that one's.
func (l *Loaded) HasOtherRoot() bool { return pipeline.HasOtherRoot(l.top, l.Graph.Name) }

// dumpLine picks the dump, which is one line, from whatever a wrapper prints around it.
func dumpLine(out string) string {
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, `{"a`) {
			return line
		}
	}
	return ""
}

// recipesOf lists the recipes that a task runs, its own first.
func (l *Loaded) recipesOf(t pipeline.Task) []*pipeline.Recipe {
	own := []*pipeline.Recipe{l.byName[t.Recipe]}
	if t.Whole {
		return withDependencies(own)
	}
	return own
}

func withDependencies(recipes []*pipeline.Recipe) []*pipeline.Recipe {
	var all []*pipeline.Recipe
	seen := map[*pipeline.Recipe]bool{}
	pending := slices.Clone(recipes)
	for i := 0; i < len(pending); i++ {
		if r := pending[i]; !seen[r] {
			seen[r] = true
			all = append(all, r)
			pending = append(pending, r.Targets...)
		}
	}
	return all
}

// ceiling is the top of the repository that holds dir, or dir if there is none.
func ceiling(dir string) string {
	for _, folder := range upwards(dir) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return dir
}

// upwards lists dir and each folder above it.
func upwards(dir string) []string {
	folders := []string{dir}
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
