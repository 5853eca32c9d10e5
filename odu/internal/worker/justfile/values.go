package justfile

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// The kernel limits each environment entry to 128 KiB, and all of them together.
const (
	maxValueInEnv  = 100 << 10
	maxValuesInEnv = 256 << 10
)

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
