package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		GroupID: groupRuns,
		Short:   "Show where each node of a run stands.",
		Long:    "Exits 1 if the run has ended without passing, or if the checkout has no run.",
		Example: examples("odu status", "odu status -o json | jq -r '.nodes[].status'"),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			v, err := a.readView(ctx)
			if err != nil {
				return err
			}
			verdict := exit(exitPassed)
			if v.Done && !v.Result().Passed {
				verdict = exitFailed
			}
			changed := a.checkoutChanged(ctx, v.Run)
			if a.json() {
				return orVerdict(a.printJSON(newStatusJSON(v, changed)), verdict)
			}
			return orVerdict(a.printf("%s", a.statusText(v, changed)), verdict)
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

func (a *app) statusText(v *client.View, changed bool) string {
	var b strings.Builder
	for _, n := range v.Nodes {
		b.WriteString(nodeLine(n.ID, n.Attempt))
		if v.Inherited(n.ID) {
			b.WriteString(text.Dim.Of("  (in an earlier run)"))
		}
		b.WriteString("\n")
		if n.Failure != nil {
			b.WriteString(failedTests(*n.Failure))
		}
	}
	for _, lane := range v.Lanes {
		if lane.Phase == api.LaneQueued {
			b.WriteString(queueLine(lane))
		}
	}
	return b.String() + "\n" + verdictLine(v.Run, v.Result()) + remarks(v.Run, v.Combined, v.Debt, changed) +
		missingFiles(v.Run, redNodes(v)) + stepsTable(a.nextSteps(v.Run, v.Result(), redNodes(v), changed))
}

// statusJSON is the TypeScript Odu's shape, with the run's identity and verdict added.
type statusJSON struct {
	Nodes   []statusNode `json:"nodes"`
	Posting struct {
		Owed []api.Debt `json:"owed"`
	} `json:"posting"`
	Run statusRun `json:"run"`
}

type statusNode struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Status     api.Status `json:"status"`
	ExitCode   *int       `json:"exit_code"`
	DurationMs *int64     `json:"duration_ms"`
	Attempt    int        `json:"attempt"`
	Host       string     `json:"host"`
	LogKey     string     `json:"log_key"`
}

type statusRun struct {
	Phase           string       `json:"phase"`
	ElapsedMs       int64        `json:"elapsed_ms"`
	Lanes           []statusLane `json:"lanes"`
	ID              string       `json:"id"`
	SHA             string       `json:"sha"`
	Seq             int          `json:"seq"`
	State           api.RunState `json:"state"`
	Passed          bool         `json:"passed"`
	Outcome         api.Outcome  `json:"outcome,omitzero"`
	FullScope       bool         `json:"full_scope"`
	CheckoutChanged bool         `json:"checkout_changed,omitzero"`
}

type statusLane struct {
	State    string   `json:"state"`
	Platform string   `json:"platform"`
	Pool     []string `json:"pool,omitempty"`
	Host     string   `json:"host,omitzero"`
	Position int      `json:"position,omitzero"`
}

func newStatusJSON(v *client.View, changed bool) statusJSON {
	result := v.Result()
	s := statusJSON{Run: statusRun{
		Phase: "lanes", ElapsedMs: text.Elapsed(v.Run), ID: v.Run.RunID, SHA: v.Run.SHA, Seq: v.Run.Seq, State: v.Run.State,
		Passed: result.Passed, Outcome: result.Outcome, FullScope: result.FullScope, CheckoutChanged: changed,
	}}
	s.Posting.Owed = v.Debt
	for _, n := range v.Nodes {
		name, _ := api.SplitNodeID(n.ID)
		s.Nodes = append(s.Nodes, statusNode{n.ID, name, n.Status, n.ExitCode, n.DurationMs, n.Attempt.Attempt, n.Host, n.LogKey})
	}
	for _, l := range v.Lanes {
		if l.Host != "" {
			s.Run.Lanes = append(s.Run.Lanes, statusLane{State: "leased", Platform: l.Platform, Host: l.Host})
		} else if l.Phase != api.LaneClosed {
			s.Run.Lanes = append(s.Run.Lanes, statusLane{State: "claiming", Platform: l.Platform, Pool: l.Pool, Position: l.Position})
		}
	}
	if v.Run.State == api.StateQueued || v.Run.State == api.StateProvisioning {
		s.Run.Phase = "provisioning"
	} else if len(s.Run.Lanes) == 0 {
		s.Run.Phase = "no_lanes"
	}
	return s
}
