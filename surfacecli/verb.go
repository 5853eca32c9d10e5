package surfacecli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/schemas"
)

// A verbCommand reads the command line of one verb, and calls it.
type verbCommand struct {
	*scope
	verb *surface.Verb
	note Annotation

	fields     []*field
	positional []*field
	// bare is the whole input as one argument, when that is not a struct.
	bare *field
	// union is the input, when that is one. Its variants share the fields.
	union *schemas.Union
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
	input := v.verb.InputSchema()
	if input.Type == "object" && input.Properties != nil {
		v.fields = fieldsOf(input, input)
	} else if union := schemas.UnionOf(input, input); union != nil {
		v.union = union
		v.fields = fieldsOfUnion(input, union)
	}
	hasFlags := v.union != nil || input.Type == "object" && input.Properties != nil
	if !hasFlags || v.union != nil && v.note.Positional == nil {
		v.bare = &field{name: "value", required: !hasFlags, schema: resolved(input, input)}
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
		if f != v.bare || f.required {
			words = append(words, f.placeholder())
		}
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
