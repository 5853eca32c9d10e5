// Package command is a small command tree on pflag, with help, examples,
// suggestions for mistyped words, and bash, zsh and fish completion.
//
//	root := &command.Command{Name: "app", Commands: []*command.Command{{
//		Name:     "greet",
//		Usage:    "NAME",
//		Summary:  "Say hello.",
//		Examples: []string{"app greet world"},
//		Args:     command.Between(1, 1),
//		Run: func(ctx context.Context, c *command.Call) error {
//			_, err := fmt.Fprintln(c.Stdout, "hello", c.Args[0])
//			return err
//		},
//	}, command.Completion()}}
//	os.Exit(command.Main(context.Background(), root, os.Args[1:]))
//
// It knows nothing of surfaces: package surfacecli generates commands for it.
package command

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// A Command is one word of a command line. A tree whose flags are bound to
// variables serves one command line at a time.
type Command struct {
	Name    string
	Aliases []string
	// Usage spells the positional arguments, such as "[SELECTOR...]".
	Usage string
	// Summary is one line for the parent's list; Help adds paragraphs to it.
	Summary, Help string
	// Examples are whole command lines.
	Examples []string
	// Group is the heading under which the parent lists this command.
	Group string
	// Hidden leaves the command out of help, suggestions and completion.
	Hidden bool

	// Flags declares the flags. It is called only when the command line names
	// this command. Subcommands inherit them.
	Flags func(*pflag.FlagSet)
	// Args bounds the positional arguments. The zero value allows none.
	Args Arity
	// RawArgs hands Run the rest of the line unparsed.
	RawArgs bool
	// Run does the work. With subcommands, it runs when none is named.
	Run func(context.Context, *Call) error

	// Commands are the subcommands. Load adds more, only when they are needed.
	Commands []*Command
	Load     func() ([]*Command, error)

	// Complete offers positional arguments, and CompleteFlag the values of the
	// named flags. A flag without an entry completes file names.
	Complete     Completer
	CompleteFlag map[string]Completer

	// UsageExit is the exit code for bad usage, here and below. The default is 2.
	UsageExit int
}

// Arity is how many positional arguments a command takes.
type Arity struct{ min, max int }

// Between allows from least to most arguments.
func Between(least, most int) Arity { return Arity{least, most} }

// AtLeast allows any number of arguments from least up.
func AtLeast(least int) Arity { return Arity{least, -1} }

// IO is a command's three standard files.
type IO struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Call is one parsed command line. Writes to its Stdout fail with
// [ErrOutputClosed] once the reader has gone.
type Call struct {
	IO
	Args  []string
	Flags *pflag.FlagSet

	path []*Command
	out  io.Writer
}

// Path returns the words that name the command, such as "app history list".
func (c *Call) Path() string {
	names := make([]string, len(c.path))
	for i, cmd := range c.path {
		names[i] = cmd.Name
	}
	return strings.Join(names, " ")
}

// Terminal returns standard output if it is a terminal, else nil.
func (c *Call) Terminal() *os.File {
	if f, ok := c.out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return f
	}
	return nil
}

func (c *Call) command() *Command { return c.path[len(c.path)-1] }

// Main runs args on the process's own files and returns the exit code. SIGINT
// and SIGTERM cancel the command's context; a second one ends the process.
func Main(ctx context.Context, root *Command, args []string) int {
	// Catching SIGPIPE turns it into a write error. Ignoring it would be
	// inherited by child processes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return Run(ctx, root, args, IO{os.Stdin, os.Stdout, os.Stderr})
}

// Run runs args (without the program's name) and returns the exit code: 0 for
// nil or [ErrOutputClosed], the code of an [Exit] error, UsageExit for bad
// usage, 130 for any other error after ctx has ended, and else 1.
func Run(ctx context.Context, root *Command, args []string, files IO) int {
	c := &Call{IO: files, out: files.Stdout, Flags: pflag.NewFlagSet(root.Name, pflag.ContinueOnError)}
	c.Stdout = output{files.Stdout}
	c.Flags.SetOutput(io.Discard)
	c.Flags.Usage = func() {}
	c.Flags.SortFlags = false
	c.enter(root)
	if len(args) > 0 && args[0] == completeWord {
		return c.report(ctx, c.complete(ctx, args[1:]))
	}
	return c.report(ctx, c.run(ctx, args))
}

func (c *Call) run(ctx context.Context, args []string) error {
	args, help, err := c.descend(args)
	cmd := c.command()
	if err == nil && !cmd.RawArgs {
		err = c.parse(args, true)
		args = c.Flags.Args()
	}
	if errors.Is(err, pflag.ErrHelp) || err == nil && help {
		return c.help(c.Stdout)
	}
	if err != nil {
		return err
	}
	c.Args = args
	switch {
	case cmd.Run == nil:
		return errors.Join(c.help(c.Stderr), Exit(c.usageExit(), nil))
	case cmd.RawArgs:
	case len(args) < cmd.Args.min:
		return Usagef("too few arguments: expected %s %s", c.Path(), cmd.Usage)
	case cmd.Args.max >= 0 && len(args) > cmd.Args.max:
		return Usagef("unexpected argument %q", args[cmd.Args.max])
	}
	return cmd.Run(ctx, c)
}

// descend follows the words that name subcommands and returns what is left.
func (c *Call) descend(args []string) (rest []string, help bool, err error) {
	for {
		cmd := c.command()
		children, err := cmd.children()
		if err != nil || len(children) == 0 {
			return args, help, err
		}
		if err := c.parse(args, false); err != nil {
			return nil, help, err
		}
		if args = c.Flags.Args(); len(args) == 0 {
			return nil, help, nil
		}
		word := args[0]
		i := slices.IndexFunc(children, func(sub *Command) bool {
			return sub.Name == word || slices.Contains(sub.Aliases, word)
		})
		switch {
		case i >= 0:
			c.enter(children[i])
		case word == "help":
			help = true
		case cmd.Run != nil && cmd.Args.max != 0:
			return args, help, nil
		default:
			var names []string
			for _, sub := range visible(children) {
				names = append(names, sub.Name)
			}
			return nil, help, Usagef("unknown command %q%s", word, DidYouMean(word, names))
		}
		args = args[1:]
	}
}

func (c *Call) enter(cmd *Command) {
	c.path = append(c.path, cmd)
	if cmd.Flags != nil {
		cmd.Flags(c.Flags)
	}
}

func (c *Call) parse(args []string, interspersed bool) error {
	c.Flags.SetInterspersed(interspersed)
	err := c.Flags.Parse(args)
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return err
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if ok && strings.IndexAny(unknown.GetSpecifiedShortnames(), "0123456789") == 0 {
		return Usagef("-%s reads as a flag; to give it as an argument, put -- before it", unknown.GetSpecifiedShortnames())
	}
	if ok && unknown.GetSpecifiedShortnames() == "" {
		flag := "--" + unknown.GetSpecifiedName()
		var names []string
		for _, f := range c.visibleFlags() {
			names = append(names, "--"+f.Name)
		}
		return Usagef("unknown flag %s%s", flag, DidYouMean(flag, names))
	}
	return Usagef("%w", err)
}

func (c *Call) visibleFlags() []*pflag.Flag {
	var flags []*pflag.Flag
	c.Flags.VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			flags = append(flags, f)
		}
	})
	return flags
}

func (cmd *Command) children() ([]*Command, error) {
	if cmd.Load == nil {
		return cmd.Commands, nil
	}
	more, err := cmd.Load()
	return slices.Concat(cmd.Commands, more), err
}

func visible(cmds []*Command) []*Command {
	return slices.DeleteFunc(slices.Clone(cmds), func(cmd *Command) bool { return cmd.Hidden })
}
