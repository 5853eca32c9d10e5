package coordinator

import (
	"context"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/core"
	"github.com/odu-ci/odu/odu/internal/github"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

const (
	// verdictPatience is the longest that a verdict waits for its statuses to be posted.
	verdictPatience = time.Second
	// payOffFor is how long the coordinator stays after the verdict to post what is owed.
	payOffFor = 10 * time.Minute
)

// statuses keeps GitHub in step with a run. It is nil for a run that posts nothing.
type statuses struct {
	c      *coordinator
	poster *github.Poster
}

func newStatuses(c *coordinator) *statuses {
	repo, onGitHub := github.ParseOrigin(c.Env, c.plan.Origin)
	if !c.Manifest.Options.Posts || !onGitHub {
		return nil
	}
	s := &statuses{c: c}
	s.poster = github.NewPoster(c.Env, repo, c.Manifest.SHA, github.Hooks{
		OnDebt:    s.owe,
		Overtaken: func(node string) bool { return c.catalog.Overtaken(c.Manifest, node) },
	})
	return s
}

// StatusOf is what a commit should show for a node.
func StatusOf(m *run.Manifest, n *history.Node, url string) github.Status {
	latest := n.Latest()
	status := github.Status{Context: n.ID, Folder: m.Folder, Node: latest.Status, URL: url}
	if latest.DurationMs != nil {
		status.Duration = time.Duration(*latest.DurationMs) * time.Millisecond
	}
	if from := latest.ReusedFrom; from != nil {
		status.Duration, status.Detail = 0, "reused from run "+from.Name
	}
	return status
}

func (s *statuses) post(n *history.Node) {
	if s != nil {
		s.poster.Want(StatusOf(s.c.Manifest, n, s.c.URL))
	}
}

func (s *statuses) owe(debt []api.Debt) { s.c.handle(core.Owed{Debt: debt}) }

// catchUp gives the last statuses a moment to be posted, and journals the rest as debt.
func (s *statuses) catchUp() {
	if s == nil {
		return
	}
	ctx, cancel := context.WithTimeout(s.c.ctx, verdictPatience)
	defer cancel()
	s.owe(s.poster.Owed(ctx))
}

// payOff goes on posting after the verdict, until nothing is owed, trying
// again cannot help, or the service takes over.
func (s *statuses) payOff() {
	if s == nil {
		return
	}
	ctx, cancel := context.WithTimeout(s.c.ctx, payOffFor)
	defer cancel()
	defer context.AfterFunc(s.c.leaving, cancel)()
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		s.owe(s.poster.Flush(ctx))
		if !s.poster.WorthRetrying() {
			return
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}
