package justfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// dotenv is what a module's dotenv settings gave when the lane started.
type dotenv struct {
	unparsed bool     // the files are copies of the originals
	paths    []string // private files that just loads in their place; none if it found nothing
	texts    []string // what it found: NAME=VALUE for each variable, or the contents of files that were copied
}

// DotenvFiles are the files that just would load now. It is safe for concurrent use.
func (l *Loaded) DotenvFiles() []string {
	var files []string
	for _, m := range l.top.All() {
		for _, path := range dotenvFiles(m) {
			if isRegular(path) && !slices.Contains(files, path) {
				files = append(files, path)
			}
		}
	}
	return files
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func loadsDotenvFiles(s pipeline.Settings) bool {
	return s.DotenvLoad || s.DotenvOverride || s.DotenvRequired ||
		len(pipeline.Strings(s.DotenvPath))+len(pipeline.Strings(s.DotenvFilename)) > 0
}

// dotenvFiles follows just: the files of dotenv-path that exist, or else those of the nearest folder that has a file
// with one of the names.
func dotenvFiles(m *pipeline.Module) []string {
	if !loadsDotenvFiles(m.Settings) {
		return nil
	}
	existing := func(dir string, names []string) []string {
		var files []string
		for _, name := range names {
			if path := resolve(dir, name); isFile(path) {
				files = append(files, path)
			}
		}
		return files
	}
	dir := filepath.Dir(m.Source)
	if files := existing(dir, pipeline.Strings(m.Settings.DotenvPath)); len(files) > 0 {
		return files
	}
	names := pipeline.Strings(m.Settings.DotenvFilename)
	if len(names) == 0 {
		names = []string{".env"}
	}
	for _, folder := range upwards(dir) {
		if files := existing(folder, names); len(files) > 0 {
			return files
		}
	}
	return nil
}

// dotenvCommands are m's own, unless the caller gave the top module another to a just that has the setting.
func (l *Loaded) dotenvCommands(m *pipeline.Module) []string {
	callers := l.just.Env.Get("JUST_DOTENV_COMMAND")
	if callers != "" && m == l.top && m.Settings.DotenvCommand != nil {
		return []string{callers}
	}
	return pipeline.Strings(m.Settings.DotenvCommand)
}

// readDotenv takes, once, what each module's dotenv settings give.
func (r *Runner) readDotenv(ctx context.Context) error {
	for _, m := range r.top.All() {
		var err error
		switch {
		case len(r.dotenvCommands(m)) > 0:
			r.dotenv[m], err = r.runDotenvCommands(ctx, m)
		case loadsDotenvFiles(m.Settings):
			r.dotenv[m], err = r.readDotenvFiles(ctx, m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dotenvMayFail reports whether just may refuse to start, for a dotenv file that is missing or that it has not parsed.
func (r *Runner) dotenvMayFail() bool {
	for m, found := range r.dotenv {
		if found.unparsed || m.Settings.DotenvRequired && len(found.paths) == 0 {
			return true
		}
	}
	return false
}

// readDotenvFiles has just parse m's files.
func (r *Runner) readDotenvFiles(ctx context.Context, m *pipeline.Module) (dotenv, error) {
	files := dotenvFiles(m)
	if len(files) == 0 {
		return dotenv{}, nil
	}
	if len(namesPerNode(files)) > 0 {
		return r.copyDotenvFiles(files) // each node's just must fill in its own variables
	}
	settings := "set dotenv-path := " + quote(files[0]) + "\n"
	if len(files) > 1 {
		settings = "set unstable\nset lists\nset dotenv-path := " + quoteList(files) + "\n"
	}
	entries, err := r.dotenvEntries(ctx, m, settings)
	if err != nil {
		// Whether a bad file matters is for just to say: before 1.49 it does not read a module's.
		return r.copyDotenvFiles(files)
	}
	return r.carryDotenv(entries)
}

func (r *Runner) copyDotenvFiles(files []string) (dotenv, error) {
	kept := dotenv{unparsed: true}
	for _, path := range files {
		if !isRegular(path) {
			kept.paths = append(kept.paths, path) // a password manager's pipe, whose text is not for the disk
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return kept, api.Refuse(api.PipelineRefused, "cannot read the justfile's dotenv file: %v", err)
		}
		private, err := r.store(string(text))
		if err != nil {
			return kept, err
		}
		kept.paths = append(kept.paths, private)
		kept.texts = append(kept.texts, string(text))
	}
	return kept, nil
}

func (r *Runner) runDotenvCommands(ctx context.Context, m *pipeline.Module) (dotenv, error) {
	settings := "set unstable\nset lists\nset dotenv-command := " + quoteList(r.dotenvCommands(m)) + "\n"
	if shell := m.Settings.Shell; shell.Command != "" {
		settings += "set shell := " + quoteList(append([]string{shell.Command}, shell.Arguments...)) + "\n"
	}
	entries, err := r.dotenvEntries(ctx, m, settings)
	if err != nil {
		err = errors.New(r.doubtfulFailure(err))
		return dotenv{}, r.just.refusal(ctx, "just cannot run the justfile's dotenv command", err)
	}
	return r.carryDotenv(entries)
}

// carryDotenv gives a dotenv file that sets the entries. It only refers to carriers, so no secret goes to the disk.
func (r *Runner) carryDotenv(entries []string) (dotenv, error) {
	r.Fetched = append(r.Fetched, entries...)
	var text strings.Builder
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		fmt.Fprintf(&text, "%s=\"${%s}\"\n", name, r.newCarrier(value))
	}
	path, err := r.store(text.String())
	return dotenv{paths: []string{path}, texts: entries}, err
}

// dotenvEntries runs just in m's folder, on a justfile that has only the settings. It gives NAME=VALUE for each
// variable that they set, sorted.
func (r *Runner) dotenvEntries(ctx context.Context, m *pipeline.Module, settings string) ([]string, error) {
	if m.Settings.DotenvOverride {
		settings += "set dotenv-override\n"
	}
	path, err := r.store(settings)
	if err != nil {
		return nil, err
	}
	// The environment is printed before and after, both inside any wrapper, with a mark before each and at the end.
	const mark = "\x00odu-dotenv\x00"
	const script = `mark() { printf '\0odu-dotenv\0'; }; mark; /usr/bin/env -0; mark; "$@" || exit; mark`
	j := r.just
	j.Wrap = slices.Concat(j.Wrap, []string{"/bin/sh", "-c", script, "sh"})
	out, err := j.output(ctx,
		"--justfile", path, "--working-directory", filepath.Dir(m.Source), "--command", "/usr/bin/env", "-0")
	if err != nil {
		return nil, err
	}
	parts := strings.Split(out, mark)
	if len(parts) != 4 {
		return nil, errors.New("the output was cut short")
	}
	before := strings.Split(parts[1], "\x00")
	after := slices.Sorted(strings.SplitSeq(parts[2], "\x00"))
	return slices.DeleteFunc(after, func(entry string) bool {
		// Some shells set "_" to the program that they start.
		return slices.Contains(before, entry) || strings.HasPrefix(entry, "_=")
	}), nil
}

// settings are what a copy of m has in place of its dotenv settings.
func (d dotenv) settings(m *pipeline.Module, absent string) string {
	var text string
	switch {
	case len(d.paths) > 1:
		text = "set dotenv-path := " + quoteList(d.paths) + "\n"
	case len(d.paths) == 1:
		text = "set dotenv-path := " + quote(d.paths[0]) + "\n"
	case m.Settings.DotenvRequired:
		return "set dotenv-required\nset dotenv-filename := " + quote(absent) + "\n"
	default:
		return ""
	}
	if m.Settings.DotenvOverride {
		text += "set dotenv-override\n"
	}
	return text
}
