package surfacecli

import (
	"context"
	"encoding/json"
	"fmt"
	"text/tabwriter"

	"github.com/invopop/jsonschema"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli/command"
	"github.com/spf13/pflag"
)

type listedVerb struct {
	Name        string             `json:"name"`
	Source      string             `json:"source"`
	Mutates     bool               `json:"mutates"`
	Description string             `json:"description"`
	Input       *jsonschema.Schema `json:"input"`
	Output      *jsonschema.Schema `json:"output"`
}

type listedResource struct {
	Name        string       `json:"name"`
	Kind        surface.Kind `json:"kind"`
	Description string       `json:"description"`
}

type listing struct {
	Verbs     []listedVerb     `json:"verbs"`
	Resources []listedResource `json:"resources"`
}

func listCommand(scopes []*scope) *command.Command {
	var asJSON bool
	return &command.Command{
		Name: "list", Group: "Reading", Summary: "List the verbs and what can be read, without connecting.",
		Examples: []string{scopes[0].line("list", "--json")},
		Flags:    func(flags *pflag.FlagSet) { jsonFlag(flags, &asJSON) },
		Run: func(_ context.Context, c *command.Call) error {
			all := listAll(scopes)
			if asJSON {
				encoded, err := json.Marshal(all)
				if err != nil {
					return err
				}
				return printValue(c, encoded)
			}
			w := tabwriter.NewWriter(c.Stdout, 0, 0, 2, ' ', 0)
			row := func(name string, kind any, doc string) {
				summary, _ := firstSentence(doc)
				fmt.Fprintf(w, "%s\t%s\t%s\n", name, kind, summary)
			}
			for _, v := range all.Verbs {
				row(v.Name, map[bool]string{true: "verb", false: "verb, read-only"}[v.Mutates], v.Description)
			}
			for _, r := range all.Resources {
				row(r.Name, r.Kind, r.Description)
			}
			return w.Flush()
		},
	}
}

func listAll(scopes []*scope) listing {
	all := listing{[]listedVerb{}, []listedResource{}}
	for _, s := range scopes {
		for _, v := range s.verbs {
			source := "procedure"
			if v.Member == nil {
				source = "handwritten"
			}
			all.Verbs = append(all.Verbs, listedVerb{s.qualify(v.Name), source, v.Mutates, v.Doc, v.InputSchema(), v.OutputSchema()})
		}
		for _, m := range s.members {
			if m.Kind != surface.KindProcedure {
				all.Resources = append(all.Resources, listedResource{s.qualify(m.Name), m.Kind, m.Doc})
			}
		}
	}
	return all
}
