package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/face/tui"
	"github.com/odu-ci/odu/surfacecli"
)

func (a *app) checkCommand() *cobra.Command {
	in := api.StartInput{Check: true}
	var onSave, detach bool
	var progress choice
	cmd := &cobra.Command{
		Use:     "check [SELECTOR...] [-- ARG...]",
		GroupID: groupRuns,
		Short:   "Test what is on disk now, edits included.",
		Long: `It runs a snapshot of the working tree in a workspace, beside any other run. It joins a live check
that is the same, and else replaces one of the same scope. Selectors and arguments are those of odu run.
Ctrl-C cancels the run only if this command started it.

` + ciExitsHelp,
		Example: examples(
			"odu check", "odu check test -- -run TestParse", "odu check --failed", "odu check --watch lint test",
		),
		Args:              cobra.ArbitraryArgs,
		Annotations:       surfacecli.UsageExit(exitRefused),
		ValidArgsFunction: a.completer(a.recipeCandidates),
		RunE: a.connected(ciExits, func(ctx context.Context) error {
			if err := a.readSelection(&in); err != nil {
				return err
			}
			if onSave && (detach || in.RequestID != "") {
				return usagef("--watch starts many checks and shows each: leave out --detach and --request-id")
			}
			if onSave {
				return a.checkOnSave(ctx, in, progress.value)
			}
			started, err := a.start(ctx, in)
			if err != nil {
				return err
			}
			a.noteCheck(in, started)
			if detach && ctx.Err() == nil {
				return a.printStarted(started, a.json() || progress.value == "json")
			}
			return a.checkWatcher(started, progress.value).watch(ctx)
		}),
	}
	f := cmd.Flags()
	f.BoolVarP(&onSave, "watch", "w", false, "Check again on each save, until Ctrl-C.")
	f.BoolVar(&in.Failed, "failed", false, "Select the recipes that did not pass last time, or all if there is none.")
	a.startFlags(f, &in, &detach, &progress)
	return cmd
}

// noteCheck says what a check did that its command line does not show.
func (a *app) noteCheck(in api.StartInput, started api.Started) {
	if in.Failed && len(started.Scope.Selectors) == 0 {
		a.note("no recipe is known not to pass, so all are checked")
	}
	if started.Joined {
		a.note("joining " + api.Label(started.SHA, started.Seq) + ", which checks the same")
	}
}

func (a *app) checkWatcher(started api.Started, mode string) *watcher {
	if a.noService {
		started.URL = "" // nothing may be listening there
	}
	return &watcher{app: a, runID: started.RunID, url: started.URL, owner: !started.Joined, check: true, mode: mode}
}

// checkOnSave is odu check --watch. It has no verdict: it ends when it is told to, or cannot go on.
func (a *app) checkOnSave(ctx context.Context, in api.StartInput, mode string) error {
	checker := client.StartChecker(ctx, a.client, in)
	detached, err := a.showChecks(ctx, checker, mode)
	if err := errors.Join(err, checker.Close(ctx, !detached)); err != nil {
		return err
	}
	if detached {
		return nil
	}
	return exit(exitInterrupted)
}

func (a *app) showChecks(ctx context.Context, checker *client.Checker, mode string) (detached bool, err error) {
	prose := a.out
	if a.json() || mode == "json" {
		prose = a.err
	}
	first := true
	for check := range checker.Checks {
		if changed := text.Saved(check.Saved); changed != "" {
			fmt.Fprintf(prose, "\n%s\n", text.Cyan.Of("↻ "+changed))
		}
		w := a.checkWatcher(check.Started, mode)
		switch {
		case check.Refusal != nil && first && needsAnotherCommand(check.Refusal):
			return false, check.Refusal
		case check.Refusal != nil:
			a.note(a.explain(check.Refusal))
		case w.wantsDashboard():
			return a.checksDashboard(ctx, checker, check)
		default:
			w.oneOfMany = true
			err := w.watch(ctx)
			if _, shown := errors.AsType[exit](err); !shown {
				return false, err
			}
		}
		first = false
		if ctx.Err() != nil {
			return false, nil
		}
		if w.outputClosed {
			return false, surfacecli.ErrOutputClosed
		}
		if w.view.Run.Counts.Cancelled == 0 || w.view.Red() { // else the next check has begun
			fmt.Fprintln(prose, text.Dim.Of("Watching for changes. Ctrl-C ends it."))
		}
	}
	return false, nil
}

// needsAnotherCommand tells a mistake in the command line from one in the files, which a save may mend.
func needsAnotherCommand(refusal *api.Refusal) bool {
	return refusal.Code != api.PipelineRefused && refusal.Code != api.CheckoutRefused
}

func (a *app) checksDashboard(
	ctx context.Context, checker *client.Checker, first client.Check,
) (detached bool, err error) {
	view, err := client.Read(ctx, a.client, first.RunID, true)
	if err != nil {
		return false, err
	}
	ending, err := tui.Run(ctx, tui.Options{
		Client: a.client, Run: view, Owner: !first.Joined, Checks: checker.Checks,
		In: a.call.Stdin, Out: a.call.Terminal(), Env: a.env,
	})
	if err == nil && view.Done {
		drift, _ := client.ReadDrift(ctx, a.client, view.Run) // only a remark rests on it
		err = a.printf("%s", a.summary(view, summaryOptions{excerpts: true, drift: drift}))
	}
	return ending == tui.Detached, err
}
