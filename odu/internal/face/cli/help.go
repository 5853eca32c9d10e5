package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const helpWidth = 100

// examples makes a command's Example from whole command lines.
func examples(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }

func setUpHelp(root *cobra.Command) {
	cobra.EnableCommandSorting = false // the commands are added in the order of their use
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		_, _ = io.WriteString(cmd.OutOrStdout(), helpText(cmd)) // a reader that has gone needs no help
	})
	// Cobra's own help command exits 0 for a word that names no command.
	root.SetHelpCommand(&cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Show a command's help.",
		RunE: func(_ *cobra.Command, words []string) error {
			return root.ValidateArgs(append([]string{"help"}, words...))
		},
	})
}

const groupKey = "odu.group"

// markAsGroup records that a command does nothing but hold others.
func markAsGroup(cmd *cobra.Command) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[groupKey] = "true"
}

// helpText shows Short and then Long, so Odu's commands do not repeat the one in the other.
func helpText(cmd *cobra.Command) string {
	subcommands := slices.DeleteFunc(slices.Clone(cmd.Commands()), func(sub *cobra.Command) bool {
		return !sub.IsAvailableCommand()
	})
	var b strings.Builder
	for _, paragraph := range []string{cmd.Short, strings.TrimPrefix(cmd.Long, cmd.Short)} {
		if paragraph != "" {
			fmt.Fprintf(&b, "%s\n\n", strings.TrimSpace(paragraph))
		}
	}
	b.WriteString("Usage:\n")
	if cmd.Annotations[groupKey] == "" {
		fmt.Fprintf(&b, "  %s %s [flags]\n", cmd.Parent().CommandPath(), cmd.Use)
	}
	if len(subcommands) > 0 {
		fmt.Fprintf(&b, "  %s COMMAND\n", cmd.CommandPath())
	}
	listCommands(&b, subcommands)
	fmt.Fprintf(&b, "\nFlags:\n%s", flagsHelp(cmd))
	if cmd.Example != "" {
		fmt.Fprintf(&b, "\nExamples:\n%s\n", cmd.Example)
	}
	if len(subcommands) > 0 {
		fmt.Fprintf(&b, "\nRun '%s COMMAND --help' for more about a command.\n", cmd.CommandPath())
	}
	return b.String()
}

func listCommands(b *strings.Builder, cmds []*cobra.Command) {
	var groups []string
	width := 0
	for _, cmd := range cmds {
		width = max(width, len(cmd.Name()))
		if !slices.Contains(groups, cmd.GroupID) {
			groups = append(groups, cmd.GroupID)
		}
	}
	for _, group := range groups {
		fmt.Fprintf(b, "\n%s:\n", cmp.Or(group, "Commands"))
		for _, cmd := range cmds {
			if cmd.GroupID == group {
				fmt.Fprintf(b, "  %-*s  %s\n", width, cmd.Name(), cmd.Short)
			}
		}
	}
}

// flagsHelp lists the flags that every command takes, and then the command's own.
func flagsHelp(cmd *cobra.Command) string {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.AddFlagSet(cmd.Root().PersistentFlags())
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Name != "help" && flags.Lookup(f.Name) == nil {
			flags.AddFlag(f)
		}
	})
	const noise = "[=true|false]" // pflag puts it after every switch
	return strings.ReplaceAll(flags.FlagUsagesWrapped(helpWidth), noise, strings.Repeat(" ", len(noise)))
}
