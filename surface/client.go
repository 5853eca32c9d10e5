package surface

import (
	"context"
	"io"
	"net"
	"path"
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
// One whose credential is refused returns a refusal with [CodeUnauthenticated].
type Dialer func(ctx context.Context) (io.ReadWriteCloser, error)

// A Client calls a server over one link, which it dials on first use and again
// on the first use after a loss. Whatever was open on a lost link fails with a
// [Transport] error and is never sent again. It is safe for concurrent use.
type Client struct {
	*session
	sibling string // its key; those of nested siblings are joined by slashes
}

// A session is what a client shares with its siblings.
type session struct {
	dial              Dialer
	headers           string
	version           string // see ClientVersion
	interceptors      []Interceptor
	caller            *Caller // known only in memory
	window            int
	interval, timeout time.Duration

	life    context.Context
	stop    context.CancelFunc
	dialing chan struct{} // held by the one caller who dials
	link    atomic.Pointer[link]

	mu      sync.Mutex
	state   ClientState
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
func (c *Client) Sibling(key string) *Client { return &Client{c.session, path.Join(c.sibling, key)} }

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
// With [ClientVersion] it also fails if the server is of another major version.
func (c *Client) Connect(ctx context.Context) error {
	if c.version != "" {
		_, err := c.Call(ctx, Live.Tag(""), []byte("{}"))
		return err
	}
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

	l, err := s.dialLink(ctx)
	if err != nil {
		err = s.explainDial(ctx, err)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.setFailed(err)
	}
	return l, err
}

func (s *session) dialLink(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(s.life, cancel)
	defer stopWatching()
	rwc, err := s.dial(ctx)
	if err != nil {
		return nil, err
	}
	l := newLink(s, rwc)
	if !s.adopt(l) {
		_ = rwc.Close() // nothing was written
		return nil, net.ErrClosed
	}
	l.start()
	return l, nil
}

// adopt makes l the client's link, unless the client was closed during the dial.
func (s *session) adopt(l *link) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == Closed {
		return false
	}
	s.link.Store(l)
	s.setState(Connected, nil)
	return true
}

func (s *session) explainDial(ctx context.Context, err error) error {
	refused := withCode(err, CodeUnauthenticated)
	switch {
	case s.life.Err() != nil:
		return errClientClosed()
	case ctx.Err() != nil:
		return ctx.Err()
	case refused != nil:
		refusal := clientRefusal(CodeUnauthenticated, refused.Message)
		refusal.cause = Permanent(err)
		return refusal
	}
	return transportError(CodeUnreachable, "cannot connect", err)
}

// lost forgets l, so that the next call dials.
func (s *session) lost(l *link, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link.CompareAndSwap(l, nil) {
		s.setFailed(err)
	}
}

func (c *Client) fullTag(tag string) string { return SiblingTag(c.sibling, tag) }

// SiblingTag returns a wire tag as it is when its surface is mounted under key. An empty key changes nothing.
func SiblingTag(key, tag string) string {
	if key == "" {
		return tag
	}
	return tagPrefix + key + "/" + strings.TrimPrefix(tag, tagPrefix)
}

func (s *session) windowHeader() string { return encodeHeader(windowHeader, strconv.Itoa(s.window)) }
