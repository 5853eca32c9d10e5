package justfile

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// The kernel limits each environment entry to 128 KiB, and all of them together.
const (
	maxValueInEnv  = 100 << 10
	maxValuesInEnv = 256 << 10
)

// Runner makes the command for each task of one lane. Command may be called concurrently.
type Runner struct {
	just       Just
	scratchDir string
	env        []string
	envBytes   int
	slices     slicing

	mu      sync.Mutex
	pinned  shadow         // what each shadow is made from
	written map[int]shadow // by slice; 0 has every recipe
	scratch string         // "" until there is a shadow
}

// Runner evaluates, once, every variable that could differ between two calls of
// just, such as a backtick or uuid(), so that all tasks see the same value.
// When there is none it starts no process. What it writes is in a folder under
// scratchDir, which must be outside the workspace, until Close.
func (l *Loaded) Runner(ctx context.Context, scratchDir string) (_ *Runner, err error) {
	r := &Runner{just: l.just, scratchDir: scratchDir, pinned: shadow{Loaded: l}, written: map[int]shadow{}}
	if err := l.sources.readAll(l.top); err != nil { // before any recipe can change them
		return nil, err
	}
	r.slices = l.slice()
	changing := l.changingVariables()
	if len(changing) == 0 {
		return r, nil
	}
	if err := r.makeScratch(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close())
		}
	}()
	values, err := r.evaluate(ctx, l, changing)
	if err != nil {
		return nil, err
	}
	s := shadow{Loaded: l, expressions: map[*pipeline.Module]map[string]string{}, extra: map[*pipeline.Module]string{}}
	for m, names := range changing {
		s.expressions[m] = map[string]string{}
		for _, name := range names {
			text, ok := values[m.Path+name]
			if !ok {
				return nil, fmt.Errorf("just gave no value for the variable %s%s", m.Path, name)
			}
			if s.expressions[m][name], err = r.carry(text, m.Settings.Lists); err != nil {
				return nil, err
			}
		}
	}
	// The carriers are for just alone: a variable that is not exported stays so.
	var unexports strings.Builder
	for _, entry := range r.env {
		name, _, _ := strings.Cut(entry, "=")
		unexports.WriteString("unexport " + name + "\n")
	}
	for _, m := range l.top.All() {
		s.extra[m] = unexports.String()
	}
	r.pinned = s
	_, err = r.justfile(0) // so that what cannot be pinned fails the set-up, and no recipe
	return r, err
}

func (r *Runner) makeScratch() (err error) {
	if r.scratch == "" {
		if err = os.MkdirAll(r.scratchDir, 0o700); err == nil {
			r.scratch, err = os.MkdirTemp(r.scratchDir, "just-")
		}
	}
	return err
}

// justfile gives the file to run a slice's recipes from, or with 0 any recipe.
// Plain just reads its files once, so when a recipe has changed one, later tasks
// get a shadow of them as they were.
func (r *Runner) justfile(slice int) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, written := r.written[slice]
	if written {
		return s.path(s.top, s.Path), s.linkDotenv() // a recipe may have written one
	}
	if s = r.pinned; slice == 0 && s.expressions == nil && !s.sources.changed() {
		return s.Path, nil
	}
	if err := r.makeScratch(); err != nil {
		return "", err
	}
	s.dir, s.slices, s.only = filepath.Join(r.scratch, strconv.Itoa(slice)), r.slices, slice
	if err := s.write(); err != nil {
		return "", err
	}
	r.written[slice] = s
	return s.path(s.top, s.Path), nil
}

// evaluate has just print the variables, by namepath, in one call.
func (r *Runner) evaluate(ctx context.Context, l *Loaded, changing map[*pipeline.Module][]string) (map[string]string, error) {
	const recipe, mark = "_odu_values", "odu-value "
	s := shadow{Loaded: l, dir: r.scratch, extra: map[*pipeline.Module]string{}}
	args := l.location(s.path(l.top, l.Path))
	for _, m := range l.top.All() {
		if len(changing[m]) == 0 {
			continue
		}
		// A script, since a plain line would put the values in its shell's arguments.
		var text strings.Builder
		fmt.Fprintf(&text, "[script('cat')]\n%s:\n", recipe)
		for _, name := range changing[m] {
			expression := name
			if m.Settings.Lists {
				expression = "show(" + name + ")"
			}
			fmt.Fprintf(&text, "  %s%s%s={{encode_uri_component(%s)}}\n", mark, m.Path, name, expression)
		}
		s.extra[m], args = text.String(), append(args, m.Path+recipe)
	}
	if err := s.write(); err != nil {
		return nil, err
	}
	out, err := r.just.output(ctx, args...)
	if err != nil {
		words := err.Error()
		for _, m := range l.top.All() {
			words = strings.ReplaceAll(words, s.path(m, "")+"/", "/")
		}
		return nil, r.just.refusal(ctx, "just cannot evaluate the justfile's variables", errors.New(words))
	}
	values := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if entry, ok := strings.CutPrefix(strings.TrimSpace(line), mark); ok {
			name, encoded, _ := strings.Cut(entry, "=")
			if values[name], err = url.PathUnescape(encoded); err != nil {
				return nil, fmt.Errorf("read the variable %s: %w", name, err)
			}
		}
	}
	return values, nil
}

// carry gives an expression that yields a value without holding it. The value
// travels in the environment, or in a private file if it does not fit there.
// If shown, text is the value as just's show() writes it, and may be a list.
func (r *Runner) carry(text string, shown bool) (string, error) {
	if shown {
		var items []string
		for _, t := range (&scanner{text: text}).tokens("\x00") {
			if t.isString() {
				item, err := r.carry(unquote(t.text), false)
				if err != nil {
					return "", err
				}
				items = append(items, item)
			}
		}
		return "[" + strings.Join(items, ", ") + "]", nil
	}
	if len(text) <= maxValueInEnv && r.envBytes+len(text) <= maxValuesInEnv && !strings.Contains(text, "\x00") {
		name := fmt.Sprintf("ODU_JUST_VALUE_%d", len(r.env))
		r.env, r.envBytes = append(r.env, name+"="+text), r.envBytes+len(text)
		return "env('" + name + "')", nil
	}
	f, err := os.CreateTemp(r.scratch, "value-")
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(text)
	return "read(" + quote(f.Name()) + ")", errors.Join(err, f.Close())
}

// location has just run a justfile in the original's place.
func (l *Loaded) location(justfile string) []string {
	return []string{"--justfile", justfile, "--working-directory", filepath.Dir(l.Path)}
}

// Command is what runs t now, in Just.Dir, with extraEnv added to the
// environment. extraEnv may hold secrets; argv never does.
func (r *Runner) Command(t pipeline.Task) (argv, extraEnv []string, err error) {
	slice, flags := r.slices[t.Recipe], []string{"--no-deps", "--"}
	if t.Whole {
		slice, flags = 0, []string{"--"}
	}
	justfile, err := r.justfile(slice)
	if err != nil {
		return nil, nil, err
	}
	return r.just.argv(slices.Concat(r.pinned.location(justfile), flags, []string{t.Recipe}, t.Args)...), slices.Clone(r.env), nil
}

// Close removes what the Runner wrote. Its commands must have ended.
func (r *Runner) Close() error {
	if r.scratch == "" {
		return nil
	}
	return os.RemoveAll(r.scratch)
}
