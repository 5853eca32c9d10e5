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
	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
)

// A verbCommand reads the command line of one verb, and calls it.
type verbCommand struct {
	*scope
	verb *surface.Verb
	note Annotation

	fields     []*field
	positional []*field
	// bare is the whole input, when that is not a struct.
	bare *field
	// inputFlag is the value of --input.
	inputFlag string
}

func (s *scope) addVerb(parent *cobra.Command, verb *surface.Verb) error {
	v := &verbCommand{scope: s, verb: verb, note: s.opts.Annotate[s.qualify(verb.Name)]}
	if err := v.findFields(); err != nil {
		return fmt.Errorf("verb %q: %w", verb.Name, err)
	}
	cmd := &cobra.Command{
		Use:               v.use(),
		Short:             firstSentence(verb.Doc),
		Long:              verb.Doc,
		Args:              Between(0, len(v.positional)),
		ValidArgsFunction: v.completeArgument,
		RunE:              v.run,
	}
	if v.takesAnyNumber() {
		cmd.Args = cobra.ArbitraryArgs
	}
	if err := s.add(parent, groupVerbs, cmd); err != nil {
		return err
	}
	addFieldFlags(cmd, v.fields)
	cmd.Flags().StringVar(&v.inputFlag, "input", "", "The whole input as `JSON`, or - to read it from standard input.")
	addJSONFlag(cmd)
	cmd.Example = examples(v.note.Examples...)
	if v.note.Examples == nil {
		cmd.Example = examples(s.line(v.example()...))
	}
	return nil
}

func firstSentence(doc string) string {
	first, _, more := strings.Cut(doc, ". ")
	if more {
		return first + "."
	}
	return doc
}

func (v *verbCommand) findFields() error {
	fields, isStruct := fieldsOf(v.verb.InputSchema())
	v.fields = fields
	if !isStruct {
		v.bare = &field{name: "value", required: true, schema: v.verb.InputSchema()}
		v.positional = []*field{v.bare}
	}
	for _, name := range v.note.Positional {
		if v.takesAnyNumber() {
			return fmt.Errorf("positional %q takes many words, so it must come last", v.fieldAt(len(v.positional)).name)
		}
		i := slices.IndexFunc(v.fields, func(f *field) bool { return f.name == name })
		if i < 0 {
			return fmt.Errorf("positional %q is no field of its input", name)
		}
		v.positional = append(v.positional, v.fields[i])
	}
	return nil
}

// fieldAt is the field of the argument at index. The last field takes all that are left.
func (v *verbCommand) fieldAt(index int) *field {
	return v.positional[min(index, len(v.positional)-1)]
}

func (v *verbCommand) takesAnyNumber() bool {
	return len(v.positional) > 0 && v.fieldAt(len(v.positional)).form != single
}

func (v *verbCommand) use() string {
	words := []string{v.verb.Name}
	for _, f := range v.positional {
		word := f.placeholder()
		if f.form != single {
			word += "..."
		}
		if !f.required {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (v *verbCommand) example() []string {
	words := []string{v.verb.Name}
	for _, f := range v.positional {
		words = append(words, f.placeholder())
	}
	for _, f := range v.fields {
		if !f.required || slices.Contains(v.positional, f) {
			continue
		}
		words = append(words, "--"+f.flag)
		if !f.isSwitch() {
			words = append(words, f.placeholder())
		}
	}
	return words
}

func (v *verbCommand) completeArgument(
	cmd *cobra.Command, args []string, prefix string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) >= len(v.positional) && !v.takesAnyNumber() {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	f := v.fieldAt(len(args))
	if f.typeName() == "string" && len(f.choices()) == 0 {
		return nil, cobra.ShellCompDirectiveDefault // it may well be a path
	}
	return f.completion()(cmd, args, prefix)
}

func (v *verbCommand) run(cmd *cobra.Command, args []string) error {
	defer v.forgetWords()
	ctx := cmd.Context()
	input, err := v.input(cmd, args)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		err = v.verb.Validate(input)
	}
	if err != nil {
		return usageError{err}
	}
	return v.connected(cmd, func(client *surface.Client) error {
		answer, err := v.verb.Call(ctx, client, input)
		if err != nil {
			return err
		}
		if v.note.Render != nil && !wantsJSON(cmd) {
			return v.note.Render(cmd.OutOrStdout(), answer)
		}
		return printValue(cmd, answer)
	})
}

// forgetWords keeps one call's input out of the next, in a program that executes its tree again.
func (v *verbCommand) forgetWords() {
	v.inputFlag = ""
	for _, f := range slices.Concat(v.fields, v.positional) {
		f.words = nil
	}
}

func (v *verbCommand) input(cmd *cobra.Command, args []string) ([]byte, error) {
	if flag := cmd.Flags().Lookup("input"); flag.Changed {
		flag.Changed = false
		return v.wholeInput(cmd, args)
	}
	for i, word := range args {
		f := v.fieldAt(i)
		if f.form == single && len(f.words) > 0 {
			return nil, fmt.Errorf("%s is given both as an argument and as %s", f.name, spelling(cmd, f))
		}
		f.words = append(f.words, word)
	}
	if v.bare != nil {
		return v.bareInput()
	}
	input := map[string]any{}
	var missing []string
	for _, f := range v.fields {
		value, err := f.value()
		switch {
		case err != nil:
			return nil, err
		case value != nil:
			input[f.name] = value
		case f.required && slices.Contains(v.positional, f):
			missing = append(missing, f.placeholder())
		case f.required:
			missing = append(missing, spelling(cmd, f))
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("missing %s", strings.Join(missing, ", "))
	}
	return json.Marshal(input, json.Deterministic(true))
}

func (v *verbCommand) bareInput() ([]byte, error) {
	value, err := v.bare.value()
	if err != nil {
		return nil, err
	}
	if value == nil {
		return nil, errors.New("missing VALUE")
	}
	return json.Marshal(value)
}

func (v *verbCommand) wholeInput(cmd *cobra.Command, args []string) ([]byte, error) {
	hasFlags := slices.ContainsFunc(v.fields, func(f *field) bool { return len(f.words) > 0 })
	if hasFlags || len(args) > 0 {
		return nil, errors.New("--input is the whole input: it cannot be mixed with field flags or arguments")
	}
	if v.inputFlag == "-" {
		return readInput(cmd.Context(), cmd.InOrStdin())
	}
	return []byte(v.inputFlag), nil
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
