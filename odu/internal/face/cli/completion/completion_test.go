package completion_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/internal/face/cli/completion"
	"github.com/odu-ci/odu/surfacecli"
)

// The test binary is also the program that the shells complete.
func TestMain(m *testing.M) {
	if os.Getenv("COMMAND_TEST_APP") != "" {
		os.Exit(surfacecli.Main(context.Background(), app(), os.Args[1:]))
	}
	os.Exit(m.Run())
}

func app() *cobra.Command {
	root := &cobra.Command{Use: "app"}
	dir := root.PersistentFlags().StringP("dir", "C", ".", "Work in `DIR`.")
	targets := completion.Func(func(*cobra.Command, []string, string) []completion.Candidate {
		return []completion.Candidate{{Value: "ci::unit@linux", Doc: "a\nb"}, {Value: "pack(release)"},
			{Value: "pa\x1b[2J"}}
	})
	build := &cobra.Command{Use: "build", ValidArgsFunction: targets}
	format := build.Flags().StringP("output", "o", "text", "Format.")
	build.Run = func(_ *cobra.Command, args []string) { fmt.Println("built", *dir, *format, args) }
	cobra.CheckErr(build.RegisterFlagCompletionFunc("output", surfacecli.OneOf("json", "text", "ci::raw")))
	root.AddCommand(build, completion.Command())
	return root
}

func need(t *testing.T, tool string) {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skipf("%s is not installed", tool)
	}
}

func TestTabCompletesInRealShells(t *testing.T) {
	for shell, tt := range map[string]struct{ start, load string }{
		"bash": {"bash --norc", "source <(app completion bash)"},
		"zsh":  {"zsh -f", "autoload compinit; compinit -u -D; source <(app completion zsh)"},
		"fish": {"fish --no-config --private", "app completion fish | source"},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			need(t, "tmux")
			need(t, shell)
			dir := t.TempDir()
			self, err := os.Executable()
			if err != nil {
				t.Fatal(err)
			}
			if err := os.Symlink(self, filepath.Join(dir, "app")); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			tmux := func(args ...string) string {
				cmd := exec.Command("tmux", append([]string{"-S", "tmux.sock", "-f", os.DevNull}, args...)...)
				cmd.Dir = dir
				cmd.Env = append(os.Environ(), "COMMAND_TEST_APP=1", "HOME="+dir, "HISTFILE="+os.DevNull,
					"SHELL=/bin/sh", "GORACE=atexit_sleep_ms=0",
					"PATH="+dir+":"+os.Getenv("PATH"))
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("tmux %v: %v: %s", args, err, out)
				}
				return string(out)
			}
			typeLine := func(line, want string) {
				t.Helper()
				tmux("send-keys", "-l", line+"\r")
				for end := time.Now().Add(time.Minute); !strings.Contains(tmux("capture-pane", "-p"),
					want); time.Sleep(50 * time.Millisecond) {
					if time.Now().After(end) {
						t.Fatalf("%q never printed %q:\n%s", line, want, tmux("capture-pane", "-p"))
					}
				}
			}
			// Fish builds completions from manual pages unless this folder exists.
			for _, sub := range []string{".local/share", ".cache"} {
				if err := os.MkdirAll(filepath.Join(dir, sub, "fish/generated_completions"), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			tmux("new-session", "-d", "-x", "200", "-y", "50", tt.start)
			defer tmux("kill-server")
			typeLine(tt.load+"; app build ready", "built . text [ready]")
			typeLine("app bu\t ci::u\t pa\t", "built . text [ci::unit@linux pack(release)]")
			typeLine("app build --output=j\t one", "built . json [one]")
			typeLine("app build --output=ci::r\t one", "built . ci::raw [one]")
			typeLine("app -C no\t build -o j\t two", "built notes.txt json [two]")
			typeLine("app --dir=no\t build ci::unit@l\t", "built notes.txt text [ci::unit@linux]")
		})
	}
}
