package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

// ErrLost is in the error of whatever fails because the worker, or the link to it, is gone.
var ErrLost = errors.New("lost the worker")

// Link is the coordinator's connection to one worker. It is safe for
// concurrent use, and its owner must Close it.
type Link struct {
	client *surface.Client
	child  *child             // a worker on this machine, or nil
	back   io.ReadWriteCloser // where a remote worker calls its coordinator
	ctx    context.Context    // ends with the link; its cause says why
	// hangUp ends the worker's input, and returns once its recipes are dead, with its last words.
	hangUp  func() error
	closing atomic.Bool
	writers sync.RWMutex // shared while a lane log is open
}

// NewLink connects to a remote worker whose greeting has been read. Closing
// conn should end the worker's input, and wait for a while for it to exit.
func NewLink(conn io.ReadWriteCloser) *Link {
	// We wait longer than the worker does, so its recipes are dead by the time the lane moves.
	d := newDuplex(conn, maxSilence*3/2)
	l := &Link{back: d.back}
	l.connect(d.forth, func() error {
		_ = conn.Close() // it is given up either way
		return nil
	})
	return l
}

func (l *Link) remote() bool { return l.child == nil }

func (l *Link) connect(conn io.ReadWriteCloser, hangUp func() error) {
	var end context.CancelCauseFunc
	l.ctx, end = context.WithCancelCause(context.Background())
	l.hangUp = sync.OnceValue(hangUp)
	l.client = connectOnce(hangingUp{conn, l})
	go func() { end(fmt.Errorf("%w: %w", ErrLost, l.awaitEnd())) }()
}

// hangingUp lets a client that gives its connection up end the worker, without waiting for that.
type hangingUp struct {
	io.ReadWriteCloser
	link *Link
}

func (h hangingUp) Close() error {
	go h.link.hangUp() //nolint:errcheck // Link.Close reports it
	return h.ReadWriteCloser.Close()
}

// connectOnce makes a client of a connection that cannot be made again.
func connectOnce(conn io.ReadWriteCloser) *surface.Client {
	var dialled atomic.Bool
	client := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) {
		if dialled.Swap(true) {
			return nil, surface.Permanent(errors.New("the link has ended"))
		}
		return conn, nil
	}, surface.Window(2<<20))
	_ = client.Connect(context.Background()) // the first dial cannot fail
	return client
}

// awaitEnd returns why the link has ended, once it has.
func (l *Link) awaitEnd() error {
	var cause error
	for status := range l.client.WatchStatus(context.Background()) {
		cause = status.Err
		if status.State == surface.Disconnected {
			break
		}
	}
	if !l.remote() { // it may be writing logs until it is gone
		if lastWords := l.hangUp(); lastWords != nil {
			cause = lastWords
		}
	}
	if l.closing.Load() || cause == nil {
		return errors.New("the link was closed")
	}
	return cause
}

// wake resumes a local worker that was suspended, and so could not hear that it is to stop.
func (l *Link) wake() {
	if !l.remote() {
		l.child.resume()
	}
}

// Client calls the worker's surface.
func (l *Link) Client() *surface.Client { return l.client }

// Done is closed when the link has ended.
func (l *Link) Done() <-chan struct{} { return l.ctx.Done() }

// Err says why the link has ended, or is nil.
func (l *Link) Err() error { return context.Cause(l.ctx) }

// Close ends the worker. It returns once a local worker's recipes are dead and
// its workspace is free, even if the worker was killed. Calls in flight fail.
func (l *Link) Close() error {
	l.closing.Store(true)
	l.wake()
	_ = l.client.Close() // hangUp says more
	err := l.hangUp()
	<-l.ctx.Done()
	l.writers.Lock()
	defer l.writers.Unlock()
	return err
}

// explain turns the failure of a call into what a person should read.
func (l *Link) explain(err error) error {
	if refusal, ok := errors.AsType[*api.Refusal](err); ok {
		return refusal
	}
	if surface.IsTransport(err) {
		_ = l.client.Close() // a worker that interrupts a call is ending
		<-l.ctx.Done()
	}
	if lost := l.Err(); err != nil && lost != nil {
		return lost
	}
	return inOwnWords(err)
}

// inOwnWords undoes [plainly].
func inOwnWords(err error) error {
	if e, ok := errors.AsType[*surface.Error](err); ok {
		return errors.New(e.Message)
	}
	return err
}
