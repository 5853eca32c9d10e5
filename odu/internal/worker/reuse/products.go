package reuse

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
)

// belongsInPatch reports whether `odu diff` would show an output of the pass. Even a last node then needs its outputs.
func (l *Lane) belongsInPatch(r *records.Record) bool {
	return r.Products != "" && !l.config.IgnoresAll(strings.Split(r.Products, "\x00"))
}

// products names the outermost outputs that are or hold a file, less the folders that tell git to ignore them.
func (l *Lane) products(outputs []footprint.Output) []string {
	outermost := map[string]string{} // for each folder among the outputs
	names := map[string]bool{}
	for _, output := range outputs {
		top, isInside := outermost[path.Dir(output.Name)]
		switch {
		case output.Kind == footprint.Folder && isInside:
			outermost[output.Name] = top
		case output.Kind == footprint.Folder:
			outermost[output.Name] = output.Name + "/"
		case isInside:
			names[top] = true
		default:
			names[output.Name] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), l.ignoresItself)
}

// ignoresItself knows the folders that such tools as pytest, Ruff and mypy make for their caches.
func (l *Lane) ignoresItself(name string) bool {
	file := l.site.Path(name) + "/.gitignore"
	if footprint.Look(file).Kind != footprint.File {
		return false
	}
	rules, _ := os.ReadFile(file) // what cannot be read ignores nothing
	return slices.Contains(strings.Split(string(rules), "\n"), "*") && !strings.Contains(string(rules), "!")
}
