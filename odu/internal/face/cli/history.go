package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surfacecli"
)

// listedRuns is how many runs a table shows unless asked.
const listedRuns = 20

func (a *app) listFlags(f *pflag.FlagSet, limit *uint) {
	f.UintVarP(limit, "limit", "n", 0, "List at most `N` runs: by default 20 as text and all as JSON. 0 lists all.")
	a.formatFlag(f)
}

func (a *app) runsCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use:     "runs",
		GroupID: groupHistory,
		Short:   "List this checkout's runs.",
		Long: `In the folder of a justfile below the top it lists only that pipeline's. -o json gives the
finished runs of this pipeline alone, as the records that .ci holds.`,
		Example: examples("odu runs", "odu runs -o json | jq -r '.[0].outcome'"),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			if !a.json() {
				return a.listRuns(ctx, a.dir, int(limit))
			}
			records, err := client.Records(ctx, a.client, a.dir, int(limit))
			if err != nil {
				return err
			}
			return a.printJSON(records)
		}),
	}
	f := cmd.Flags()
	a.listFlags(f, &limit)
	return cmd
}

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history",
		GroupID: groupHistory,
		Short:   "List, read, import and prune the runs of every checkout.",
		Example: examples("odu history list --all"),
	}
	cmd.AddCommand(a.historyList(), a.historyShow(), a.historyImport(), a.historyPrune())
	return cmd
}

func (a *app) historyList() *cobra.Command {
	var limit uint
	var all bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List runs, newest first.",
		Example: examples("odu history list --all --limit 50", "odu history list -o json"),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			if all {
				return a.listRuns(ctx, "", int(limit))
			}
			return a.listRuns(ctx, a.dir, int(limit))
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&all, "all", false, "List the runs of every checkout.")
	a.listFlags(f, &limit)
	return cmd
}

func (a *app) listRuns(ctx context.Context, checkout string, limit int) error {
	capped := !a.json() && !a.call.Flags.Changed("limit")
	if capped {
		limit = listedRuns
	}
	rows, more, err := client.Rows(ctx, a.client, api.ListInput{Checkout: checkout}, limit)
	if err != nil {
		return err
	}
	if more && capped {
		defer a.note("there are older runs: --limit 0 lists them all")
	}
	if a.json() {
		return a.printJSON(rows)
	}
	if len(rows) == 0 {
		a.note("no runs yet; start one with " + text.Bold.Of(a.again([]string{"odu", "run"})))
		return nil
	}
	return a.printf("%s", runsTable(rows, checkout == ""))
}

// runsTable has a column for the checkout if asked, and one for the folder if a run has any.
func runsTable(rows []*api.Row, withCheckout bool) string {
	const checkout, folder = 6, 7
	heading := []string{"RUN", "COMMIT", "RESULT", "STARTED", "TOOK", "BRANCH", "", "", "NOTES"}
	lines := [][]string{heading}
	for _, row := range rows {
		word, style := text.Standing(*row, client.ResultOf(*row, false))
		line := []string{
			row.RunID, api.Label(row.SHA, row.Seq), style.Of(word), humanize.Time(time.UnixMilli(row.CreatedAt)),
			text.Duration(text.Elapsed(*row)), text.Inline(row.Branch), "", "", text.Inline(rowNotes(*row)),
		}
		if withCheckout {
			heading[checkout], line[checkout] = "CHECKOUT", text.Inline(row.RepoRoot)
		}
		if row.Folder != "" {
			heading[folder], line[folder] = "FOLDER", text.Inline(row.Folder)
		}
		lines = append(lines, line)
	}
	return table(lines)
}

func rowNotes(row api.Row) string {
	var notes []string
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	first, _ := api.SplitNodeID(row.FirstFailure)
	add(row.UnresolvedFailures == 1, "✗ "+first)
	add(row.UnresolvedFailures > 1, fmt.Sprintf("✗ %s +%d", first, row.UnresolvedFailures-1))
	add(row.Dirty, "with edits")
	add(row.Ref != "", "ref")
	add(row.ParentRunID != nil, "retry")
	add(row.Passed && !client.ResultOf(row, true).Passed, "other nodes have not passed")
	add(row.Mode == api.Imported, "imported")
	add(!row.FullScope && row.Mode != api.Imported && row.State != api.StateExpired, "partial")
	add(len(row.Flaky) > 0, "flaky")
	add(row.ReportingDebt > 0, "owes statuses")
	add(row.Damage != "", "damaged")
	return text.Join(", ", notes...)
}

func (a *app) historyShow() *cobra.Command {
	var after string
	cmd := &cobra.Command{
		Use:         "show",
		Short:       "Show a run's verdict and failures, without waiting.",
		Long:        ciExitsHelp,
		Example:     examples("odu history show --run 1a2b3c4#2"),
		Annotations: surfacecli.UsageExit(exitRefused),
		RunE: a.connected(ciExits, func(ctx context.Context) error {
			row, err := a.resolve(ctx)
			if err != nil {
				return a.refusedJSON(err, "", row.RunID)
			}
			answer, err := client.Call(ctx, a.client, api.RunRead, api.ReadInput{RunID: row.RunID, After: after})
			return a.printAttention(ctx, row.RunID, answer, err)
		}),
	}
	f := cmd.Flags()
	a.runFlag(f)
	f.StringVar(&after, "after", "", "Start after this `CURSOR`.")
	a.formatFlag(f)
	return cmd
}

// did describes what a command did, or with --dry-run what it would do.
func did(dryRun bool, done, verb string) string {
	if dryRun {
		return "Would " + verb
	}
	return done
}

func (a *app) historyImport() *cobra.Command {
	var in api.ImportInput
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Copy the TypeScript Odu's records from this checkout's .ci folder.",
		Long: `Importing again adds nothing twice. An imported run cannot be retried, and never counts
as a full one.`,
		Example: examples("odu history import --dry-run"),
		RunE: a.private(func(ctx context.Context) error {
			in.Checkout = a.dir
			out, err := api.CatalogImport.Call(ctx, a.client, in)
			if err != nil {
				return err
			}
			verb, runs := did(in.DryRun, "Imported", "import"), text.Count(len(out.Imported), "run", "runs")
			return a.answer(out, fmt.Sprintf("%s %s; %d already known.\n", verb, runs, out.Skipped))
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&in.DryRun, "dry-run", false, "Only say what would be imported.")
	a.formatFlag(f)
	return cmd
}

func (a *app) historyPrune() *cobra.Command {
	in := api.PruneInput{Days: new(int)}
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Remove old runs, and what only they needed.",
		Long:    "The service does this by itself at 30 days.",
		Example: examples("odu history prune --days 7 --dry-run"),
		RunE: a.private(func(ctx context.Context) error {
			out, err := api.CatalogPrune.Call(ctx, a.client, in)
			if err != nil {
				return err
			}
			verb, runs := did(in.DryRun, "Removed", "remove"), text.Count(len(out.Expired), "run", "runs")
			return a.answer(out, fmt.Sprintf("%s %s; %d kept.\n", verb, runs, out.Kept))
		}),
	}
	f := cmd.Flags()
	f.IntVar(in.Days, "days", 30, "Remove runs that finished more than `N` days ago.")
	f.BoolVar(&in.DryRun, "dry-run", false, "Only say what would be removed.")
	a.formatFlag(f)
	return cmd
}

// private makes a command's RunE from work that the service's port does not serve.
func (a *app) private(work func(context.Context) error) runFunc {
	return a.connected(plainExits, func(ctx context.Context) error {
		if a.origin != "" {
			return usagef("%s works only on your own service: leave out --origin", a.call.CommandPath())
		}
		return work(ctx)
	})
}
