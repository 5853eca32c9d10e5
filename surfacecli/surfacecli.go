// Package surfacecli turns what a surface exposes into cobra commands.
//
//	root := surfacecli.Command(surfacecli.Options{
//		Name:     "top",
//		Expose:   Public,
//		Endpoint: surfacecli.Fixed(socket, surface.DialUnix(socket)),
//		Annotate: map[string]surfacecli.Annotation{"proc_kill": {Positional: []string{"pid"}}},
//	})
//	os.Exit(surfacecli.Main(ctx, root, os.Args[1:]))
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
//
// [Mount] adds the same commands to a cobra program that exists.
package surfacecli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
)

// Options says what to offer and where to send it.
type Options struct {
	// Name is the words that lead to these commands, such as "app" or "app api".
	// [Mount] can take them from the parent.
	Name string
	// Expose is what is offered. The server's own exposure decides what is allowed.
	Expose *surface.Exposure
	// Verbs are hand-written verbs: the same ones that an MCP server can take.
	Verbs []*surface.Verb
	// Siblings names the surfaces that the server mounts. Their exposed members
	// go under that word.
	Siblings map[string]*surface.Surface
	// Endpoint is called once for a valid command line that needs the server.
	// Declare the flags that it reads as persistent flags of a parent.
	Endpoint Resolver
	// Annotate adjusts verbs by name; a sibling's is "KEY VERB".
	Annotate map[string]Annotation
	// NoStreaming leaves out watch and --follow, for an endpoint that cannot hold a call open.
	NoStreaming bool
	// ReadTimeout is how long a connected get or keys waits for its value. The default is 30 s.
	ReadTimeout time.Duration
}

// A Resolver decides which server a command line means. Its error is exit 3,
// unless it comes from [Usagef] or [Exit].
type Resolver func(context.Context, *cobra.Command) (Endpoint, error)

// An Endpoint is a server's name, for messages, and the way to reach it.
type Endpoint struct {
	Name string
	// Open returns a client, which the command closes.
	Open func(context.Context) (*surface.Client, error)
	// Close, if set, is called once the client that Open gave is closed.
	Close func()
}

// Fixed is the resolver of a program that has one server.
func Fixed(name string, dial surface.Dialer, opts ...surface.ClientOption) Resolver {
	return func(context.Context, *cobra.Command) (Endpoint, error) {
		open := func(context.Context) (*surface.Client, error) { return surface.NewClient(dial, opts...), nil }
		return Endpoint{Name: name, Open: open}, nil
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
		if err := surface.Unmarshal(answer, &out); err != nil {
			return err
		}
		return render(w, out)
	}
}
