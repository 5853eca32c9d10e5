package surface

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// A link is the client's end of one connection. Its read loop never waits for
// a caller, so one slow reader holds up no other.
type link struct {
	session  *session
	rwc      io.ReadWriteCloser
	out      *wire.Writer
	contexts *callContexts
	heard    atomic.Bool                  // something has arrived since the last heartbeat
	accepted atomic.Pointer[versionClaim] // the last one that the server accepted
	done     chan struct{}

	mu     sync.Mutex
	next   uint64
	open   map[string]*exchange
	calls  int
	burst  int    // calls lately in flight together, whose callers are likely to call again at once
	middle []byte // room to build a request in
	err    *Error
}

func newLink(s *session, rwc io.ReadWriteCloser) *link {
	l := &link{session: s, rwc: rwc, out: wire.NewWriter(rwc), done: make(chan struct{}), open: map[string]*exchange{}}
	if memory, ok := rwc.(memoryLink); ok {
		l.contexts = memory.contexts
	}
	return l
}

// readAfterFailedWrite is how long a link whose write failed still reads what the server had sent.
const readAfterFailedWrite = time.Second

func (l *link) start() {
	go func() { l.lose(l.read()) }()
	go func() {
		if err := l.out.Run(); err != nil {
			l.session.lost(l, transportError(CodeLinkLost, "the link was lost", err))
			select {
			case <-l.done:
			case <-time.After(readAfterFailedWrite):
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

func (l *link) lose(cause error) {
	if refusal := withCode(cause, CodeUnauthenticated); refusal != nil {
		l.fail(refusal)
		return
	}
	l.fail(transportError(CodeLinkLost, "the link was lost", cause))
}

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
			l.out.Put(wire.Prompt, `{"_tag":"Ping"}`, "", "", nil, "\n")
		}
	}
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
			l.exit(&f)
		case wire.Chunk, wire.Bytes:
			if err := l.deliver(&f); err != nil {
				return err
			}
		case wire.Defect:
			return parseDefect(f.Body)
		case wire.Other, wire.Request, wire.Ack, wire.Interrupt, wire.Ping, wire.Pong:
			// A client has no use for these, beyond having heard something.
		}
	}
}

func (l *link) exit(f *wire.Frame) {
	answer, err := parseExit(f.Body)
	if refusal := withCode(err, CodeIncompatible); refusal != nil && refusal.framework {
		l.session.noteIncompatible(l, clientRefusal(refusal.Code, refusal.Message))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	x := l.open[string(f.ID)]
	if x == nil {
		return
	}
	if err == nil {
		l.noteAccepted(x)
	}
	l.end(x, answer, err)
}

func (l *link) deliver(f *wire.Frame) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	x := l.open[string(f.ID)]
	if x == nil {
		return nil
	}
	l.noteAccepted(x)
	c := newChunk(f, x.reuse)
	x.queued += c.cost()
	if x.queued > l.session.window+2*MaxFrame {
		return errors.New("the server sent far more than was acknowledged")
	}
	if !x.stream {
		l.end(x, nil, clientRefusal(CodeUnknownMember, "this member is a subscription, and cannot be called"))
		l.interrupt(x)
		return nil
	}
	x.chunks = append(x.chunks, c)
	wakeUp(x.wake)
	return nil
}
