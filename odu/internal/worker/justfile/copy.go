package justfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// sourceCopy is a copy of the justfile's sources as they were when the lane started, outside the workspace.
//
// It keeps its line numbers, and whatever depends on where a file is (imports, modules, working directories,
// justfile_directory() and its kin) is pointed back at the original.
type sourceCopy struct {
	*Loaded
	dir    string
	dotenv map[*pipeline.Module]dotenv
	// expressions replace those of the variables with these namepaths.
	expressions map[string]string
	// extra goes at the end of a module's own file, and edits are made in any file.
	extra map[*pipeline.Module]string
	edits map[*file][]edit
}

func (r *Runner) newCopy(dir string, expressions map[string]string) *sourceCopy {
	c := &sourceCopy{
		Loaded:      r.Loaded,
		dir:         dir,
		dotenv:      r.dotenv,
		expressions: expressions,
		extra:       map[*pipeline.Module]string{},
		edits:       map[*file][]edit{},
	}
	unexports := r.unexports()
	for _, m := range r.top.All() {
		c.extra[m] = unexports
	}
	return c
}

// path is where m's copy of a file goes. just's errors name a file from the justfile's folder, so the copies lie as
// the originals do. But two modules that share a file do not share its variables, so the later has its own tree.
func (c *sourceCopy) path(m *pipeline.Module, original string) string {
	tree := "m."
	if c.sources.shares[m] {
		tree += strings.ReplaceAll(m.Path, "::", ".")
	}
	return filepath.Join(c.dir, tree, original)
}

// absent is a path at which there never is a file.
func (c *sourceCopy) absent() string { return filepath.Join(c.dir, "absent") }

// location has just run the copy in the original's place.
func (c *sourceCopy) location() []string { return c.locationOf(c.path(c.top, c.Path)) }

func (l *Loaded) locationOf(justfile string) []string {
	return []string{"--justfile", justfile, "--working-directory", filepath.Dir(l.Path)}
}

// withOriginalPaths makes a message of just's name the user's files.
func (c *sourceCopy) withOriginalPaths(message string) string {
	for _, m := range c.top.All() {
		message = strings.ReplaceAll(message, c.path(m, "")+"/", "/")
	}
	for m, found := range c.dotenv {
		if files := dotenvFiles(m); len(files) == len(found.paths) {
			for i, private := range found.paths {
				message = strings.ReplaceAll(message, private, files[i])
			}
		}
	}
	return message
}

func (c *sourceCopy) write() error {
	for _, m := range c.top.All() {
		if err := c.checkRewritable(m); err != nil {
			return err
		}
		for i, f := range c.sources.modules[m] {
			text := f.apply(c.editsOf(m, f), 0, len(f.text))
			if i == 0 {
				text += "\n\n" + c.settings(m) + c.extra[m]
			}
			if err := writeFile(c.path(m, f.path), text); err != nil {
				return err
			}
		}
	}
	return c.linkCache()
}

func (c *sourceCopy) checkRewritable(m *pipeline.Module) error {
	if strings.EqualFold(filepath.Ext(m.Source), ".md") {
		return api.Refuse(api.PipelineRefused, "cannot give the variables of a Markdown justfile one value for all "+
			"recipes: move the recipes of %s to a plain justfile", filepath.Base(m.Source))
	}
	for name := range m.Assignments {
		if c.expressions[m.Path+name] != "" && len(c.sources.assignments(m, name)) == 0 {
			return api.Refuse(api.PipelineRefused, "cannot find where the variable %s%s is set, to give it one value "+
				"for all recipes: import its file by a plain path", m.Path, name)
		}
	}
	return nil
}

// settings stand in for those that replacesSetting drops.
func (c *sourceCopy) settings(m *pipeline.Module) string {
	text := c.dotenv[m].settings(m, c.absent())
	if m != c.top { // the top's folder is given on the command line
		text += "set working-directory := " + quote(workingDirectory(m)) + "\n"
	}
	return text
}

func (c *sourceCopy) replacesSetting(m *pipeline.Module, name string) bool {
	return strings.HasPrefix(name, "dotenv-") || m != c.top && (name == "working-directory" || name == "no-cd")
}

// editsOf gives all that differs between f and m's copy of it.
func (c *sourceCopy) editsOf(m *pipeline.Module, f *file) []edit {
	edits := slices.Concat(c.edits[f], c.placeEdits(m, f))
	for i, s := range f.statements {
		kind, last := s.kind(), s.last()
		switch {
		case kind == settingKind && c.replacesSetting(m, s.name().text):
			edits = append(edits, f.remove(i))
		case kind == variableKind && c.expressions[m.Path+s.name().text] != "":
			expression := c.expressions[m.Path+s.name().text]
			edits = append(edits, f.replaceExpression(s[s.index(":=")].end, last.end, " "+expression))
		case kind == importKind && f.isAbsent(m, i):
			edits = append(edits, f.replaceWords(last.start, last.end, quote(c.absent())))
		case kind == importKind && f.imports[i] != "":
			edits = append(edits, f.replaceWords(last.start, last.end, quote(c.path(m, f.imports[i]))))
		case kind == moduleKind:
			path := c.absent()
			if sub := m.Modules[s.name().text]; sub != nil {
				path = c.path(sub, sub.Source)
			}
			edits = append(edits, f.replaceWords(s.name().end, last.end, " "+quote(path)))
		}
	}
	return edits
}

// placeEdits replace the calls that ask where a file is with the original's answer.
func (c *sourceCopy) placeEdits(m *pipeline.Module, f *file) []edit {
	places := map[string]string{
		"justfile": c.Path, "justfile_directory": filepath.Dir(c.Path),
		"module_file": m.Source, "module_directory": filepath.Dir(m.Source),
		"source_file": f.path, "source_directory": filepath.Dir(f.path),
	}
	var edits []edit
	for _, call := range f.calls {
		place, asksPlace := places[pipeline.FullName(call.text)]
		if !asksPlace {
			continue
		}
		if _, redefined := c.sources.Function(m, call.text); !redefined {
			edits = append(edits, f.replaceExpression(call.start, call.end, quote(place)))
		}
	}
	return edits
}

// needsNoCD reports whether r loses its module's `set no-cd` in a copy. just refuses that setting beside the working
// directory that the copy of a module needs.
func needsNoCD(r *pipeline.Recipe) bool {
	return r.Module.Parent != nil && r.Module.Settings.NoCD &&
		len(r.Attribute("no-cd"))+len(r.Attribute("working-directory")) == 0
}

// keepNoCD has each of the recipes that needs it say [no-cd] for itself.
func (c *sourceCopy) keepNoCD(recipes []*pipeline.Recipe) {
	taken := map[*file]map[int]bool{}
	for _, r := range slices.DeleteFunc(slices.Clone(recipes), func(r *pipeline.Recipe) bool { return !needsNoCD(r) }) {
		for f, i := range c.sources.headers(r) {
			if taken[f] == nil {
				taken[f] = map[int]bool{}
			}
			c.edits[f] = append(c.edits[f], f.addAttribute(i, "no-cd", taken[f])...)
		}
	}
}

// linkCache gives the copy the original's cache, which just keeps beside the justfile that it runs.
func (c *sourceCopy) linkCache() error {
	if !slices.ContainsFunc(c.recipes, func(r *pipeline.Recipe) bool { return len(r.Attribute("cache")) > 0 }) {
		return nil
	}
	cache := filepath.Join(filepath.Dir(c.Path), ".justcache")
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return err
	}
	if err := os.Symlink(cache, c.path(c.top, cache)); !os.IsExist(err) {
		return err
	}
	return nil
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
