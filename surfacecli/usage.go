package surfacecli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// checkUsage makes the mistakes on a command line usage errors, for cmd and all below it.
func checkUsage(cmd *cobra.Command) {
	if cmd.HasSubCommands() && cmd.Args == nil {
		expectSubcommand(cmd)
	}
	if validate := cmd.Args; validate != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			err := validate(cmd, args)
			if err == nil || hasExit(err) {
				return err
			}
			return usageError{err}
		}
	}
	for _, sub := range cmd.Commands() {
		checkUsage(sub)
	}
}

// expectSubcommand makes an unknown or missing subcommand bad usage. Left to
// itself, cobra prints the help and exits 0, which a script takes for success.
func expectSubcommand(cmd *cobra.Command) {
	// The flags after a mistyped word belong to the command that was meant.
	cmd.Flags().SetInterspersed(false)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if args[0] == "help" {
			return showHelp(cmd, args[1:])
		}
		return unknownCommand(cmd, args[0])
	}
	if cmd.Runnable() {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cmd.SetOut(cmd.ErrOrStderr())
		cmd.HelpFunc()(cmd, nil)
		cmd.SilenceErrors = true
		return Exit(usageExitOf(cmd), nil)
	}
}

// showHelp serves "app group help WORD". Cobra has a help command only at the root.
func showHelp(group *cobra.Command, words []string) error {
	cmd, rest, err := group.Find(words)
	if err != nil {
		return err
	}
	if len(rest) > 0 && cmd.HasSubCommands() {
		return unknownCommand(cmd, rest[0])
	}
	cmd.HelpFunc()(cmd, nil)
	group.SilenceErrors = true
	return Exit(0, nil)
}

func unknownCommand(parent *cobra.Command, word string) error {
	var names []string
	for _, sub := range parent.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return Usagef("unknown command %q%s", word, DidYouMean(word, names))
}

func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usageError{err}
	}
	letters := unknown.GetSpecifiedShortnames()
	if strings.IndexAny(letters, "0123456789") == 0 {
		return Usagef("-%s reads as a flag; to give it as an argument, put -- before it", letters)
	}
	if letters != "" {
		return usageError{err}
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			names = append(names, "--"+f.Name)
		}
	})
	typed := "--" + unknown.GetSpecifiedName()
	return Usagef("unknown flag %s%s", typed, DidYouMean(typed, names))
}

// Between allows from least to most arguments. Unlike cobra's RangeArgs, its
// error names the argument that is too many, or the ones that are expected.
func Between(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return Usagef("too few arguments: expected %s%s", cmd.CommandPath(), strings.TrimPrefix(cmd.Use, cmd.Name()))
		}
		if len(args) > most {
			return Usagef("unexpected argument %q", args[most])
		}
		return nil
	}
}

// OneOf completes a fixed list of words, and no file names.
func OneOf(words ...cobra.Completion) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		matching := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
			return !strings.HasPrefix(word, prefix)
		})
		return matching, cobra.ShellCompDirectiveNoFileComp
	}
}

// DidYouMean returns `; did you mean "x"?` for the name nearest to a mistyped
// word, or "" when none is near.
func DidYouMean(word string, names []string) string {
	word = strings.ToLower(word)
	letters := len(strings.TrimLeft(word, "-"))
	best := ""
	tooFar := min(letters/3+2, 4, letters)
	for _, name := range names {
		lower := strings.ToLower(name)
		if len(word) > len(lower)+tooFar {
			continue
		}
		distance := levenshtein.ComputeDistance(word, lower)
		if letters >= 3 && strings.HasPrefix(lower, word) {
			distance = min(distance, 1)
		}
		if distance == 2 && sameLetters(word, lower) {
			distance = 0 // two swapped letters are the likeliest slip of all
		}
		if distance < tooFar {
			best = name
			tooFar = distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}
