package surface

import (
	"context"
	"fmt"
	"strconv"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// An exchange is an open request. The link's mutex guards it.
type exchange struct {
	id      string
	claim   versionClaim
	stream  bool
	reuse   bool // its reader releases each chunk
	wake    chan struct{}
	chunks  []chunk
	queued  int // bytes in chunks
	unacked int // chunks; only its reader uses this
	ended   bool
	answer  []byte
	err     error
}

// end is called with the mutex held.
func (l *link) end(x *exchange, answer []byte, err error) {
	delete(l.open, x.id)
	if !x.stream {
		l.calls--
	}
	x.ended, x.answer, x.err = true, answer, err
	wakeUp(x.wake)
}

func (l *link) interrupt(x *exchange) {
	l.out.Put(wire.Prompt, `{"_tag":"Interrupt","requestId":`, x.id, "", nil, "}\n")
}

// request sends the frame that opens x. Its headers are results of encodeHeader, joined.
func (l *link) request(ctx context.Context, x *exchange, tag string, payload []byte, headers string) error {
	headers = l.session.headers + outgoingHeaders(ctx) + l.versionHeader(x) + headers
	tail := `,"headers":[]}` + "\n"
	if headers != "" {
		tail = `,"headers":[` + headers[1:] + "]}\n"
	}
	if size := len(tag) + len(payload) + len(tail); size > wire.MaxValue {
		return clientRefusal(CodeLimit,
			fmt.Sprintf("a request of %d bytes does not fit in a frame of 16 MiB; send it in pieces", size))
	}
	if err := l.out.Room(ctx); err != nil {
		return err
	}
	x.wake = make(chan struct{}, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return l.err
	}
	pace := l.register(x)
	l.contexts.put(ctx, x.id)
	l.middle = append(l.middle[:0], `,"tag":`...)
	l.middle = wire.Quote(l.middle, tag)
	l.middle = append(l.middle, `,"payload":`...)
	l.out.Put(pace, `{"_tag":"Request","id":`, x.id, string(l.middle), payload, tail)
	return nil
}

// register gives x its id, and says whether more requests are likely to follow. The mutex is held.
func (l *link) register(x *exchange) wire.Pace {
	x.id = strconv.FormatUint(l.next, 10)
	l.next++
	l.open[x.id] = x

	pace := wire.Prompt
	if l.calls > 0 || l.burst > 0 {
		pace = wire.Crowded
	}
	l.burst = max(l.calls, l.burst-1)
	if !x.stream {
		l.calls++
	}
	return pace
}

// abandon tells the server that nobody waits for x any more.
func (l *link) abandon(x *exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !x.ended {
		l.end(x, nil, nil)
		l.interrupt(x)
	}
}

// take waits for x's next chunk. After the last it returns false and x's error.
func (l *link) take(ctx context.Context, x *exchange) (chunk, bool, error) {
	for ctx.Err() == nil {
		l.mu.Lock()
		ended := x.ended
		if len(x.chunks) > 0 {
			c := x.chunks[0]
			x.chunks[0] = chunk{}
			x.chunks = x.chunks[1:]
			x.queued -= c.cost()
			l.mu.Unlock()
			x.unacked++
			if !ended && !c.lazy {
				l.acknowledge(x)
			}
			return c, true, nil
		}
		l.mu.Unlock()
		if ended {
			return chunk{}, false, x.err
		}
		select {
		case <-x.wake:
		case <-ctx.Done():
		}
	}
	return chunk{}, false, ctx.Err()
}

func (l *link) acknowledge(x *exchange) {
	for range x.unacked {
		l.out.Put(wire.Crowded, `{"_tag":"Ack","requestId":`, x.id, "", nil, "}\n")
	}
	x.unacked = 0
}
