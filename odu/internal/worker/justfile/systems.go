package justfile

import (
	"runtime"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// systems keeps the attributes that limit an item to an operating system.
func systems(has func(attribute string) bool) []string {
	all := []string{"linux", "macos", "unix", "windows", "openbsd", "freebsd", "netbsd", "dragonfly", "android"}
	return slices.DeleteFunc(all, func(system string) bool { return !has(system) })
}

func systemsOf(r *pipeline.Recipe) []string {
	return systems(func(system string) bool { return len(r.Attribute(system)) > 0 })
}

// systemsAt gives the systems that statement i is limited to.
func (f *file) systemsAt(i int) []string {
	written := map[string]bool{}
	for _, attribute := range f.attributes(i) {
		for _, t := range attribute {
			written[t.text] = written[t.text] || t.depth == 1
		}
	}
	return systems(func(system string) bool { return written[system] })
}

// enabledOn reports whether just takes statement i into account on a system, which has Go's or just's name.
func (f *file) enabledOn(i int, system string) bool {
	limits := f.systemsAt(i)
	system = strings.Replace(system, "darwin", "macos", 1)
	return len(limits) == 0 || slices.Contains(limits, system) || slices.Contains(limits, "unix")
}

// SameOn refuses unless the pipeline is sure to have the same nodes on platform as here.
// just shows only this system's items, so this compares the source of those that are limited to a system.
func (l *Loaded) SameOn(platform string) error {
	if err := l.sources.readAll(l.top); err != nil {
		return err
	}
	system := platform[strings.LastIndex(platform, "-")+1:]
	const advice = "so only such a machine knows its nodes: " +
		"run this there with --platform %s, and here with the other platforms"
	if item := l.itemThatDiffers(system); item != "" {
		return api.Refuse(api.PipelineRefused,
			"`%s` holds either here or on %s but not on both, "+advice, item, platform, platform)
	}
	for _, r := range l.recipes {
		here, there := l.variant(r, runtime.GOOS), l.variant(r, system)
		if !here.header.sameAs(there.header) || here.hasBody != there.hasBody {
			return api.Refuse(api.PipelineRefused,
				"recipe %q is missing on %s or has other dependencies there, "+advice, r.Namepath, platform, platform)
		}
	}
	return nil
}

// itemThatDiffers gives the source of an item that can shape the graph, and that only one of this system and the
// other has. It is "" if there is none.
func (l *Loaded) itemThatDiffers(system string) string {
	shaping := []kind{importKind, moduleKind, functionKind}
	if slices.ContainsFunc(l.recipes, passesArguments) {
		shaping = append(shaping, variableKind)
	}
	for _, m := range l.top.All() {
		for _, f := range l.sources.modules[m] {
			for i, s := range f.statements {
				if slices.Contains(shaping, s.kind()) && f.enabledOn(i, system) != f.enabledOn(i, runtime.GOOS) {
					return f.textOf(s)
				}
			}
		}
	}
	return ""
}

func passesArguments(r *pipeline.Recipe) bool {
	return slices.ContainsFunc(r.Dependencies, func(d pipeline.Dependency) bool { return len(d.Arguments) > 0 })
}

// recipeVariant is how a recipe is written for one system. It has no header if that system lacks the recipe.
type recipeVariant struct {
	header  statement
	hasBody bool
}

// variant finds the definition that just would choose on a system: in the nearest file, and the last one there.
func (l *Loaded) variant(r *pipeline.Recipe, system string) recipeVariant {
	for _, f := range l.sources.modules[r.Module] {
		for _, i := range slices.Backward(f.recipes[r.Name]) {
			if f.enabledOn(i, system) {
				return recipeVariant{f.statements[i], f.hasBody(i)}
			}
		}
	}
	return recipeVariant{}
}
