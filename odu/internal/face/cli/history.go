package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surfacecli/command"
)

// listedRuns is how many runs a table shows unless asked.
const listedRuns = 20

func (a *app) listFlags(f *pflag.FlagSet, limit *uint) {
	f.UintVarP(limit, "limit", "n", 0, "List at most `N` runs: by default 20 as text and all as JSON. 0 lists all.")
	a.formatFlag(f)
}

func (a *app) runsCommand() *command.Command {
	var limit uint
	return &command.Command{
		Name: "runs", Group: groupHistory, Summary: "List this checkout's runs.",
		Help:     "-o json gives the finished ones, as the records that .ci holds.",
		Examples: []string{"odu runs", "odu runs -o json | jq -r '.[0].outcome'"},
		Flags:    func(f *pflag.FlagSet) { a.listFlags(f, &limit) },
		Run: a.connected(plainExits, func(ctx context.Context) error {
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
}

func (a *app) historyCommand() *command.Command {
	return &command.Command{
		Name: "history", Group: groupHistory, Summary: "List, read, import and prune the runs of every checkout.",
		Examples: []string{"odu history list --all"},
		Commands: []*command.Command{a.historyList(), a.historyShow(), a.historyImport(), a.historyPrune()},
	}
}

func (a *app) historyList() *command.Command {
	var limit uint
	var all bool
	return &command.Command{
		Name: "list", Summary: "List runs, newest first.",
		Examples: []string{"odu history list --all --limit 50", "odu history list -o json"},
		Flags: func(f *pflag.FlagSet) {
			f.BoolVar(&all, "all", false, "List the runs of every checkout.")
			a.listFlags(f, &limit)
		},
		Run: a.connected(plainExits, func(ctx context.Context) error {
			if all {
				return a.listRuns(ctx, "", int(limit))
			}
			return a.listRuns(ctx, a.dir, int(limit))
		}),
	}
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
	lines := [][]string{{"RUN", "COMMIT", "RESULT", "STARTED", "TOOK", "BRANCH", "", "NOTES"}}
	if checkout == "" {
		lines[0][6] = "CHECKOUT"
	}
	for _, row := range rows {
		word, style := text.Standing(*row, client.ResultOf(*row, false))
		line := []string{
			row.RunID, client.Label(row.SHA, row.Seq), style.Of(word), humanize.Time(time.UnixMilli(row.CreatedAt)),
			text.Duration(text.Elapsed(*row)), text.Inline(row.Branch), "", text.Inline(rowNotes(*row)),
		}
		if checkout == "" {
			line[6] = text.Inline(row.RepoRoot)
		}
		lines = append(lines, line)
	}
	return a.printf("%s", table(lines))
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
	add(row.ParentRunID != nil, "retry")
	add(row.Passed && !client.ResultOf(row, true).Passed, "other nodes have not passed")
	add(row.Mode == api.Imported, "imported")
	add(!row.FullScope && row.Mode != api.Imported && row.State != api.StateExpired, "partial")
	add(len(row.Flaky) > 0, "flaky")
	add(row.ReportingDebt > 0, "owes statuses")
	add(row.Damage != "", "damaged")
	return text.Join(", ", notes...)
}

func (a *app) historyShow() *command.Command {
	var after string
	return &command.Command{
		Name: "show", Summary: "Show a run's verdict and failures, without waiting.", Help: ciExitsHelp,
		Examples: []string{"odu history show --run 1a2b3c4#2"}, UsageExit: exitRefused,
		Flags: func(f *pflag.FlagSet) {
			a.runFlag(f)
			f.StringVar(&after, "after", "", "Start after this `CURSOR`.")
			a.formatFlag(f)
		},
		Run: a.connected(ciExits, func(ctx context.Context) error {
			row, err := a.resolve(ctx)
			if err != nil {
				return a.refusedJSON(err, "", row.RunID)
			}
			answer, err := client.Call(ctx, a.client, api.RunRead, api.ReadInput{RunID: row.RunID, After: after})
			return a.printAttention(ctx, row.RunID, answer, err)
		}),
	}
}

// did words what a command did, or with --dry-run what it would do.
func did(dryRun bool, done, verb string) string {
	if dryRun {
		return "Would " + verb
	}
	return done
}

func (a *app) historyImport() *command.Command {
	var in api.ImportInput
	return &command.Command{
		Name: "import", Summary: "Copy the TypeScript Odu's records from this checkout's .ci folder.",
		Help:     "Importing again adds nothing twice. An imported run cannot be retried, and never counts as a full one.",
		Examples: []string{"odu history import --dry-run"},
		Flags: func(f *pflag.FlagSet) {
			f.BoolVar(&in.DryRun, "dry-run", false, "Only say what would be imported.")
			a.formatFlag(f)
		},
		Run: a.private(func(ctx context.Context) error {
			in.Checkout = a.dir
			out, err := api.CatalogImport.Call(ctx, a.client, in)
			if err != nil {
				return err
			}
			return a.answer(out, fmt.Sprintf("%s %s; %d already known.\n", did(in.DryRun, "Imported", "import"), text.Count(len(out.Imported), "run", "runs"), out.Skipped))
		}),
	}
}

func (a *app) historyPrune() *command.Command {
	in := api.PruneInput{Days: new(int)}
	return &command.Command{
		Name: "prune", Summary: "Remove old runs, and what only they needed.",
		Help:     "The service does this by itself at 30 days.",
		Examples: []string{"odu history prune --days 7 --dry-run"},
		Flags: func(f *pflag.FlagSet) {
			f.IntVar(in.Days, "days", 30, "Remove runs that finished more than `N` days ago.")
			f.BoolVar(&in.DryRun, "dry-run", false, "Only say what would be removed.")
			a.formatFlag(f)
		},
		Run: a.private(func(ctx context.Context) error {
			out, err := api.CatalogPrune.Call(ctx, a.client, in)
			if err != nil {
				return err
			}
			return a.answer(out, fmt.Sprintf("%s %s; %d kept.\n", did(in.DryRun, "Removed", "remove"), text.Count(len(out.Expired), "run", "runs"), out.Kept))
		}),
	}
}

// private makes a command's Run from work that the service's port does not serve.
func (a *app) private(work func(context.Context) error) func(context.Context, *command.Call) error {
	return a.connected(plainExits, func(ctx context.Context) error {
		if a.origin != "" {
			return usagef("%s works only on your own service: leave out --origin", a.call.Path())
		}
		return work(ctx)
	})
}
