package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacemcp"
)

const (
	// gathering is how long an answer waits after a failure, since others and the run's end often follow at once.
	gathering = 150 * time.Millisecond
	// progressEvery is the longest that a waiting call is silent.
	progressEvery = 2 * time.Second
)

type checkInput struct {
	Selectors []string `json:"selectors,omitempty" doc:"Recipes or modules to test; by default the whole pipeline."`
	Args      []string `json:"args,omitempty" doc:"Arguments for the one selected recipe, such as a test's name."`
	Failed    bool     `json:"failed,omitzero" doc:"Test only what did not pass last time."`
	NoCache   bool     `json:"noCache,omitzero" doc:"Also run the recipes that would be reused."`
	Checkout  string   `json:"checkout,omitzero" doc:"The justfile's folder; by default the one that this server runs in."`
}

// checker is the tool check.
type checker struct {
	// dir is the checkout of a call that names none. It is "" over HTTP.
	dir      string
	memories *memories
}

func (k checker) verb() *surface.Verb {
	return surface.NewVerb("check", "Test the working tree as it is now, and say what broke, where and why. "+
		"It answers at the first failure or the end, or after 45 s. Call it after each edit; with no edit "+
		"between, it goes on with the same run. Its last line gives the next step.", k.check)
}

func (k checker) check(ctx context.Context, c *surface.Client, in checkInput) (surfacemcp.Text, error) {
	if k.dir != "" && !filepath.IsAbs(in.Checkout) {
		in.Checkout = filepath.Join(k.dir, in.Checkout)
	}
	m := k.memories.of(ctx)
	started, err := client.Call(ctx, c, api.RunStart, api.StartInput{
		Check: true, Checkout: in.Checkout, Request: client.NewRequest(""),
		Selectors: in.Selectors, Args: in.Args, Failed: in.Failed, NoCache: in.NoCache,
		// A run that ended between two calls still has its end to tell.
		JoinRun: m.unfinished(in),
	})
	if err != nil {
		return "", err
	}
	view, err := await(ctx, c, started.RunID, func(n api.Node) bool { return m.isNews(n.LogKey) })
	if err != nil {
		return "", err
	}
	drift, err := client.ReadDrift(ctx, c, view.Run)
	if err != nil {
		return "", err
	}
	return surfacemcp.Text(m.tell(in, view, drift)), nil
}

// await follows a run until it has a failure that is news, or ends, or has taken maxWait.
func await(ctx context.Context, c *surface.Client, runID string, isNews func(api.Node) bool) (*client.View, error) {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	deadline := time.AfterFunc(maxWait, stop)
	defer deadline.Stop()
	progress := &progress{ctx: waiting}
	defer progress.stop()

	view := &client.View{}
	woken := false
	for frame, err := range client.Frames(waiting, c, runID) {
		if err != nil {
			// The deadline is no failure, once there is something to say.
			if waiting.Err() == nil || view.Run.RunID == "" {
				return nil, errors.Join(ctx.Err(), err)
			}
			break
		}
		view.Apply(frame)
		progress.set(fmt.Sprintf("%s: %s", text.Title(view.Run), text.Counts(view.Run.Counts)))
		for _, n := range frame.Nodes {
			if !woken && n.Failure != nil && isNews(n) {
				woken = true
				deadline.Reset(gathering)
			}
		}
	}
	return view, ctx.Err()
}

// progress sends a waiting call's latest state: the first at once, and then at a steady pace.
type progress struct {
	ctx context.Context

	mu      sync.Mutex
	message string
	timer   *time.Timer
	stopped bool
}

func (p *progress) set(message string) {
	p.mu.Lock()
	p.message = message
	first := p.timer == nil
	p.mu.Unlock()
	if first {
		p.send()
	}
}

func (p *progress) send() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped {
		surfacemcp.Progress(p.ctx, p.message)
		p.timer = time.AfterFunc(progressEvery, p.send)
	}
}

// stop makes sure that no progress follows the answer.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
}
