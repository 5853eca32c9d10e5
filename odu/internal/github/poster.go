package github

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	gh "github.com/google/go-github/v93/github"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Flush gives up after flushFailures requests in a row have failed, flushPause apart.
const (
	flushFailures = 3
	flushPause    = 200 * time.Millisecond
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
	env   environ.Env
	repo  Repo
	sha   string
	hooks Hooks

	mu       sync.Mutex
	checks   map[string]*check // by lower-case context
	queue    []*check
	sender   *sender
	lastErr  string        // why the latest request failed, if that holds up the whole queue
	refusal  error         // set while the credential is missing or turned away
	lasting  bool          // only the user, or more time than Flush has, can mend that
	moved    chan struct{} // nudged after each request
	flushing bool
	deadline time.Time // of the latest Flush

	// Only the sender uses these.
	client             *client
	backoff            backoff.ExponentialBackOff
	notBefore          time.Time // GitHub's rate limit
	inDebt             bool
	delivered, dropped int
}

// check is one context on GitHub, which ignores case: nodes that differ only so share it.
type check struct {
	wanted   []Status
	version  int
	queued   bool
	owed     bool
	attempts int
	lastErr  string
}

// worst is the status to post, so that one node's success cannot hide its twin's failure.
func (c *check) worst() Status {
	order := []string{"success", "pending", "error", "failure"}
	return slices.MaxFunc(c.wanted, func(a, b Status) int { return slices.Index(order, a.state()) - slices.Index(order, b.state()) })
}

// sender is the goroutine that works through the queue.
type sender struct {
	cancel context.CancelFunc
	hurry  chan struct{} // closed by Flush
	done   chan struct{}
}

// NewPoster makes a Poster for one commit. It looks for the token at the first post.
func NewPoster(env environ.Env, repo Repo, sha string, hooks Hooks) *Poster {
	return &Poster{
		env: env, repo: repo, sha: sha, hooks: hooks, checks: map[string]*check{}, moved: make(chan struct{}, 1),
		backoff: backoff.ExponentialBackOff{InitialInterval: time.Second, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: time.Minute},
	}
}

// Want sets what a context should show, in place of anything not yet posted for it. It never blocks.
func (p *Poster) Want(s Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := strings.ToLower(s.Context)
	c := p.checks[key]
	if c == nil {
		c = &check{}
		p.checks[key] = c
	}
	if slices.Contains(c.wanted, s) {
		return
	}
	c.wanted = append(slices.DeleteFunc(c.wanted, func(old Status) bool { return old.Context == s.Context }), s)
	c.version++
	c.owed = true
	if !c.queued {
		c.queued, p.queue = true, append(p.queue, c)
	}
	if p.sender == nil && !p.flushing {
		p.start()
	}
}

func (p *Poster) start() {
	ctx, cancel := context.WithCancel(context.Background())
	s := &sender{cancel, make(chan struct{}), make(chan struct{})}
	p.sender = s
	go func() {
		defer close(s.done)
		defer cancel()
		p.send(ctx, s)
	}()
}

// Owed waits until all is posted, a request has failed or ctx ends, and returns
// what is owed then. Posting goes on: a request that was cut off could still
// reach GitHub, after the one that replaces it. Calls of Owed must not overlap.
func (p *Poster) Owed(ctx context.Context) []api.Debt {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) > 0 && p.lastErr == "" && ctx.Err() == nil {
		p.mu.Unlock()
		select {
		case <-p.moved:
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
	return p.debt()
}

// WorthRetrying reports whether another Flush could deliver what the last one left.
func (p *Poster) WorthRetrying() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.queue) > 0 && !p.lasting
}

// Flush delivers what it can and returns what is still owed. It returns when
// nothing is left, when ctx ends, when GitHub keeps failing, or when a rate limit
// will outlast ctx. Nothing more is sent until the next Want or Flush. Calls of
// Flush must not overlap.
func (p *Poster) Flush(ctx context.Context) []api.Debt {
	p.mu.Lock()
	p.flushing = true
	if p.sender == nil && len(p.queue) > 0 {
		p.start()
	}
	s := p.sender
	p.deadline, _ = ctx.Deadline()
	p.mu.Unlock()
	if s != nil {
		close(s.hurry)
		stop := context.AfterFunc(ctx, s.cancel)
		<-s.done
		stop()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flushing = false
	return p.debt()
}

func (p *Poster) debt() []api.Debt {
	var debt []api.Debt
	for _, c := range p.checks {
		if !c.owed {
			continue
		}
		why := cmp.Or(c.lastErr, p.lastErr, "GitHub has not answered yet")
		for _, s := range c.wanted {
			debt = append(debt, api.Debt{Context: s.Context, LastError: why, Attempts: c.attempts})
		}
	}
	slices.SortFunc(debt, func(a, b api.Debt) int { return strings.Compare(a.Context, b.Context) })
	return debt
}

func (p *Poster) send(ctx context.Context, s *sender) {
	var pause time.Duration
	failures := 0 // in a row, since Flush began
	for goOn := true; p.hasWork(goOn); {
		if goOn = p.wait(ctx, s, pause); !goOn {
			continue
		}
		p.mu.Lock()
		c, flushing := p.queue[0], p.flushing
		status, version := c.worst(), c.version
		p.mu.Unlock()

		result := p.post(ctx, status)
		if ctx.Err() != nil && result.problem != "" {
			continue // our own cancellation says nothing of GitHub
		}
		p.record(c, version, result)
		if result.problem == "" || result.rejected {
			pause, failures = 0, 0
			p.backoff.Reset()
			continue
		}
		pause = p.backoff.NextBackOff()
		if flushing {
			failures++
			goOn = failures < flushFailures && !result.lasting
		}
	}
}

// hasWork reports whether the sender goes on. If not, the next Want starts another.
func (p *Poster) hasWork(goOn bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !goOn || len(p.queue) == 0 {
		p.sender = nil
	}
	return p.sender != nil
}

// wait sleeps before a request, and reports whether to make it. Flush shortens
// our own pause, but never GitHub's.
func (p *Poster) wait(ctx context.Context, s *sender, pause time.Duration) bool {
	if pause = max(pause, time.Until(p.notBefore)); pause > 0 {
		select {
		case <-time.After(pause):
		case <-s.hurry: // closed after p.deadline was written
			if !p.deadline.IsZero() && p.notBefore.After(p.deadline) {
				p.mu.Lock()
				p.lasting = true
				p.mu.Unlock()
				return false
			}
			select {
			case <-time.After(max(min(pause, flushPause), time.Until(p.notBefore))):
			case <-ctx.Done():
			}
		}
	}
	return ctx.Err() == nil
}

// outcome is what came of one post.
type outcome struct {
	problem  string // "" if there is nothing more to do
	rejected bool   // GitHub will never take this status, but may take others
	lasting  bool   // trying again at once will not help
	refusal  error
}

func (p *Poster) post(ctx context.Context, status Status) outcome {
	if p.hooks.Overtaken != nil && p.hooks.Overtaken(status.Context) {
		p.dropped++
		return outcome{}
	}
	if p.client == nil {
		var err error
		if p.client, err = connect(ctx, p.env, p.repo); err != nil {
			return outcome{problem: err.Error(), lasting: true, refusal: err}
		}
	}
	_, response, err := p.client.Repositories.CreateStatus(ctx, p.repo.Owner, p.repo.Name, p.sha, status.body())
	p.notBefore = time.Now().Add(holdOff(response, err))
	if err == nil {
		p.delivered++
		return outcome{}
	}
	result := outcome{problem: p.client.describe(response, err)}
	switch code := statusCode(response); {
	case denied(response, err):
		result.problem += "; the token must be allowed to write commit statuses to " + p.repo.String()
		result.lasting, result.refusal = true, api.Refuse(api.NoCredential, "%s", result.problem)
		p.client = nil // `gh auth token` may have a newer one next time
	case code == http.StatusUnprocessableEntity && strings.Contains(result.problem, "No commit found"):
		result.problem += "; push it, then run `odu report`"
		result.lasting = true
	case code == http.StatusUnprocessableEntity:
		result.rejected = true
	}
	return result
}

// holdOff is how long GitHub asks us to send nothing, by the rules of its REST API.
func holdOff(response *gh.Response, err error) time.Duration {
	if statusCode(response) == 0 {
		return 0
	}
	if seconds, bad := strconv.Atoi(response.Header.Get("Retry-After")); bad == nil {
		return time.Duration(seconds) * time.Second
	}
	if reset := response.Rate.Reset; response.Header.Get(gh.HeaderRateRemaining) == "0" && !reset.IsZero() {
		now, bad := http.ParseTime(response.Header.Get("Date")) // GitHub's clock, not ours
		if bad != nil {
			now = time.Now()
		}
		return reset.Sub(now)
	}
	if rateLimited(response, err) {
		return time.Minute
	}
	return 0
}

// record takes c, the head of the queue, off it, or puts it last if it is still owed.
func (p *Poster) record(c *check, version int, result outcome) {
	p.mu.Lock()
	p.queue, p.refusal, p.lastErr, c.lastErr = p.queue[1:], result.refusal, result.problem, ""
	p.lasting = result.lasting
	if result.rejected {
		p.lastErr, c.lastErr = "", result.problem
	}
	if c.attempts++; result.problem == "" {
		c.attempts = 0
	}
	c.owed = result.problem != "" || c.version != version
	if c.queued = c.version != version || c.owed && !result.rejected; c.queued {
		p.queue = append(p.queue, c)
	}
	// Debt is told when it arises and when the queue has drained, not at every step between.
	tell := p.lastErr != "" || len(p.queue) == 0 && (p.inDebt || result.rejected)
	var debt []api.Debt
	if p.inDebt = p.inDebt || result.rejected; tell {
		debt = p.debt()
		p.inDebt = len(debt) > 0
	}
	p.mu.Unlock()
	select {
	case p.moved <- struct{}{}:
	default:
	}
	if tell && p.hooks.OnDebt != nil {
		p.hooks.OnDebt(debt)
	}
}

// Deliver posts what a finished run still owes, and says what came of it; the
// caller fills in the rest of the answer. The error is a no_credential refusal,
// and then nothing was posted.
func Deliver(ctx context.Context, env environ.Env, repo Repo, sha string, owed []Status, overtaken func(context string) bool) (api.Reported, error) {
	p := NewPoster(env, repo, sha, Hooks{Overtaken: overtaken})
	p.flushing = true // queue them all before the first is sent
	for _, s := range owed {
		p.Want(s)
	}
	debt := p.Flush(ctx)
	if p.refusal != nil && p.delivered == 0 {
		return api.Reported{}, p.refusal
	}
	return api.Reported{Delivered: p.delivered, Dropped: p.dropped, ReportingDebt: debt}, nil
}
