package reuse

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
)

// Log takes a copy of the node's masked output. It never fails: without the copy, the pass is only not recorded.
func (a *Attempt) Log() io.Writer { return &a.copy }

type logCopy struct {
	file  *os.File
	bytes int64
	sum   uint32
	err   error
}

func (c *logCopy) create(path string) {
	c.err = os.MkdirAll(filepath.Dir(path), 0o700)
	if c.err == nil {
		c.file, c.err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
}

func (c *logCopy) Write(p []byte) (int, error) {
	c.bytes += int64(len(p))
	if c.err == nil && c.bytes > records.MostBytes {
		c.err = fmt.Errorf("its log is longer than %s", humanize.IBytes(records.MostBytes))
	}
	if c.err == nil {
		c.sum = crc32.Update(c.sum, crc32.IEEETable, p)
		_, c.err = c.file.Write(p)
	}
	return len(p), nil
}

func (a *Attempt) logTellsOfInterruption() bool {
	log, err := os.Open(a.records.LogPath(a.id))
	if err != nil {
		return false
	}
	defer log.Close()
	const lastBytes = 64 << 10
	tail, _ := io.ReadAll(io.NewSectionReader(log, max(0, a.copy.bytes-lastBytes), lastBytes))
	return bytes.Contains(tail, []byte("nterrupted system call"))
}

// openLog opens a pass's log, if it is whole.
func openLog(path string, sum uint32) (*os.File, error) {
	log, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	check := crc32.NewIEEE()
	_, err = io.Copy(check, log)
	if err == nil && check.Sum32() != sum {
		err = fs.ErrInvalid
	}
	if err == nil {
		_, err = log.Seek(0, io.SeekStart)
	}
	if err != nil {
		log.Close()
		return nil, err
	}
	return log, nil
}
