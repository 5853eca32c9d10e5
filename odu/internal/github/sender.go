package github

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
)

const (
	// pendingDelay is how long a node runs before it gets a pending. A quicker one needs only its result.
	pendingDelay = 2 * time.Second
	// Flush gives up after flushFailures requests in a row have failed, flushPause apart.
	flushFailures = 3
	flushPause    = 200 * time.Millisecond
)

// sender is the goroutine that works through a Poster's queue.
type sender struct {
	cancel context.CancelFunc
	done   chan struct{}

	failedAt time.Time     // when the latest request failed
	pause    time.Duration // how long to wait after that
	failures int           // in a row, since Flush began
	givenUp  bool
}

// startSender needs the lock.
func (p *Poster) startSender() {
	ctx, cancel := context.WithCancel(context.Background())
	s := &sender{cancel: cancel, done: make(chan struct{})}
	p.sender = s
	go func() {
		defer close(s.done)
		defer cancel()
		p.send(ctx, s)
	}()
}

func (p *Poster) send(ctx context.Context, s *sender) {
	for {
		next, ok := p.next(ctx, s)
		if !ok {
			return
		}
		if wait := time.Until(next.due); wait > 0 {
			p.sleep(ctx, wait)
			continue
		}
		result := p.post(ctx, next)
		switch {
		case result.wait > 0:
			p.awaitRoom(ctx, s, result.wait)
		case result.problem != "" && ctx.Err() != nil: // our own cancellation says nothing of GitHub
		default:
			p.record(s, next, result)
		}
	}
}

// A request is one version of a check, to be posted once it is due.
type request struct {
	check   *check
	version int
	status  Status
	urgency urgency
	due     time.Time
}

// next gives the most urgent request. If there is none to make, the sender ends, and the next Want starts another.
func (p *Poster) next(ctx context.Context, s *sender) (_ request, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.outlastsFlush(p.notBefore) {
		p.latest.lasting = true
		s.givenUp = true
	}
	c := p.queue.first()
	if c == nil || s.givenUp || ctx.Err() != nil {
		p.sender = nil
		return request{}, false
	}
	// Flush shortens our own pauses, but never GitHub's.
	pause, delay := s.pause, time.Duration(0)
	if p.flushing {
		pause = min(pause, flushPause)
	} else if c.urgency == urgencyPending {
		delay = pendingDelay
	}
	due := later(p.notBefore, later(s.failedAt.Add(pause), c.since.Add(delay)))
	return request{check: c, version: c.version, status: c.worst(), urgency: c.urgency, due: due}, true
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// outlastsFlush reports whether a Flush is waiting that has to end before then. It needs the lock.
func (p *Poster) outlastsFlush(then time.Time) bool {
	return p.flushing && !p.deadline.IsZero() && then.After(p.deadline)
}

// sleep ends early when something more urgent may have come.
func (p *Poster) sleep(ctx context.Context, wait time.Duration) {
	select {
	case <-time.After(wait):
	case <-p.wake:
	case <-ctx.Done():
	}
}

// awaitRoom waits for room under GitHub's limit, and lets the verdict go out meanwhile.
func (p *Poster) awaitRoom(ctx context.Context, s *sender, wait time.Duration) {
	p.mu.Lock()
	p.paced = p.queue.hasResults()
	s.givenUp = p.outlastsFlush(time.Now().Add(wait))
	p.mu.Unlock()
	signal(p.progress)
	if !s.givenUp {
		p.sleep(ctx, wait)
	}
}

// outcome is what came of one post.
type outcome struct {
	wait     time.Duration // nothing was sent, as there is no room for this long
	problem  string        // "" if there is nothing more to do
	rejected bool          // GitHub will never take this status, but may take others
	lasting  bool          // only the user, or more time than Flush has, can mend the problem
	refusal  error         // set if the credential is missing or was turned away
}

func (p *Poster) post(ctx context.Context, r request) outcome {
	if p.hooks.Overtaken != nil && p.hooks.Overtaken(r.status.Context) {
		p.dropped++
		return outcome{}
	}
	if p.client == nil {
		client, err := connect(ctx, p.env, p.repo)
		if err != nil {
			return outcome{problem: err.Error(), lasting: true, refusal: err}
		}
		p.client = client
	}
	// A ledger that cannot be written must not cost a result. GitHub's own answer still stops us.
	if wait, _ := p.ledger.take(ctx, time.Now(), share[r.urgency]); wait > 0 {
		return outcome{wait: wait}
	}
	_, response, err := p.client.Repositories.CreateStatus(ctx, p.repo.Owner, p.repo.Name, p.sha, r.status.body())
	p.notBefore = time.Now().Add(holdOff(response, err))
	if err == nil {
		p.delivered++
		return outcome{}
	}
	result := outcome{problem: p.client.describe(response, err)}
	invalid := statusCode(response) == http.StatusUnprocessableEntity
	switch {
	case denied(response, err):
		result.problem += "; the token must be allowed to write commit statuses to " + p.repo.String()
		result.lasting = true
		result.refusal = api.Refuse(api.NoCredential, "%s", result.problem)
		p.client = nil // `gh auth token` may have a newer one next time
	case invalid && strings.Contains(result.problem, "No commit found"):
		result.problem += "; push it, then run `odu report`"
		result.lasting = true
	case invalid:
		result.rejected = true
	}
	return result
}

// record notes a request's outcome, and tells the run of debt when it arises and
// when the results have gone out, but not at every step between.
func (p *Poster) record(s *sender, r request, result outcome) {
	failed := result.problem != "" && !result.rejected

	p.mu.Lock()
	p.queue.record(r.check, r.version, result)
	p.paced = false
	p.latest = outcome{}
	if failed {
		p.latest = result
	}
	p.pauseAfter(s, p.latest)
	p.inDebt = p.inDebt || result.rejected
	tell := failed || p.inDebt && !p.queue.hasResults()
	var debt []api.Debt
	if tell {
		debt = p.debt()
		p.inDebt = len(debt) > 0
	}
	p.mu.Unlock()

	signal(p.progress)
	if tell && p.hooks.OnDebt != nil {
		p.hooks.OnDebt(debt)
	}
}

// pauseAfter decides when the sender tries again, if at all. It needs the lock.
func (p *Poster) pauseAfter(s *sender, result outcome) {
	if result.problem == "" {
		s.pause, s.failures = 0, 0
		p.backoff.Reset()
		return
	}
	s.failedAt = time.Now()
	s.pause = p.backoff.NextBackOff()
	if p.flushing {
		s.failures++
		s.givenUp = s.failures >= flushFailures || result.lasting
	}
}
