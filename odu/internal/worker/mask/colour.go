package mask

import (
	"bytes"
	"slices"
)

const (
	escapeByte = 0x1b
	// maxHeldCodes bounds the bytes of colour codes that are held back with the start of a secret.
	maxHeldCodes = 16 << 10
)

// A joiner moves the colour codes inside a secret, such as those of grep or of
// a test's diff, to its end. Else the writer would miss the secret, and whatever
// shows the log without colour would put it together again.
type joiner struct {
	*writer
	pairs   [256][256 / 64]uint64 // the bytes that follow each byte in some secret
	pending []byte
	text    []byte // pending without its codes
	codes   []code
}

// A code is the escape sequence from start to end of the data, which was taken out of text before index at.
type code struct{ at, start, end int }

func newJoiner(w *writer, secrets []string) *joiner {
	j := &joiner{writer: w}
	for _, secret := range secrets {
		for i := 1; i < len(secret); i++ {
			j.pairs[secret[i-1]][secret[i]/64] |= 1 << (secret[i] % 64)
		}
	}
	return j
}

func (j *joiner) Write(p []byte) (int, error) {
	data := p
	if len(j.pending) > 0 {
		j.pending = append(j.pending, p...)
		data = j.pending
	}
	upTo, suspect := j.harmless(data)
	if suspect {
		data, upTo = j.join(data, upTo)
	} else {
		upTo += j.undecided(data[upTo:])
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

// harmless passes over the codes that stand between two bytes which no secret has
// side by side, as nearly all do. suspect says that another code follows upTo.
func (j *joiner) harmless(data []byte) (upTo int, suspect bool) {
	for {
		n := bytes.IndexByte(data[upTo:], escapeByte)
		if n < 0 {
			return upTo, false
		}
		start := upTo + n
		end := codeEnd(data, start)
		for end < len(data) && data[end] == escapeByte {
			end = codeEnd(data, end)
		}
		if end == len(data) || start > 0 && j.pairs[data[start-1]][data[end]/64]&(1<<(data[end]%64)) != 0 {
			return upTo, true
		}
		upTo = end
	}
}

// codeEnd is where the code at start ends. One that data cuts short ends with it.
func codeEnd(data []byte, start int) int {
	end := start + 1
	if end == len(data) || data[end] != '[' {
		return end
	}
	for end++; end < len(data) && data[end] >= ' ' && data[end] < '@'; {
		end++
	}
	return min(end+1, len(data))
}

// join returns data with the secrets after passed whole, and the index from which it could still grow into one.
func (j *joiner) join(data []byte, passed int) (_ []byte, upTo int) {
	j.split(data, passed)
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
		joined := append(make([]byte, 0, len(data)), data[:passed]...)
		done := 0
		for _, c := range j.codes {
			joined = append(joined, j.text[done:c.at]...)
			joined = append(joined, data[c.start:c.end]...)
			done = c.at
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

// split sets text and codes from a part of data.
func (j *joiner) split(data []byte, from int) {
	text, codes := slices.Grow(j.text[:0], len(data)), j.codes[:0]
	for {
		n := bytes.IndexByte(data[from:], escapeByte)
		if n < 0 {
			j.text, j.codes = append(text, data[from:]...), codes
			return
		}
		start, end := from+n, codeEnd(data, from+n)
		text = append(text, data[from:start]...)
		codes = append(codes, code{len(text), start, end})
		from = end
	}
}
