package surface

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// A link is the client's end of one connection. Its read loop never waits for
// a caller, so one slow reader holds up no other.
type link struct {
	session *session
	rwc     io.ReadWriteCloser
	out     *wire.Writer
	socket  bool
	heard   atomic.Bool
	done    chan struct{}

	mu     sync.Mutex
	next   uint64
	open   map[string]*exchange
	calls  int
	burst  int    // calls lately in flight together, whose callers are likely to call again at once
	solo   string // the id of the latest request, if that is a call and nothing was open before it
	calm   bool   // it has been answered, so the server has read all that was sent
	streak streak
	middle []byte // room to build a request in
	err    *Error
}

// An exchange is an open request. The link's mutex guards it.
type exchange struct {
	id     string
	stream bool
	reuse  bool // its reader releases each chunk
	lone   bool // its caller has reserved loneAnswers
	wake   chan struct{}
	chunks []chunk
	queued int // bytes in chunks
	owed   int // Acks; only its reader uses this
	ended  bool
	answer []byte
	err    error
}

func newLink(s *session, rwc io.ReadWriteCloser) *link {
	return &link{session: s, rwc: rwc, out: wire.NewWriter(rwc), socket: onSocket(rwc), done: make(chan struct{}), open: map[string]*exchange{}}
}

// lastWords is how long a link whose write failed still reads what the server had sent.
const lastWords = time.Second

func (l *link) start() {
	go func() { l.lose(l.read()) }()
	go func() {
		if err := l.out.Run(); err != nil {
			l.session.lost(l, transportError(CodeLinkLost, "the link was lost", err))
			select {
			case <-l.done:
			case <-time.After(lastWords):
				l.lose(err)
			}
		}
	}()
	if l.session.interval > 0 {
		go func() {
			ticker := time.NewTicker(l.session.interval)
			defer ticker.Stop()
			l.watch(ticker.C)
		}()
	}
}

func (l *link) lose(cause error) { l.fail(transportError(CodeLinkLost, "the link was lost", cause)) }

// fail ends everything that is bound to l.
func (l *link) fail(err *Error) {
	l.session.lost(l, err)
	l.mu.Lock()
	if l.err != nil {
		l.mu.Unlock()
		return
	}
	l.err = err
	for _, x := range l.open {
		l.end(x, nil, err)
	}
	l.mu.Unlock()
	close(l.done)
	l.out.Close()
	_ = l.rwc.Close() // err says more
}

// watch counts ticks, not time: a suspended process gets one tick for its whole sleep.
func (l *link) watch(ticks <-chan time.Time) {
	silent := time.Duration(0)
	for {
		select {
		case <-ticks:
		case <-l.done:
			return
		}
		switch {
		case l.heard.Swap(false):
			silent = 0
		case silent >= l.session.timeout && silent > l.session.interval:
			l.lose(fmt.Errorf("no answer to a heartbeat in %v", silent))
			return
		default:
			silent += l.session.interval
			l.ping()
		}
	}
}

func (l *link) ping() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.solo, l.calm = "", false // unread pings may fill the socket
	l.out.Put(wire.Prompt, `{"_tag":"Ping"}`, "", "", nil, "\n")
}

// Read counts any byte as a sign of life, since a large frame may take long to arrive.
func (l *link) Read(p []byte) (int, error) {
	n, err := l.rwc.Read(p)
	l.heard.Store(true)
	return n, err
}

func (l *link) read() error {
	frames := wire.NewReader(l)
	var f wire.Frame
	for {
		err := frames.Next(&f)
		if err != nil {
			return err
		}
		switch f.Type {
		case wire.Exit:
			answer, err := parseExit(f.Body)
			l.mu.Lock()
			if x := l.open[string(f.ID)]; x != nil {
				l.calm = x.id == l.solo
				l.end(x, answer, err)
			}
			l.mu.Unlock()
		case wire.Chunk, wire.Bytes:
			if err := l.deliver(&f); err != nil {
				return err
			}
		case wire.Defect:
			return parseDefect(f.Body)
		}
	}
}

func (l *link) deliver(f *wire.Frame) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	x := l.open[string(f.ID)]
	if x == nil {
		return nil
	}
	c := newChunk(f, x.reuse)
	if x.queued += c.cost(); x.queued > l.session.window+2*MaxFrame {
		return errors.New("the server sent far more than was acknowledged")
	}
	if !x.stream {
		l.end(x, nil, builtin(CodeUnknownMember, "this member is a subscription, and cannot be called"))
		l.interrupt(x)
		return nil
	}
	x.chunks = append(x.chunks, c)
	nudge(x.wake)
	return nil
}

// end is called with the mutex held.
func (l *link) end(x *exchange, answer []byte, err error) {
	delete(l.open, x.id)
	if !x.stream {
		l.calls--
	}
	x.ended, x.answer, x.err = true, answer, err
	nudge(x.wake)
	if x.lone {
		loneAnswers.Offer(x, struct{}{})
	}
}

func (l *link) interrupt(x *exchange) {
	l.out.Put(wire.Prompt, `{"_tag":"Interrupt","requestId":`, x.id, "", nil, "}\n")
}

// request opens x. Each of headers is empty or starts with a comma.
func (l *link) request(ctx context.Context, x *exchange, tag string, payload []byte, headers string) error {
	own, _ := ctx.Value(outgoingKey{}).(string)
	tail := `,"headers":[]}` + "\n"
	if headers = l.session.headers + own + headers; headers != "" {
		tail = `,"headers":[` + headers[1:] + "]}\n"
	}
	if size := len(tag) + len(payload) + len(tail); size > wire.MaxValue {
		return builtin(CodeLimit, fmt.Sprintf("a request of %d bytes does not fit in a frame of 16 MiB; send it in pieces", size))
	}
	if err := l.out.Room(ctx); err != nil {
		return err
	}
	x.wake = make(chan struct{}, 1)
	l.mu.Lock()
	if l.err != nil {
		defer l.mu.Unlock()
		return l.err
	}
	pace := l.admit(x)
	l.middle = append(wire.Quote(append(l.middle[:0], `,"tag":`...), tag), `,"payload":`...)
	flush := l.out.Put(pace, `{"_tag":"Request","id":`, x.id, string(l.middle), payload, tail)
	l.mu.Unlock()
	if flush {
		l.out.Flush() // the socket is empty, so not even a frozen server makes this outlast ctx
	}
	return nil
}

// admit is called with the mutex held.
func (l *link) admit(x *exchange) (pace wire.Pace) {
	x.id = strconv.FormatUint(l.next, 10)
	l.next++
	crowded := l.calls > 0 || l.burst > 0
	if l.streak.extend(&answerTurns, !crowded && l.calm && l.socket && !x.stream) {
		pace, x.lone = wire.Lone, loneAnswers.Reserve(x)
	} else if crowded {
		pace = wire.Crowded
	}
	l.burst = max(l.calls, l.burst-1)
	l.solo, l.calm = "", false
	if !x.stream {
		if l.calls++; len(l.open) == 0 {
			l.solo = x.id
		}
	}
	l.open[x.id] = x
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
			for x.owed++; x.owed > 0 && !ended && !c.lazy; x.owed-- {
				l.out.Put(wire.Crowded, `{"_tag":"Ack","requestId":`, x.id, "", nil, "}\n")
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
