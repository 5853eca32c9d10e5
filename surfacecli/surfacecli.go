// Package surfacecli turns what a surface exposes into commands.
//
//	root := surfacecli.Command(surfacecli.Options{
//		Name:     "top",
//		Expose:   Public,
//		Endpoint: surfacecli.Fixed(socket, surface.DialUnix(socket)),
//		Annotate: map[string]surfacecli.Annotation{"proc_kill": {Positional: []string{"pid"}}},
//	})
//	os.Exit(command.Main(ctx, root, os.Args[1:]))
//
// That gives a verb for each procedure, with a flag for each input field, and
// four commands that read:
//
//	top proc_kill 4321 --signal TERM
//	top get load [--follow]
//	top get processes 4321
//	top keys processes [--follow]
//	top watch processes
//	top list
//
// Standard output is data: one JSON value, or one line for each value of a
// stream. The exit code is about the call: 0 answered, 1 refused (as JSON on
// standard error), 2 bad usage with nothing sent, 3 no answer, 130 interrupted.
package surfacecli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli/command"
)

// Options says what to offer and where to send it.
type Options struct {
	// Name is the words that lead to these commands, such as "app" or "app api".
	Name string
	// Expose is what is offered. The server's own exposure decides what is allowed.
	Expose *surface.Exposure
	// Verbs are hand-written verbs: the same ones that an MCP server can take.
	Verbs []*surface.Verb
	// Siblings names the surfaces that the server mounts. Their exposed members
	// go under that word.
	Siblings map[string]*surface.Surface
	// Endpoint is called once for a valid command line that needs the server.
	// Declare the flags that it reads on the parent of these commands.
	Endpoint Resolver
	// Annotate adjusts verbs by name; a sibling's is "KEY VERB".
	Annotate map[string]Annotation
	// NoStreaming leaves out watch and --follow, for an endpoint that cannot hold a call open.
	NoStreaming bool
	// ReadTimeout is how long a connected get or keys waits for its value. The default is 30 s.
	ReadTimeout time.Duration
}

// A Resolver decides which server a command line means. Its error is exit 3,
// unless it comes from [command.Usagef] or [command.Exit].
type Resolver func(context.Context, *command.Call) (Endpoint, error)

// An Endpoint is a server's name, for messages, and the way to reach it.
type Endpoint struct {
	Name string
	// Open returns a client, which the command closes.
	Open func(context.Context) (*surface.Client, error)
	// Close, if set, is called once the client that Open gave is closed.
	Close func()
}

// Fixed is the resolver of a program that has one server.
func Fixed(name string, dial surface.Dialer) Resolver {
	return func(context.Context, *command.Call) (Endpoint, error) {
		return Endpoint{Name: name, Open: func(context.Context) (*surface.Client, error) { return surface.NewClient(dial), nil }}, nil
	}
}

// An Annotation holds what only a terminal needs to know of a verb.
type Annotation struct {
	// Positional lists the fields that may also be given as arguments, in order.
	// A list as the last one takes all that are left.
	Positional []string
	// Render writes the answer as text, unless --json is given. See [Text].
	Render func(w io.Writer, answer []byte) error
	// Examples replace the one made from the required fields.
	Examples []string
}

// Text makes an [Annotation.Render] from a function of the typed answer.
func Text[Out any](render func(io.Writer, Out) error) func(io.Writer, []byte) error {
	return func(w io.Writer, answer []byte) error {
		var out Out
		if err := json.Unmarshal(answer, &out, answerOptions()); err != nil {
			return err
		}
		return render(w, out)
	}
}

// Command returns a command that holds [Commands], named by the last word of
// opts.Name. Add flags and commands of your own to it, or mount it in a larger tree.
func Command(opts Options) *command.Command {
	return &command.Command{
		Name:      opts.Name[strings.LastIndexByte(opts.Name, ' ')+1:],
		UsageExit: 2,
		Load:      func() ([]*command.Command, error) { return Commands(opts) },
	}
}

// Commands builds the commands, and dials nothing. It fails if two share a name,
// or if an annotation names no verb or field.
func Commands(opts Options) ([]*command.Command, error) {
	if opts.Endpoint == nil {
		return nil, errors.New("surfacecli: Options.Endpoint is not set")
	}
	parts := opts.Expose.Split(opts.Siblings)
	var scopes []*scope
	unused := maps.Clone(opts.Annotate)
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		s := &scope{opts: &opts, key: key, members: parts[key].Members()}
		var handWritten []*surface.Verb
		if key == "" {
			handWritten = opts.Verbs
		}
		var err error
		if s.verbs, err = parts[key].Verbs(handWritten...); err != nil {
			return nil, fmt.Errorf("surfacecli: %w", err)
		}
		for _, v := range s.verbs {
			delete(unused, s.qualify(v.Name))
		}
		scopes = append(scopes, s)
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("surfacecli: annotations for %q name no verb", slices.Sorted(maps.Keys(unused)))
	}
	more := []*command.Command{listCommand(scopes)}
	for _, s := range scopes[1:] {
		cmds, err := s.commands()
		if err != nil {
			return nil, err
		}
		more = append(more, &command.Command{Name: s.key, Group: "Siblings", Summary: "The " + s.key + " surface.", Commands: cmds})
	}
	return scopes[0].commands(more...)
}

// A scope is the root surface, or one sibling.
type scope struct {
	opts    *Options
	key     string
	members []*surface.Member
	verbs   []*surface.Verb
}

func (s *scope) qualify(name string) string { return strings.TrimSpace(s.key + " " + name) }

// line spells a command line of this scope, for examples.
func (s *scope) line(words ...string) string {
	return s.opts.Name + " " + s.qualify(strings.Join(words, " "))
}

func (s *scope) commands(more ...*command.Command) ([]*command.Command, error) {
	var cmds []*command.Command
	for _, v := range s.verbs {
		cmd, err := s.verbCommand(v)
		if err != nil {
			return nil, fmt.Errorf("surfacecli: verb %q: %w", v.Name, err)
		}
		cmds = append(cmds, cmd)
	}
	cmds = slices.Concat(cmds, s.readers(), more)
	for i, cmd := range cmds {
		if slices.ContainsFunc(cmds[:i], func(other *command.Command) bool { return other.Name == cmd.Name }) {
			return nil, fmt.Errorf("surfacecli: two commands are named %q", s.qualify(cmd.Name))
		}
	}
	return cmds, nil
}
