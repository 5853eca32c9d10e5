package wire

import (
	"context"
	"io"
	"runtime"
	"sync"
)

const (
	batchSize   = 512 << 10 // a Write stops at the first frame boundary past this
	replyBudget = 64 << 10  // what the read loop may queue while the peer does not read
)

// A Pace says what else a link is doing when a frame is put.
type Pace uint8

// The paces.
const (
	Prompt  Pace = iota
	Crowded      // more frames are likely to follow at once
)

// Signal wakes every waiter at once. Its owner's mutex guards it.
type Signal struct{ ch chan struct{} }

// Next returns a channel that the next Fire closes.
func (s *Signal) Next() <-chan struct{} {
	if s.ch == nil {
		s.ch = make(chan struct{})
	}
	return s.ch
}

// Fire wakes the waiters.
func (s *Signal) Fire() {
	if s.ch != nil {
		close(s.ch)
		s.ch = nil
	}
}

// Writer gathers the frames of many goroutines into few writes, each of whole
// frames. It is safe for concurrent use.
type Writer struct {
	dst  io.Writer
	wake chan struct{}

	mu      sync.Mutex
	buf     []byte
	cuts    []int   // frame boundaries in buf at which to start a new Write
	binary  bool    // buf holds a Bytes frame
	replies int     // what the read loop has queued since the last write, in bytes
	ready   []*Flow // streams with items to send
	room    Signal
	crowded bool
	closed  bool
}

// NewWriter writes to dst once Run is called.
func NewWriter(dst io.Writer) *Writer {
	return &Writer{dst: dst, wake: make(chan struct{}, 1)}
}

// Run writes until a write fails, or until Close and all before it is written.
func (w *Writer) Run() error {
	defer w.Close()
	var buf []byte
	var cuts []int
	for range w.wake {
		w.mu.Lock()
		if w.crowded {
			// Others are about to queue frames; letting them saves a system call each.
			w.crowded = false
			w.mu.Unlock()
			runtime.Gosched()
			w.mu.Lock()
		}
		w.collect()
		// Swap the buffers, so that others can queue frames during the write.
		buf, w.buf = w.buf, buf[:0]
		cuts, w.cuts = append(w.cuts, len(buf)), cuts[:0]
		binary, closed := w.binary, w.closed
		w.binary, w.replies = false, 0
		w.room.Fire()
		w.mu.Unlock()

		if err := w.write(buf, cuts, binary); err != nil || closed {
			return err
		}
		if cap(buf) > 4*batchSize {
			buf = nil
		}
	}
	return nil
}

func (w *Writer) write(buf []byte, cuts []int, binary bool) error {
	write := w.dst.Write
	if b, ok := w.dst.(interface{ WriteBinary([]byte) (int, error) }); ok && binary {
		write = b.WriteBinary
	}
	start := 0
	for _, end := range cuts {
		if end > start {
			if _, err := write(buf[start:end]); err != nil {
				return err
			}
		}
		start = end
	}
	return nil
}

// Close makes Run return after what is queued. Later frames are dropped.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.room.Fire()
	w.wakeRun()
}

func (w *Writer) wakeRun() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// begin notes a frame boundary before a frame of about size bytes.
func (w *Writer) begin(size int) {
	last := 0
	if n := len(w.cuts); n > 0 {
		last = w.cuts[n-1]
	}
	if len(w.buf)-last+size > 2*batchSize {
		w.cuts = append(w.cuts, len(w.buf))
	}
}

// Put queues the frame head+id+middle+body+tail without waiting.
func (w *Writer) Put(pace Pace, head, id, middle string, body []byte, tail string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.begin(len(middle) + len(body) + len(tail))
	w.buf = append(w.buf, head...)
	w.buf = append(w.buf, id...)
	w.buf = append(w.buf, middle...)
	w.buf = append(w.buf, body...)
	w.buf = append(w.buf, tail...)
	w.crowded = w.crowded || pace == Crowded
	w.wakeRun()
}

// Room waits until the queue is short, or the writer is closed.
func (w *Writer) Room(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.buf) >= batchSize && !w.closed {
		if err := w.wait(ctx, &w.room); err != nil {
			return err
		}
	}
	return nil
}

// ReplyRoom is Room for a read loop, which must go on reading behind a long
// queue and stops only for a peer that asks and asks without reading.
func (w *Writer) ReplyRoom() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.replies += chunkCost
	for w.replies > replyBudget && !w.closed {
		_ = w.wait(context.Background(), &w.room) // that context never ends
	}
}

func (w *Writer) wait(ctx context.Context, s *Signal) error {
	next := s.Next()
	w.mu.Unlock()
	defer w.mu.Lock()
	select {
	case <-next:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// collect turns the backlog of each ready stream into one chunk.
func (w *Writer) collect() {
	n := 0
	for ; n < len(w.ready) && len(w.buf) < batchSize; n++ {
		w.ready[n].emit()
	}
	rest := copy(w.ready, w.ready[n:])
	clear(w.ready[rest:])
	w.ready = w.ready[:rest]
	if rest > 0 {
		w.wakeRun()
	}
}
