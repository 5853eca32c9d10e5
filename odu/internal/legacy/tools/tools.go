// Package tools is the TypeScript Odu's MCP tools and resources, with its field names.
package tools

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
)

// Set is the tools and resources of one MCP server. They address a checkout and
// not a run, and so speak for the whole chain of retries.
type Set struct {
	Env environ.Env
	// Dir is the checkout of a call that names none. It is absolute.
	Dir string
	// DefaultWait is how long wait_for_settle lasts when the call does not say.
	DefaultWait time.Duration
}

// Verbs lists the nine tools.
func (s Set) Verbs() []*surface.Verb {
	return []*surface.Verb{
		surface.NewVerb("run", "Start a new run of the checkout, as run_start does but with no SHA or request id "+
			"to give. Use this to test new edits (no_strict if uncommitted). Then call wait_for_settle.", s.run),
		surface.NewVerb("wait_for_settle", "Wait for the first failure or the end of the checkout's newest run, "+
			"and say what broke, where and why. It counts each node's latest result across retries; "+
			"CI is green only if passed and full_scope are true and checkout_changed is false. "+
			"On timed_out, call it again. It has no cursor: to wait past a failure, set fail_fast to false.",
			s.waitForSettle, surface.ReadOnly()),
		surface.NewVerb("node_rerun", "Run one node of the checkout's newest run again, with its dependants, "+
			"and leave the rest alone. A retry tests the same content as before, not new edits: "+
			"for those use run. Then call wait_for_settle.", s.nodeRerun),
		surface.NewVerb("node_cancel",
			"Stop one node of the checkout's newest run. Its dependants are skipped and the rest go on.", s.nodeCancel),
		surface.NewVerb("lane_cancel",
			"Stop one platform's nodes in the checkout's newest run. The other platforms go on.", s.laneCancel),
		surface.NewVerb("cancel",
			"Stop the whole of the checkout's newest run, and wait until it has stopped.", s.cancel),
		surface.NewVerb("runs", "List the checkout's finished runs with all their nodes, newest first. "+
			"run_list also has live runs and other checkouts.", s.runs, surface.ReadOnly()),
		surface.NewVerb("lease",
			"venue_hold for the checkout: keep a slot on each platform until release. Runs do not need it.", s.lease),
		surface.NewVerb("release",
			"venue_release for the checkout: give back the slots that lease keeps.", s.release),
	}
}

type inCheckout struct {
	Checkout string `json:"checkout,omitzero" doc:"Absolute path; by default the folder that this server runs in."`
}

func (s Set) dir(in inCheckout) string {
	if filepath.IsAbs(in.Checkout) {
		return in.Checkout
	}
	return filepath.Join(s.Dir, in.Checkout)
}

func (s Set) newest(ctx context.Context, c *surface.Client, in inCheckout) (api.Row, error) {
	return client.Current(ctx, c, s.dir(in))
}

func noRun(err error) bool {
	refusal, ok := errors.AsType[*api.Refusal](err)
	return ok && refusal.Code == api.UnknownRun
}

type runInput struct {
	Selectors  []string `json:"selectors,omitzero" doc:"Recipes, node ids or @platform; by default the whole pipeline."`
	Platforms  []string `json:"platforms,omitzero" doc:"Such as x86_64-linux; by default all."`
	Hosts      []string `json:"hosts,omitzero" doc:"PLATFORM=HOST: use this host instead of the platform's pool."`
	Root       string   `json:"root,omitzero" doc:"The root recipe; by default the one tagged ci."`
	NoStrict   bool     `json:"no_strict,omitzero" doc:"Test a snapshot of the working tree, uncommitted edits included."`
	NoSnapshot bool     `json:"no_snapshot,omitzero" doc:"Run in the checkout itself, on this machine."`
	NoPost     bool     `json:"no_post,omitzero" doc:"Post no GitHub statuses."`
	Supersede  bool     `json:"supersede,omitzero" doc:"Cancel the checkout's live run, all of it. To retry one node use node_rerun."`
	Linger     bool     `json:"linger,omitzero" doc:"Keep a settled no_snapshot run open to node_rerun."`
	NoCache    bool     `json:"no_cache,omitzero" doc:"Run every recipe, also those that odu:cache would reuse."`
	NoWait     bool     `json:"no_wait,omitzero" doc:"Fail instead of queueing when every host is busy."`
	inCheckout
}

// runFields respells the fields that a refusal offers as the way out.
var runFields = strings.NewReplacer(
	"noStrict", "no_strict", "noSnapshot", "no_snapshot", "noPost", "no_post", "noWait", "no_wait", "hostPins", "hosts")

type runAnswer struct {
	OK       bool   `json:"ok"`
	Started  bool   `json:"started"`
	Error    string `json:"error,omitzero"`
	Lifetime string `json:"coordinator_lifetime,omitzero"`
	RunID    string `json:"run_id" doc:"The new run, or the live one that is in the way."`
	SHA7     string `json:"sha7"`
	Seq      int    `json:"seq"`
	URL      string `json:"url"`
}

func (s Set) run(ctx context.Context, c *surface.Client, in runInput) (runAnswer, error) {
	started, err := client.Start(ctx, c, s.Env, api.StartInput{
		Checkout: s.dir(in.inCheckout), Selectors: in.Selectors, Platforms: in.Platforms, HostPins: in.Hosts,
		Root: in.Root, NoStrict: in.NoStrict, NoSnapshot: in.NoSnapshot, NoPost: in.NoPost,
		Supersede: in.Supersede, Linger: in.Linger, NoWait: in.NoWait, NoCache: in.NoCache,
	})
	if refusal, ok := errors.AsType[*api.Refusal](err); ok {
		refusal.Message = runFields.Replace(refusal.Message)
		return runAnswer{}, refusal
	} else if err != nil {
		return runAnswer{}, err
	}
	out := runAnswer{
		OK: started.Accepted, Started: started.Accepted, RunID: started.RunID,
		SHA7: api.ShortSHA(started.SHA), Seq: started.Seq, URL: started.URL,
	}
	if started.Accepted {
		out.Lifetime = "outlives this server"
	} else {
		out.Error = "this checkout already has a live run: " +
			"call wait_for_settle, or run with supersede to replace all of it"
	}
	return out, nil
}

type settleInput struct {
	TimeoutMs   *int64 `json:"timeout_ms,omitzero" jsonschema:"minimum=0,maximum=86400000" doc:"45000 by default. Many MCP clients give a call up after 60000."`
	FailFast    *bool  `json:"fail_fast,omitzero" doc:"Answer at the first red node; true by default."`
	ExpectedSHA string `json:"expected_sha,omitzero" doc:"Refuse a run of any other commit."`
	inCheckout
}

func (s Set) waitForSettle(ctx context.Context, c *surface.Client, in settleInput) (legacy.Verdict, error) {
	run, err := s.newest(ctx, c, in.inCheckout)
	if err != nil {
		return legacy.Verdict{}, err
	}
	if err := client.ExpectSHA(run, in.ExpectedSHA); err != nil {
		return legacy.Verdict{}, err
	}
	options := client.SettleOptions{Timeout: s.DefaultWait, FailFast: in.FailFast == nil || *in.FailFast}
	if in.TimeoutMs != nil {
		options.Timeout = time.Duration(*in.TimeoutMs) * time.Millisecond
	}
	settlement, err := client.Settle(ctx, c, run, options)
	verdict := legacy.NewVerdict(settlement)
	if !fits(verdict) {
		verdict = verdict.Shortened()
	}
	return verdict, err
}

type nodeInput struct {
	ID string `json:"id" jsonschema:"minLength=1" doc:"A node id, such as test@x86_64-linux, or a recipe's name."`
	inCheckout
}

type rerunAnswer struct {
	OK              bool   `json:"ok"`
	RunID           string `json:"run_id" doc:"The run with the new attempt: a new one, if the old one had ended."`
	CheckoutChanged bool   `json:"checkout_changed"`
	Warning         string `json:"warning,omitzero"`
}

func (s Set) nodeRerun(ctx context.Context, c *surface.Client, in nodeInput) (rerunAnswer, error) {
	run, err := s.newest(ctx, c, in.inCheckout)
	if err != nil {
		return rerunAnswer{}, err
	}
	retry := api.RetryInput{RunID: run.RunID, Request: client.NewRequest(""), Selector: in.ID}
	retried, err := client.Call(ctx, c, api.RunRetry, retry)
	out := rerunAnswer{OK: true, RunID: retried.EffectiveRun, CheckoutChanged: retried.CheckoutChanged}
	if retried.CheckoutChanged {
		out.Warning = "this retry does not test your edits; to test them, call run with no_strict and supersede"
	}
	return out, err
}

type stopAnswer struct {
	OK     bool   `json:"ok" doc:"False if it had already ended."`
	Detail string `json:"detail,omitzero"`
}

func (s Set) stop(ctx context.Context, c *surface.Client, in inCheckout, scope api.CancelScope) (stopAnswer, error) {
	run, err := s.newest(ctx, c, in)
	if err != nil {
		return stopAnswer{}, err
	}
	cancel := api.CancelInput{RunID: run.RunID, Request: client.NewRequest(""), Scope: scope}
	out, err := client.Call(ctx, c, api.RunCancel, cancel)
	return stopAnswer{err == nil && out.Effective != api.Nothing, out.Detail}, err
}

func (s Set) nodeCancel(ctx context.Context, c *surface.Client, in nodeInput) (stopAnswer, error) {
	return s.stop(ctx, c, in.inCheckout, api.CancelScope{Kind: api.CancelNode, Node: in.ID})
}

type laneInput struct {
	Platform string `json:"platform" jsonschema:"minLength=1" doc:"Such as x86_64-linux."`
	inCheckout
}

func (s Set) laneCancel(ctx context.Context, c *surface.Client, in laneInput) (stopAnswer, error) {
	return s.stop(ctx, c, in.inCheckout, api.CancelScope{Kind: api.CancelLane, Platform: in.Platform})
}

type cancelAnswer struct {
	OK        bool `json:"ok"`
	Cancelled bool `json:"cancelled" doc:"False if no run was live."`
	Confirmed bool `json:"confirmed" doc:"Nothing of the run is left running."`
}

func (s Set) cancel(ctx context.Context, c *surface.Client, in inCheckout) (cancelAnswer, error) {
	stopped, err := s.stop(ctx, c, in, api.CancelScope{Kind: api.CancelRun})
	if noRun(err) {
		err = nil
	}
	return cancelAnswer{OK: true, Cancelled: stopped.OK, Confirmed: true}, err
}

func fits(answer any) bool {
	encoded, _ := json.Marshal(answer) // plain data cannot fail
	return len(encoded) <= api.MaxAttentionBytes
}
