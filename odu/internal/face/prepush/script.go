// Package prepush is git's pre-push hook: the script that calls Odu, and what git tells it.
package prepush

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/locate"
)

// Odu's script is the header, and then a line for each pipeline. A file with anything else is someone else's.
const (
	header = "#!/bin/sh\n# Odu tests each commit before it is pushed. `odu hook uninstall` removes this file.\n" +
		"refs=$(cat)\n"
	lineStart = `printf '%s\n' "$refs" | `
	lineEnd   = ` "$@" || exit` + "\n"
)

// ErrForeign says that the hook is someone else's, and has been left as it is.
var ErrForeign = errors.New("the hook is not Odu's")

// Hook is the pre-push hook of a repository, as one of its pipelines sees it.
type Hook struct {
	// Path is the file that git runs.
	Path string
	// Command tests the pipeline from the top of the checkout, where git runs hooks.
	Command string
	// HasJustfile is false in a folder from which just finds none.
	HasJustfile bool

	// guard starts each line where other repositories use the same file, and passes their pushes.
	guard string
}

// Find asks git where the hook of the checkout that holds dir is. That honours core.hooksPath.
func Find(ctx context.Context, env environ.Env, dir string) (Hook, error) {
	top := locate.CheckoutRoot(dir)
	hooks, err := git(ctx, env, top, "", "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return Hook{}, err
	}
	const askGitDir = "rev-parse --path-format=absolute --git-common-dir"
	gitDir, err := git(ctx, env, top, "", strings.Fields(askGitDir)...)
	if err != nil {
		return Hook{}, err
	}
	folder, found := locate.JustfileFolder(top, dir)
	h := Hook{Path: filepath.Join(hooks, "pre-push"), Command: "odu hook pre-push", HasJustfile: found}
	if folder != "" {
		h.Command = api.CommandLine("odu", "-C", folder, "hook", "pre-push")
	}
	if !strings.HasPrefix(h.Path, top+"/") && !strings.HasPrefix(h.Path, gitDir+"/") {
		h.guard = fmt.Sprintf(`[ "$(git %s)" != %s ] || `, askGitDir, api.CommandLine(gitDir))
	}
	return h, nil
}

// Call is the line to add to a hook that is someone else's.
func (h Hook) Call() string { return h.Command + strings.TrimSuffix(lineEnd, "\n") }

// Mentioned reports whether the file, whoever's it is, has the pipeline's command outside a comment.
func (h Hook) Mentioned() bool {
	text, _ := os.ReadFile(h.Path) // no file, no mention
	for line := range strings.Lines(string(text)) {
		code, _, _ := strings.Cut(line, "#")
		if strings.Contains(code, h.Command) {
			return true
		}
	}
	return false
}

func (h Hook) line() string { return h.guard + lineStart + h.Command + lineEnd }

// Install adds the pipeline to Odu's script, and makes that if there is no hook.
func (h Hook) Install() error {
	lines, err := h.read()
	if err != nil {
		return err
	}
	if !slices.Contains(lines, h.line()) {
		lines = append(lines, h.line())
	}
	return h.write(lines)
}

// Uninstall takes the pipeline out of Odu's script, or where there is no justfile all
// of the repository's pipelines. The file goes with the last one.
func (h Hook) Uninstall() (removed bool, err error) {
	lines, err := h.read()
	if err != nil {
		return false, err
	}
	kept := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return line == h.line() || !h.HasJustfile && strings.HasPrefix(line, h.guard+lineStart)
	})
	switch len(kept) {
	case len(lines):
		return false, nil
	case 0:
		return true, os.Remove(h.Path)
	}
	return true, h.write(kept)
}

// read gives the pipelines' lines.
func (h Hook) read() ([]string, error) {
	info, err := os.Lstat(h.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, ErrForeign
	}
	text, err := os.ReadFile(h.Path)
	if err != nil {
		return nil, err
	}
	body, ours := strings.CutPrefix(string(text), header)
	lines := slices.Collect(strings.Lines(body))
	added := slices.ContainsFunc(lines, func(line string) bool {
		return !strings.Contains(line, lineStart+"odu ") || !strings.HasSuffix(line, " hook pre-push"+lineEnd)
	})
	if !ours || added {
		return nil, ErrForeign
	}
	return lines, nil
}

func (h Hook) write(lines []string) error {
	dir := filepath.Dir(h.Path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	script := []byte(header + strings.Join(lines, ""))
	return renameio.WriteFile(h.Path, script, 0o755, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o755))
}

// git runs git in dir, and gives its output without the last line break.
func git(ctx context.Context, env environ.Env, dir, input string, args ...string) (string, error) {
	cmd := env.WithoutGit().Command(ctx, "git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %w", args[0], dir, err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
