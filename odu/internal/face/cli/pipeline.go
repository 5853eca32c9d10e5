package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
)

func rootFlag(f *pflag.FlagSet, root *string) {
	f.StringVar(root, "root", "", "The root `RECIPE`; by default the one tagged or named ci.")
}

// withPipeline completes a command that prints the working tree's pipeline.
func (a *app) withPipeline(cmd *cobra.Command, show func(api.Pipeline) error) *cobra.Command {
	var root string
	cmd.GroupID = groupPipeline
	rootFlag(cmd.Flags(), &root)
	cmd.RunE = a.connected(plainExits, func(ctx context.Context) error {
		p, err := client.Call(ctx, a.client, api.PipelineRead, api.PipelineInput{Checkout: a.dir, Root: root})
		if err != nil {
			return err
		}
		return show(p)
	})
	return cmd
}

func (a *app) graphCommand() *cobra.Command {
	return a.withPipeline(&cobra.Command{
		Use:     "graph",
		Short:   "Print the pipeline as a Mermaid flowchart.",
		Example: examples("odu graph"),
	}, func(p api.Pipeline) error { return a.printf("%s\n", strings.TrimSuffix(p.Mermaid, "\n")) })
}

// dumpTask is a task in the TypeScript Odu's shape.
type dumpTask struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Needs   []string `json:"needs"`
	// OS is empty: just has already dropped other systems' recipes.
	OS     []string `json:"os"`
	Shards int      `json:"shards,omitzero"`
}

func (a *app) dumpCommand() *cobra.Command {
	return a.withPipeline(&cobra.Command{
		Use:     "dump",
		Short:   "Print the pipeline as JSON.",
		Example: examples("odu dump | jq -r '.tasks[].id'"),
	}, func(p api.Pipeline) error {
		out := struct {
			Name  string     `json:"name"`
			Tasks []dumpTask `json:"tasks"`
		}{Name: p.Name}
		for _, t := range p.Tasks {
			out.Tasks = append(out.Tasks, dumpTask{ID: t.ID, Name: t.Recipe, Command: t.Command, Needs: t.Needs, Shards: t.Shards})
		}
		return a.printJSON(out)
	})
}
