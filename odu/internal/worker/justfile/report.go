package justfile

import (
	"bytes"
	"io"
	"os"
	"slices"
	"sync"
)

// report is the private file to which a lane's nodes append their secrets. It is safe for concurrent use.
type report struct {
	mu      sync.Mutex
	file    *os.File // nil until a task has something to report
	read    int64
	entries []string
}

// start opens the file, which exists and is empty.
func (r *report) start(path string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.file, err = os.OpenFile(path, os.O_RDWR, 0)
	return err
}

// all gives NAME=VALUE for each line so far. It wipes the lines that it has read from the disk.
func (r *report) all() ([]string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		return r.entries, nil
	}
	info, err := r.file.Stat()
	if err != nil || info.Size() == r.read {
		return r.entries, err
	}
	fresh, err := io.ReadAll(io.NewSectionReader(r.file, r.read, info.Size()-r.read))
	if err != nil {
		return r.entries, err
	}
	fresh = fresh[:bytes.LastIndexByte(fresh, '\n')+1] // the rest is still being written
	for line := range bytes.Lines(fresh) {
		name, value := readEcho(string(line))
		if entry := name + "=" + value; !slices.Contains(r.entries, entry) {
			r.entries = append(r.entries, entry)
		}
	}
	clear(fresh)
	_, err = r.file.WriteAt(fresh, r.read)
	r.read += int64(len(fresh))
	return r.entries, err
}

func (r *report) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		return nil
	}
	err := r.file.Close()
	r.file = nil
	return err
}
