// Package environ carries one run's environment from the process that asked
// for the run to the programs that it starts, so that neither the daemon's own
// variables nor its PATH stand in for the caller's.
package environ

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is a list of NAME=value entries. Its methods never change it.
type Env []string

// Current is this process's environment.
func Current() Env { return os.Environ() }

// Lookup finds a variable. The last entry for a name wins, as it does in exec.Cmd.
func (e Env) Lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(e) {
		entryName, value, ok := strings.Cut(entry, "=")
		if ok && entryName == name {
			return value, true
		}
	}
	return "", false
}

// Get is a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Filter keeps the variables whose name passes keep. The result is never nil,
// which exec.Cmd would read as "inherit".
func (e Env) Filter(keep func(name string) bool) Env {
	out := make(Env, 0, len(e))
	for _, entry := range e {
		name, _, _ := strings.Cut(entry, "=")
		if keep(name) {
			out = append(out, entry)
		}
	}
	return out
}

// Without drops the named variables.
func (e Env) Without(names ...string) Env {
	return e.Filter(func(name string) bool { return !slices.Contains(names, name) })
}

// With sets variables, each given as NAME=value.
func (e Env) With(entries ...string) Env {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i], _, _ = strings.Cut(entry, "=")
	}
	return append(e.Without(names...), entries...)
}

// WithoutGit drops the variables that locate a git repository. A git hook
// exports them, and any git command that inherits them acts on the user's
// repository wherever it runs.
func (e Env) WithoutGit() Env {
	return e.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
		"GIT_PREFIX", "GIT_INTERNAL_SUPER_PREFIX", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE",
		"GIT_NO_REPLACE_OBJECTS", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS")
}

// LookPath finds a program on this environment's PATH. Relative entries are
// passed over: they meant the caller's folder, not ours.
func (e Env) LookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w (PATH is %q)", name, exec.ErrNotFound, e.Get("PATH"))
}

// Command prepares a program found by LookPath to run with exactly this
// environment. If it is missing, starting it fails with exec.ErrNotFound.
func (e Env) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	path, err := e.LookPath(name)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Args[0] = name
	cmd.Err = err
	cmd.Env = append(Env{}, e...)
	return cmd
}

// Encode gives the environment as one header-safe string. Values need not be UTF-8.
func (e Env) Encode() string {
	return base64.StdEncoding.EncodeToString([]byte(strings.Join(e, "\x00")))
}

// Decode is the reverse of Encode.
func Decode(text string) (Env, error) {
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, fmt.Errorf("decode environment: %w", err)
	}
	return strings.FieldsFunc(string(raw), func(r rune) bool { return r == 0 }), nil
}

// MarshalText makes an Env travel in JSON as its Encode string. In a surface's
// input, declare the field as a string and use Encode, so that the schema agrees.
func (e Env) MarshalText() ([]byte, error) { return []byte(e.Encode()), nil }

// UnmarshalText is the reverse of MarshalText.
func (e *Env) UnmarshalText(text []byte) (err error) {
	*e, err = Decode(string(text))
	return err
}
