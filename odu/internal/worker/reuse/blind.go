package reuse

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
	"github.com/odu-ci/odu/odu/internal/worker/watcher"
)

// blind reports whether the recipe may have used files that the watcher did not see.
func blind(f *footprint.Footprint, outcome watcher.Outcome) bool {
	return f.Unseen != "" || outcome.Unwatched != ""
}

// widen adds to a record all that a recipe may have read where nobody saw it.
func (a *Attempt) widen(r *records.Record, f *footprint.Footprint, extras map[string]string) {
	l := a.lane
	r.Warm = r.Warm || l.hasWarmFiles()
	wholeTree := len(a.node.Globs) == 0
	for name, signature := range extras {
		if name != commitValue && name != placeValue {
			r.Extras[name] = signature
			wholeTree = wholeTree || signature == ""
		}
	}
	for _, name := range l.wholeTree() {
		path := l.site.Path(name)
		if footprint.Look(path).Kind != footprint.Folder && footprint.ChangedSince(path, a.started) {
			f.Spoilt = cmp.Or(f.Spoilt, "ran while the tracked file "+name+" changed")
		}
	}
	if wholeTree {
		inputs, namesCommit := l.site.Snapshot(l.wholeTree())
		r.Tree = joinNames(l.wholeTree())
		r.Inputs = append(inputs, r.Inputs...)
		f.NamesCommit = append(f.NamesCommit, namesCommit...)
	}
}

// leftUnseenOutputs reports whether the tree has changed in a way that no node was seen to cause,
// as when a container writes to a folder that it was given.
func (a *Attempt) leftUnseenOutputs(f *footprint.Footprint) bool {
	site := a.lane.site
	own := make(map[string]bool, len(f.Outputs))
	for _, output := range f.Outputs {
		own[output.Name] = true
	}
	unseen := errors.New("an unseen output")
	return fs.WalkDir(os.DirFS(site.Top), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // a node beside this one has removed it
		case own[name] || site.Tracked(name) || name == ".":
			return nil
		case a.view.MadeBeside(name) && entry.IsDir():
			return fs.SkipDir
		case a.view.MadeBeside(name) || entry.IsDir() && site.Claimed(name):
			return nil
		case !footprint.ChangedSince(site.Path(name), a.started):
			return nil
		case entry.IsDir() && slices.ContainsFunc(f.Outputs, func(o footprint.Output) bool {
			return filepath.Dir(o.Name) == name
		}):
			return nil // the recipe's own output in it has changed its time
		}
		return unseen
	}) != nil
}
