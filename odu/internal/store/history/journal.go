package history

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Reader folds a run's journal as it grows. It is not safe for concurrent use.
type Reader struct {
	*State
	catalog *Catalog
	offset  int64 // the end of the last line applied
}

// CatchUp applies every whole line, and syncs them, since their writer may not have yet.
func (r *Reader) CatchUp() error { return r.read(math.MaxInt64, true) }

// Advance applies the events up to seq, which their writer has synced.
func (r *Reader) Advance(seq int64) error { return r.read(seq, false) }

func (r *Reader) read(upTo int64, sync bool) error {
	if r.Seq >= upTo || r.Damage != "" {
		return nil
	}
	file, err := os.Open(r.catalog.path(r.Manifest.ID, journalFile))
	if errors.Is(err, os.ErrNotExist) {
		r.Damage = "its journal is missing"
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if sync && info.Size() > r.offset {
		_ = file.Sync() // a read-only disk cannot sync, and has nothing to lose
	}
	return r.fold(io.NewSectionReader(file, r.offset, max(0, info.Size()-r.offset)), upTo)
}

func (r *Reader) fold(journal io.Reader, upTo int64) error {
	lines := bufio.NewReader(journal)
	for r.Seq < upTo {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil // a torn last line was never told to anyone
		} else if err != nil {
			return err
		}
		var e run.Event
		if err := json.Unmarshal(line, &e); err != nil {
			r.Damage = fmt.Sprintf("line %d of its journal is not an event", r.Seq+1)
			return nil
		}
		if err := r.Apply(e); err != nil {
			r.Damage = fmt.Sprintf("its journal makes no sense at %.200s", err)
			return nil
		}
		r.offset += int64(len(line))
	}
	return nil
}

// Journal appends to a run. Its holder has the run's lock until Close. Only
// Sync may be called while another method runs.
type Journal struct {
	*Reader
	lock    *filelock.Lock
	file    *os.File
	pending []byte
	err     error
}

// Write opens the run for appending, given its lock. The journal shares the
// reader's state, and drops any torn last line.
func (r *Reader) Write(lock *filelock.Lock) (*Journal, error) {
	if err := r.CatchUp(); err != nil {
		return nil, err
	}
	if r.Damage != "" {
		return nil, fmt.Errorf("run %s is damaged: %s", r.Manifest.ID, r.Damage)
	}
	file, err := os.OpenFile(r.catalog.path(r.Manifest.ID, journalFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Size() != r.offset {
		if err := cmp.Or(err, file.Truncate(r.offset)); err != nil {
			file.Close()
			return nil, err
		}
	}
	return &Journal{Reader: r, lock: lock, file: file}, nil
}

// Lock is the run's lock.
func (j *Journal) Lock() *filelock.Lock { return j.lock }

// Add numbers an event and applies it. Flush writes it, and reports any error.
func (j *Journal) Add(e run.Event) {
	if j.err != nil {
		return
	}
	e.Seq, e.At = j.Seq+1, cmp.Or(e.At, time.Now().UnixMilli())
	line, err := json.Marshal(e, jsontext.AllowInvalidUTF8(true))
	j.err = cmp.Or(err, j.Apply(e))
	if j.err == nil {
		j.pending = append(append(j.pending, line...), '\n')
	}
}

// Flush writes what was added. After an error the journal takes no more.
func (j *Journal) Flush() error {
	if j.err == nil && len(j.pending) > 0 {
		_, j.err = j.file.Write(j.pending)
		j.offset += int64(len(j.pending))
		j.pending = j.pending[:0]
	}
	return j.err
}

// Sync makes what was flushed durable.
func (j *Journal) Sync() error { return j.file.Sync() }

// Close syncs the journal, stores the summary of a finished run and frees the lock.
func (j *Journal) Close() error {
	defer j.lock.Release()
	if err := errors.Join(j.Flush(), j.Sync(), j.file.Close()); err != nil {
		return err
	}
	j.summarise()
	return nil
}

// Recover finishes a run whose lock was found free, and frees the lock again.
// Unfinished nodes become lost. If that cannot be stored, the reader still
// says so, and the error asks for another try later.
func (r *Reader) Recover(lock *filelock.Lock) error {
	defer lock.Release()
	if err := r.CatchUp(); err != nil {
		return err
	}
	if r.Final() {
		r.summarise()
		return nil
	}
	lost := run.Event{Seq: r.Seq + 1, At: time.Now().UnixMilli(), Lost: &run.Lost{LogBytes: map[string]int64{}}}
	for _, n := range r.Nodes {
		if a := n.Latest(); !a.Status.Done() && a.StartedAt != nil {
			if info, err := os.Stat(r.LogPath(n, a.Attempt)); err == nil {
				lost.Lost.LogBytes[n.ID] = info.Size()
			}
		}
	}
	j, err := r.Write(lock)
	if err != nil {
		return errors.Join(err, r.Apply(lost))
	}
	j.Add(lost)
	return j.Close()
}

// LogPath is where an attempt's log is. An empty log has no file.
func (r *Reader) LogPath(n *Node, attempt int) string {
	return r.catalog.LogPath(run.LogKey{Run: r.Manifest.ID, Slug: n.Slug, Attempt: attempt})
}
