// Package logfile writes, pages and searches the raw bytes of an attempt's log.
//
// Offsets count raw bytes from 0, and lines are counted from 1 by newlines. A
// log that nothing was written to has no file, and reads as empty.
package logfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

const (
	// MaxBytes is how much of a log's head is kept.
	MaxBytes = 1 << 30
	// TailBytes is how much of its end is kept beyond that.
	TailBytes = 1 << 20

	writebackStep = 8 << 20
)

// ErrSealed is the answer to a write after Seal.
var ErrSealed = errors.New("the log is sealed")

// Sealed describes a log that will never change again.
type Sealed struct {
	Bytes    int64 `json:"bytes"`
	Complete bool  `json:"complete"`
}

// A Writer appends to one log. It does not buffer, so readers see each write at
// once. Its owner must call Seal. It is safe for concurrent use.
type Writer struct {
	path       string
	head, tail int64

	mu      sync.Mutex
	file    *os.File
	folders []string // whose entries changed when the file was made
	size    int64
	beyond  int64  // bytes received after the head was full
	last    []byte // the newest of those
	err     error  // the first failure; nothing is written after it
	sealed  bool

	flushed  int64 // how far writeback has been asked for
	flushing sync.Mutex
}

// Create returns a writer for path. The file (0600) and its folders (0700) are
// made at the first byte, so an empty log costs nothing.
func Create(path string) *Writer {
	return &Writer{path: path, head: MaxBytes, tail: TailBytes}
}

// Write appends p. Past MaxBytes it only remembers the last TailBytes for Seal.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sealed {
		return 0, ErrSealed
	}
	fits := min(int64(len(p)), w.head-w.size)
	n := w.append(p[:fits])
	if w.err != nil {
		return n, w.err
	}
	w.rememberEnd(p[fits:])
	w.flushEarly()
	return len(p), nil
}

// rememberEnd keeps the newest of the bytes that the head has no room for.
func (w *Writer) rememberEnd(p []byte) {
	w.beyond += int64(len(p))
	w.last = append(w.last, p...)
	// Dropping old bytes means copying, so it waits until there are many.
	if extra := int64(len(w.last)) - w.tail; extra > w.tail {
		w.last = append(w.last[:0], w.last[extra:]...)
	}
}

// flushEarly has the disk work while the recipe does, which leaves Seal little to wait for.
func (w *Writer) flushEarly() {
	from, n := w.flushed, w.size-w.flushed
	if n < writebackStep {
		return
	}
	idle := w.flushing.TryLock()
	if !idle {
		return
	}
	w.flushed = w.size
	go func() {
		defer w.flushing.Unlock()
		startWriteback(w.file, from, n)
	}()
}

func (w *Writer) append(p []byte) (n int) {
	if len(p) == 0 {
		return 0
	}
	if w.file == nil && w.err == nil {
		w.err = w.open()
	}
	if w.err != nil {
		return 0
	}
	n, w.err = w.file.Write(p)
	w.size += int64(n)
	return n
}

func (w *Writer) open() error {
	for dir := filepath.Dir(w.path); ; dir = filepath.Dir(dir) {
		w.folders = append(w.folders, dir)
		_, err := os.Stat(dir)
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			break
		}
	}
	err := os.MkdirAll(w.folders[0], 0o700)
	if err == nil {
		w.file, err = os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	return err
}

// Seal ends the log and makes it durable. The result says what was kept, also
// beside an error. Later calls give the same answer.
func (w *Writer) Seal() (Sealed, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	dropped := w.beyond - w.tail
	if !w.sealed {
		w.sealed = true
		if dropped > 0 {
			w.append(fmt.Appendf(nil, "\n[odu: the log passed its size limit; %d bytes are left out here]\n", dropped))
			w.last = w.last[int64(len(w.last))-w.tail:]
		}
		w.append(w.last)
		w.last = nil
		if w.file != nil {
			w.err = errors.Join(w.err, w.sync())
		}
	}
	return Sealed{Bytes: w.size, Complete: dropped <= 0 && w.err == nil}, w.err
}

func (w *Writer) sync() error {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	if err := errors.Join(w.file.Sync(), w.file.Close()); err != nil {
		return err
	}
	for _, folder := range w.folders {
		dir, err := os.Open(folder)
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}
