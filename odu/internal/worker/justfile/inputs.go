package justfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// Inputs gives what decides the effect of a task's command, and that its call of just may read neither from the
// workspace nor from the caller's environment. The keys are words for a user, and the values may be secret.
// text is the source of the task's recipes, and of the variables that they use or that are exported to them.
func (r *Runner) Inputs(t pipeline.Task) (values map[string]string, text string) {
	recipes := r.recipesOf(t)
	values = map[string]string{}
	for _, m := range r.top.All() {
		for _, f := range r.sources.modules[m] {
			values["the justfile"] += fmt.Sprintf("%s%d:%s", m.Path, len(f.text), f.text)
		}
	}
	var source []string
	for _, recipe := range recipes {
		for f, i := range r.sources.headers(recipe) {
			source = append(source, f.text[f.statements[f.firstAttribute(i)][0].start:f.endOf(i)])
		}
		source = append(source, recipe.Uses(r.sources).Texts...) // with those of the functions that it calls
		for m := recipe.Module; m != nil; m = m.Parent {
			if found, loads := r.dotenv[m]; loads {
				name := strings.TrimSuffix("the dotenv variables of "+m.Path, "::")
				values[strings.TrimSuffix(name, " of ")] = fmt.Sprintf("%q", found.texts)
			}
		}
	}
	for _, v := range r.vars.seenBy(recipes) {
		source = append(source, r.sources.assignments(v.module, v.name)...)
		source = append(source, v.uses.Texts...)
		if v.pinned != "" {
			values["the justfile variable "+v.namepath()] = fmt.Sprintf("%q", v.value)
		}
	}
	return values, strings.Join(source, "\n")
}

var (
	asksForStartFolder = regexp.MustCompile(`no-cd|invocation_dir|["']PWD["']`)
	// posixShell matches a command or a shebang line. Such a shell sets PWD to its own folder.
	posixShell = regexp.MustCompile(`^(?:#!)?(?:\S*/env (?:-S )?|\S*/)?(?:ba|da|z)?sh(?: |$)`)
)

// SeesStartFolder reports whether a task may tell which folder just was started in. Most cannot: just moves
// to the justfile's folder, and the shell corrects PWD. In any doubt it says that the task may.
func (r *Runner) SeesStartFolder(t pipeline.Task) bool {
	for m, files := range r.sources.modules {
		if !posixShell.MatchString(cmp.Or(m.Settings.Shell.Command, "sh")) {
			return true
		}
		for _, f := range files {
			if asksForStartFolder.MatchString(f.text) {
				return true
			}
		}
	}
	return len(r.just.Wrap) > 0 || slices.ContainsFunc(r.recipesOf(t), func(recipe *pipeline.Recipe) bool {
		if len(recipe.Attribute("script")) > 0 {
			return true
		}
		return recipe.Shebang && !posixShell.MatchString(bodyLines(recipe)[0])
	})
}

// Files are the paths of the justfile, its imports and its modules. Call it after Runner.
func (l *Loaded) Files() []string {
	var paths []string
	for _, files := range l.sources.modules {
		for _, f := range files {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// MayReport reports whether a task may add to Reported as it runs.
func (r *Runner) MayReport(t pipeline.Task) bool { return r.needsOwnCopy(r.recipesOf(t)) }
