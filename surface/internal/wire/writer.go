package wire

import (
	"context"
	"io"
	"runtime"
	"strconv"
	"sync"
)

const (
	batchSize   = 512 << 10 // a Write stops at the first frame boundary past this
	backlogSize = 256 << 10 // what one stream may hold unsent
	replyBudget = 64 << 10  // what the read loop may queue while the peer does not read
	chunkCost   = 128       // charged to the window for each chunk, so that tiny ones are bounded too
	stateChunks = 8         // how many stale states a slow reader may have to go through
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
	cuts    []int // frame boundaries in buf at which to start a new Write
	binary  bool  // buf holds a Bytes frame
	replies int
	ready   []*Flow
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
	w.kick()
}

func (w *Writer) kick() {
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

// Put queues the frame head+id+middle+body+tail without waiting. Crowded says
// that more frames are likely to follow at once.
func (w *Writer) Put(crowded bool, head, id, middle string, body []byte, tail string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.begin(len(middle) + len(body) + len(tail))
	w.buf = append(append(append(w.buf, head...), id...), middle...)
	w.buf = append(append(w.buf, body...), tail...)
	w.crowded = w.crowded || crowded
	w.kick()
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
	for w.replies += chunkCost; w.replies > replyBudget && !w.closed; {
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
	if w.ready = w.ready[:rest]; rest > 0 {
		w.kick()
	}
}

// Flow is the sending side of one stream. Items gather while the reader has
// not acknowledged enough, and leave together. It is safe for concurrent use.
type Flow struct {
	w      *Writer
	id     string
	window int // in bytes; 0 allows one chunk at a time
	raw    bool

	backlog  []byte
	sizes    []int
	items    int
	absent   bool
	unacked  []int
	inFlight int
	queued   bool
	stopped  bool
	moved    Signal
}

// Flow starts a stream for the request id. With raw, items are bytes rather than JSON.
func (w *Writer) Flow(id string, window int, raw bool) *Flow {
	return &Flow{w: w, id: id, window: window, raw: raw}
}

// until waits, with the lock held, for ok.
func (f *Flow) until(ctx context.Context, ok func() bool) error {
	for !f.stopped {
		if ok() {
			return nil
		}
		if err := f.w.wait(ctx, &f.moved); err != nil {
			return err
		}
	}
	return context.Canceled
}

// Send copies one item to the backlog, waiting while that is full. A nil item
// of a JSON stream says "absent".
func (f *Flow) Send(ctx context.Context, item []byte) error {
	f.w.mu.Lock()
	defer f.w.mu.Unlock()
	absent := item == nil && !f.raw
	err := f.until(ctx, func() bool {
		return f.items == 0 || !absent && !f.absent && len(f.backlog)+8*len(f.sizes)+len(item) <= backlogSize
	})
	if err != nil {
		return err
	}
	switch {
	case f.raw:
		f.sizes = append(f.sizes, len(item))
	case f.items > 0:
		f.backlog = append(f.backlog, ',')
	}
	f.backlog = append(f.backlog, item...)
	f.absent = absent
	f.items++
	f.schedule()
	return nil
}

// Ready waits until an item would leave at once. A sender of states calls it
// before it picks the latest one.
func (f *Flow) Ready(ctx context.Context) error {
	f.w.mu.Lock()
	defer f.w.mu.Unlock()
	return f.until(ctx, func() bool { return f.items == 0 && f.open() && len(f.unacked) < stateChunks })
}

// Drain waits until the backlog is on its way.
func (f *Flow) Drain(ctx context.Context) error {
	f.w.mu.Lock()
	defer f.w.mu.Unlock()
	return f.until(ctx, func() bool { return f.items == 0 })
}

// Ack frees the oldest chunk's share of the window.
func (f *Flow) Ack() {
	f.w.mu.Lock()
	defer f.w.mu.Unlock()
	if len(f.unacked) > 0 {
		f.inFlight -= f.unacked[0]
		f.unacked = f.unacked[1:]
		f.schedule()
		f.moved.Fire()
	}
}

// Stop drops the backlog and fails every later Send.
func (f *Flow) Stop() {
	f.w.mu.Lock()
	defer f.w.mu.Unlock()
	f.stopped = true
	f.moved.Fire()
}

func (f *Flow) open() bool { return f.inFlight == 0 || f.inFlight < f.window }

func (f *Flow) schedule() {
	if f.items > 0 && !f.queued && f.open() {
		f.queued = true
		f.w.crowded = true
		f.w.ready = append(f.w.ready, f)
		f.w.kick()
	}
}

func (f *Flow) emit() {
	if f.queued = false; f.stopped {
		return
	}
	w := f.w
	w.begin(len(f.backlog))
	b := w.buf
	if f.raw {
		b = append(append(append(b, `{"_tag":"Bytes","requestId":`...), f.id...), `,"sizes":[`...)
		for _, n := range f.sizes {
			b = append(strconv.AppendInt(b, int64(n), 10), ',')
		}
		b = append(append(b[:len(b)-1], "]}\n"...), f.backlog...)
		w.binary = true
	} else {
		b = append(append(append(b, `{"_tag":"Chunk","requestId":`...), f.id...), `,"values":[`...)
		if f.absent {
			b = append(b, "null],\"absent\":true}\n"...)
		} else {
			b = append(append(b, f.backlog...), "]}\n"...)
		}
	}
	cost := len(b) - len(w.buf) + chunkCost
	w.buf = b
	f.unacked = append(f.unacked, cost)
	f.inFlight += cost
	f.backlog, f.sizes, f.items = f.backlog[:0], f.sizes[:0], 0
	if cap(f.backlog) > 2*backlogSize {
		f.backlog = nil
	}
	f.moved.Fire()
}
