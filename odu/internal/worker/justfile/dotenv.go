package justfile

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

func hasDotenvCommand(m *pipeline.Module) bool {
	return len(pipeline.Strings(m.Settings.DotenvCommand)) > 0
}

// fetchDotenv adds to Fetched what m's dotenv command gives. just runs it from a
// justfile that has nothing else, in m's folder, so no variable is evaluated.
func (r *Runner) fetchDotenv(ctx context.Context, m *pipeline.Module) error {
	if !hasDotenvCommand(m) {
		return nil
	}
	text := "set unstable\nset lists\nset dotenv-command := " + quoteList(pipeline.Strings(m.Settings.DotenvCommand)) + "\n"
	if m.Settings.DotenvOverride {
		text += "set dotenv-override\n"
	}
	if shell := m.Settings.Shell; shell.Command != "" {
		text += "set shell := " + quoteList(append([]string{shell.Command}, shell.Arguments...)) + "\n"
	}
	if err := r.makeScratch(); err != nil {
		return err
	}
	file := filepath.Join(r.scratch, "dotenv.just")
	if err := writeFile(file, text); err != nil {
		return err
	}
	// The first NUL ends whatever a wrapper prints.
	out, err := r.just.output(ctx, "--justfile", file, "--working-directory", filepath.Dir(m.Source), "--command", "sh", "-c", `printf '\0'; env -0`)
	if err != nil {
		return r.just.refusal(ctx, "just cannot run the justfile's dotenv command", err)
	}
	_, env, _ := strings.Cut(string(out), "\x00")
	r.Fetched = append(r.Fetched, strings.Split(env, "\x00")...)
	return nil
}
