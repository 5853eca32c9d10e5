package justfile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// shadow is a copy of the justfile's sources, outside the workspace, in which
// some variables have another expression. just can
// override a variable only on its command line, which every user of the machine can read.
//
// The copy keeps its line numbers, and whatever depends on where a file is
// (imports, modules, working directories, dotenv files, justfile_directory() and
// its kin) is pointed back at the original.
type shadow struct {
	*Loaded
	dir string
	// expressions replace those of the named variables.
	expressions map[*pipeline.Module]map[string]string
	// extra goes at the end of a module's own file.
	extra map[*pipeline.Module]string
}

// path is where m's copy of a file goes. just's errors name a file from the justfile's
// folder, so the copies lie as the originals do. But two modules that share a file
// do not share its variables, and the later one gets a tree of its own.
func (s shadow) path(m *pipeline.Module, original string) string {
	tree := "m."
	if s.sources.shares[m] {
		tree += strings.ReplaceAll(m.Path, "::", ".")
	}
	return filepath.Join(s.dir, tree, original)
}

func (s shadow) write() error {
	for _, m := range s.top.All() {
		files, err := s.sources.files(m)
		if err != nil {
			return err
		}
		replaced := map[string]bool{}
		for _, f := range files {
			text := s.rewrite(m, f, replaced)
			if f == files[0] {
				text += "\n\n" + s.extra[m]
				if m != s.top { // whose directory is given on the command line
					text += placed(m)
				}
			}
			if err := writeFile(s.path(m, f.path), text); err != nil {
				return err
			}
		}
		for name := range s.expressions[m] {
			if !replaced[name] {
				return api.Refuse(api.PipelineRefused,
					"cannot find where the variable %s%s is set, to give it one value for all recipes: import its file by a plain path", m.Path, name)
			}
		}
	}
	return cmp.Or(s.linkCache(), s.linkDotenv())
}

// placeSettings are those that a module's copy gets from placed instead.
var placeSettings = []string{"working-directory", "no-cd", "dotenv-path", "dotenv-command"}

// placed gives the settings that lead a module's copy back to the original's folder.
func placed(m *pipeline.Module) (text string) {
	dir := filepath.Dir(m.Source)
	set := func(name string, values []string, change func(string) string) {
		for i, value := range values {
			values[i] = change(value)
		}
		if len(values) > 1 {
			text += "\nset " + name + " := " + quoteList(values) + "\n"
		} else if len(values) == 1 {
			text += "\nset " + name + " := " + quote(values[0]) + "\n"
		}
	}
	within := func(path string) string { return resolve(dir, path) }
	set("working-directory", []string{m.Settings.WorkingDirectory}, within)
	set("dotenv-path", pipeline.Strings(m.Settings.DotenvPath), within)
	set("dotenv-command", pipeline.Strings(m.Settings.DotenvCommand), func(command string) string {
		if !strings.HasSuffix(cmp.Or(m.Settings.Shell.Command, "sh"), "sh") {
			return command // there is no telling how it changes folder
		}
		return api.CommandLine("cd", dir) + " && " + command
	})
	return text
}

// linkCache gives the copy the original's cache, which just keeps beside the justfile that it runs.
func (s shadow) linkCache() error {
	if !slices.ContainsFunc(s.recipes, func(r *pipeline.Recipe) bool { return len(r.Attribute("cache")) > 0 }) {
		return nil
	}
	cache := filepath.Join(filepath.Dir(s.Path), ".justcache")
	return cmp.Or(os.MkdirAll(cache, 0o777), s.link(s.top, cache))
}

func (s shadow) link(m *pipeline.Module, original string) error {
	link := s.path(m, original)
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(original, link); !os.IsExist(err) {
		return err
	}
	return nil
}

// linkDotenv shows the copy the dotenv files that there are now.
func (s shadow) linkDotenv() error {
	for _, m := range s.top.All() {
		for _, file := range dotenvFiles(m) {
			if err := s.link(m, file); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// rewrite gives the text of m's copy of f, and notes the variables that it replaced.
func (s shadow) rewrite(m *pipeline.Module, f *file, replaced map[string]bool) string {
	var edits []token // text replaces what is from start to end
	for literal, imported := range f.imports {
		edits = append(edits, token{text: quote(s.path(m, imported)), start: literal.start, end: literal.end})
	}
	places := map[string]string{
		"justfile": s.Path, "justfile_directory": filepath.Dir(s.Path),
		"module_file": m.Source, "module_directory": filepath.Dir(m.Source),
		"source_file": f.path, "source_directory": filepath.Dir(f.path),
	}
	for _, call := range f.calls {
		if place, ok := places[fullName(call.text)]; ok && !s.sources.defines(m, call.text) {
			call.text = quote(place)
			edits = append(edits, call)
		}
	}
	for i, statement := range f.statements {
		first, last := statement[0], statement[len(statement)-1]
		assign := slices.IndexFunc(statement, func(t token) bool { return t.text == ":=" })
		name, _, isRecipe := header(statement)
		switch {
		case isRecipe:
			// `set no-cd` cannot stand beside the directory that the copy needs, so each
			// recipe says it for itself. Only here do line numbers move.
			if r := m.Recipes[name]; m != s.top && m.Settings.NoCD && r != nil && len(r.Attribute("no-cd"))+len(r.Attribute("working-directory")) == 0 {
				edits = append(edits, token{text: "[no-cd]\n", start: first.start, end: first.start})
			}
		case isAlias(statement):
		case first.text == "set" && assign != 1:
			if m != s.top && slices.Contains(placeSettings, statement[1].text) {
				edits = append(edits, f.removed(i))
			}
		case assign > 0:
			name = statement[assign-1].text
			if expression, ok := s.expressions[m][name]; ok {
				replaced[name] = true
				edits = append(edits, token{text: " " + expression, start: statement[assign].end, end: last.end})
			}
		case first.text == "mod":
			module := last
			if last.isString() {
				module = statement[len(statement)-2]
			}
			if sub := m.Modules[module.text]; sub != nil {
				edits = append(edits, f.continued(" "+quote(s.path(sub, sub.Source)), module.end, last.end))
			}
		}
	}
	return apply(f.text, edits)
}

// removed is the edit that leaves empty lines for the item at statement i, with its attributes and its body.
func (f *file) removed(i int) token {
	end := len(f.text)
	if i+1 < len(f.statements) {
		end = f.statements[i+1][0].start
	}
	for i > 0 && f.statements[i-1][0].text == "[" {
		i--
	}
	start := f.statements[i][0].start
	return token{text: strings.Repeat("\n", strings.Count(f.text[start:end], "\n")), start: start, end: end}
}

// continued is an edit within a statement, which keeps its number of lines.
func (f *file) continued(text string, start, end int) token {
	return token{text: text + strings.Repeat(" \\\n", strings.Count(f.text[start:end], "\n")), start: start, end: end}
}

// apply makes the edits, dropping any inside another, and keeps the number of lines.
func apply(text string, edits []token) string {
	slices.SortFunc(edits, func(a, b token) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	at := 0
	for _, edit := range edits {
		if edit.start < at {
			continue
		}
		out.WriteString(text[at:edit.start])
		if lines := strings.Count(text[edit.start:edit.end], "\n"); lines > strings.Count(edit.text, "\n") {
			edit.text = "(" + strings.Repeat("\n", lines) + edit.text + ")" // only an expression spans lines
		}
		out.WriteString(edit.text)
		at = edit.end
	}
	out.WriteString(text[at:])
	return out.String()
}
