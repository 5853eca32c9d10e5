package venue

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surfacedaemon"
)

// A post is something that one process occupies: a slot, a place in a queue, a
// row of the job budget. The lock on its file says that it is occupied. The
// socket beside it is its bell: whoever is connected hears the occupant ring,
// and hears it leave or die. A wait for a lock could do neither the first nor
// be given up.
type post struct {
	lock *filelock.Lock
	bell net.Listener

	mu        sync.Mutex
	listeners map[net.Conn]chan struct{} // nil once left
}

func bellPath(path string) (string, error) {
	return surfacedaemon.SocketPath(filepath.Dir(path), filepath.Base(path)+".sock")
}

// tryPost occupies the post at path, or returns nil if someone else does.
func tryPost(path string) (*post, error) {
	lock, err := filelock.Try(path)
	if errors.Is(err, filelock.ErrHeld) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	socket, err := bellPath(path)
	p := &post{lock: lock, listeners: map[net.Conn]chan struct{}{}}
	if err == nil {
		_ = os.Remove(socket) // a dead occupant's; if it stays, Listen says so
		p.bell, err = net.Listen("unix", socket)
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	go p.accept()
	return p, nil
}

func (p *post) accept() {
	for {
		conn, err := p.bell.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors
			time.Sleep(lookAgain)
			continue
		}
		// One ring at once covers any that it missed while it waited to be accepted.
		rings := make(chan struct{}, 1)
		signal(rings)
		p.mu.Lock()
		if p.listeners == nil {
			_ = conn.Close()
		} else {
			p.listeners[conn] = rings
			go p.ringFor(conn, rings)
		}
		p.mu.Unlock()
	}
}

// ringFor has a goroutine to itself so that a stopped listener delays no other.
func (p *post) ringFor(conn net.Conn, rings chan struct{}) {
	defer conn.Close()
	for range rings {
		if _, err := conn.Write([]byte{0}); err != nil {
			break
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.listeners, conn)
}

// ring tells the watchers to look again.
func (p *post) ring() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, rings := range p.listeners {
		signal(rings)
	}
}

// leave frees the post and wakes its watchers. It may be called on nil, and again.
func (p *post) leave() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.bell.Close() // unlinks the socket, so it comes while the post is still ours
	p.lock.Release()
	for conn, rings := range p.listeners {
		close(rings)
		_ = conn.Close()
	}
	p.listeners = nil
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// lookAgain is the pause when a post is locked and has no bell, which lasts
// for the instant in which its occupant comes or goes.
const lookAgain = 20 * time.Millisecond

// A watcher listens to other processes' posts. Watch first, then look: any
// later change then arrives on changed.
type watcher struct {
	changed chan struct{}

	mu    sync.Mutex
	bells map[string]net.Conn
}

func newWatcher() *watcher {
	return &watcher{changed: make(chan struct{}, 1), bells: map[string]net.Conn{}}
}

// watch reports whether a process, running or stopped, is at the post's bell.
func (w *watcher) watch(path string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bells[path] != nil {
		return true
	}
	socket, err := bellPath(path)
	var conn net.Conn
	if err == nil {
		conn, err = net.Dial("unix", socket)
	}
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return false
	} else if err != nil { // cannot tell, and only proof counts as absence
		w.soon()
		return true
	}
	w.bells[path] = conn
	go func() {
		defer conn.Close()
		var rings [64]byte
		for err == nil {
			if _, err = conn.Read(rings[:]); err != nil {
				w.mu.Lock()
				delete(w.bells, path)
				w.mu.Unlock()
			}
			signal(w.changed)
		}
	}()
	return true
}

// watchLocked watches a post whose lock was just found held.
func (w *watcher) watchLocked(path string) {
	if !w.watch(path) {
		w.soon()
	}
}

func (w *watcher) soon() { time.AfterFunc(lookAgain, func() { signal(w.changed) }) }

func (w *watcher) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.bells {
		_ = conn.Close()
	}
}
