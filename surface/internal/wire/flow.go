package wire

import (
	"context"
	"strconv"
)

const (
	backlogSize = 256 << 10 // what one stream may hold unsent
	chunkCost   = 128       // charged to the window for each chunk, so that tiny ones are bounded too
	stateChunks = 8         // how many stale states a slow reader may have to go through
	lazyChunks  = stateChunks / 2
)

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
	return f.until(ctx, func() bool { return f.items == 0 && f.windowOpen() && len(f.unacked) < stateChunks })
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

func (f *Flow) windowOpen() bool { return f.inFlight == 0 || f.inFlight < f.window }

func (f *Flow) schedule() {
	if f.items > 0 && !f.queued && f.windowOpen() {
		f.queued = true
		f.w.crowded = true
		f.w.ready = append(f.w.ready, f)
		f.w.wakeRun()
	}
}

// emit moves the backlog, as one frame, to the writer's queue.
func (f *Flow) emit() {
	f.queued = false
	if f.stopped {
		return
	}
	w := f.w
	w.begin(len(f.backlog))
	before := len(w.buf)
	if f.raw {
		w.buf = f.appendBytesFrame(w.buf)
		w.binary = true
	} else {
		w.buf = f.appendChunkFrame(w.buf)
	}
	cost := len(w.buf) - before + chunkCost
	f.unacked = append(f.unacked, cost)
	f.inFlight += cost
	f.backlog, f.sizes, f.items = f.backlog[:0], f.sizes[:0], 0
	if cap(f.backlog) > 2*backlogSize {
		f.backlog = nil
	}
	f.moved.Fire()
}

func (f *Flow) appendBytesFrame(b []byte) []byte {
	b = append(b, `{"_tag":"Bytes","requestId":`...)
	b = append(b, f.id...)
	b = append(b, `,"sizes":[`...)
	for i, size := range f.sizes {
		if i > 0 {
			b = append(b, ',')
		}
		b = strconv.AppendInt(b, int64(size), 10)
	}
	b = append(b, "]}\n"...)
	return append(b, f.backlog...)
}

func (f *Flow) appendChunkFrame(b []byte) []byte {
	b = append(b, `{"_tag":"Chunk","requestId":`...)
	b = append(b, f.id...)
	b = append(b, `,"values":[`...)
	if f.absent {
		return append(b, `null],"absent":true}`+"\n"...)
	}
	b = append(b, f.backlog...)
	// While less than half the window is in use, the Ack of this chunk may share a write with later ones.
	inUse := f.inFlight + len(f.backlog) + maxID + 2*chunkCost
	if len(f.unacked) < lazyChunks && 2*inUse < f.window {
		return append(b, `],"lazy":true}`+"\n"...)
	}
	return append(b, "]}\n"...)
}
