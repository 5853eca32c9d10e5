package surface

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/odu-ci/odu/surface/internal/wire"
)

const (
	maxWindow    = 64 << 20
	maxHeldInput = 8 * MaxFrame // the inputs of one link's open requests
	maxIdlers    = 64
	// flushGrace is how long an ending link waits for a peer that does not read.
	flushGrace = 2 * time.Second
)

// A conn is the server's end of one link.
type conn struct {
	server      *Server
	caller      Caller
	routes      map[string]*route
	attachments bool
	socket      bool
	base        context.Context
	out         *wire.Writer

	work   chan *request // to idle goroutines, whose stacks have already grown
	idlers atomic.Int32

	stop   context.CancelFunc
	life   context.Context // ends when nothing more is read or answered
	closed chan struct{}   // and what was answered is written
	idle   chan struct{}   // and every handler has returned

	mu             sync.Mutex
	open           map[string]*request // nil once ended
	calls, streams int
	held           int
	streak         streak
	running        int // handlers, and ServeConn itself
	err            error
}

// ServeConn serves one link until the peer leaves, ctx ends or the server shuts
// down, and then closes it. It has cancelled the link's handlers when it
// returns, but only [Server.Shutdown] waits for them. An orderly end is nil.
//
// Each Write to link is one or more whole frames, so it can be one message of a
// WebSocket. Frames are UTF-8, except for streams of []byte or string between Go
// peers: those go through link's WriteBinary([]byte) (int, error), if it has
// one. It may also have the method OnSocket that [Dialer] describes.
func (s *Server) ServeConn(ctx context.Context, link io.ReadWriteCloser, e *Exposure, caller Caller) error {
	c, err := s.accept(ctx, link, e, caller)
	if err != nil {
		_ = link.Close() // nothing was written
		return err
	}
	return c.serve(ctx, link)
}

func (s *Server) accept(ctx context.Context, link io.Writer, e *Exposure, caller Caller) (*conn, error) {
	routes, err := s.routes(e)
	if err != nil {
		return nil, err
	}
	c := &conn{
		server: s, caller: caller, routes: routes, attachments: e.TakesAttachments(), socket: onSocket(link),
		base: context.WithoutCancel(ctx), out: wire.NewWriter(link), work: make(chan *request),
		closed: make(chan struct{}), idle: make(chan struct{}),
		open: map[string]*request{}, running: 1,
	}
	c.life, c.stop = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isDraining() {
		return nil, ErrServerClosed
	}
	s.conns[c] = struct{}{}
	return c, nil
}

func (c *conn) serve(ctx context.Context, link io.ReadCloser) error {
	written := make(chan struct{})
	go func() {
		c.end(c.out.Run())
		close(written)
	}()
	go func() { c.end(c.read(link)) }() // on its own, as closing a terminal or stdin does not end a read
	select {
	case <-ctx.Done():
		c.end(nil)
	case <-c.life.Done():
	}
	select {
	case <-written:
	case <-time.After(flushGrace):
	}
	close(c.closed)
	_ = link.Close() // the link is over either way
	c.mu.Lock()
	err := c.err
	c.mu.Unlock()
	c.release()
	for _, left := range []error{io.EOF, io.ErrClosedPipe, net.ErrClosed, syscall.EPIPE, syscall.ECONNRESET} {
		if errors.Is(err, left) {
			return nil
		}
	}
	return err
}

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

func (c *conn) endLocked(err error) {
	if c.open == nil {
		return
	}
	for _, r := range c.open {
		r.stop()
		putExit(c.out, wire.Prompt, r.id, nil, interrupted())
	}
	c.open, c.err = nil, err
	c.out.Close()
	c.stop()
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

func (c *conn) read(link io.Reader) error {
	frames := wire.NewReader(link)
	var f wire.Frame
	for {
		if err := frames.Next(&f); err != nil {
			return err
		}
		switch f.Type {
		case wire.Request:
			if err := c.start(&f, frames.Buffered()); err != nil {
				return err
			}
		case wire.Ack, wire.Interrupt:
			c.mu.Lock()
			r := c.open[string(f.ID)]
			c.mu.Unlock()
			if r != nil && f.Type == wire.Interrupt {
				r.stop()
			} else if r != nil && r.flow != nil {
				r.flow.Ack()
			}
		case wire.Ping:
			c.out.ReplyRoom()
			c.out.Put(wire.Prompt, `{"_tag":"Pong"}`, "", "", nil, "\n")
		}
	}
}

// start admits a request and has it run. More says that other frames came with it.
func (c *conn) start(f *wire.Frame, more bool) error {
	r := &request{conn: c, route: c.routes[string(f.Tag)], id: string(f.ID), lone: c.socket && !more}
	if r.route != nil {
		both := append(append(make([]byte, 0, len(f.Body)+len(f.Headers)), f.Body...), f.Headers...)
		r.input, r.headers = both[:len(f.Body):len(f.Body)], both[len(f.Body):]
		if r.member.Kind != KindProcedure {
			window, _ := strconv.Atoi(r.header(windowHeader))
			asks := r.member.out.rawHeader()
			r.raw = r.member.Kind == KindStream && asks != "" && r.header(asks) != ""
			r.flow = c.out.Flow(r.id, min(window, maxWindow), r.raw)
		}
	}
	refusal, err := c.admit(r, f.Tag)
	if err != nil {
		return err
	}
	if refusal != nil {
		c.out.ReplyRoom()
		putExit(c.out, wire.Prompt, r.id, nil, refusal)
		return nil
	}
	if r.lone && loneRequests.Offer(c, r) {
		return nil
	}
	select {
	case c.work <- r:
	default:
		go c.worker(r)
	}
	return nil
}

func (c *conn) admit(r *request, tag []byte) (refusal *Error, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	count, limit, what := &c.calls, c.server.maxCalls, "calls"
	if r.flow != nil {
		count, limit, what = &c.streams, c.server.maxStreams, "subscriptions"
	}
	switch {
	case c.open == nil:
		return nil, net.ErrClosed
	case c.open[r.id] != nil:
		return nil, fmt.Errorf("%w: request id %s is in use", wire.ErrMalformed, r.id)
	case r.route == nil:
		return builtin(CodeUnknownMember, fmt.Sprintf("unknown member %.200q", tag)), nil
	case c.server.isDraining():
		return interrupted(), nil
	case *count >= limit:
		return builtin(CodeLimit, fmt.Sprintf("this link already has %d %s open; end some first", limit, what)), nil
	case c.held+r.size() > maxHeldInput:
		return builtin(CodeLimit, "this link's open requests already hold 128 MiB of input; wait for some to end"), nil
	}
	r.Context, r.cancel = context.WithCancel(c.base)
	r.lone = c.streak.extend(&requestTurns, r.lone && len(c.open) == 0) && r.quick
	c.open[r.id] = r
	*count++
	c.held += r.size()
	c.running++
	return nil, nil
}

// worker runs r, and then further requests of its link until that ends.
func (c *conn) worker(r *request) {
	for {
		r.run()
		if r.lone && loneRequests.Reserve(c) {
			var ok bool
			if r, ok = loneRequests.Receive(c.life); ok {
				continue
			}
		}
		if c.idlers.Add(1) > maxIdlers {
			c.idlers.Add(-1)
			return
		}
		select {
		case r = <-c.work:
			c.idlers.Add(-1)
		case <-c.life.Done():
			return
		}
	}
}

// finish sends r's one Exit, unless the end of the link already has.
func (c *conn) finish(r *request, failure *Error) {
	defer c.release()
	r.stop()
	_ = c.out.Room(context.Background()) // r keeps its place meanwhile, which bounds what a slow peer costs
	if c.answer(r, failure) {
		c.out.Flush()
	}
}

// answer frees r's place and queues its Exit, which the caller may have to flush.
func (c *conn) answer(r *request, failure *Error) (flush bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		return false
	}
	delete(c.open, r.id)
	c.held -= r.size()
	if r.flow != nil {
		c.streams--
	} else {
		c.calls--
		if r.quick = time.Since(r.began) < quickCall; !r.quick {
			c.streak = streak{}
		}
	}
	pace := wire.Prompt
	if c.calls > 0 {
		pace = wire.Crowded
	} else if r.lone {
		pace = wire.Lone
	}
	flush = putExit(c.out, pace, r.id, r.answer, failure)
	if len(c.open) == 0 && c.server.isDraining() {
		c.endLocked(nil)
	}
	return flush
}
