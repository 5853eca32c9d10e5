package surface

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// flushGrace is how long an ending link waits for a peer that does not read.
const flushGrace = 2 * time.Second

// A conn is the server's end of one link. This file has its life, and dispatch.go that of its requests.
type conn struct {
	*access
	base     context.Context // gives its values to the handlers
	contexts *callContexts
	out      *wire.Writer

	work        chan *request // to idle workers, whose stacks have already grown
	idleWorkers atomic.Int32

	ended  chan struct{} // closed when nothing more is read or answered
	closed chan struct{} // closed when what was answered is also written
	idle   chan struct{} // closed when every handler has also returned

	mu             sync.Mutex
	open           map[string]*request // nil once ended
	calls, streams int
	heldInput      int // in bytes
	running        int // handlers, and ServeConn itself
	err            error
}

// ServeConn serves one link until the peer leaves, ctx ends, the server shuts
// down or the caller expires, and then closes it. It has cancelled the link's
// handlers when it returns, but only [Server.Shutdown] waits for them. An orderly
// end is nil; the end of a caller is the error of [Caller.Err].
//
// Each Write to link is one or more whole frames, so it can be one message of a
// WebSocket. Frames are UTF-8, except for streams of []byte or string between Go
// peers: those go through link's WriteBinary([]byte) (int, error), if it has one.
func (s *Server) ServeConn(ctx context.Context, link io.ReadWriteCloser, e *Exposure, caller Caller) error {
	c, err := s.accept(ctx, link, e, caller)
	if err != nil {
		_ = link.Close() // nothing was written
		return err
	}
	return c.serve(ctx, link)
}

func (s *Server) accept(ctx context.Context, link io.Writer, e *Exposure, caller Caller) (*conn, error) {
	access, err := s.access(e, caller)
	if err != nil {
		return nil, err
	}
	c := &conn{
		access:  access,
		base:    context.WithoutCancel(ctx),
		out:     wire.NewWriter(link),
		work:    make(chan *request),
		ended:   make(chan struct{}),
		closed:  make(chan struct{}),
		idle:    make(chan struct{}),
		open:    map[string]*request{},
		running: 1,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isDraining() {
		return nil, ErrServerClosed
	}
	s.conns[c] = struct{}{}
	return c, nil
}

func (c *conn) serve(ctx context.Context, link io.ReadCloser) error {
	ctx, release := WithCaller(ctx, c.caller)
	defer release()
	written := make(chan struct{})
	go func() {
		c.end(c.out.Run())
		close(written)
	}()
	// Nothing waits for the reader: closing a terminal or stdin does not interrupt a read of it.
	go func() { c.end(c.read(link)) }()

	select {
	case <-ctx.Done():
		c.end(c.caller.Err())
	case <-c.ended:
	}
	select {
	case <-written:
	case <-time.After(flushGrace):
	}
	close(c.closed)
	_ = link.Close() // the link is over either way
	c.release()
	if peerLeft(c.err) { // nothing writes c.err after the end
		return nil
	}
	return c.err
}

func peerLeft(err error) bool {
	for _, left := range []error{io.EOF, io.ErrClosedPipe, net.ErrClosed, syscall.EPIPE, syscall.ECONNRESET} {
		if errors.Is(err, left) {
			return true
		}
	}
	return false
}

// release is called when a handler or serve returns. After the last, the server forgets c.
func (c *conn) release() {
	c.mu.Lock()
	c.running--
	last := c.running == 0
	c.mu.Unlock()
	if last {
		c.server.mu.Lock()
		delete(c.server.conns, c)
		c.server.mu.Unlock()
		close(c.idle)
	}
}

func (c *conn) end(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(err)
}

// endLocked cancels and answers all that is open. If the caller has expired, it says so.
func (c *conn) endLocked(err error) {
	if c.open == nil {
		return
	}
	expired := withCode(err, CodeUnauthenticated)
	for _, r := range c.open {
		r.stop()
		failure := interrupted() // a call may have taken effect, so it is not refused
		if expired != nil && r.flow != nil {
			failure = expired
		}
		putExit(c.out, wire.Prompt, r.id, nil, failure)
	}
	if expired != nil {
		putDefect(c.out, expired)
	}
	c.open, c.err = nil, err
	c.out.Close()
	close(c.ended)
}

// drain ends the subscriptions now, and the link after its last call.
func (c *conn) drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.open {
		if r.flow != nil {
			r.stop()
		}
	}
	if len(c.open) == 0 {
		c.endLocked(nil)
	}
}
