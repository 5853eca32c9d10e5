package console

import (
	"log/slog"
	"sync"
	"time"
)

// outputPause is the shortest time between two stores of a running script's output.
const outputPause = 100 * time.Millisecond

// liveOutput stores what a script prints while it runs, so that watchers see it and a crash keeps it.
type liveOutput struct {
	console *Console

	mu      sync.Mutex
	record  record
	due     *time.Timer // set while some output waits to be stored
	stopped bool
}

func (o *liveOutput) print(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.record.Entry.Console = append(o.record.Entry.Console, line)
	if o.due == nil {
		o.due = time.AfterFunc(outputPause, o.store)
	}
}

func (o *liveOutput) store() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.due = nil
	if o.stopped {
		return
	}
	if err := o.console.journal.write(o.record); err != nil {
		slog.Error("cannot store a running script's output", "script", o.record.place(), "error", err)
	}
	o.console.watchers.tell(o.record.place())
}

// stop gives the record with all that was printed. Nothing is stored after it.
func (o *liveOutput) stop() record {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stopped = true
	return o.record
}
