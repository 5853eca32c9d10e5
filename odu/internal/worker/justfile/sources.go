package justfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// file is one source file of a module.
type file struct {
	*scanner
	path      string
	imports   map[token]string // the file that each import's string names
	headers   map[string][]int // where each recipe name is among the statements
	functions map[string]bool  // those that it defines
	// lostImport says that just found an import that we did not.
	lostImport bool
}

// sources reads the text of modules, when first asked. It is a pipeline.Source.
type sources struct {
	env     environ.Env
	modules map[*pipeline.Module][]*file
	shares  map[*pipeline.Module]bool // has a file that an earlier module has; set by readAll
}

// readAll reads the files of top and of every module in it.
func (s *sources) readAll(top *pipeline.Module) error {
	s.shares = map[*pipeline.Module]bool{}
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
	for paths := []string{m.Source}; len(files) < len(paths); {
		path := paths[len(files)]
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, api.Refuse(api.PipelineRefused, "cannot read a file of the justfile: %v", err)
		}
		f := &file{scanner: scan(string(text)), path: path, imports: map[token]string{}, headers: map[string][]int{}, functions: map[string]bool{}}
		files = append(files, f)
		for i, statement := range f.statements {
			last := statement[len(statement)-1]
			if name, _, ok := header(statement); ok {
				f.headers[name] = append(f.headers[name], i)
			} else if len(statement) > 1 && statement[1].text == "(" {
				f.functions[statement[0].text] = true
			} else if statement[0].text == "import" && len(statement) <= 3 && last.isString() && statement[1].text != ":=" {
				imported := resolve(filepath.Dir(path), s.path(last.text))
				if _, err := os.Stat(imported); err != nil {
					f.lostImport = f.lostImport || statement[1].text != "?"
					continue
				}
				if f.imports[last] = imported; !slices.Contains(paths, imported) {
					paths = append(paths, imported)
				}
			}
		}
	}
	if s.modules == nil {
		s.modules = map[*pipeline.Module][]*file{}
	}
	s.modules[m] = files
	return files, nil
}

// defines reports whether m has a function of its own with this name.
func (s *sources) defines(m *pipeline.Module, function string) bool {
	return slices.ContainsFunc(s.modules[m], func(f *file) bool { return f.functions[function] })
}

// changed reports whether any file that has been read is no longer as it was.
func (s *sources) changed() bool {
	for _, files := range s.modules {
		for _, f := range files {
			if text, err := os.ReadFile(f.path); err != nil || string(text) != f.text {
				return true
			}
		}
	}
	return false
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

// colon is where a recipe's dependencies begin. Other statements have none.
func colon(statement []token) int {
	return slices.IndexFunc(statement, func(t token) bool { return t.text == ":" && t.depth == 0 })
}

// header splits a recipe's first line into its name and its dependencies' names.
func header(statement []token) (name string, dependencies []string, ok bool) {
	at := colon(statement)
	if at < 1 {
		return "", nil, false
	}
	if name = statement[0].text; name == "@" {
		name = statement[1].text
	}
	for i := at + 1; i < len(statement); i++ {
		t, previous := statement[i], statement[i-1]
		switch {
		case !isNameByte(t.text[0]):
		case previous.text == "::":
			dependencies[len(dependencies)-1] += "::" + t.text
		case t.depth == 0, previous.text == "(" && previous.depth == 0:
			dependencies = append(dependencies, t.text)
		}
	}
	return name, dependencies, true
}

// Dependencies finds the header that just chose for r: the one for the same
// systems, in the nearest file, and the last one there.
func (s *sources) Dependencies(r *pipeline.Recipe) ([]string, error) {
	files, err := s.files(r.Module)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		for _, i := range slices.Backward(f.headers[r.Name]) {
			_, written, _ := header(f.statements[i])
			if slices.Equal(f.systemsAt(i), systemsOf(r)) && slices.EqualFunc(written, r.Dependencies, func(path string, d pipeline.Dependency) bool {
				return path == d.Recipe || strings.HasSuffix(path, "::"+d.Recipe)
			}) {
				return written, nil
			}
		}
	}
	return nil, api.Refuse(api.PipelineRefused,
		"cannot tell which modules the dependencies of %q are in: install just 1.57 or later, which says so", r.Namepath)
}

// AsksIsDependency looks at the justfile's own functions, which the dump leaves
// out. They can call each other, so one that asks speaks for all.
func (s *sources) AsksIsDependency(m *pipeline.Module, function string) bool {
	if isBuiltin(function) {
		return false
	}
	files, err := s.files(m)
	for _, f := range files {
		for _, statement := range f.statements {
			if len(statement) > 1 && statement[1].text == "(" &&
				slices.ContainsFunc(statement, func(t token) bool { return strings.Contains(t.text, "is_dependency") }) {
				return true
			}
		}
	}
	return err != nil
}

func isAlias(statement []token) bool {
	return statement[0].text == "alias" && slices.IndexFunc(statement, func(t token) bool { return t.text == ":=" }) > 1
}
