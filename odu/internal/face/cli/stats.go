package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

func (a *app) statsCommand() *cobra.Command {
	var in api.StatsInput
	cmd := &cobra.Command{
		Use:     "stats",
		GroupID: groupRuns,
		Short:   "Show each recipe's times, failures and flaky tests.",
		Long: `It covers the pipeline's latest finished runs in this checkout, and lists the slowest recipe first.
A failure is flaky if the recipe also passed on the same content.`,
		Example: examples("odu stats", "odu stats --limit 200 -o json"),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			in.Checkout = a.dir
			stats, err := client.Call(ctx, a.client, api.PipelineStats, in)
			if err != nil {
				return err
			}
			return a.answer(stats, statsText(stats))
		}),
	}
	cmd.Flags().IntVar(&in.Limit, "limit", 0, "Cover the latest `N` runs: 50 by default, and at most 200.")
	a.formatFlag(cmd.Flags())
	return cmd
}

func statsText(stats api.Stats) string {
	if stats.RunCount == 0 {
		return "This pipeline has no finished run yet. Start one with `odu run`.\n"
	}
	rows := [][]string{{"RECIPE", "MEDIAN", "SLOWEST", "PASSED", "REUSED", "FAILED", "FLAKY"}}
	var flaky [][]string
	for _, r := range stats.Recipes {
		node, median, slowest := text.Inline(r.Node), "-", "-"
		if r.Passes > r.Reused {
			median, slowest = text.Duration(r.MedianMs), text.Duration(r.SlowestMs)
		}
		rows = append(rows, []string{
			node, median, slowest,
			strconv.Itoa(r.Passes), strconv.Itoa(r.Reused), strconv.Itoa(r.Failures), strconv.Itoa(r.Flaky),
		})
		for _, test := range r.FlakyTests {
			name := text.Inline(text.Join("  ", test.File, test.Name))
			flaky = append(flaky, []string{"  " + node, name, text.Count(test.Failures, "failure", "failures")})
		}
	}
	words := "Over the last " + text.Count(stats.RunCount, "run", "runs") + ":\n\n" + table(rows)
	if len(flaky) > 0 {
		words += "\n" + text.Bold.Of("Flaky tests:") + "\n" + table(flaky)
	}
	return words
}
