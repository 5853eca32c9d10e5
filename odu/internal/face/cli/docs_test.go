package cli_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/invopop/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/cli"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

const marker = "<!-- Generated from here on by: go test ./odu/internal/face/cli -run Docs -update -->\n"

func checkGenerated(t *testing.T, page, want string) {
	t.Helper()
	path := "../../../../docs/" + page
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, got, ok := strings.Cut(string(data), marker)
	switch {
	case !ok:
		t.Fatalf("docs/%s has no line %s", page, marker)
	case *update:
		if err := os.WriteFile(path, []byte(prose+marker+want), 0o644); err != nil {
			t.Fatal(err)
		}
	case got != want:
		t.Errorf("docs/%s is stale; run go test ./odu/internal/face/cli -run Docs -update\n%s", page,
			cmp.Diff(got, want))
	}
}

func cell(s string) string {
	return strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;").Replace(s)
}

func root() *cobra.Command { return cli.Root(cli.Ports{}, nil, nil) }

// walk visits the native commands, parents first.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		if !sub.Hidden && cmd.Name() != "surface" {
			walk(sub, visit)
		}
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	walk(root(), func(cmd *cobra.Command) {
		var out bytes.Buffer
		program := root()
		program.SetOut(&out)
		name := cmd.CommandPath()
		code := surfacecli.Run(t.Context(), program, append(strings.Fields(name)[1:], "--help"))
		_, examples, _ := strings.Cut(out.String(), "Examples:")
		if code != 0 || !strings.Contains(examples, name) {
			t.Errorf("%s --help exits %d with no example of it:\n%s", name, code, &out)
		}
	})
}

func TestDocsListEveryCommand(t *testing.T) {
	var b strings.Builder
	walk(root(), func(cmd *cobra.Command) {
		if !cmd.HasParent() {
			b.WriteString("\nEvery command takes these flags, before or after its name.\n")
			writeFlags(&b, cmd.PersistentFlags())
			return
		}
		about := strings.TrimSpace(cmd.Short + "\n" + cmd.Long)
		examples := strings.TrimSpace(strings.ReplaceAll(cmd.Example, "\n  ", "\n"))
		fmt.Fprintf(&b, "\n### %s %s\n\n%s\n\n```sh\n%s\n```\n", cmd.Parent().CommandPath(), cmd.Use, about, examples)
		writeFlags(&b, cmd.LocalFlags())
	})
	checkGenerated(t, "commands.md", b.String())
}

func writeFlags(b *strings.Builder, flags *pflag.FlagSet) {
	if !flags.HasFlags() {
		return
	}
	b.WriteString("\n| Flag | Meaning |\n|---|---|\n")
	flags.VisitAll(func(f *pflag.Flag) {
		value, doc := pflag.UnquoteUsage(f)
		spelling := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			spelling = "-" + f.Shorthand + ", " + spelling
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
			doc += " Default: " + f.DefValue + "."
		}
		fmt.Fprintf(b, "| `%s` | %s |\n", cell(spelling), cell(doc))
	})
}

// reference writes each struct type once, after the members that first name it.
type reference struct {
	b       strings.Builder
	seen    map[reflect.Type]bool
	pending []described
}

type described struct {
	goType reflect.Type
	schema *jsonschema.Schema
}

func TestDocsListEveryMember(t *testing.T) {
	r := reference{seen: map[reflect.Type]bool{}}
	for _, m := range api.Private.Members() {
		input, output := m.Types()
		kind := fmt.Sprint(m.Kind)
		if m.Kind == surface.KindProcedure && !m.Mutates {
			kind = "read-only " + kind
		}
		if !slices.Contains(api.Public.Members(), m) {
			kind += ", on the private socket only"
		} else if !slices.Contains(api.Offered.Members(), m) {
			kind += ", which `odu surface` and MCP leave out"
		}
		fmt.Fprintf(&r.b, "\n### %s\n\n%s\n\nA %s. It gives %s.\n", m.Verb(), m.Doc, kind,
			r.typeName(output, m.OutputSchema()))
		if m.HasInput() && m.Kind != surface.KindCollection {
			r.fields("Input", described{input, m.InputSchema()})
		}
	}
	r.b.WriteString("\n## Types\n")
	for i := 0; i < len(r.pending); i++ {
		fmt.Fprintf(&r.b, "\n### %s type\n", r.pending[i].goType.Name())
		r.fields("Field", r.pending[i])
	}
	checkGenerated(t, "api.md", r.b.String())
}

func (r *reference) fields(heading string, d described) {
	fmt.Fprintf(&r.b, "\n| %s | Type | Meaning |\n|---|---|---|\n", heading)
	types := map[string]reflect.Type{}
	fieldTypes(d.goType, types)
	for pair := d.schema.Properties.Oldest(); pair != nil; pair = pair.Next() {
		name := pair.Key
		if !slices.Contains(d.schema.Required, name) {
			name += "?"
		}
		fmt.Fprintf(&r.b, "| `%s` | %s | %s |\n", name, r.typeName(types[pair.Key], pair.Value),
			cell(pair.Value.Description))
	}
}

// fieldTypes finds a struct's fields by their JSON names.
func fieldTypes(goType reflect.Type, types map[string]reflect.Type) {
	for field := range goType.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			types[name] = field.Type
		} else if field.Anonymous {
			fieldTypes(field.Type, types)
		}
	}
}

func (r *reference) typeName(goType reflect.Type, s *jsonschema.Schema) string {
	for goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	switch {
	case len(s.OneOf) == 2:
		return r.typeName(goType, s.OneOf[0]) + " or null"
	case len(s.Enum) > 0:
		words := make([]string, len(s.Enum))
		for i, word := range s.Enum {
			words[i] = fmt.Sprintf("`%v`", word)
		}
		return strings.Join(words, ", ")
	case s.Type == "array":
		return "list of " + r.typeName(goType.Elem(), s.Items)
	case s.Type == "":
		return "any JSON"
	case goType.Kind() != reflect.Struct:
		return s.Type
	}
	if !r.seen[goType] {
		r.seen[goType], r.pending = true, append(r.pending, described{goType, s})
	}
	return fmt.Sprintf("[%s](#%s-type)", goType.Name(), strings.ToLower(goType.Name()))
}
