package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surfacecli"
)

const ciExitsHelp = `Exits: 0 passed, 1 failed or incomplete, 2 still running with nothing red, 3 no verdict can be had,
4 unknown or expired run, 5 refused or bad usage, 130 interrupted.`

func progressModes() []string { return []string{"auto", "plain", "json"} }

func progressFlag(f *pflag.FlagSet, mode *choice) {
	*mode = choice{words: progressModes()}
	f.Var(mode, "progress", "How to show the run: auto is the dashboard on a terminal and plain elsewhere.")
}

func (a *app) runCommand() *cobra.Command {
	var in api.StartInput
	var detach bool
	var progress choice
	cmd := &cobra.Command{
		Use:     "run [SELECTOR...] [-- ARG...]",
		GroupID: groupRuns,
		Short:   "Run the pipeline, or a part of it, and watch it.",
		Long: `It tests the last commit in a clean workspace, and refuses a tree with uncommitted changes unless
--no-strict is given. A selector is a recipe, a module, RECIPE@PLATFORM or @PLATFORM. The words after -- are
arguments for the one selected recipe. Ctrl-C cancels the run.

` + ciExitsHelp,
		Example: examples("odu run", "odu run --no-strict test", "odu run --ref main~1 --fail-fast",
			"odu run --detach && odu wait"),
		Args:              cobra.ArbitraryArgs,
		Annotations:       surfacecli.UsageExit(exitRefused),
		ValidArgsFunction: a.completer(a.recipeCandidates),
		RunE: a.connected(ciExits, func(ctx context.Context) error {
			if err := a.readSelection(&in); err != nil {
				return err
			}
			if a.call.Flags.Changed("ref") && in.Ref == "" {
				return usagef("--ref is empty: name a branch, a tag or a commit, or leave the flag out")
			}
			started, err := a.start(ctx, in)
			switch {
			case err != nil:
				return err
			case !started.Accepted:
				return a.busy(started)
			case detach && ctx.Err() == nil:
				return a.printStarted(started, a.json() || progress.value == "json")
			}
			w := watcher{app: a, runID: started.RunID, url: started.URL, owner: true, mode: progress.value}
			return w.watch(ctx)
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&in.NoStrict, "no-strict", false, "Test a snapshot of the working tree, uncommitted edits included.")
	f.BoolVar(&in.NoSnapshot, "no-snapshot", false, "Run in the checkout itself, on this machine.")
	f.StringVar(&in.Ref, "ref", "",
		"Test this branch, tag or commit `REV` with its own justfile, whatever the working tree holds.")
	f.BoolVar(&in.Supersede, "supersede", false, "Cancel this pipeline's live run first.")
	f.BoolVar(&in.NoPost, "no-post", false, "Post no GitHub statuses.")
	f.BoolVar(&in.Post, "post", false, "Post GitHub statuses although the pipeline is not tagged.")
	f.BoolVar(&in.Linger, "linger", false, "Keep a settled --no-snapshot run open to retries for 30 minutes.")
	f.StringVar(&in.ExpectedSHA, "expected-sha", "",
		"Refuse unless HEAD, or --ref, is this `SHA`, of 7 or more hex digits.")
	a.startFlags(f, &in, &detach, &progress)
	return cmd
}

// startFlags adds the flags that odu run and odu check share.
func (a *app) startFlags(f *pflag.FlagSet, in *api.StartInput, detach *bool, progress *choice) {
	f.BoolVar(&in.FailFast, "fail-fast", false, "Cancel the rest of the run at its first failure.")
	f.BoolVar(&in.NoCache, "no-cache", false, "Run every recipe, also those that odu:cache would reuse.")
	f.BoolVar(&in.NoDeps, "no-deps", false, "Run the selected recipes without their dependencies.")
	rootFlag(f, &in.Root)
	f.StringArrayVar(&in.Platforms, "platform", nil, "Run on this `PLATFORM` only. Repeatable.")
	f.StringArrayVar(&in.HostPins, "host", nil,
		"Use a host instead of the platform's pool: `PLATFORM=HOST`. Repeatable.")
	f.IntVarP(&in.Jobs, "jobs", "j", 0, "Run at most `N` recipes at once on each lane.")
	f.BoolVar(&in.NoWait, "no-wait", false, "Fail instead of queueing when every host is busy.")
	f.StringVar(&in.RequestID, "request-id", "",
		"Repeating the command with this `ID` gives the same run."+requestIDForm)
	f.BoolVar(detach, "detach", false, "Start the run, print its id and return.")
	progressFlag(f, progress)
	a.formatFlag(f)
}

// readSelection completes in with what the command line gives beside its flags.
func (a *app) readSelection(in *api.StartInput) error {
	if a.call.Flags.Changed("jobs") && in.Jobs < 1 {
		return usagef("--jobs is %d, and must be at least 1", in.Jobs)
	}
	in.Checkout = a.dir
	in.Selectors, in.Args = a.selection()
	return nil
}

// selection parts the command line's selectors from the recipe's arguments, which follow "--".
func (a *app) selection() (selectors, args []string) {
	dash := a.call.ArgsLenAtDash()
	if dash <= 0 { // before any selector, "--" only ends the flags
		return a.call.Args, nil
	}
	return a.call.Args[:dash], a.call.Args[dash:]
}

// slowStart is how long a start may keep a person waiting without a word.
const slowStart = 3 * time.Second

func (a *app) start(ctx context.Context, in api.StartInput) (api.Started, error) {
	if isTerminal(a.call.Stderr) {
		slow := time.AfterFunc(slowStart, func() {
			a.note("still starting; a repository's first run copies its history")
		})
		defer slow.Stop()
	}
	// Ctrl-C must not leave behind a run whose id nobody learnt.
	started, err := client.Start(context.WithoutCancel(ctx), a.client, a.env, in)
	if a.noService {
		started.URL = "" // nothing may be listening there
	}
	if in.Ref != "" && err == nil {
		a.run = started.RunID // it is not the checkout's own, so the commands that we suggest name it
	}
	return started, err
}

func (a *app) busy(live api.Started) error {
	supersede := a.amended(append([]string{"odu", "run", "--supersede"}, api.SelectionWords(a.selection())...))
	fmt.Fprintf(a.err, "odu: this checkout already has a live run%s, %s of commit %s\n%s",
		inFolder(live.Folder), live.Existing.RunID, api.ShortSHA(live.Existing.SHA), table([][]string{
			{"  watch it:", text.Bold.Of(a.again([]string{"odu", "attach"}))},
			{"  replace it:", text.Bold.Of(a.again(supersede))},
		}))
	return exit(exitRefused)
}

func inFolder(folder string) string {
	if folder == "" {
		return ""
	}
	return " in " + text.Inline(folder)
}

func (a *app) printStarted(started api.Started, asJSON bool) error {
	if asJSON {
		return a.printJSON(started)
	}
	what := api.Label(started.SHA, started.Seq) + inFolder(started.Folder) + onThisMachine(started.HostsSource)
	a.note(text.Join("\n  ", "started "+what, started.URL, "watch it: "+text.Bold.Of(a.about(started.RunID, "attach"))))
	return a.printf("%s\n", started.RunID)
}

func (a *app) attachCommand() *cobra.Command {
	var progress choice
	cmd := &cobra.Command{
		Use:         "attach",
		GroupID:     groupRuns,
		Short:       "Watch a run until it ends.",
		Long:        "Ctrl-C ends only the watching.\n\n" + ciExitsHelp,
		Example:     examples("odu attach", "odu attach --run 1a2b3c4#2 -o json"),
		Annotations: surfacecli.UsageExit(exitRefused),
		RunE: a.connected(ciExits, func(ctx context.Context) error {
			row, err := a.resolve(ctx)
			if err != nil {
				return err
			}
			w := watcher{app: a, runID: row.RunID, mode: progress.value}
			return w.watch(ctx)
		}),
	}
	f := cmd.Flags()
	a.runFlag(f)
	progressFlag(f, &progress)
	a.formatFlag(f)
	return cmd
}
