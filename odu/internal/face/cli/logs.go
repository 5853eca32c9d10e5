package cli

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/odu/internal/sys/phrase"
	"github.com/odu-ci/odu/surfacecli"
)

type logsOptions struct {
	follow        bool
	attempt       int
	offset, limit int64
	// tail is negative if it is not asked for.
	tail int
	grep string
}

func (a *app) logsCommand() *cobra.Command {
	var o logsOptions
	cmd := &cobra.Command{
		Use:     "logs [NODE]",
		GroupID: groupRuns,
		Short:   "Print a node's log; by default the first failure's.",
		Long: `NODE is a node id or a recipe's name. If the pipeline's newest run left it out, the log is from the
newest that has it. A pipe gets the exact bytes, and a terminal only text and colour. -o json prints one
page of at most 1 MiB, or with -f a line for each page. --grep without NODE searches all of the run's logs.`,
		Example: examples(
			"odu logs test --tail 40",
			"odu logs --grep '(?i)warning'",
			"odu logs -f e2e@aarch64-darwin",
			"odu logs --run 1a2b3c4#2 --attempt 1 --offset -4096 test",
		),
		Args:              surfacecli.Between(0, 1),
		ValidArgsFunction: a.completer(a.nodeCandidates),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			if err := a.checkLogFlags(&o); err != nil {
				return err
			}
			return a.logs(ctx, o)
		}),
	}
	f := cmd.Flags()
	f.BoolVarP(&o.follow, "follow", "f", false, "Keep printing until the node ends.")
	a.runFlag(f)
	f.IntVar(&o.attempt, "attempt", 0, "Print attempt `N`; by default the latest.")
	f.Int64Var(&o.offset, "offset", 0, "Start at this `BYTE`; a negative one counts from the end.")
	f.Int64Var(&o.limit, "limit", 0, "Print at most this many `BYTES`.")
	f.IntVar(&o.tail, "tail", 0, "Print only the last `N` lines.")
	f.StringVar(&o.grep, "grep", "", "Print only the lines that match this RE2 `PATTERN`, and exit 1 if none does.")
	a.formatFlag(f)
	return cmd
}

func (a *app) checkLogFlags(o *logsOptions) error {
	given := a.call.Flags.Changed
	switch {
	case given("limit") && o.limit < 1 || given("attempt") && o.attempt < 1:
		return usagef("--attempt and --limit must be at least 1")
	case o.tail < 0:
		return usagef("--tail is %d, and must be 0 or more", o.tail)
	case given("tail") && given("offset"):
		return usagef("--tail and --offset both say where to start: choose one")
	case given("grep") && o.grep == "":
		return usagef("--grep is empty: give a pattern, or leave the flag out")
	case given("grep") && (o.follow || given("offset") || given("limit")):
		return usagef("--grep searches the log as it is now: with -f, --offset or --limit, pipe to grep instead")
	}
	if !given("tail") {
		o.tail = -1
	}
	return nil
}

func (a *app) logs(ctx context.Context, o logsOptions) error {
	run, err := a.resolve(ctx)
	if err != nil {
		return err
	}
	if o.grep != "" && len(a.call.Args) == 0 && o.attempt == 0 {
		return a.grep(ctx, run, api.SearchInput{RunID: run.RunID, Pattern: o.grep}, o.tail)
	}
	run, n, err := a.logNode(ctx, run, o.follow)
	if err != nil {
		return err
	}
	attempt := n.Attempt
	if o.attempt != 0 {
		i := slices.IndexFunc(n.Attempts, func(at api.Attempt) bool { return at.Attempt == o.attempt })
		if i < 0 {
			return api.Refuse(api.BadInput, "%s has no attempt %d: its latest is %d", n.ID, o.attempt, attempt.Attempt)
		}
		attempt = n.Attempts[i]
	}
	if o.grep != "" {
		return a.grep(ctx, run, api.SearchInput{Key: attempt.LogKey, Pattern: o.grep}, o.tail)
	}
	if o.tail >= 0 {
		o.offset, err = a.tailOffset(ctx, attempt.LogKey, o.tail)
		if err != nil {
			return err
		}
	}
	return a.printLog(ctx, run.RunID, n, attempt, o)
}

// logNode finds the node whose log is asked for. To follow one, it waits for
// the node to be known and to start.
func (a *app) logNode(ctx context.Context, row api.Row, follow bool) (_ api.Row, n api.Node, err error) {
	v := client.View{Combined: a.forCheckout()}
	for frame, lost := range client.Frames(ctx, a.client, row.RunID) {
		if lost != nil {
			return row, n, lost
		}
		v.Apply(frame)
		n, err = a.pickNode(&v)
		early := (err != nil || v.Inherited(n.ID)) && v.Provisioning() && len(a.call.Args) > 0
		if !follow || !early && n.Status != api.Pending {
			break
		}
	}
	if err == nil {
		return row, n, nil
	}
	found, err := a.lookBack(ctx, &v)
	if err != nil {
		return row, n, err
	}
	n, err = a.pickNode(found)
	return found.Run, n, err
}

// readViewOfNode is readView for a command whose argument, if it has one, names a node.
func (a *app) readViewOfNode(ctx context.Context) (*client.View, error) {
	v, err := a.readView(ctx)
	if err != nil {
		return nil, err
	}
	return a.lookBack(ctx, v)
}

// lookBack gives the newest run that has the named node, if v is the checkout's run and left it out. Else it gives v.
func (a *app) lookBack(ctx context.Context, v *client.View) (*client.View, error) {
	if !a.forCheckout() || len(a.call.Args) == 0 || v.Provisioning() || len(v.Match(a.call.Args[0])) > 0 {
		return v, nil
	}
	earlier, err := client.InEarlierRun(ctx, a.client, a.dir, v.Run, a.call.Args[0])
	if earlier == nil {
		return v, err
	}
	a.note("the newest run has no " + text.Inline(a.call.Args[0]) + ", so this is from " + text.Title(earlier.Run))
	return earlier, nil
}

func (a *app) pickNode(v *client.View) (api.Node, error) {
	if len(a.call.Args) > 0 {
		return oneNode(v, a.call.Args[0])
	}
	if red := redNodes(v); len(red) > 0 {
		return red[0], nil
	}
	return api.Node{}, api.Refuse(api.BadInput, "no node has failed, so name one: %s", some(nodeNames(v)))
}

// oneNode finds the one node that a selector names.
func oneNode(v *client.View, selector string) (api.Node, error) {
	found := v.Match(selector)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return api.Node{}, api.Refuse(api.BadInput,
			"%q names %d nodes, so choose one: %s", selector, len(found), some(api.NodeIDs(found)))
	case v.Provisioning():
		return api.Node{}, api.Refuse(api.BadInput, "the run has no node %q yet: it is still being set up", selector)
	}
	hint := surfacecli.DidYouMean(selector, nodeNames(v))
	if hint == "" {
		hint = "; it has " + some(nodeNames(v))
	}
	return api.Node{}, api.Refuse(api.BadInput, "the run has no node %q%s", selector, hint)
}

// nodeNames gives each node's shortest sure name.
func nodeNames(v *client.View) []string {
	names := make([]string, len(v.Nodes))
	for i, n := range v.Nodes {
		names[i] = text.NodeName(v.Run, n.ID)
	}
	return names
}

// some lists the first few names.
func some(names []string) string { return phrase.List(names, 12) }

func (a *app) printLog(ctx context.Context, runID string, n api.Node, attempt api.Attempt, o logsOptions) error {
	out := a.call.Stdout
	if a.call.Terminal() != nil {
		out = a.out
		defer a.printf(text.Reset) // the log's colours end with it, if anyone still reads
	}
	in := api.LogInput{Key: attempt.LogKey, Offset: o.offset, Base64: !a.json()}
	if o.follow {
		in.WaitMs = api.DefaultDeadlineMs
	}
	left := cmp.Or(o.limit, math.MaxInt64)
	for {
		in.Limit = min(left, api.MaxLogPage)
		page, err := client.ReadLog(ctx, a.client, in)
		if err != nil {
			return err
		}
		if a.json() {
			err = a.printJSON(legacy.NewLogPage(runID, n, attempt, page))
		} else {
			page.NextOffset, err = a.copyLog(ctx, out, page, left)
		}
		left -= page.NextOffset - page.Offset
		if err != nil || left <= 0 || a.json() && !o.follow {
			return err
		}
		in.Offset = page.NextOffset
		if page.EOF && (!o.follow || !page.Open) {
			if attempt.StartedAt == nil && page.Size == 0 {
				a.note(text.Inline(n.ID) + " has not run: it is " + string(attempt.Status))
			} else if !page.Open && !page.Complete {
				a.note(legacy.Incomplete)
			}
			return nil
		}
	}
}

// copyLog writes a page and what follows it in the log already, up to limit bytes
// in all, and gives the offset after them. More pages would each cost their base64.
func (a *app) copyLog(ctx context.Context, out io.Writer, page api.LogPage, limit int64) (next int64, err error) {
	rest := min(limit, page.Size-page.Offset) - int64(len(page.Data))
	if _, err := out.Write(page.Data); err != nil || rest <= 0 {
		return page.NextOffset, err
	}
	return client.CopyLog(ctx, a.client, out, api.LogRange{Key: page.Key, Offset: page.NextOffset, Limit: rest})
}
