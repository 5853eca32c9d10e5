package command_test

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/surfacecli/command"
)

func Example() {
	var greeting string
	root := &command.Command{Name: "app", Commands: []*command.Command{{
		Name: "greet", Usage: "NAME", Summary: "Say hello.", Args: command.Between(1, 1),
		Flags: func(flags *pflag.FlagSet) { flags.StringVar(&greeting, "with", "hello", "The greeting.") },
		Run: func(_ context.Context, c *command.Call) error {
			_, err := fmt.Fprintln(c.Stdout, greeting, c.Args[0])
			return err
		},
	}}}

	// A program calls command.Main, which uses the process's own files and signals.
	exit := command.Run(context.Background(), root, []string{"greet", "world", "--with", "hi"}, command.IO{Stdout: os.Stdout, Stderr: os.Stderr})
	fmt.Println("exit", exit)
	// Output:
	// hi world
	// exit 0
}
