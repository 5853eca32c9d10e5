package surfacecli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli/command"
	"github.com/spf13/pflag"
)

// A verbLine reads the command line of one verb.
type verbLine struct {
	verb *surface.Verb
	note Annotation

	fields     []*field
	positional []*field
	// bare is the whole input, when that is not a struct.
	bare *field

	whole  string
	asJSON bool
}

func (s *scope) verbCommand(v *surface.Verb) (*command.Command, error) {
	note := s.opts.Annotate[s.qualify(v.Name)]
	if len(note.Positional) > 0 {
		if _, err := newVerbLine(v, note); err != nil {
			return nil, err
		}
	}
	cmd := &command.Command{Name: v.Name, Group: "Verbs", Examples: note.Examples}
	cmd.Summary, cmd.Help = firstSentence(v.Doc)
	// Flags is called only for the verb that is named, so the others' schemas are never built.
	cmd.Flags = func(flags *pflag.FlagSet) {
		l, _ := newVerbLine(v, note) // checked above
		l.declare(cmd, flags)
		if cmd.Examples == nil {
			cmd.Examples = []string{s.line(l.example()...)}
		}
		cmd.Run = func(ctx context.Context, c *command.Call) error { return l.run(ctx, s, c) }
	}
	return cmd, nil
}

func firstSentence(doc string) (first, rest string) {
	if first, rest, ok := strings.Cut(doc, ". "); ok {
		return first + ".", rest
	}
	return doc, ""
}

func newVerbLine(v *surface.Verb, note Annotation) (*verbLine, error) {
	l := &verbLine{verb: v, note: note}
	var isStruct bool
	if l.fields, isStruct = fieldsOf(v.InputSchema()); !isStruct {
		l.bare = &field{name: "value", required: true, word: v.InputSchema()}
		l.positional = []*field{l.bare}
	}
	for n, name := range note.Positional {
		i := slices.IndexFunc(l.fields, func(f *field) bool { return f.name == name })
		if i < 0 {
			return nil, fmt.Errorf("positional %q is no field of its input", name)
		}
		if l.fields[i].form != single && n < len(note.Positional)-1 {
			return nil, fmt.Errorf("positional %q takes many words, so it must come last", name)
		}
		l.positional = append(l.positional, l.fields[i])
	}
	return l, nil
}

func (l *verbLine) declare(cmd *command.Command, flags *pflag.FlagSet) {
	cmd.CompleteFlag = map[string]command.Completer{}
	free := func(name string) bool {
		return flags.Lookup(name) == nil && name != "input" && name != "json" && name != "help"
	}
	add := func(name string, f *field, bare string, hidden bool) {
		if free(name) {
			flags.AddFlag(&pflag.Flag{Name: name, Value: f, Usage: f.usage(), NoOptDefVal: bare, Hidden: hidden})
			if f.Type() != "FILE" {
				cmd.CompleteFlag[name] = command.OneOf(f.choices()...)
			}
		}
	}
	// Every field gets its own name before any gets a second one: --no-post
	// belongs to a field noPost before it negates a field post.
	for _, f := range l.fields {
		for f.flag = kebab(f.name); !free(f.flag); {
			f.flag = "field-" + f.flag
		}
		add(f.flag, f, f.bareValue(), false)
	}
	for _, f := range l.fields {
		add(f.name, f, f.bareValue(), true)
	}
	for _, f := range l.fields {
		for _, name := range []string{"no-" + f.flag, "no-" + f.name} {
			if f.Type() == "bool" && free(name) {
				flags.BoolFunc(name, "", f.negate)
				flags.Lookup(name).Hidden = true
			}
		}
	}
	flags.StringVar(&l.whole, "input", "", "The whole input as `JSON`, or - to read it from standard input.")
	jsonFlag(flags, &l.asJSON)

	var usage []string
	cmd.Args = command.Between(0, len(l.positional))
	for _, f := range l.positional {
		word := f.placeholder()
		if f.form != single {
			word, cmd.Args = word+"...", command.AtLeast(0)
		}
		if !f.required {
			word = "[" + word + "]"
		}
		usage = append(usage, word)
	}
	cmd.Usage = strings.Join(usage, " ")
}

func jsonFlag(flags *pflag.FlagSet, asJSON *bool) {
	flags.BoolVar(asJSON, "json", false, "Print JSON, also where there is a text form.")
}

func (l *verbLine) example() []string {
	words := []string{l.verb.Name}
	for _, f := range l.positional {
		words = append(words, f.placeholder())
	}
	for _, f := range l.fields {
		if f.required && !slices.Contains(l.positional, f) {
			if words = append(words, "--"+f.flag); f.Type() != "bool" {
				words = append(words, f.placeholder())
			}
		}
	}
	return words
}

func (l *verbLine) run(ctx context.Context, s *scope, c *command.Call) error {
	input, err := l.input(ctx, c)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		err = l.verb.Validate(input)
	}
	if err != nil {
		return command.Usagef("%w", err)
	}
	return s.connected(ctx, c, func(client *surface.Client) error {
		answer, err := l.verb.Call(ctx, client, input)
		switch {
		case err != nil:
			return err
		case l.note.Render != nil && !l.asJSON:
			return l.note.Render(c.Stdout, answer)
		}
		return printValue(c, answer)
	})
}

func (l *verbLine) input(ctx context.Context, c *command.Call) ([]byte, error) {
	if c.Flags.Changed("input") {
		if len(c.Args) > 0 || slices.ContainsFunc(l.fields, func(f *field) bool { return len(f.values) > 0 }) {
			return nil, errors.New("--input is the whole input: it cannot be mixed with field flags or arguments")
		}
		if l.whole == "-" {
			return readInput(ctx, c.Stdin)
		}
		return []byte(l.whole), nil
	}
	for i, word := range c.Args {
		f := l.positional[min(i, len(l.positional)-1)]
		if f.form == single && len(f.values) > 0 {
			return nil, fmt.Errorf("%s is given both as an argument and as --%s", f.name, f.flag)
		}
		if err := f.Set(word); err != nil {
			return nil, fmt.Errorf("invalid argument %q for %s: %w", word, f.placeholder(), err)
		}
	}
	if l.bare != nil {
		if l.bare.value() == nil {
			return nil, errors.New("missing VALUE")
		}
		return json.Marshal(l.bare.value())
	}
	input := map[string]any{}
	var missing []string
	for _, f := range l.fields {
		switch value := f.value(); {
		case value != nil:
			input[f.name] = value
		case f.required && slices.Contains(l.positional, f):
			missing = append(missing, f.placeholder())
		case f.required:
			missing = append(missing, "--"+f.flag)
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("missing %s", strings.Join(missing, ", "))
	}
	return json.Marshal(input, json.Deterministic(true))
}

// readInput reads standard input in a goroutine, since a read from a terminal
// or a pipe does not end with ctx.
func readInput(ctx context.Context, stdin io.Reader) ([]byte, error) {
	var input []byte
	done := make(chan error, 1)
	go func() {
		var err error
		input, err = io.ReadAll(io.LimitReader(stdin, surface.MaxFrame+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if len(input) > surface.MaxFrame {
			return nil, fmt.Errorf("the input is larger than %d MiB", surface.MaxFrame>>20)
		}
		return bytes.TrimPrefix(input, []byte("\ufeff")), err
	}
}
