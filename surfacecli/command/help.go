package command

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

const helpWidth = 100

func (c *Call) help(w io.Writer) error {
	cmd := c.command()
	children, err := cmd.children()
	if err != nil {
		return err
	}
	children = visible(children)

	var b strings.Builder
	for _, text := range []string{cmd.Summary, cmd.Help} {
		if text != "" {
			fmt.Fprintf(&b, "%s\n\n", strings.TrimSpace(text))
		}
	}
	b.WriteString("Usage:\n")
	if cmd.Run != nil {
		line := strings.TrimSpace(c.Path() + " " + cmd.Usage)
		if c.Flags.HasAvailableFlags() {
			line += " [flags]"
		}
		fmt.Fprintf(&b, "  %s\n", line)
	}
	if len(children) > 0 {
		fmt.Fprintf(&b, "  %s COMMAND\n", c.Path())
	}
	listCommands(&b, children)
	if c.Flags.HasAvailableFlags() {
		const noise = "[=true|false]" // pflag puts it after every switch
		fmt.Fprintf(&b, "\nFlags:\n%s", strings.ReplaceAll(c.Flags.FlagUsagesWrapped(helpWidth), noise, strings.Repeat(" ", len(noise))))
	}
	if len(cmd.Examples) > 0 {
		fmt.Fprintf(&b, "\nExamples:\n  %s\n", strings.Join(cmd.Examples, "\n  "))
	}
	if len(children) > 0 {
		fmt.Fprintf(&b, "\nRun '%s COMMAND --help' for more about a command.\n", c.Path())
	}
	_, err = io.WriteString(w, b.String())
	return err
}

func listCommands(b *strings.Builder, cmds []*Command) {
	var groups []string
	width := 0
	for _, cmd := range cmds {
		width = max(width, len(cmd.Name))
		if !slices.Contains(groups, cmd.Group) {
			groups = append(groups, cmd.Group)
		}
	}
	for _, group := range groups {
		fmt.Fprintf(b, "\n%s:\n", cmp.Or(group, "Commands"))
		for _, cmd := range cmds {
			if cmd.Group == group {
				fmt.Fprintf(b, "  %-*s  %s\n", width, cmd.Name, cmd.Summary)
			}
		}
	}
}
