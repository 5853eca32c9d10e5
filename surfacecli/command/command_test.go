package command_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/surfacecli/command"
	"github.com/spf13/pflag"
)

// The test binary is also the program, for the tests that need a real shell.
func TestMain(m *testing.M) {
	if os.Getenv("COMMAND_TEST_APP") != "" {
		os.Exit(command.Main(context.Background(), app(), os.Args[1:]))
	}
	os.Exit(m.Run())
}

func app() *command.Command {
	var dir, format string
	fail := func(name string, err error) *command.Command {
		return &command.Command{Name: name, Hidden: true, Run: func(context.Context, *command.Call) error { return err }}
	}
	return &command.Command{
		Name:  "app",
		Flags: func(fs *pflag.FlagSet) { fs.StringVarP(&dir, "dir", "C", ".", "Work in `DIR`.") },
		Commands: []*command.Command{
			{
				Name: "build", Usage: "TARGET...", Summary: "Build targets.", Examples: []string{"app build ci::unit"},
				Args: command.AtLeast(1), UsageExit: 5,
				Flags:        func(fs *pflag.FlagSet) { fs.StringVarP(&format, "output", "o", "text", "Format.") },
				Complete:     command.OneOf("ci::unit@linux", "pack(release)", "bad\x1b[2J"),
				CompleteFlag: map[string]command.Completer{"output": command.OneOf("json", "text")},
				Run: func(_ context.Context, c *command.Call) error {
					_, err := fmt.Fprintln(c.Stdout, "built", dir, format, c.Args)
					return err
				},
			},
			{Name: "history", Summary: "Past builds.", Load: func() ([]*command.Command, error) {
				return []*command.Command{fail("prune", nil)}, nil
			}},
			fail("red", command.Exit(4, errors.New("gone"))),
			fail("socket", syscall.EPIPE),
			command.Completion(),
		},
	}
}

func TestCommandLines(t *testing.T) {
	for _, tt := range []struct {
		line           string
		code           int
		stdout, stderr string
	}{
		{"-C x build a -o json b", 0, "built x json [a b]\n", ""},
		{"build -C x -- -a", 0, "built x text [-a]\n", ""},
		{"build -1.5", 5, "", "-1.5 reads as a flag; to give it as an argument, put -- before it"},
		{"build", 5, "", "too few arguments"},
		{"biuld", 2, "", `did you mean "build"?`},
		{"zzz", 2, "", "unknown command \"zzz\"\n"},
		{"build a --outptu json", 5, "", `did you mean "--output"?`},
		{"history prune", 0, "", ""},
		{"history prune now", 2, "", `unexpected argument "now"`},
		{"", 2, "", "app COMMAND"},
		{"--help", 0, "Build targets.", ""},
		{"help build", 0, "Examples:\n  app build ci::unit", ""},
		{"build -h", 0, "--dir DIR", ""},
		{"red", 4, "", "app: gone\n"},
		{"socket", 1, "", "broken pipe"},
		{"__complete bu", 0, "build\tBuild targets.\n", ""},
		{"__complete build --output=j", 0, "--output=json\t\n", ""},
		{"__complete build -o t", 0, "text\t\n", ""},
		{"__complete -C x", 0, ":files\n", ""},
		{"__complete build bad", 0, "", ""},
		{"__complete re", 0, "", ""},
	} {
		var stdout, stderr strings.Builder
		code := command.Run(t.Context(), app(), strings.Fields(tt.line), command.IO{Stdout: &stdout, Stderr: &stderr})
		holds := func(got, want string) bool { return strings.Contains(got, want) && (want != "" || got == "") }
		if code != tt.code || !holds(stdout.String(), tt.stdout) || !holds(stderr.String(), tt.stderr) {
			t.Errorf("%q: exit %d, stdout %q, stderr %q; want %d, %q, %q", tt.line, code, &stdout, &stderr, tt.code, tt.stdout, tt.stderr)
		}
	}
}
