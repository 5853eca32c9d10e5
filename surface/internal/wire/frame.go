// Package wire reads and writes the frames of a surface link: one JSON object
// a line, in the format of Effect RPC.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxFrame is the size of the largest frame.
const MaxFrame = 16 << 20

// MaxValue is the size of the largest value, which leaves room for its envelope.
const MaxValue = MaxFrame - 1<<10

const (
	maxID      = 128
	readBuffer = 4 << 10
	// busyBuffer is as far as a read buffer grows merely because reads fill it.
	busyBuffer = 512 << 10
)

// Faults of the peer, after which a link cannot go on.
var (
	ErrTooLarge  = errors.New("frame is larger than 16 MiB")
	ErrMalformed = errors.New("malformed frame")
)

// Type is what a frame says.
type Type uint8

// The frames. Bytes is a Chunk whose items follow its line unencoded.
const (
	Other Type = iota
	Request
	Ack
	Interrupt
	Ping
	Pong
	Chunk
	Bytes
	Exit
	Defect
)

// Frame is a parsed envelope. Its slices are good until the next read.
type Frame struct {
	Type    Type
	ID      []byte // as sent: a JSON number or string
	Tag     []byte
	Headers []byte
	Body    []byte // the payload, values, exit, defect or raw bytes
	Sizes   []int  // of the items in the Body of a Bytes frame
	Absent  bool   // this Chunk says that a collection has no such item
	Lazy    bool   // its Ack may wait for a Chunk that does not say so
}

// Reader splits a byte stream into frames. It is not safe for concurrent use.
type Reader struct {
	src        io.Reader
	buf        []byte
	start, end int
	filled     bool // the last read used all the room it had
	id         []byte
}

// NewReader reads frames from src.
func NewReader(src io.Reader) *Reader {
	return &Reader{src: src, buf: make([]byte, readBuffer)}
}

// Next reads one frame. It returns io.EOF only between frames.
func (r *Reader) Next(f *Frame) error {
	line, err := r.line()
	for err == nil && Space(line, 0) == len(line) {
		line, err = r.line()
	}
	if err != nil {
		return err
	}
	if !parse(line, f) {
		return fmt.Errorf("%w: %.60q", ErrMalformed, line)
	}
	if f.Type != Bytes {
		return nil
	}
	total := 0
	for _, n := range f.Sizes {
		total += n
		if n > MaxFrame || total > MaxFrame {
			return ErrTooLarge
		}
	}
	r.id = append(r.id[:0], f.ID...) // filling moves the line
	*f = Frame{Type: Bytes, ID: r.id, Sizes: f.Sizes}
	for r.end-r.start < total {
		if err := r.fill(); err != nil {
			return midFrame(err)
		}
	}
	f.Body = r.buf[r.start : r.start+total]
	r.start += total
	return nil
}

// midFrame says that the end of the input cut a frame short.
func midFrame(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *Reader) line() ([]byte, error) {
	for seen := 0; ; {
		if i := bytes.IndexByte(r.buf[r.start+seen:r.end], '\n'); i >= 0 {
			line := r.buf[r.start : r.start+seen+i]
			r.start += len(line) + 1
			return line, nil
		}
		seen = r.end - r.start
		if seen > MaxFrame {
			return nil, ErrTooLarge
		}
		if err := r.fill(); err != nil {
			if seen > 0 {
				err = midFrame(err)
			}
			return nil, err
		}
	}
}

func (r *Reader) fill() error {
	held, size := r.end-r.start, len(r.buf)
	switch {
	case held == size || r.filled && size < busyBuffer:
		size = min(2*size, MaxFrame+1)
	case held == 0 && size > busyBuffer:
		size = busyBuffer
	}
	buf := r.buf
	if size != len(buf) {
		buf = make([]byte, size)
	}
	if r.start > 0 || size != len(r.buf) {
		copy(buf, r.buf[r.start:r.end])
	}
	n, err := r.src.Read(buf[held:])
	r.buf, r.start, r.end = buf, 0, held+n
	r.filled = r.end == size
	if n > 0 {
		return nil // a reader repeats its error
	}
	return err
}

func parse(line []byte, f *Frame) bool {
	*f = Frame{}
	var kind []byte
	ok := Members(line, func(name, value []byte) (ok bool) {
		switch string(name) {
		case "_tag":
			kind, ok = Text(value)
			return ok
		case "tag":
			f.Tag, ok = Text(value)
			return ok
		case "id", "requestId":
			f.ID = value
		case "headers":
			f.Headers = value
		case "payload", "values", "exit", "defect":
			f.Body = value
		case "absent":
			f.Absent = string(value) == "true"
		case "lazy":
			f.Lazy = string(value) == "true"
		case "sizes":
			return Elements(value, func(size []byte) bool {
				n, err := strconv.Atoi(string(size))
				f.Sizes = append(f.Sizes, n)
				return err == nil && n >= 0
			})
		}
		return true
	})
	f.Type = typeOf(kind)
	switch f.Type {
	case Other, Ping, Pong, Defect:
		return ok && kind != nil
	case Request, Ack, Interrupt, Chunk, Bytes, Exit:
	}
	return ok && validID(f.ID)
}

func typeOf(kind []byte) Type {
	switch string(kind) {
	case "Request":
		return Request
	case "Ack":
		return Ack
	case "Interrupt":
		return Interrupt
	case "Ping":
		return Ping
	case "Pong":
		return Pong
	case "Chunk":
		return Chunk
	case "Bytes":
		return Bytes
	case "Exit":
		return Exit
	case "Defect":
		return Defect
	}
	return Other
}

// validID is strict because an id is echoed without being decoded.
func validID(id []byte) bool {
	if len(id) == 0 || len(id) > maxID {
		return false
	}
	for i, c := range id {
		if c < '0' || c > '9' || c == '0' && i == 0 && len(id) > 1 {
			v := jsontext.Value(id)
			return (v.Kind() == '"' || v.Kind() == '0') && v.IsValid()
		}
	}
	return true
}
