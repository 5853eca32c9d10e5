package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/surfacecli"
)

const requestIDForm = " Up to 128 letters, digits and ._-, led by a letter or digit."

// changeFlags declares the flags of a command that changes a run.
func (a *app) changeFlags(f *pflag.FlagSet, requestID *string) {
	a.runFlag(f)
	f.StringVar(requestID, "request-id", "", "Repeating the command with this `ID` does nothing twice."+requestIDForm)
	a.formatFlag(f)
}

func (a *app) rerunCommand() *cobra.Command {
	var requestID string
	var expected int
	var attach bool
	var progress choice
	cmd := &cobra.Command{
		Use:     "rerun [SELECTOR...]",
		Aliases: []string{"retry"},
		GroupID: groupRuns,
		Short:   "Run nodes again on the same content; by default all that did not pass.",
		Long: `A live run gets new attempts, and a finished one a linked run. Dependants run again too. The command
returns at once, unless --attach is given. It never tests new edits: odu check does.`,
		Example:           examples("odu rerun --attach", "odu rerun e2e@aarch64-darwin"),
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: a.completer(a.nodeCandidates),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			if a.call.Flags.Changed("expect-attempt") && (len(a.call.Args) != 1 || expected < 1) {
				return usagef("--expect-attempt takes a number from 1, and one selector that names one node")
			}
			in := api.RetryInput{Request: client.NewRequest(requestID), Selectors: a.call.Args}
			out, err := a.retry(ctx, in, expected)
			if err != nil {
				return a.refusedJSON(err, "retry_refused", "")
			}
			if out.CheckoutChanged {
				a.note("the checkout has changed, and a rerun tests the old content; to test your edits: " +
					text.Bold.Of(a.again([]string{"odu", "check"})))
			}
			if attach {
				w := watcher{app: a, runID: out.EffectiveRun, mode: progress.value}
				return w.watch(ctx)
			}
			if a.json() {
				return a.printJSON(legacy.Retried(out))
			}
			what := some(out.Roots)
			if n := len(out.ResetDependants); n > 0 {
				what += " and " + text.Count(n, "dependant", "dependants")
			}
			where := "in the live run "
			if out.Mode == api.RetryRelaunched {
				where = "in a new run, "
			}
			return a.printf("Rerunning %s %s%s.\n%s", text.Inline(what), where, out.EffectiveRun,
				stepsTable([][]string{{a.about(out.EffectiveRun, "attach"), "watch it"}}))
		}),
	}
	f := cmd.Flags()
	a.changeFlags(f, &requestID)
	f.BoolVar(&attach, "attach", false, "Watch the run until it ends, and exit as odu attach does.")
	progressFlag(f, &progress)
	f.IntVar(&expected, "expect-attempt", 0, "Refuse unless the selected node's latest attempt is `N`.")
	return cmd
}

func (a *app) retry(ctx context.Context, in api.RetryInput, expected int) (api.Retried, error) {
	row, err := a.resolve(ctx)
	if err != nil {
		return api.Retried{}, err
	}
	in.RunID = row.RunID
	if expected != 0 {
		v, err := client.Read(ctx, a.client, row.RunID, true)
		if err != nil {
			return api.Retried{}, err
		}
		n, err := oneNode(v, in.Selectors[0])
		if err != nil {
			return api.Retried{}, err
		}
		in.ExpectAttempt = &api.NodeAttempt{Node: n.ID, Attempt: expected}
	}
	return client.Call(ctx, a.client, api.RunRetry, in)
}

func (a *app) cancelCommand() *cobra.Command {
	var requestID string
	cmd := &cobra.Command{
		Use:     "cancel [NODE|@PLATFORM]",
		GroupID: groupRuns,
		Short:   "Cancel a run, or one of its nodes or lanes.",
		Long: `It returns once what was cancelled has stopped. Exits 0 when no run is live, and 1 when the
named node or lane is unknown or has already ended.`,
		Example:           examples("odu cancel", "odu cancel @aarch64-darwin"),
		Args:              surfacecli.Between(0, 1),
		ValidArgsFunction: a.completer(a.nodeCandidates),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			target := strings.Join(a.call.Args, "")
			if len(a.call.Args) > 0 && strings.TrimSpace(target) == "" {
				return usagef("the target is empty: name a node or @PLATFORM, or leave it out to cancel the whole run")
			}
			out := api.Cancellation{Effective: api.Nothing}
			row, err := a.resolve(ctx)
			refusal, refused := errors.AsType[*api.Refusal](err)
			if refused && refusal.Code == api.UnknownRun && a.forCheckout() && target == "" {
				err = nil
			} else if err == nil {
				out, err = client.Cancel(ctx, a.client, row.RunID, target, client.NewRequest(requestID))
			}
			switch {
			case err != nil:
				return err
			case a.json():
				err = a.printJSON(out)
			case out.Effective != api.Nothing:
				err = a.printf("Cancelled %s.\n", text.Join(" in ", text.Inline(target), text.Title(row)))
			case target == "" && row.Options.Linger:
				err = a.printf("%s had ended, and is now closed to retries.\n", text.Title(row))
			case target == "":
				err = a.printf("No live run to cancel.\n")
			}
			if out.Effective == api.Nothing && target != "" {
				return api.Refuse(api.BadInput, "nothing was cancelled: %s has already ended", target)
			}
			return err
		}),
	}
	a.changeFlags(cmd.Flags(), &requestID)
	return cmd
}

func (a *app) reportCommand() *cobra.Command {
	var requestID string
	cmd := &cobra.Command{
		Use:     "report",
		GroupID: groupRuns,
		Short:   "Post the GitHub statuses that a run still owes.",
		Long:    "Exits 1 if any is still owed afterwards.",
		Example: examples("odu report", "GH_TOKEN=... odu report --run 1a2b3c4#2"),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			row, err := a.resolve(ctx)
			if err != nil {
				return err
			}
			in := api.ReportInput{RunID: row.RunID, Request: client.NewRequest(requestID)}
			out, err := client.Call(ctx, a.client, api.RunReport, in)
			if err != nil {
				return err
			}
			err = a.answer(out, fmt.Sprintf("%s: %d posted, %d dropped for a newer run, %d still owed.\n",
				text.Title(row), out.Delivered, out.Dropped, len(out.ReportingDebt)))
			for _, debt := range out.ReportingDebt {
				a.note(text.Inline(debt.Context + ": " + debt.LastError))
			}
			return orVerdict(err, exit(min(len(out.ReportingDebt), exitFailed)))
		}),
	}
	a.changeFlags(cmd.Flags(), &requestID)
	return cmd
}
