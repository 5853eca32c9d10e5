package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surfacecli/command"
)

const requestIDForm = " Up to 128 letters, digits and ._-, led by a letter or digit."

// changeFlags are the flags of a command that changes a run.
func (a *app) changeFlags(requestID *string) func(*pflag.FlagSet) {
	return func(f *pflag.FlagSet) {
		a.runFlag(f)
		f.StringVar(requestID, "request-id", "", "Repeating the command with this `ID` does nothing twice."+requestIDForm)
		a.formatFlag(f)
	}
}

func (a *app) rerunCommand() *command.Command {
	var requestID string
	var expected int
	return &command.Command{
		Name: "rerun", Aliases: []string{"retry"}, Usage: "[SELECTOR...]", Group: groupRuns,
		Summary: "Run nodes again on the same content; by default all that did not pass.",
		Help: `A live run gets new attempts, and a finished one a linked run. Dependants run again too. The command
returns at once. It never tests new edits: odu run --no-strict does.`,
		Examples: []string{"odu rerun && odu attach", "odu rerun e2e@aarch64-darwin"},
		Args:     command.AtLeast(0), Complete: a.completer(a.nodeCandidates),
		Flags: func(f *pflag.FlagSet) {
			a.changeFlags(&requestID)(f)
			f.IntVar(&expected, "expect-attempt", 0, "Refuse unless the selected node's latest attempt is `N`.")
		},
		Run: a.connected(plainExits, func(ctx context.Context) error {
			if a.call.Flags.Changed("expect-attempt") && (len(a.call.Args) != 1 || expected < 1) {
				return usagef("--expect-attempt takes a number from 1, and one selector that names one node")
			}
			out, err := a.retry(ctx, api.RetryInput{Request: client.NewRequest(requestID), Selectors: a.call.Args}, expected)
			if err != nil {
				return a.refusedJSON(err, "retry_refused", "")
			}
			if out.CheckoutChanged {
				a.note("the checkout has changed, and a rerun tests the old content; to test your edits: " +
					text.Bold.Of(a.again([]string{"odu", "run", "--no-strict"})))
			}
			if a.json() {
				return a.printJSON(retriedJSON(out))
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
}

func (a *app) retry(ctx context.Context, in api.RetryInput, expected int) (api.Retried, error) {
	row, err := a.resolve(ctx)
	if err != nil {
		return api.Retried{}, err
	}
	if in.RunID = row.RunID; expected != 0 {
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

// retriedJSON is api.Retried under the TypeScript Odu's names.
type retriedJSON struct {
	RequestID       string            `json:"request_id"`
	Mode            api.RetryMode     `json:"mode"`
	EffectiveRun    string            `json:"effective_run"`
	ParentRun       *string           `json:"parent_run"`
	Roots           []string          `json:"roots"`
	ResetDependants []string          `json:"reset_dependants"`
	Attempts        []api.NodeAttempt `json:"attempts"`
	Scope           api.Scope         `json:"scope"`
	SHA             string            `json:"sha"`
	Cursor          string            `json:"cursor"`
	Replayed        bool              `json:"replayed"`
	CheckoutChanged bool              `json:"checkout_changed"`
}

func (a *app) cancelCommand() *command.Command {
	var requestID string
	return &command.Command{
		Name: "cancel", Usage: "[NODE|@PLATFORM]", Group: groupRuns, Summary: "Cancel a run, or one of its nodes or lanes.",
		Help:     "It returns once what was cancelled has stopped. Exits 0 when no run is live, and 1 when the\nnamed node or lane is unknown or has already ended.",
		Examples: []string{"odu cancel", "odu cancel @aarch64-darwin"},
		Args:     command.Between(0, 1), Complete: a.completer(a.nodeCandidates),
		Flags: a.changeFlags(&requestID),
		Run: a.connected(plainExits, func(ctx context.Context) error {
			target := strings.Join(a.call.Args, "")
			if len(a.call.Args) > 0 && strings.TrimSpace(target) == "" {
				return usagef("the target is empty: name a node or @PLATFORM, or leave it out to cancel the whole run")
			}
			out := api.Cancellation{Effective: api.Nothing}
			row, err := a.resolve(ctx)
			if _, none := errors.AsType[*api.Refusal](err); none && a.forCheckout() && target == "" {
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
}

func (a *app) reportCommand() *command.Command {
	var requestID string
	return &command.Command{
		Name: "report", Group: groupRuns, Summary: "Post the GitHub statuses that a run still owes.",
		Help:     "Exits 1 if any is still owed afterwards.",
		Examples: []string{"odu report", "GH_TOKEN=... odu report --run 1a2b3c4#2"},
		Flags:    a.changeFlags(&requestID),
		Run: a.connected(plainExits, func(ctx context.Context) error {
			row, err := a.resolve(ctx)
			if err != nil {
				return err
			}
			out, err := client.Call(ctx, a.client, api.RunReport, api.ReportInput{RunID: row.RunID, Request: client.NewRequest(requestID)})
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
}
