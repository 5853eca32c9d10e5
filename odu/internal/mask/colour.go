package mask

import (
	"bytes"
	"slices"
)

const (
	escape = 0x1b
	// maxHeldCodes bounds the bytes of colour codes that are held back with the start of a secret.
	maxHeldCodes = 16 << 10
)

// A joiner moves the colour codes inside a secret, such as those of grep or of
// a test's diff, to its end. Else the writer would miss the secret, and whatever
// shows the log without colour would put it together again.
type joiner struct {
	*writer
	pending []byte
	text    []byte // pending without its codes
	codes   []code
}

// A code is the escape sequence from start to end of the data, which was taken out of text before index at.
type code struct{ at, start, end int }

func (j *joiner) Write(p []byte) (int, error) {
	data := p
	if len(j.pending) > 0 {
		j.pending = append(j.pending, p...)
		data = j.pending
	}
	var upTo int
	if bytes.IndexByte(data, escape) < 0 {
		upTo = j.undecided(data)
	} else {
		data, upTo = j.join(data)
	}
	if len(data)-upTo > j.longest+maxHeldCodes {
		upTo = len(data)
	}
	if _, err := j.writer.Write(data[:upTo]); err != nil {
		return 0, err
	}
	j.pending = append(j.pending[:0], data[upTo:]...)
	return len(p), nil
}

func (j *joiner) Close() error {
	if _, err := j.writer.Write(j.pending); err != nil {
		return err
	}
	return j.writer.Close()
}

// join returns data with its secrets whole, and the index from which it could still grow into one.
func (j *joiner) join(data []byte) (_ []byte, upTo int) {
	j.split(data)
	moved := false
	for from := 0; ; {
		start, end := j.set.Index(j.text[from:])
		if start < 0 {
			break
		}
		start, end = from+start, from+end
		i, _ := slices.BinarySearchFunc(j.codes, start+1, func(c code, at int) int { return c.at - at })
		for ; i < len(j.codes) && j.codes[i].at < end; i++ {
			j.codes[i].at, moved = end, true
		}
		from = start + 1
	}
	if moved {
		joined, done := make([]byte, 0, len(data)), 0
		for _, c := range j.codes {
			joined, done = append(append(joined, j.text[done:c.at]...), data[c.start:c.end]...), c.at
		}
		data = append(joined, j.text[done:]...)
	}
	open := j.undecided(j.text)
	upTo = len(data) - (len(j.text) - open)
	for i := len(j.codes) - 1; i >= 0 && j.codes[i].at > open; i-- {
		upTo -= j.codes[i].end - j.codes[i].start
	}
	return data, upTo
}

// split sets text and codes. A code that data cuts short counts as one.
func (j *joiner) split(data []byte) {
	text, codes := slices.Grow(j.text[:0], len(data)), j.codes[:0]
	for from := 0; ; {
		n := bytes.IndexByte(data[from:], escape)
		if n < 0 {
			j.text, j.codes = append(text, data[from:]...), codes
			return
		}
		start, end := from+n, from+n+1
		if end < len(data) && data[end] == '[' {
			for end++; end < len(data) && data[end] >= ' ' && data[end] < '@'; {
				end++
			}
			end = min(end+1, len(data))
		}
		text = append(text, data[from:start]...)
		codes, from = append(codes, code{len(text), start, end}), end
	}
}
