package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/surface"
)

type runsInput struct {
	Limit int `json:"limit,omitzero" jsonschema:"minimum=1,maximum=1000" doc:"By default 20, or as many as fit in 16 KiB."`
	inCheckout
}

type runsAnswer struct {
	Runs    []api.Record `json:"runs"`
	Note    string       `json:"note,omitzero" doc:"What was left out for room."`
	DeadRun *deadRun     `json:"dead_run" doc:"The newest run, if its coordinator died."`
}

type deadRun struct {
	SHA7           string `json:"sha7"`
	Seq            int    `json:"seq"`
	LastActivityAt int64  `json:"lastActivityAt"`
	Evidence       struct {
		Lock        bool `json:"lock"`
		Socket      bool `json:"socket"`
		Reservation bool `json:"reservation"`
	} `json:"evidence" doc:"Always false: a dead run leaves none of these in .ci."`
	Message string `json:"message"`
}

func (s Set) runs(ctx context.Context, c *surface.Client, in runsInput) (out runsAnswer, err error) {
	run, err := s.newest(ctx, c, in.inCheckout)
	if noRun(err) {
		return out, nil
	} else if err != nil {
		return out, err
	}
	if run.State == api.StateOwnerLost {
		out.DeadRun = &deadRun{
			SHA7: api.ShortSHA(run.SHA), Seq: run.Seq, LastActivityAt: *cmp.Or(run.FinishedAt, &run.CreatedAt),
			Message: fmt.Sprintf("run %s died without a verdict; rerun its nodes or start a new run",
				api.Label(run.SHA, run.Seq)),
		}
	}
	out.Runs, err = client.Records(ctx, c, s.dir(in.inCheckout), cmp.Or(in.Limit, 20))
	if in.Limit == 0 {
		out.shorten()
	}
	return out, err
}

// shorten drops the oldest runs until the answer fits, and then the nodes of the newest, first those that passed.
func (a *runsAnswer) shorten() {
	for !fits(a) && len(a.Runs) > 1 {
		a.Runs = a.Runs[:len(a.Runs)-1]
		a.Note = "older runs were left out for room; give limit to get them"
	}
	for !fits(a) && len(a.Runs[0].Nodes) > 0 {
		nodes := a.Runs[0].Nodes
		unpassed := slices.DeleteFunc(slices.Clone(nodes), func(n api.RecordNode) bool { return n.Status.Passed() })
		if len(unpassed) == len(nodes) {
			unpassed = nodes[:len(nodes)/2]
		}
		a.Runs[0].Nodes = unpassed
		a.Note = "older runs and some of this one's nodes were left out for room; give limit to get them"
	}
}
