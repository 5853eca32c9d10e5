package client

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
)

// Latest names a checkout's newest run.
const Latest = "latest"

// Start starts a run of in.Checkout. It fills in the checkout's HEAD and a
// request id where in has none.
func Start(ctx context.Context, c *surface.Client, env environ.Env, in api.StartInput) (api.Started, error) {
	in.Request = NewRequest(in.RequestID)
	if in.ExpectedSHA == "" && in.Ref == "" && !in.Check {
		git := env.WithoutGit().Command(ctx, "git", "-C", in.Checkout, "rev-parse", "--verify", "--quiet", "HEAD")
		out, err := git.Output()
		in.ExpectedSHA = strings.TrimSpace(string(out))
		if err != nil {
			// The service can say what is wrong with the checkout, and the way out.
			pipeline, err := Call(ctx, c, api.PipelineRead, api.PipelineInput{Checkout: in.Checkout, Root: in.Root})
			if err != nil {
				return api.Started{}, err
			}
			in.ExpectedSHA = pipeline.SHA
		}
	}
	return Call(ctx, c, api.RunStart, in)
}

// Current is the run that speaks for the pipeline that just finds from the absolute path dir.
// That is the newest, unless it has ended or is of a ref while the run that occupies the
// checkout goes on: a retry, a check or a run of a ref may begin and end meanwhile.
func Current(ctx context.Context, c *surface.Client, dir string) (api.Row, error) {
	row, err := newest(ctx, c, dir)
	if err != nil || row.State.Live() && row.Ref == "" {
		return row, err
	}
	live, err := Call(ctx, c, api.RunList, api.ListInput{Checkout: dir, OnePipeline: true, Live: true, Limit: listPage})
	occupies := func(r api.Row) bool { return r.Ref == "" && !r.Options.Check }
	if i := slices.IndexFunc(live.Rows, occupies); i >= 0 {
		row = live.Rows[i]
	}
	return row, err
}

func newest(ctx context.Context, c *surface.Client, dir string) (api.Row, error) {
	own, err := Call(ctx, c, api.RunList, api.ListInput{Checkout: dir, OnePipeline: true, Limit: 1})
	if err != nil {
		return api.Row{}, err
	}
	if len(own.Rows) > 0 {
		return own.Rows[0], nil
	}
	others, err := Call(ctx, c, api.RunList, api.ListInput{Checkout: dir, Limit: 1})
	if err != nil {
		return api.Row{}, err
	}
	if len(others.Rows) > 0 {
		other := others.Rows[0]
		return api.Row{}, api.Refuse(api.UnknownRun,
			"there is no run of a justfile at %s; the checkout's newest run is of the one in %s", dir, other.Folder).
			Suggest("odu", "-C", filepath.Join(other.RepoRoot, other.Folder), "status")
	}
	return api.Row{}, api.Refuse(api.UnknownRun, "there is no run of the checkout at %s", dir).Suggest("odu", "run")
}

// Resolve finds the run that ref names: an id, a unique prefix of one, an api.Label,
// a commit, a branch, Latest, or for "" the Current run of the pipeline at dir.
// It refuses with unknown_run, or with bad_input when several match.
func Resolve(ctx context.Context, c *surface.Client, dir, ref string) (api.Row, error) {
	switch ref {
	case "":
		return Current(ctx, c, dir)
	case Latest:
		return newest(ctx, c, dir)
	}

	row, err := named(ctx, c, dir, ref)
	refusal, refused := errors.AsType[*api.Refusal](err)
	if !refused {
		return row, err
	}
	row, found, err := ofRevision(ctx, c, dir, ref)
	if !found && (err == nil || errors.As(err, new(*api.Refusal))) {
		return row, refusal
	}
	return row, err
}

// named finds a run by its id, a unique prefix of that, or its label.
func named(ctx context.Context, c *surface.Client, dir, ref string) (api.Row, error) {
	in := api.ListInput{IDPrefix: ref, Limit: 5}
	if sha, number, ok := strings.Cut(ref, "#"); ok {
		seq, err := strconv.Atoi(number)
		if err != nil || seq < 1 || len(sha) < 7 {
			return api.Row{}, api.Refuse(api.BadInput,
				"%q names no run: write 7 digits of a commit and the run's number, as in 1a2b3c4#2", ref)
		}
		in = api.ListInput{SHA: sha, Seq: seq, Limit: 5}
	}
	list, err := Call(ctx, c, api.RunList, in)
	if err == nil && list.Total > 1 && in.SHA != "" {
		// Clones and imports may share a label. This checkout's is the one meant.
		in.Checkout = dir
		if own, err := Call(ctx, c, api.RunList, in); err == nil && own.Total > 0 {
			list = own
		}
	}
	if err != nil {
		return api.Row{}, err
	}
	var ids []string
	for _, row := range list.Rows {
		if row.RunID == ref || list.Total == 1 {
			return row, nil
		}
		ids = append(ids, row.RunID)
	}
	if len(ids) == 0 {
		return api.Row{}, api.Refuse(api.UnknownRun, "no run is named %q", ref).
			Suggest("odu", "history", "list", "--all")
	}
	return api.Row{}, api.Refuse(api.BadInput,
		"%q matches %d runs, such as %s: give more of the id", ref, list.Total, strings.Join(ids, ", "))
}

// Cancel cancels a run when target is "", a lane when it is "@PLATFORM", and
// otherwise a node.
func Cancel(
	ctx context.Context, c *surface.Client, runID, target string, request api.Request,
) (api.Cancellation, error) {
	scope := api.CancelScope{Kind: api.CancelRun}
	if platform, ok := strings.CutPrefix(target, "@"); ok {
		scope = api.CancelScope{Kind: api.CancelLane, Platform: platform}
	} else if target != "" {
		scope = api.CancelScope{Kind: api.CancelNode, Node: target}
	}
	return Call(ctx, c, api.RunCancel, api.CancelInput{RunID: runID, Request: request, Scope: scope})
}
