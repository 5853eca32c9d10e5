package cli

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/surfacecli"
)

// maxWait is the longest that run_wait takes.
const maxWait = 24 * time.Hour

func (a *app) waitCommand() *cobra.Command {
	var in api.WaitInput
	var ms int64
	var expectedSHA string
	cmd := &cobra.Command{
		Use:     "wait",
		GroupID: groupRuns,
		Short:   "Wait for a run's first failure or its end.",
		Long: `Without --run it prints the pipeline's verdict, as JSON unless -o text is given, taking each node's
latest result across retries. A pass is no verdict once HEAD has become a commit with other content.
With --run it prints that run's failures, and a cursor for --after. Ctrl-C ends only the wait.

` + ciExitsHelp,
		Example:     examples("odu wait --settle", "odu wait --run latest --deadline-ms 60000 -o json"),
		Annotations: surfacecli.UsageExit(exitRefused),
		RunE: a.connected(ciExits, func(ctx context.Context) error {
			if ms < 0 || ms > maxWait.Milliseconds() {
				return usagef("a wait lasts from 0 to %d ms, not %d", maxWait.Milliseconds(), ms)
			}
			if a.forCheckout() && in.After != "" {
				return usagef("--after needs --run, since a cursor belongs to one run")
			}
			timeout := client.DefaultSettleTimeout
			if a.call.Flags.Changed("timeout-ms") || a.call.Flags.Changed("deadline-ms") {
				in.DeadlineMs, timeout = &ms, time.Duration(ms)*time.Millisecond
			}
			row, err := a.resolve(ctx)
			if err == nil {
				err = client.ExpectSHA(row, expectedSHA)
			}
			if err != nil {
				return a.refusedJSON(err, "", row.RunID)
			}
			if a.forCheckout() {
				return a.settle(ctx, row, client.SettleOptions{Timeout: timeout, FailFast: !in.Settle})
			}
			in.RunID = row.RunID
			answer, err := client.Wait(ctx, a.client, in)
			return a.printAttention(ctx, row.RunID, answer, err)
		}),
	}
	f := cmd.Flags()
	a.runFlag(f)
	f.BoolVar(&in.Settle, "settle", false, "Wait for the end of the run, through failures.")
	f.Int64Var(&ms, "timeout-ms", 0, "Give up after `MS`: 600000 by default, and 30000 with --run.")
	f.Int64Var(&ms, "deadline-ms", 0, "Another name for --timeout-ms `MS`.")
	f.StringVar(&in.After, "after", "", "With --run: ignore failures up to this `CURSOR`.")
	f.StringVar(&expectedSHA, "expected-sha", "", "Refuse a run that is not of this `SHA`.")
	a.formatFlag(f)
	return cmd
}

// settle waits for the pipeline's verdict. Scripts read that as JSON, so text has to be asked for.
func (a *app) settle(ctx context.Context, row api.Row, o client.SettleOptions) error {
	s, err := client.Settle(ctx, a.client, row, o)
	if err != nil {
		return err
	}
	verdict := verdictExit(s.Run.State, s.Result(), s.Drift)
	if s.Interrupted {
		verdict = exitInterrupted
	}
	if a.format.value == "text" {
		return orVerdict(a.printf("%s", a.summary(s.View, summaryOptions{excerpts: true, drift: s.Drift})), verdict)
	}
	return orVerdict(a.printJSON(legacy.NewVerdict(s)), verdict)
}

// printAttention prints the answer of a run_wait or a run_read, or its error.
func (a *app) printAttention(ctx context.Context, runID string, answer api.Attention, err error) error {
	if err != nil {
		return a.refusedJSON(err, "", runID)
	}
	row, err := client.Resolve(ctx, a.client, a.dir, runID)
	if err != nil {
		return err
	}
	// The row was read later. What is printed and the exit are of one moment, the answer's.
	row.Settled, row.Passed, row.Outcome = answer.Settled, answer.Passed, answer.Outcome
	row.Counts, row.Combined = answer.Counts, answer.Combined
	if !answer.Reason.Final() && !row.State.Live() {
		row.State, row.FinishedAt = api.StateRunning, nil
	}
	result := client.ResultOf(row, a.forCheckout())
	answer.Passed, answer.FullScope = result.Passed, result.FullScope
	if result.Outcome != "" {
		answer.Outcome = &result.Outcome
	}
	drift := a.relevant(row, client.DriftOf(answer))
	verdict := verdictExit(row.State, result, drift)
	if a.json() {
		return orVerdict(a.printJSON(legacy.NewAttention(row, answer)), verdict)
	}
	return orVerdict(a.printf("%s", a.attentionText(row, answer, drift)), verdict)
}

func (a *app) attentionText(row api.Row, answer api.Attention, drift client.Drift) string {
	var b strings.Builder
	var red []api.Node
	for _, f := range answer.Failures {
		n := api.Node{ID: f.Node, Attempt: api.Attempt{
			Attempt: f.Attempt, Status: f.Status, ExitCode: f.ExitCode, TimedOut: f.TimedOut, Host: f.Host,
		}}
		if f.Signal != nil {
			n.Signal = *f.Signal
		}
		red = append(red, n)
		b.WriteString(nodeLine(text.NodeName(row, n.ID), n.Attempt) + "\n")
		b.WriteString(excerpt(f, math.MaxInt) + failedTests(f, row.RepoRoot) + "\n")
	}
	for _, n := range answer.Stalled {
		b.WriteString(nodeLine(n.Node, api.Attempt{Status: api.Running, UsualMs: n.UsualMs, Stall: n.Stall}) + "\n")
	}
	if answer.FailuresOmitted > 0 {
		fmt.Fprintf(&b, "… and %s\n\n", text.Count(answer.FailuresOmitted, "more failure", "more failures"))
	}
	result := client.ResultOf(row, a.forCheckout())
	b.WriteString(verdictLine(row, result) + remarks(row, a.forCheckout(), answer.ReportingDebt, drift))
	steps := a.nextSteps(row, result, red, drift)
	if result.Counts.Red() > row.Counts.Red() {
		steps = append(steps, []string{a.again([]string{"odu", "status"}), "the earlier runs' failures"})
	}
	if answer.HasMore || row.State.Live() {
		wait := a.again([]string{"odu", "wait", "--run", row.RunID, "--after", answer.Cursor})
		steps = append(steps, []string{wait, "what comes after this"})
	}
	return b.String() + stepsTable(steps)
}
