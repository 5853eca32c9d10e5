package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surface"
)

// maxSilence is how long a remote worker goes on without a word from its
// coordinator. The coordinator waits half as long again before it gives up, so
// the recipes are dead by the time the lane moves.
const maxSilence = 20 * time.Second

// ErrLost is in the error of whatever fails because the worker, or the link to it, is gone.
var ErrLost = errors.New("lost the worker")

// Link is the coordinator's connection to one worker. It is safe for
// concurrent use, and its owner must Close it.
type Link struct {
	client *surface.Client
	remote bool
	locks  *net.UnixConn   // to a local worker
	ctx    context.Context // ends with the link; its cause says why
	end    context.CancelCauseFunc
	// gone returns once the worker has ended its recipes, with its last words.
	gone func() error
	// wake resumes a local worker that was suspended, and so could not hear that it is to stop.
	wake    func()
	closing atomic.Bool
	writers sync.RWMutex // shared while a lane log is open
}

// Start starts a worker on this machine. self is the odu binary, and env the
// worker's own environment: recipes get that of the lane's Spec.
func Start(self string, env environ.Env) (_ *Link, err error) {
	locks, theirs, err := filelock.Channel()
	if err != nil {
		return nil, err
	}
	defer func() {
		if theirs.Close(); err != nil {
			locks.Close()
		}
	}()
	cmd := exec.Command(self, "__worker", "--local")
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", env, []*os.File{theirs}
	// Its own session has no terminal, and is spared by signals to ours.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		input.Close()
		return nil, err
	}
	defer stdout.Close()
	conn := surface.Pipes(output, input)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("start the worker: %w", err)
	}
	// The guardian shares the worker's standard error, so its end says that the recipes are dead.
	lastWords := make(chan []byte, 1)
	go func() {
		said, _ := io.ReadAll(io.LimitReader(stderr, 4096)) // a panic names its cause first
		_, _ = io.Copy(io.Discard, stderr)
		lastWords <- said
	}()
	link := connect(conn, false, func(asked bool) error {
		locks.Close()
		said := <-lastWords
		if asked && len(said) == 0 {
			go cmd.Wait() //nolint:errcheck // no verdict need wait while the kernel frees its memory
			return nil
		}
		if err := cmd.Wait(); err != nil {
			return errors.New(strings.TrimSpace(text(err.Error() + "\n" + string(said))))
		}
		return nil
	})
	link.wake = func() { _ = cmd.Process.Signal(syscall.SIGCONT) } // it may have exited
	link.locks = locks
	return link, nil
}

// Share has a local worker hold the run's lock for as long as it can write to the run's logs.
func (l *Link) Share(runLock *filelock.Lock) error { return filelock.Send(l.locks, runLock) }

// NewLink connects to a remote worker whose greeting has been read. Closing
// conn should end the worker's input, and wait for a while for it to exit.
func NewLink(conn io.ReadWriteCloser) *Link { return newRemote(conn, maxSilence) }

func newRemote(conn io.ReadWriteCloser, silence time.Duration) *Link {
	l := connect(conn, true, func(bool) error { return nil }, surface.Heartbeat(silence/2, silence), surface.Window(1<<20))
	go func() {
		tick := time.NewTicker(silence / 4)
		defer tick.Stop()
		for {
			_, _ = stayAlive.Call(l.ctx, l.client, promise{silence.Milliseconds()}) // the heartbeat judges the link
			select {
			case <-tick.C:
			case <-l.ctx.Done():
				return
			}
		}
	}()
	return l
}

// onceConn lets the client and the link both close a connection.
type onceConn struct {
	io.ReadWriter
	close func() error
}

func (c onceConn) Close() error { return c.close() }

func connect(conn io.ReadWriteCloser, remote bool, wait func(asked bool) error, opts ...surface.ClientOption) *Link {
	closeConn := sync.OnceValue(conn.Close)
	l := &Link{remote: remote, wake: func() {}}
	l.gone = sync.OnceValue(func() error {
		_ = closeConn() // it is given up either way
		return wait(l.closing.Load())
	})
	l.ctx, l.end = context.WithCancelCause(context.Background())
	var dialled atomic.Bool
	l.client = surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) {
		if dialled.Swap(true) {
			return nil, surface.Permanent(errors.New("the link has ended"))
		}
		return onceConn{conn, func() error { go closeConn(); return nil }}, nil //nolint:errcheck // gone waits for it
	}, opts...)
	_ = l.client.Connect(l.ctx) // the first dial cannot fail
	go func() {
		var cause error
		for status := range l.client.WatchStatus(l.ctx) {
			if cause = status.Err; status.State == surface.Disconnected {
				break
			}
		}
		// A local worker may be writing logs until it is gone.
		if !remote {
			if words := l.gone(); words != nil {
				cause = words
			}
		}
		if l.closing.Load() || cause == nil {
			cause = errors.New("the link was closed")
		}
		l.end(fmt.Errorf("%w: %w", ErrLost, cause))
	}()
	return l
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
	_ = l.client.Close() // gone says more
	err := l.gone()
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
	if e, ok := errors.AsType[*surface.Error](err); ok {
		return errors.New(e.Message)
	}
	return err
}
