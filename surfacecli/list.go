package surfacecli

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/invopop/jsonschema"
	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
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

func addList(parent *cobra.Command, scopes []*scope) error {
	cmd := &cobra.Command{
		Use:               "list",
		Short:             "List the verbs and what can be read, without connecting.",
		Example:           examples(scopes[0].line("list", "--json")),
		Args:              Between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all := listAll(scopes)
			if !wantsJSON(cmd) {
				return all.printTable(cmd.OutOrStdout())
			}
			encoded, err := json.Marshal(all)
			if err != nil {
				return err
			}
			return printValue(cmd, encoded)
		},
	}
	if err := scopes[0].add(parent, groupReading, cmd); err != nil {
		return err
	}
	addJSONFlag(cmd)
	return nil
}

func (all listing) printTable(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, v := range all.Verbs {
		kind := "verb, read-only"
		if v.Mutates {
			kind = "verb"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", v.Name, kind, firstSentence(v.Description))
	}
	for _, r := range all.Resources {
		fmt.Fprintf(w, "%s\t%s\t%s\n", r.Name, r.Kind, firstSentence(r.Description))
	}
	return w.Flush()
}

func listAll(scopes []*scope) listing {
	all := listing{[]listedVerb{}, []listedResource{}}
	for _, s := range scopes {
		for _, v := range s.verbs {
			source := "procedure"
			if v.Member == nil {
				source = "handwritten"
			}
			all.Verbs = append(all.Verbs, listedVerb{
				Name: s.qualify(v.Name), Source: source, Mutates: v.Mutates, Description: v.Doc,
				Input: v.InputSchema(), Output: v.OutputSchema(),
			})
		}
		for _, m := range s.members {
			if m.Kind != surface.KindProcedure {
				all.Resources = append(all.Resources, listedResource{s.qualify(m.Name), m.Kind, m.Doc})
			}
		}
	}
	return all
}
