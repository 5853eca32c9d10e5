package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/service/daemon"
	"github.com/odu-ci/odu/odu/internal/store/state"
)

// finding is the result of one check. When it is not OK, Detail has the fix.
type finding struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		GroupID: groupSetup,
		Short:   "Check git, just, the state folder, the port and the hosts file.",
		Long:    "It says how to fix each, starts no service, and exits 1 if any check fails.",
		Example: examples("odu doctor"),
		RunE: a.local(plainExits, func(ctx context.Context) error {
			var findings []finding
			var rows [][]string
			verdict := exit(exitPassed)
			for _, check := range []struct {
				name string
				run  func(context.Context) (string, error)
			}{
				{"git", a.checkTool("git", "git version %d.%d", 2, 32, "https://git-scm.com/downloads")},
				{"just", a.checkTool("just", "just %d.%d", 1, 48, "https://just.systems")},
				{"state", a.checkState}, {"service", a.checkService}, {"hosts", a.checkHosts},
			} {
				status := api.OK
				detail, err := check.run(ctx)
				if err != nil {
					status, detail, verdict = api.Failed, err.Error(), exitFailed
				}
				glyph, style := text.Look(status)
				findings = append(findings, finding{check.name, err == nil, detail})
				rows = append(rows, []string{style.Of(glyph) + " " + check.name, text.Inline(detail)})
			}
			if a.json() {
				return orVerdict(a.printJSON(findings), verdict)
			}
			return orVerdict(a.printf("%s", table(rows)), verdict)
		}),
	}
	a.formatFlag(cmd.Flags())
	return cmd
}

// checkTool wants a program whose --version, read with format, is at least major.minor.
func (a *app) checkTool(name, format string, major, minor int, site string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		fix := fmt.Sprintf("install %s %d.%d or later with your package manager, or from %s", name, major, minor, site)
		cmd := a.env.Command(ctx, name, "--version")
		out, err := cmd.Output()
		if errors.Is(err, exec.ErrNotFound) {
			return "", fmt.Errorf("not on PATH; %s", fix)
		} else if err != nil {
			return "", fmt.Errorf("%s does not run: %w", cmd.Path, withLastWords(err))
		}
		version, have := strings.TrimSpace(string(out)), make([]int, 2)
		_, err = fmt.Sscanf(version, format, &have[0], &have[1])
		if err != nil || slices.Compare(have, []int{major, minor}) < 0 {
			return "", fmt.Errorf("%s is %q; %s", cmd.Path, version, fix)
		}
		return version + " at " + cmd.Path, nil
	}
}

// withLastWords adds to a program's exit what it said about it.
func withLastWords(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return fmt.Errorf("%w: %.300s", err, strings.TrimSpace(string(exit.Stderr)))
	}
	return err
}

func (a *app) checkState(context.Context) (string, error) {
	folders, err := state.Dirs(a.env)
	if err != nil {
		return "", err
	}
	for _, dir := range []string{folders.Root, folders.Workspaces} {
		if err := tryWriting(dir); err != nil {
			return "", fmt.Errorf("%w; make room or fix its permissions, or set ODU_STATE_DIR to another folder", err)
		}
	}
	_, err = folders.CheckFormat()
	return folders.Root + " is writable", err
}

func tryWriting(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".doctor")
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n")
	return errors.Join(err, f.Close(), os.Remove(f.Name()))
}

func (a *app) checkService(ctx context.Context) (string, error) {
	status, err := daemon.Check(ctx, a.env)
	if err != nil {
		return "", err
	}
	if status != nil {
		running := fmt.Sprintf("running at %s, pid %d", status.Origin, status.PID)
		return text.Join("; ", append([]string{running}, status.Notes...)...), nil
	}
	origin, err := daemon.Origin(a.env)
	return "not running; it will start at " + origin + " when needed", err
}

func (a *app) checkHosts(context.Context) (string, error) {
	source, platforms, err := a.ports.Hosts(a.env)
	return hostsFile(source) + " (" + strings.Join(platforms, ", ") + ")", err
}

func hostsFile(source string) string {
	if source == "default" {
		return "none, so runs use this machine"
	}
	return source
}
