package surfacecli_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surfacecli"
)

func builder() *cobra.Command {
	root := &cobra.Command{Use: "app"}
	dir := root.PersistentFlags().StringP("dir", "C", ".", "Work in `DIR`.")
	build := &cobra.Command{Use: "build TARGET...", Short: "Build targets.", Annotations: surfacecli.UsageExit(5)}
	build.Args = cobra.MinimumNArgs(1)
	format := build.Flags().StringP("output", "o", "text", "Format.")
	build.RunE = func(cmd *cobra.Command, args []string) error {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "built", *dir, *format, args)
		return err
	}
	failing := func(name string, err error) *cobra.Command {
		run := func(*cobra.Command, []string) error { return err }
		return &cobra.Command{Use: name, Args: surfacecli.Between(0, 0), RunE: run}
	}
	history := &cobra.Command{Use: "history"}
	history.AddCommand(failing("prune", nil))
	root.AddCommand(build, history)
	root.AddCommand(failing("red", surfacecli.Exit(4, errors.New("gone"))), failing("socket", syscall.EPIPE))
	return root
}

// holds reports whether got contains want. Nothing is wanted where want is empty.
func holds(got, want string) bool { return strings.Contains(got, want) && (want != "" || got == "") }

type outcome struct {
	line           string
	code           int
	stdout, stderr string
}

func (want outcome) check(t *testing.T, code int, stdout, stderr string) {
	t.Helper()
	if code != want.code || !holds(stdout, want.stdout) || !holds(stderr, want.stderr) {
		t.Errorf("exit %d, stdout %q, stderr %q; want %+v", code, stdout, stderr, want)
	}
}

func TestRunGivesAnyTreeItsExits(t *testing.T) {
	for _, want := range []outcome{
		{"-C x build a -o json b", 0, "built x json [a b]\n", ""},
		{"build -C x -- -a", 0, "built x text [-a]\n", ""},
		{"build -1.5", 5, "", "-1.5 reads as a flag; to give it as an argument, put -- before it"},
		{"build", 5, "", "requires at least 1 arg"},
		{"biuld a -o json", 2, "", `did you mean "build"?`},
		{"zzz --help", 2, "", "unknown command \"zzz\"\n"},
		{"build a --outptu json", 5, "", `did you mean "--output"?`},
		{"history prune", 0, "", ""},
		{"history prune now", 2, "", `unexpected argument "now"`},
		{"history prun", 2, "", `did you mean "prune"?`},
		{"history", 2, "", "app history [command]"},
		{"history help prune", 0, "app history prune", ""},
		{"", 2, "", "app [command]"},
		{"--help", 0, "Build targets.", ""},
		{"help build", 0, "--dir DIR", ""},
		{"red", 4, "", "app: gone\n"},
		{"socket", 1, "", "broken pipe"},
	} {
		code, stdout, stderr := run(t.Context(), builder(), "", strings.Fields(want.line)...)
		want.check(t, code, stdout, stderr)
	}
}

// host is somebody's cobra program, run with cobra's own Execute. Its flag --signal
// has the name of a field, and its resolver prints what it and a hook saw.
func host(t *testing.T, mountFirst bool) *cobra.Command {
	root := &cobra.Command{Use: "host"}
	hooked := false
	root.PersistentPreRun = func(*cobra.Command, []string) { hooked = true }
	opts := newApp().opts
	resolve := opts.Endpoint
	opts.Name = "host api"
	opts.Endpoint = func(ctx context.Context, cmd *cobra.Command) (surfacecli.Endpoint, error) {
		signal, err := cmd.Flags().GetString("signal")
		if err != nil || !hooked {
			t.Errorf("the parent's flag gave %v, and its hook ran: %v", err, hooked)
		}
		fmt.Fprint(cmd.OutOrStdout(), signal, " ")
		return resolve(ctx, cmd)
	}
	if mountFirst {
		root.AddCommand(surfacecli.Command(opts))
	}
	root.PersistentFlags().String("signal", "weak", "")
	root.PersistentFlags().String("zone", "", "")
	if err := root.RegisterFlagCompletionFunc("zone", surfacecli.OneOf("east", "west")); err != nil {
		t.Fatal(err)
	}
	if mountFirst {
		return root
	}
	root.PersistentFlags().StringP("file", "f", "", "")
	api := &cobra.Command{Use: "api"}
	root.AddCommand(api)
	if err := surfacecli.Mount(api, opts); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestCommandsWorkInAnotherProgramWithItsFlags(t *testing.T) {
	for _, mountFirst := range []bool{false, true} {
		for _, want := range []outcome{
			{"api get load --zone east", 0, "weak 0.5\n", ""},
			{"--signal strong api proc_kill 7", 0, `strong {"pid":7,"signal":"TERM"}`, ""},
			{"api proc_kill 7 --field-signal KILL", 0, `weak {"pid":7,"signal":"KILL"}`, ""},
			{"api proc_kill 1", 1, "weak", `"protected"`},
			{"api proc_kill --pdi 1", 2, "", `did you mean "--pid"?`},
			{"__complete api proc_k", 0, "proc_kill\tSignal a process.\n", "Completion"},
			{"__complete api echo --env a=b --zone e", 0, "east\n:4\n", "Completion"},
			{"__complete api proc_kill --field-signal K", 0, "KILL\n:4\n", "Completion"},
		} {
			var stdout, stderr strings.Builder
			root := host(t, mountFirst)
			root.SetOut(&stdout)
			root.SetErr(&stderr)
			root.SetArgs(strings.Fields(want.line))
			code := surfacecli.ExitCode(root.ExecuteC())
			want.check(t, code, stdout.String(), stderr.String())
			if code == 1 && strings.Count(stderr.String(), "\n") != 1 {
				t.Errorf("a refusal is not one line: %q", &stderr)
			}
		}
	}
}
