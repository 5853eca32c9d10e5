package github

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Hooks connect a Poster to its run. Either may be nil. They are called from the
// Poster's goroutine, one at a time and never after Flush has returned, and may
// call Want. Flush waits for a hook that is running.
type Hooks struct {
	// OnDebt is told all that is owed, after a failure and when the debt is paid.
	OnDebt func([]api.Debt)
	// Overtaken is asked before each post. True drops that status, because a
	// newer run of the commit has its own.
	Overtaken func(context string) bool
}

// Poster brings one commit's statuses on GitHub to what is wanted, one request
// at a time, so that an old state never lands on top of a new one. It is safe
// for concurrent use, and has a goroutine only while something is undelivered.
type Poster struct {
	env    environ.Env
	repo   Repo
	sha    string
	hooks  Hooks
	ledger ledger

	wake     chan struct{} // tells the sender to look at the queue again
	progress chan struct{} // tells Owed that the sender has got further

	mu       sync.Mutex
	queue    queue
	sender   *sender
	latest   outcome // of the latest request, if that holds up the whole queue
	paced    bool    // the next status waits for room under GitHub's limit
	inDebt   bool    // the run was last told that something is owed
	flushing bool
	deadline time.Time // of the latest Flush

	// Only the sender uses these.
	client             *client
	backoff            backoff.ExponentialBackOff
	notBefore          time.Time // what GitHub has asked for
	delivered, dropped int
}

// NewPoster makes a Poster for one commit. It looks for the token at the first post.
func NewPoster(env environ.Env, repo Repo, sha string, hooks Hooks) *Poster {
	p := &Poster{
		env: env, repo: repo, sha: sha, hooks: hooks,
		wake:     make(chan struct{}, 1),
		progress: make(chan struct{}, 1),
		queue:    queue{checks: map[string]*check{}},
		backoff: backoff.ExponentialBackOff{
			InitialInterval: time.Second, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: time.Minute,
		},
	}
	if folders, err := state.Dirs(env); err == nil {
		p.ledger = ledger(folders.Posts())
	}
	return p
}

// Want sets what a context should show, in place of anything not yet posted for it. It never blocks.
func (p *Poster) Want(s Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue.want(s, time.Now())
	if p.sender == nil && !p.flushing {
		p.startSender()
	}
	signal(p.wake)
}

// Owed waits until all is posted, the rest has to wait or ctx ends, and returns
// what is owed then. Posting goes on: a request that was cut off could still
// reach GitHub, after the one that replaces it. Calls of Owed must not overlap.
func (p *Poster) Owed(ctx context.Context) []api.Debt {
	for p.posting() && ctx.Err() == nil {
		select {
		case <-p.progress:
		case <-ctx.Done():
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.debt()
}

// posting reports whether results are going out with nothing in their way.
func (p *Poster) posting() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queue.hasResults() && p.latest.problem == "" && !p.paced
}

// WorthRetrying reports whether another Flush could deliver what the last one left.
func (p *Poster) WorthRetrying() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queue.first() != nil && !p.latest.lasting
}

// Flush delivers what it can and returns what is still owed. It returns when
// nothing is left, when ctx ends, when GitHub keeps failing, or when a rate limit
// will outlast ctx. Nothing more is sent until the next Want or Flush. Calls of
// Flush must not overlap.
func (p *Poster) Flush(ctx context.Context) []api.Debt {
	p.mu.Lock()
	p.flushing = true
	p.deadline, _ = ctx.Deadline()
	if p.sender == nil {
		p.startSender()
	}
	s := p.sender
	p.mu.Unlock()

	signal(p.wake)
	stop := context.AfterFunc(ctx, s.cancel)
	defer stop()
	<-s.done

	p.mu.Lock()
	defer p.mu.Unlock()
	p.flushing = false
	return p.debt()
}

// debt needs the lock.
func (p *Poster) debt() []api.Debt {
	switch {
	case p.latest.problem != "":
		return p.queue.debt(p.latest.problem)
	case p.paced:
		return p.queue.debt("waiting for GitHub's rate limit of 80 statuses a minute")
	}
	return p.queue.debt("GitHub has not answered yet")
}

// signal wakes whoever waits on c, now or next.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Deliver posts what a finished run still owes, and says what came of it; the
// caller fills in the rest of the answer. The error is a no_credential refusal,
// and then nothing was posted.
func Deliver(
	ctx context.Context, env environ.Env, repo Repo, sha string, owed []Status, overtaken func(context string) bool,
) (api.Reported, error) {
	p := NewPoster(env, repo, sha, Hooks{Overtaken: overtaken})
	p.flushing = true // queue them all before the first is sent
	for _, s := range owed {
		p.Want(s)
	}
	debt := p.Flush(ctx)
	if p.latest.refusal != nil && p.delivered == 0 {
		return api.Reported{}, p.latest.refusal
	}
	return api.Reported{Delivered: p.delivered, Dropped: p.dropped, ReportingDebt: debt}, nil
}
