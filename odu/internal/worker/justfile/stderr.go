package justfile

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

// stderr keeps the end of what a call of just writes to its standard error. It reads for as long as anything holds
// the pipe, since a server that a backtick left in the background would die of writing to a closed one.
type stderr struct {
	pipe  *os.File // the end that just gets
	ended chan struct{}

	mu   sync.Mutex
	tail []byte
}

// mostShown bounds the last words of just, in bytes.
const mostShown = 4096

func newStderr() (*stderr, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &stderr{pipe: writer, ended: make(chan struct{})}
	go func() {
		_, _ = io.Copy(s, reader) // Write cannot fail, and what could not be read is not shown
		_ = reader.Close()
		close(s.ended)
	}()
	return s, nil
}

func (s *stderr) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tail = append(s.tail, p...)
	s.tail = s.tail[max(0, len(s.tail)-2*mostShown):]
	return len(p), nil
}

// badDotenvLine is how just quotes an entry that it cannot parse, whose value is therefore known to nobody.
var badDotenvLine = regexp.MustCompile(`(?s)(Error parsing line: '[^=]*=).*(', error at line index)`)

// lastWords is for a just that has exited. It keeps whole lines only, since the half of a secret could not be masked.
func (s *stderr) lastWords() string {
	select {
	case <-s.ended:
	case <-time.After(time.Second): // something in the background holds the pipe
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	text := badDotenvLine.ReplaceAll(s.tail, []byte("${1}"+mask.Replacement+"${2}"))
	if len(text) > mostShown {
		_, text, _ = bytes.Cut(text[len(text)-mostShown:], []byte("\n"))
	}
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), "")
}
