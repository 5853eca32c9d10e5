package surface

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"

	"github.com/odu-ci/odu/surface/internal/wire"
)

const (
	maxWindow      = 64 << 20
	maxHeldInput   = 8 * MaxFrame // the inputs of one link's open requests
	maxIdleWorkers = 64
)

// read acts on the client's frames until the link fails.
func (c *conn) read(link io.Reader) error {
	frames := wire.NewReader(link)
	var f wire.Frame
	for {
		if err := frames.Next(&f); err != nil {
			return err
		}
		switch f.Type {
		case wire.Request:
			if err := c.start(&f); err != nil {
				return err
			}
		case wire.Ack:
			if r := c.find(f.ID); r != nil && r.flow != nil {
				r.flow.Ack()
			}
		case wire.Interrupt:
			if r := c.find(f.ID); r != nil {
				r.stop()
			}
		case wire.Ping:
			c.out.ReplyRoom()
			c.out.Put(wire.Prompt, `{"_tag":"Pong"}`, "", "", nil, "\n")
		case wire.Other, wire.Pong, wire.Chunk, wire.Bytes, wire.Exit, wire.Defect:
			// A server has no use for these.
		}
	}
}

func (c *conn) find(id []byte) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.open[string(id)]
}

// start has a request run, or refuses it. Its error ends the link.
func (c *conn) start(f *wire.Frame) error {
	if err := c.caller.Err(); err != nil {
		return err
	}
	r := c.newRequest(f)
	refusal, err := c.admit(r, f.Tag)
	if err != nil {
		return err
	}
	if refusal != nil {
		c.out.ReplyRoom()
		putExit(c.out, wire.Prompt, r.id, nil, refusal)
		return nil
	}
	select {
	case c.work <- r:
	default:
		go c.worker(r)
	}
	return nil
}

// newRequest copies what it needs of f. The route is nil for an unknown tag.
func (c *conn) newRequest(f *wire.Frame) *request {
	r := &request{access: c.access, route: c.byTag[string(f.Tag)], id: string(f.ID)}
	r.Context = c.contexts.take(c.base, r.id)
	if r.route == nil {
		return r
	}
	both := slices.Concat(f.Body, f.Headers) // one allocation for the two
	r.input, r.headers = slices.Clip(both[:len(f.Body)]), both[len(f.Body):]
	if r.member.Kind != KindProcedure {
		window, _ := strconv.Atoi(r.sentHeader(windowHeader))
		rawHeader := r.member.out.rawHeader()
		r.raw = r.member.Kind == KindStream && rawHeader != "" && r.sentHeader(rawHeader) != ""
		r.flow = c.out.Flow(r.id, min(window, maxWindow), r.raw)
	}
	return r
}

// admit adds r to the open requests, or says why not.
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
		return unknownMember(string(tag)), nil
	case c.server.isDraining():
		return interrupted(), nil
	case *count >= limit:
		message := fmt.Sprintf("this link already has %d %s open; end some first", limit, what)
		return frameworkRefusal(CodeLimit, message), nil
	case c.heldInput+r.size() > maxHeldInput:
		const message = "this link's open requests already hold 128 MiB of input; wait for some to end"
		return frameworkRefusal(CodeLimit, message), nil
	}
	r.Context, r.cancel = context.WithCancel(r.Context)
	c.open[r.id] = r
	*count++
	c.heldInput += r.size()
	c.running++
	return nil, nil
}

// worker runs r, and then further requests of its link until that ends.
func (c *conn) worker(r *request) {
	for r != nil {
		r.run(c.finish)
		r = c.awaitWork()
	}
}

// awaitWork returns nil if the link ends or has enough idle workers.
func (c *conn) awaitWork() *request {
	idle := c.idleWorkers.Add(1)
	defer c.idleWorkers.Add(-1)
	if idle > maxIdleWorkers {
		return nil
	}
	select {
	case r := <-c.work:
		return r
	case <-c.ended:
		return nil
	}
}

// finish sends r's one Exit, unless the end of the link already has.
func (c *conn) finish(r *request, failure *Error) {
	defer c.release()
	r.stop()
	// While it waits, r still counts as open, which bounds the answers that a slow peer makes us hold.
	_ = c.out.Room(context.Background())

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		return
	}
	delete(c.open, r.id)
	c.heldInput -= r.size()
	if r.flow != nil {
		c.streams--
	} else {
		c.calls--
	}
	pace := wire.Prompt
	if c.calls > 0 {
		pace = wire.Crowded
	}
	putExit(c.out, pace, r.id, r.answer, failure)
	if len(c.open) == 0 && c.server.isDraining() {
		c.endLocked(nil)
	}
}
