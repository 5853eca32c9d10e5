package redirect

import (
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// An editable install is a .pth file in Python's site-packages, which names the
// checkout or imports a finder that does. Putting the workspace on PYTHONPATH
// would not do: a module that the tested tree lacks would still come from the
// checkout, and every other virtualenv would see the tree too. So a start-up
// module edits what the .pth files have set up.
//
//go:embed sitecustomize.py
var siteCustomize string

// redirectPython adds the start-up module to env, if the caller's Python has an editable install of the checkout.
func (m *mover) redirectPython(callers, env environ.Env) (_ environ.Env, notes []string, err error) {
	if !m.hasPython() {
		return env, nil, nil
	}
	dir := filepath.Join(m.workspace.Home(), "python")
	moves := map[string]string{}
	for _, pth := range pthFiles(callers, m.checkout) {
		var moved []string
		for _, named := range pathsNamedBy(pth) {
			to, err := m.movePythonPath(named)
			if err != nil {
				return nil, nil, err
			}
			if to != "" {
				moves[named] = to
				moved = append(moved, named)
			} else if _, inside := m.inCheckout(named); inside && strings.HasSuffix(pth, "-editable.pth") {
				m.editable.Stuck = true // meson-python's, which names its build folder
			}
		}
		m.editable.Redirected = m.editable.Redirected || len(moved) > 0
		if len(moved) > 0 {
			notes = append(notes, fmt.Sprintf("Python's editable install %s now imports from the workspace, "+
				"through an entry of PYTHONPATH", pth))
		}
	}
	if len(moves) == 0 {
		return env, nil, nil
	}
	var pairs []string
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		pairs = append(pairs, from, moves[from])
	}
	for name, text := range map[string]string{"sitecustomize.py": siteCustomize, "moves": git.JoinRecords(pairs)} {
		if err := writeIfChanged(filepath.Join(dir, name), text); err != nil {
			return nil, nil, err
		}
	}
	entries := slices.Insert(filepath.SplitList(env.Get("PYTHONPATH")), 0, dir)
	return env.With("PYTHONPATH=" + strings.Join(entries, ":")), notes, nil
}

func (m *mover) hasPython() bool {
	for rel := range m.workspace.TrackedPaths() {
		if strings.HasSuffix(rel, ".py") || strings.HasSuffix(rel, "pyproject.toml") {
			return true
		}
	}
	return false
}

// movePythonPath gives what stands for a path that an install names, or "" if it stays.
func (m *mover) movePythonPath(named string) (string, error) {
	if rel, ok := m.move(named); ok {
		return filepath.Join(m.top, rel), nil
	}
	// setuptools names a single module without its extension.
	if rel, ok := m.move(named + ".py"); ok {
		return filepath.Join(m.top, strings.TrimSuffix(rel, ".py")), nil
	}
	_, inCheckout := m.inCheckout(named)
	if inCheckout && strings.HasPrefix(filepath.Base(named), "__editable__.") && disk.Exists(named) {
		return m.moveLinkTree(named)
	}
	return "", nil
}

// moveLinkTree makes a copy of the tree of symlinks that setuptools builds in its strict mode.
func (m *mover) moveLinkTree(tree string) (string, error) {
	copied := filepath.Join(m.workspace.Scratch, "python-"+disk.Digest(tree))
	err := fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "__pycache__":
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(copied, name), 0o777)
		}
		target := filepath.Join(tree, name)
		if rel, ok := m.move(target); ok {
			target = filepath.Join(m.top, rel)
		}
		return os.Symlink(target, filepath.Join(copied, name))
	})
	return copied, err
}

// pthFiles finds the .pth files of the Pythons that recipes are likely to run.
func pthFiles(env environ.Env, checkout string) []string {
	prefixes := []string{
		env.Get("VIRTUAL_ENV"), env.Get("CONDA_PREFIX"), env.Get("UV_PROJECT_ENVIRONMENT"), env.Get("PYTHONUSERBASE"),
		filepath.Join(checkout, ".venv"), filepath.Join(env.Get("HOME"), ".local"),
	}
	prefixes = append(prefixes, disk.Children(filepath.Join(env.Get("HOME"), "Library", "Python"))...)
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		parent := filepath.Dir(filepath.Clean(dir))
		prefixes = append(prefixes, parent)
		if filepath.Base(dir) == "shims" { // of pyenv, asdf or mise
			prefixes = append(prefixes, disk.Children(filepath.Join(parent, "versions"))...)
			prefixes = append(prefixes, disk.Children(filepath.Join(parent, "installs", "python"))...)
		}
	}
	slices.Sort(prefixes)
	var files []string
	for _, prefix := range slices.Compact(prefixes) {
		if !filepath.IsAbs(prefix) {
			continue
		}
		names, _ := fs.Glob(os.DirFS(prefix), "lib/py*/*-packages/*.pth") // the pattern is sound
		for _, name := range names {
			files = append(files, filepath.Join(prefix, name))
		}
	}
	return files
}

// pathsNamedBy lists the absolute paths in a .pth file, and in the modules beside it that it imports.
func pathsNamedBy(pth string) []string {
	site := filepath.Dir(pth)
	text, _ := os.ReadFile(pth) // Python, too, passes over one that it cannot read
	var paths []string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		imported, isCode := strings.CutPrefix(line, "import ")
		switch {
		case isCode:
			module, _, _ := strings.Cut(imported, ";")
			source, _ := os.ReadFile(filepath.Join(site, strings.TrimSpace(module)+".py")) // it may be built in
			paths = append(paths, quotedPaths(line+"\n"+string(source))...)
		case filepath.IsAbs(line):
			paths = append(paths, filepath.Clean(line))
		case line != "" && !strings.HasPrefix(line, "#"):
			paths = append(paths, filepath.Join(site, line))
		}
	}
	return paths
}

// quotedPaths finds the absolute paths among the strings of Python source.
func quotedPaths(source string) []string {
	var paths []string
	for _, literal := range regexp.MustCompile(`'/[^'\n]+'|"/[^"\n]+"`).FindAllString(source, -1) {
		paths = append(paths, filepath.Clean(literal[1:len(literal)-1]))
	}
	return paths
}

// writeIfChanged leaves a file that is right as it is, with its time, which caches go by.
func writeIfChanged(path, text string) error {
	old, err := os.ReadFile(path)
	if err == nil && string(old) == text {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
