package justfile

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// sources reads the text of modules, when first asked. It is a pipeline.Source.
// After readAll it no longer changes, and goroutines may share it.
type sources struct {
	env     environ.Env
	modules map[*pipeline.Module][]*file
	shares  map[*pipeline.Module]bool // has a file that an earlier module has; set by readAll
}

func newSources(env environ.Env) *sources {
	return &sources{env: env, modules: map[*pipeline.Module][]*file{}, shares: map[*pipeline.Module]bool{}}
}

// readAll reads the files of top and of every module in it.
func (s *sources) readAll(top *pipeline.Module) error {
	seen := map[string]bool{}
	for _, m := range top.All() {
		files, err := s.files(m)
		if err != nil {
			return err
		}
		s.shares[m] = slices.ContainsFunc(files, func(f *file) bool { return seen[filepath.Clean(f.path)] })
		for _, f := range files {
			seen[filepath.Clean(f.path)] = true
		}
	}
	return nil
}

// files lists m's own file, then those that it imports, nearest first.
func (s *sources) files(m *pipeline.Module) ([]*file, error) {
	if files, ok := s.modules[m]; ok {
		return files, nil
	}
	var files []*file
	paths := []string{m.Source}
	for len(files) < len(paths) {
		path := paths[len(files)]
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, api.Refuse(api.PipelineRefused, "cannot read a file of the justfile: %v", err)
		}
		f := newFile(path, string(text))
		files = append(files, f)
		for i, statement := range f.statements {
			if statement.kind() != importKind || !statement.last().isString() {
				continue
			}
			imported := resolve(filepath.Dir(path), s.path(statement.last().text))
			if !isFile(imported) {
				continue
			}
			f.imports[i] = imported
			if !slices.Contains(paths, imported) {
				paths = append(paths, imported)
			}
		}
	}
	s.modules[m] = files
	return files, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// path is the value of an import's string.
func (s *sources) path(literal string) string {
	path := unquote(strings.TrimLeft(literal, "xf"))
	if literal[0] == 'x' {
		path = os.Expand(path, func(variable string) string {
			name, fallback, _ := strings.Cut(variable, ":-")
			if value, ok := s.env.Lookup(name); ok {
				return value
			}
			return fallback
		})
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(s.env.Get("HOME"), rest)
	}
	return path
}

// changed reports whether any file that has been read is no longer as it was.
func (s *sources) changed() bool {
	for _, files := range s.modules {
		for _, f := range files {
			text, err := os.ReadFile(f.path)
			if err != nil || string(text) != f.text {
				return true
			}
		}
	}
	return false
}

// hasOptional reports whether a file that is made later could become a part of the justfile.
func (s *sources) hasOptional() bool {
	for m, files := range s.modules {
		for _, f := range files {
			for i := range f.statements {
				if f.isAbsent(m, i) {
					return true
				}
			}
		}
	}
	return false
}

// isAbsent reports whether statement i is an optional import or module whose file just did not find.
func (f *file) isAbsent(m *pipeline.Module, i int) bool {
	s := f.statements[i]
	return s.kind() == importKind && s.optional() && f.imports[i] == "" ||
		s.kind() == moduleKind && s.optional() && m.Modules[s.name().text] == nil
}

// Dependencies finds the header that just chose for r: the one for the same systems, in the nearest file, and the
// last one there.
func (s *sources) Dependencies(r *pipeline.Recipe) ([]string, error) {
	files, err := s.files(r.Module)
	if err != nil {
		return nil, err
	}
	fits := func(path string, d pipeline.Dependency) bool {
		return path == d.Recipe || strings.HasSuffix(path, "::"+d.Recipe)
	}
	for _, f := range files {
		for _, i := range slices.Backward(f.recipes[r.Name]) {
			written := f.statements[i].dependencies()
			if slices.Equal(f.systemsAt(i), systemsOf(r)) && slices.EqualFunc(written, r.Dependencies, fits) {
				return written, nil
			}
		}
	}
	return nil, api.Refuse(api.PipelineRefused,
		"cannot tell which modules the dependencies of %q are in: install just 1.57 or later, which says so",
		r.Namepath)
}

// Function reads one of the justfile's own functions, which the dump leaves out.
func (s *sources) Function(m *pipeline.Module, name string) (uses pipeline.Uses, defined bool) {
	files, _ := s.files(m) // readAll reports a file that cannot be read, before anything runs
	for _, f := range files {
		for _, i := range f.functions[name] {
			definition := f.statements[i]
			assign := definition.index(":=")
			var parameters []string
			for _, t := range definition[1:assign] {
				parameters = append(parameters, t.text)
			}
			uses.Merge(f.uses(definition[assign+1:], parameters))
			defined = true
		}
	}
	return uses, defined
}

// Expands looks for an x"…" string that takes something from the environment.
func (s *sources) Expands(m *pipeline.Module, name string) bool {
	files, _ := s.files(m) // as in Function
	expands := func(t token) bool { return t.isString() && t.text[0] == 'x' && strings.ContainsAny(t.text, "$~") }
	for _, f := range files {
		if !f.hasExpansion {
			continue
		}
		for _, i := range slices.Concat(f.variables[name], f.recipes[name]) {
			if slices.ContainsFunc(f.statements[i], expands) {
				return true
			}
		}
	}
	return false
}

// assignments gives the source of each assignment to a variable.
func (s *sources) assignments(m *pipeline.Module, name string) []string {
	var texts []string
	for _, f := range s.modules[m] {
		for _, i := range f.variables[name] {
			texts = append(texts, f.textOf(f.statements[i]))
		}
	}
	return texts
}

// headers yields the file and the statement of each definition of r that is for the systems that just chose.
func (s *sources) headers(r *pipeline.Recipe) iter.Seq2[*file, int] {
	return func(yield func(*file, int) bool) {
		for _, f := range s.modules[r.Module] {
			for _, i := range f.recipes[r.Name] {
				if slices.Equal(f.systemsAt(i), systemsOf(r)) && !yield(f, i) {
					return
				}
			}
		}
	}
}

// chosenHeader is the one of r's headers that just uses: in the nearest file, and the last one there.
func (s *sources) chosenHeader(r *pipeline.Recipe) (chosen *file, statement int) {
	for f, i := range s.headers(r) {
		if chosen == nil || chosen == f {
			chosen, statement = f, i
		}
	}
	return chosen, statement
}
