package cli

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/surfacecli"
)

type logsOptions struct {
	follow        bool
	attempt       int
	offset, limit int64
}

func (a *app) logsCommand() *cobra.Command {
	var o logsOptions
	cmd := &cobra.Command{
		Use:     "logs [NODE]",
		GroupID: groupRuns,
		Short:   "Print a node's log; by default the first failure's.",
		Long: `NODE is a node id or a recipe's name. A pipe gets the exact bytes, and a terminal only text and
colour. -o json prints one page of at most 1 MiB, or with -f a line for each page.`,
		Example: examples(
			"odu logs test",
			"odu logs -f e2e@aarch64-darwin",
			"odu logs --run 1a2b3c4#2 --attempt 1 --offset -4096 test",
		),
		Args:              surfacecli.Between(0, 1),
		ValidArgsFunction: a.completer(a.nodeCandidates),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			flags := a.call.Flags
			if flags.Changed("limit") && o.limit < 1 || flags.Changed("attempt") && o.attempt < 1 {
				return usagef("--attempt and --limit must be at least 1")
			}
			runID, n, err := a.logNode(ctx, o.follow)
			if err != nil {
				return err
			}
			attempt := n.Attempt
			if o.attempt != 0 {
				i := slices.IndexFunc(n.Attempts, func(at api.Attempt) bool { return at.Attempt == o.attempt })
				if i < 0 {
					return api.Refuse(api.BadInput,
						"%s has no attempt %d: its latest is %d", n.ID, o.attempt, n.Attempt.Attempt)
				}
				attempt = n.Attempts[i]
			}
			return a.printLog(ctx, runID, n, attempt, o)
		}),
	}
	f := cmd.Flags()
	f.BoolVarP(&o.follow, "follow", "f", false, "Keep printing until the node ends.")
	a.runFlag(f)
	f.IntVar(&o.attempt, "attempt", 0, "Print attempt `N`; by default the latest.")
	f.Int64Var(&o.offset, "offset", 0, "Start at this `BYTE`; a negative one counts from the end.")
	f.Int64Var(&o.limit, "limit", 0, "Print at most this many `BYTES`.")
	a.formatFlag(f)
	return cmd
}

// logNode finds the node whose log is asked for. To follow one, it waits for
// the node to be known and to start.
func (a *app) logNode(ctx context.Context, follow bool) (runID string, n api.Node, err error) {
	row, err := a.resolve(ctx)
	if err != nil {
		return "", n, err
	}
	v := client.View{Combined: a.forCheckout()}
	for frame, lost := range client.Frames(ctx, a.client, row.RunID) {
		if lost != nil {
			return "", n, lost
		}
		v.Apply(frame)
		n, err = a.pickNode(&v)
		early := (err != nil || v.Inherited(n.ID)) && provisioning(&v) && len(a.call.Args) > 0
		if !follow || !early && n.Status != api.Pending {
			break
		}
	}
	return row.RunID, n, err
}

// provisioning reports whether nodes may still appear: each lane reads the justfile on its own machine.
func provisioning(v *client.View) bool {
	return !v.Done && (v.Run.State != api.StateRunning ||
		slices.ContainsFunc(v.Nodes, func(n api.Node) bool { return n.Kind == api.SetupNode && !n.Status.Done() }))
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
		ids := make([]string, len(found))
		for i, n := range found {
			ids[i] = n.ID
		}
		return api.Node{}, api.Refuse(api.BadInput,
			"%q names %d nodes, so choose one: %s", selector, len(ids), some(ids))
	case provisioning(v):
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
		names[i] = n.ID
		if len(v.Run.Scope.Platforms) == 1 {
			names[i], _ = api.SplitNodeID(n.ID)
		}
	}
	return names
}

// some lists the first few names.
func some(names []string) string {
	const few = 12
	if len(names) > few {
		return strings.Join(names[:few], ", ") + " and " + text.Count(len(names)-few, "other", "others")
	}
	return strings.Join(names, ", ")
}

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
