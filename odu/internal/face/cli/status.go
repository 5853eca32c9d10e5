package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/legacy"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		GroupID: groupRuns,
		Short:   "Show where each node of a run stands.",
		Long: `Exits 1 if the run has ended without passing, or if the pipeline has no run. Without --run it also
exits 1 if HEAD has since become a commit with other content.`,
		Example: examples("odu status", "odu status -o json | jq -r '.nodes[].status'"),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			v, err := a.readView(ctx)
			if err != nil {
				return err
			}
			drift, err := client.ReadDrift(ctx, a.client, v.Run)
			if err != nil {
				return err
			}
			drift = a.relevant(v.Run, drift)
			verdict := exit(exitPassed)
			if v.Done && (!v.Result().Passed || drift.HeadMoved) {
				verdict = exitFailed
			}
			if a.json() {
				return orVerdict(a.printJSON(legacy.NewStatus(v, drift)), verdict)
			}
			return orVerdict(a.printf("%s", a.statusText(v, drift)), verdict)
		}),
	}
	f := cmd.Flags()
	a.runFlag(f)
	a.formatFlag(f)
	return cmd
}

func (a *app) readView(ctx context.Context) (*client.View, error) {
	row, err := a.resolve(ctx)
	if err != nil {
		return nil, err
	}
	return client.Read(ctx, a.client, row.RunID, a.forCheckout())
}

func (a *app) statusText(v *client.View, drift client.Drift) string {
	var b strings.Builder
	for _, n := range v.Nodes {
		b.WriteString(nodeLine(n.ID, n.Attempt))
		if v.Inherited(n.ID) {
			b.WriteString(text.Dim.Of("  (in an earlier run)"))
		}
		b.WriteString("\n")
		if n.Failure != nil {
			b.WriteString(failedTests(*n.Failure, v.Run.RepoRoot))
		}
	}
	b.WriteString(workspaceLines(v))
	for _, lane := range v.Lanes {
		if lane.Phase == api.LaneQueued {
			b.WriteString(queueLine(lane))
		}
	}
	return b.String() + "\n" + verdictLine(v.Run, v.Result()) + remarks(v.Run, v.Combined, v.Debt, drift) +
		missingFiles(v.Run, redNodes(v)) + stepsTable(a.nextSteps(v.Run, v.Result(), redNodes(v), drift))
}
