package justtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

// Compare runs real just in the empty folder dir, and holds Odu's trace and
// verdict against it. rootWhole says that Odu ran the root through plain just,
// where its tag does not make it parallel.
func (c *Case) Compare(dir string, trace []string, passed, rootWhole bool) error {
	if err := Write(dir, c.Files(!rootWhole)); err != nil {
		return err
	}
	cmd := exec.Command("just", "ci")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), Env, "TRACE="+filepath.Join(dir, "trace"))
	out, err := cmd.CombinedOutput()
	want := ReadTrace(filepath.Join(dir, "trace"))
	sorted := func(lines []string) []string {
		if lines = slices.Sorted(slices.Values(lines)); !passed {
			return slices.Compact(lines) // just may try a failure twice
		}
		return lines
	}
	problem := ""
	switch {
	case !c.Model(!rootWhole).allows(want, 0, false):
		problem = "the model does not allow what just did"
	case passed != (err == nil):
		problem = fmt.Sprintf("passed is %t", passed)
	case !slices.Equal(sorted(trace), sorted(want)):
		problem = "other recipes ran"
	case !c.Model(!rootWhole).parallel && !slices.Equal(trace, want), !c.Model(!rootWhole).allows(trace, 0, false):
		problem = "just could not have run them in this order"
	default:
		return nil
	}
	return fmt.Errorf("%s\nodu:  %q\njust: %q\n%s", problem, trace, want, out)
}
