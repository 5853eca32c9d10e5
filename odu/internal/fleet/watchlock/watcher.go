package watchlock

import (
	"errors"
	"net"
	"sync"
	"syscall"
	"time"
)

// lookAgain is the pause when a lock is held and has no socket, which lasts
// for the instant in which its holder takes or releases it.
const lookAgain = 20 * time.Millisecond

// A Watcher follows other holders' locks. Watch first, then look: any later
// change then arrives on Changed. It is safe for concurrent use.
type Watcher struct {
	changed chan struct{}

	mu    sync.Mutex
	conns map[string]net.Conn // by the lock's path
}

// NewWatcher watches nothing yet. The caller must Close it.
func NewWatcher() *Watcher {
	return &Watcher{changed: make(chan struct{}, 1), conns: map[string]net.Conn{}}
}

// Changed gets a value when it is time to look again.
func (w *Watcher) Changed() <-chan struct{} { return w.changed }

// Watch follows a lock, and reports whether a process, running or suspended, has it.
// It takes no lock itself, so it never makes a free one look taken.
func (w *Watcher) Watch(path string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conns[path] != nil {
		return true
	}
	socket, err := socketPath(path)
	var conn net.Conn
	if err == nil {
		conn, err = net.Dial("unix", socket)
	}
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return false
	} else if err != nil { // only proof counts as absence
		w.WakeAfter(lookAgain)
		return true
	}
	w.conns[path] = conn
	go w.listen(path, conn)
	return true
}

func (w *Watcher) listen(path string, conn net.Conn) {
	var notices [64]byte
	for {
		if _, err := conn.Read(notices[:]); err != nil {
			break
		}
		signal(w.changed)
	}
	_ = conn.Close()
	w.mu.Lock()
	delete(w.conns, path)
	w.mu.Unlock()
	signal(w.changed)
}

// WatchHeld follows a lock that was just found to be held.
func (w *Watcher) WatchHeld(path string) {
	if !w.Watch(path) {
		w.WakeAfter(lookAgain)
	}
}

// WakeAfter reports a change after a pause.
func (w *Watcher) WakeAfter(pause time.Duration) { time.AfterFunc(pause, func() { signal(w.changed) }) }

// Close stops watching.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.conns {
		_ = conn.Close()
	}
}
