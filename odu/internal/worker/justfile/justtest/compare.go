package justtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Write puts files into dir.
func Write(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// ReadTrace gives the lines of a trace; none if nothing has run.
func ReadTrace(path string) []string {
	text, _ := os.ReadFile(path)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// Outcome is what a run of a generated justfile did.
type Outcome struct {
	Trace  []string
	Passed bool
	Output string
}

// runJust writes the files into the empty folder dir, and runs plain `just ci` there.
func runJust(env environ.Env, dir string, files map[string]string) (Outcome, error) {
	if err := Write(dir, files); err != nil {
		return Outcome{}, err
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Outcome{}, err
	}
	trace := filepath.Join(dir, "trace")
	cmd := env.With(Env, "TRACE="+trace, "ROOT="+dir).Command(context.Background(), "just", "ci")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return Outcome{Trace: ReadTrace(trace), Passed: err == nil, Output: string(out)}, nil
}

func disagreement(problem string, odu, just Outcome) error {
	return fmt.Errorf("%s\nodu:  %q\njust: %q\nodu said: %s\njust said: %s",
		problem, odu.Trace, just.Trace, odu.Output, just.Output)
}

// Compare runs real just in the empty folder dir, and holds Odu's outcome against it. rootWhole says that Odu ran
// the root through plain just, where its tag does not make it parallel.
func (c *Case) Compare(env environ.Env, dir string, odu Outcome, rootWhole bool) error {
	just, err := runJust(env, dir, c.Files(!rootWhole))
	if err != nil {
		return err
	}
	sorted := func(lines []string) []string {
		lines = slices.Sorted(slices.Values(lines))
		if !odu.Passed {
			return slices.Compact(lines) // just may try a failure twice
		}
		return lines
	}
	model := func() *Model { return c.Model(!rootWhole) }
	switch {
	case !model().allows(just.Trace, 0, false):
		return disagreement("the model does not allow what just did", odu, just)
	case odu.Passed != just.Passed:
		return disagreement(fmt.Sprintf("passed is %t", odu.Passed), odu, just)
	case !slices.Equal(sorted(odu.Trace), sorted(just.Trace)):
		return disagreement("other recipes ran", odu, just)
	case !model().parallel && !slices.Equal(odu.Trace, just.Trace), !model().allows(odu.Trace, 0, false):
		return disagreement("just could not have run them in this order", odu, just)
	}
	return nil
}

// Compare runs real just in the empty folder dir, and holds Odu's outcome against it: the verdict, what each recipe
// saw and in which order, and how often each backtick and dotenv command ran.
func (e *Evaluation) Compare(env environ.Env, dir string, odu Outcome) error {
	just, err := runJust(env.With(ShardEnv...), dir, e.Files)
	if err != nil {
		return err
	}
	oduRecipes, oduCommands := e.split(odu.Trace)
	justRecipes, justCommands := e.split(just.Trace)
	switch {
	case odu.Passed != just.Passed:
		return disagreement(fmt.Sprintf("passed is %t", odu.Passed), odu, just)
	case !slices.Equal(oduRecipes, justRecipes):
		return disagreement("other recipes ran, or saw something else", odu, just)
	case len(justRecipes) == 0 && !just.Passed:
		return nil // which variables come before the one that fails differs even between versions of just
	case !slices.Equal(oduCommands, justCommands):
		return disagreement("other commands ran", odu, just)
	}
	return nil
}

// split gives the recipes' lines in their order, and the commands' lines sorted.
func (e *Evaluation) split(trace []string) (recipes, commands []string) {
	for _, line := range trace {
		if strings.HasPrefix(line, commandMark) {
			commands = append(commands, line)
		} else {
			recipes = append(recipes, line)
		}
	}
	slices.Sort(commands)
	if e.Sharded {
		commands = slices.Compact(commands) // those that may depend on the shard run again
	}
	return recipes, commands
}
