// Package reuse lets a recipe that has passed stand until something that it depends on changes.
// For each node it decides whether a recorded pass still holds, and otherwise watches the recipe
// and records a new one. In any doubt the recipe runs.
package reuse

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/outputs"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
)

// Config describes a lane.
type Config struct {
	// Records is the repository's folder of records on this machine.
	Records string
	// Home is the workspace's own folder, which holds its tree, Top, and Scratch.
	Home, Top, Scratch string
	// Checkout is the user's tree, or "" if that is on another machine.
	Checkout string
	// Justfile is the pipeline's, and Justfiles are it and all that it imports. Both are from Top.
	Justfile  string
	Justfiles []string
	// Tracked and TrackedPaths know the files and folders of the tested content, from Top.
	Tracked      func(name string) bool
	TrackedPaths iter.Seq[string]
	// IgnoresAll reports whether git ignores all of these paths. A folder ends in a slash.
	IgnoresAll func(names []string) bool
	// Values are inputs of every node that are no files, by their names in a sentence.
	Values map[string]string
	// Keep has the odu:keep globs, and Copied the odu:copy files, from Top. A strict run has neither.
	Keep, Copied []string
	Strict       bool
	// NoReuse says why every recipe of this run must run, if it must.
	NoReuse string

	RunID, RunName, Platform string
	Graph                    *pipeline.Graph
	Env                      environ.Env
	Shelf                    *outputs.Shelf
	// Self is the command that reaches watcher.Helper.
	Self []string
}

// Lane is reuse for the nodes of one lane. It is safe for concurrent use.
type Lane struct {
	config       Config
	site         *footprint.Site
	before       map[string]map[string]bool // by task
	hasFollowers map[string]bool
	// wholeTree names every file that a recipe which nobody watched may have read.
	wholeTree func() []string

	mu    sync.Mutex
	ended map[string]ending // by task
}

// ending is what the nodes after a task need to know of it.
type ending struct {
	// signature sums up its inputs. It is "" if they are not known.
	signature string
	warm      bool
	// record is the pass that it was reused from or left, if any.
	record string
}

// Open readies a lane whose workspace holds just the tested content, and what is kept or copied.
func Open(c Config) *Lane {
	l := &Lane{config: c, before: c.Graph.Predecessors(), hasFollowers: map[string]bool{}, ended: map[string]ending{}}
	for _, tasks := range l.before {
		maps.Copy(l.hasFollowers, tasks)
	}
	for _, task := range c.Graph.Tasks {
		if len(task.Artifacts) > 0 { // they are taken from its outputs, as a follower's inputs are
			l.hasFollowers[task.ID] = true
		}
	}
	l.site = &footprint.Site{
		Top: c.Top, Home: realPath(c.Home), Salt: records.Salt(c.Records),
		Stores:  func() []string { return append(stores(c.Env), realPath(c.Scratch)) },
		Tracked: c.Tracked,
		Warm:    func(name string) bool { return slices.Contains(c.Copied, name) || workspace.Covers(c.Keep, name) },
	}
	if c.Checkout != "" {
		l.site.Checkout = realPath(c.Checkout)
	}
	l.wholeTree = sync.OnceValue(func() []string {
		return slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(c.Copied), c.TrackedPaths)))
	})
	return l
}

// RanUnwatched notes the end of a task that takes no part in reuse. It may have read and changed anything.
func (l *Lane) RanUnwatched(task pipeline.Task) {
	l.site.Forget()
	l.site.ClaimFolders(task.ID)
	l.end(task.ID, ending{warm: l.hasWarmFiles()})
}

func (l *Lane) hasWarmFiles() bool { return len(l.config.Keep)+len(l.config.Copied) > 0 }

func (l *Lane) end(task string, e ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.warm = e.warm || l.ended[task].warm // shards and attempts share a task
	l.ended[task] = e
}

func (l *Lane) endingOf(task string) (e ending, ended bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e, ended = l.ended[task]
	return e, ended
}

// key names a node's folders, among the records and on the shelf.
func (l *Lane) key(n Node) string {
	identity := fmt.Sprintf("%q %q %q %q %q %d/%d",
		l.config.Justfile, l.config.Platform, n.Task.ID, n.Task.Recipe, n.Task.Args, n.ShardIndex, n.ShardTotal)
	sum := sha256.Sum256([]byte(identity))
	return hex.EncodeToString(sum[:12])
}

// realPath resolves the links in as much of a path as exists.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	parent, base := filepath.Split(strings.TrimSuffix(name, "/"))
	if parent == "" {
		return name
	}
	return filepath.Join(realPath(parent), base)
}
