package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/legacy"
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

func (a *app) dumpCommand() *cobra.Command {
	return a.withPipeline(&cobra.Command{
		Use:     "dump",
		Short:   "Print the pipeline as JSON.",
		Example: examples("odu dump | jq -r '.tasks[].id'"),
	}, func(p api.Pipeline) error {
		return a.printJSON(legacy.NewDump(p))
	})
}
