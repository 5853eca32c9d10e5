package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surfacecli"
)

// whyJSON is one node of odu why.
type whyJSON struct {
	api.NodeReuse
	api.Grounds
}

func (a *app) whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "why [NODE]",
		GroupID: groupRuns,
		Short:   "Say why nodes ran or were reused, and list a node's inputs.",
		Long: `For each node that odu:cache covers, it lists all that had changed since its last pass. Given a
NODE, it also lists the files, programs and variables that the node's result rests on.`,
		Example:           examples("odu why", "odu why test", "odu why --run 1a2b3c4#2 -o json test"),
		Args:              surfacecli.Between(0, 1),
		ValidArgsFunction: a.completer(a.nodeCandidates),
		RunE:              a.connected(plainExits, a.why),
	}
	a.runFlag(cmd.Flags())
	a.formatFlag(cmd.Flags())
	return cmd
}

func (a *app) why(ctx context.Context) error {
	v, err := a.readViewOfNode(ctx)
	if err != nil {
		return err
	}
	named := len(a.call.Args) > 0
	nodes := slices.DeleteFunc(slices.Clone(v.Nodes), func(n api.Node) bool { return n.Reuse == api.Reuse{} })
	if named {
		nodes, err = namedWithShards(v, a.call.Args[0])
		if err != nil {
			return err
		}
	}
	var words strings.Builder
	var answers []whyJSON
	for _, n := range nodes {
		grounds, err := client.Call(ctx, a.client, api.NodeGrounds, api.GroundsInput{LogKey: n.LogKey})
		if err != nil {
			return err
		}
		answers = append(answers, whyJSON{api.NodeReuse{Node: n.ID, Reuse: n.Reuse}, grounds})
		words.WriteString(nodeLine(n.ID, n.Attempt) + "\n" + changesText(grounds, n.RanBecause))
		if named {
			words.WriteString(inputsText(n, grounds.Inputs))
		}
	}
	if len(nodes) == 0 {
		words.WriteString("No node of this run has been watched or reused. " + howToReuse)
	}
	return a.answer(answers, words.String())
}

const howToReuse = `That takes [metadata("odu:cache")] on the root or on a recipe,
and a run without --no-snapshot.
`

// namedWithShards finds the nodes that a selector names. A sharded recipe's inputs are those of its shards.
func namedWithShards(v *client.View, selector string) ([]api.Node, error) {
	nodes := v.Match(selector)
	if len(nodes) == 0 {
		_, err := oneNode(v, selector)
		return nil, err
	}
	var all []api.Node
	for _, n := range nodes {
		shards := slices.DeleteFunc(slices.Clone(v.Nodes), func(s api.Node) bool {
			return s.Shard == nil || s.Shard.Of != n.ID
		})
		if len(shards) == 0 {
			shards = []api.Node{n}
		}
		for _, shard := range shards {
			if !slices.ContainsFunc(all, func(known api.Node) bool { return known.ID == shard.ID }) {
				all = append(all, shard)
			}
		}
	}
	return all, nil
}

// changesText lists the changes, unless the node's own sentence has named them all.
func changesText(g api.Grounds, because string) string {
	because = strings.ToLower(because)
	unnamed := func(change string) bool { return !strings.Contains(because, strings.ToLower(change)) }
	if g.ChangedTotal == len(g.Changed) && !slices.ContainsFunc(g.Changed, unnamed) {
		return ""
	}
	var b strings.Builder
	for _, change := range g.Changed {
		b.WriteString("  → " + text.Inline(change) + "\n")
	}
	if more := g.ChangedTotal - len(g.Changed); more > 0 {
		fmt.Fprintf(&b, "  → … and %d more\n", more)
	}
	return b.String()
}

// inputHeadings has the kinds of input in the order shown.
var inputHeadings = []struct {
	kind    api.InputKind
	heading string
}{
	{api.InputFile, "Files that it read"},
	{api.InputListing, "Folders that it listed"},
	{api.InputAbsent, "Paths that it looked for in vain"},
	{api.InputProgram, "Programs that it ran"},
	{api.InputMany, "Folders with many more of these"},
	{api.InputVariable, "Variables"},
	{api.InputValue, "Other inputs"},
}

func inputsText(n api.Node, inputs []api.NodeInput) string {
	switch {
	case !n.Status.Done():
		return "Its inputs are known once it has ended.\n"
	case n.StartedAt == nil:
		return "It never started, so it has no inputs.\n"
	case n.Reuse == api.Reuse{}:
		return "It was not watched. " + howToReuse
	}
	var b strings.Builder
	for _, group := range inputHeadings {
		heading := "\n" + text.Bold.Of(group.heading+":") + "\n"
		for _, input := range inputs {
			if input.Kind != group.kind {
				continue
			}
			b.WriteString(heading + "  " + text.Inline(input.Name))
			if input.Count > 0 {
				fmt.Fprintf(&b, " (%d)", input.Count)
			}
			b.WriteString("\n")
			heading = ""
		}
	}
	return b.String()
}
