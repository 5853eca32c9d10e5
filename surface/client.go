package surface

import (
	"context"
	"io"
	"iter"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/odu-ci/odu/surface/internal/wire"
)

const defaultWindow = 8 << 20

// A Dialer opens a link. Its context bounds the dial, not the link.
//
// Calls made one at a time are quicker on a TCP or unix socket. A link that
// wraps one, and adds no waiting to a write, says so with a method OnSocket() bool.
type Dialer func(ctx context.Context) (io.ReadWriteCloser, error)

// A Client calls a server over one link, which it dials on first use and again
// on the first use after a loss. Whatever was open on a lost link fails with a
// [Transport] error and is never sent again. It is safe for concurrent use.
type Client struct {
	*session
	prefix string // of tags, for a sibling
}

// A session is what a client shares with its siblings.
type session struct {
	dial              Dialer
	headers           string
	window            int
	interval, timeout time.Duration

	life    context.Context
	stop    context.CancelFunc
	dialing chan struct{} // held by the one caller who dials
	link    atomic.Pointer[link]

	mu      sync.Mutex
	state   State
	err     error
	failed  map[string]bool
	changed wire.Signal
}

// A ClientOption adjusts [NewClient].
type ClientOption func(*Client)

// ClientHeader sends a header with every request. See also [WithHeader].
func ClientHeader(name, value string) ClientOption {
	return func(c *Client) { c.headers += encodeHeader(name, value) }
}

// Heartbeat pings a link that has been silent for interval, and drops it if
// that silence lasts another timeout. Time during which this process was
// suspended does not count. By default an idle link is left alone.
func Heartbeat(interval, timeout time.Duration) ClientOption {
	return func(c *Client) { c.interval, c.timeout = interval, timeout }
}

// Window sets how many bytes of each subscription the server may send ahead of
// its reader. The default, 8 MiB, keeps a distant link full; the most is 64 MiB.
func Window(bytes int) ClientOption { return func(c *Client) { c.window = min(bytes, maxWindow) } }

// NewClient returns a client that has not dialled yet. The caller must close it.
func NewClient(dial Dialer, opts ...ClientOption) *Client {
	c := &Client{session: &session{dial: dial, window: defaultWindow, dialing: make(chan struct{}, 1), state: Idle}}
	c.life, c.stop = context.WithCancel(context.Background())
	for _, opt := range opts {
		opt(c)
	}
	return c
}

// Sibling returns a client of the surface mounted under key. It shares c's
// link, so closing either closes both.
func (c *Client) Sibling(key string) *Client { return &Client{c.session, c.prefix + key + "/"} }

// Close fails whatever is open and closes the link, for good.
func (c *Client) Close() error {
	c.mu.Lock()
	c.stop()
	c.setState(Closed, nil)
	l := c.link.Swap(nil)
	c.mu.Unlock()
	if l != nil {
		l.fail(errClientClosed())
	}
	return nil
}

func errClientClosed() *Error {
	return &Error{Kind: Transport, Code: CodeClosed, Message: "the client is closed", cause: Permanent(net.ErrClosed)}
}

// Connect dials now, unless there is a link. Calls do that by themselves.
func (c *Client) Connect(ctx context.Context) error {
	_, err := c.connect(ctx)
	return err
}

func (s *session) connect(ctx context.Context) (*link, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if l := s.link.Load(); l != nil {
		return l, nil
	}
	select {
	case s.dialing <- struct{}{}:
		defer func() { <-s.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if l := s.link.Load(); l != nil {
		return l, nil
	}
	if s.life.Err() != nil {
		return nil, errClientClosed()
	}
	s.mu.Lock()
	s.setState(Connecting, s.err)
	s.mu.Unlock()

	dialCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	rwc, err := s.dial(dialCtx)
	if err == nil {
		l := newLink(s, rwc)
		s.mu.Lock()
		closed := s.state == Closed
		if !closed {
			s.link.Store(l)
			s.setState(Connected, nil)
		}
		s.mu.Unlock()
		if !closed {
			l.start()
			return l, nil
		}
		_ = rwc.Close() // nothing was written
	}
	switch {
	case s.life.Err() != nil:
		err = errClientClosed()
	case ctx.Err() != nil:
		err = ctx.Err()
	default:
		err = transportError(CodeUnreachable, "cannot connect", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setState(Disconnected, err)
	return nil, err
}

// lost forgets l, so that the next call dials.
func (s *session) lost(l *link, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link.CompareAndSwap(l, nil) {
		s.setState(Disconnected, err)
	}
}

func (c *Client) fullTag(tag string) string {
	if c.prefix == "" {
		return tag
	}
	return tagPrefix + c.prefix + strings.TrimPrefix(tag, tagPrefix)
}

func (s *session) windowHeader() string { return encodeHeader(windowHeader, strconv.Itoa(s.window)) }

// State is how a client stands with its server.
type State string

// The states of a client.
const (
	Idle         State = "idle"         // it has not dialled yet
	Connecting   State = "connecting"   // it is dialling
	Connected    State = "connected"    // it has a link
	Degraded     State = "degraded"     // it has a link, on which a subscription ended in a fault
	Disconnected State = "disconnected" // the link or the dial failed; the next call dials again
	Closed       State = "closed"       // it was closed
)

// Status is a client's state with its reason.
type Status struct {
	State  State
	Err    error    // why the last link or dial failed, until there is a new link
	Failed []string // when degraded: the tags of the subscriptions that have not recovered
}

func (s *session) setState(state State, err error) {
	if s.state != Closed {
		s.state, s.err, s.failed = state, err, nil
		s.changed.Fire()
	}
}

// noteHealth records whether the subscription to tag is failing.
func (s *session) noteHealth(tag string, failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != Connected || s.failed[tag] == failing {
		return
	}
	if s.failed == nil {
		s.failed = map[string]bool{}
	}
	if s.failed[tag] = true; !failing {
		delete(s.failed, tag)
	}
	s.changed.Fire()
}

func (s *session) status() (Status, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{State: s.state, Err: s.err}
	if len(s.failed) > 0 {
		status.State, status.Failed = Degraded, slices.Sorted(maps.Keys(s.failed))
	}
	return status, s.changed.Next()
}

// Status returns how c stands now.
func (c *Client) Status() Status {
	status, _ := c.status()
	return status
}

// WatchStatus yields c's status and then the latest after each change, until c
// is closed or ctx ends.
func (c *Client) WatchStatus(ctx context.Context) iter.Seq[Status] {
	return func(yield func(Status) bool) {
		for {
			status, changed := c.status()
			if !yield(status) || status.State == Closed {
				return
			}
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}
