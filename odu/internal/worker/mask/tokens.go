package mask

import (
	"bytes"
	"io"
	"strings"
)

// A tokenWriter masks tokens of the well-known shapes, and private keys.
//
// The start of a prefix is never held back, or a prompt that ends in "g" would lose that letter
// for a while. So if a write ends inside a prefix, those bytes show before the Replacement.
type tokenWriter struct {
	w    io.Writer
	held []byte
	sent int // how much of held has been written already, and is kept only to be looked at
	key  *privateKey
	out  []byte
}

func (t *tokenWriter) Write(p []byte) (int, error) {
	data := p
	if len(t.held) > 0 {
		t.held = append(t.held, p...)
		data = t.held
	}
	if err := t.emit(data, false); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (t *tokenWriter) Close() error { return t.emit(t.held, true) }

// A pass is one reading of some data. All of it before done is in out, masked, or was written earlier.
type pass struct {
	data, out []byte
	done      int
	last      bool // no more data will come
}

// replace masks data from start to end, as far as that is not out already.
func (p *pass) replace(start, end int, with []byte) {
	p.out = append(p.out, p.data[p.done:max(start, p.done)]...)
	p.out = append(p.out, with...)
	p.done = end
}

func (t *tokenWriter) emit(data []byte, last bool) error {
	p := pass{data: data, out: t.out[:0], done: t.sent, last: last}
	keep, decided := t.scan(&p)
	upTo := max(keep, p.done)
	if decided {
		upTo = len(data)
	}
	ready := data[p.done:upTo]
	if len(p.out) > 0 {
		t.out = append(p.out, ready...)
		ready = t.out
	}
	var err error
	if len(ready) > 0 {
		_, err = t.w.Write(ready)
	}
	t.held = append(t.held[:0], data[keep:]...)
	t.sent = upTo - keep
	return err
}

// scan masks what it can, and says from where the data must be seen again. Unless decided, that part may be secret.
func (t *tokenWriter) scan(p *pass) (keep int, decided bool) {
	from := t.maskKey(p, 0)
	for _, c := range candidates(p.data) {
		if t.key != nil {
			break
		}
		if c.start < from {
			continue
		}
		start := c.start + len(c.prefix)
		end, length, codes := readBody(p.data, start, c.shape)
		switch {
		case end == len(p.data) && end-start < maxToken && !p.last:
			return c.start, false
		case c.shape == pemHeader:
			if bytes.Contains(p.data[start:end], []byte("PRIVATE KEY")) {
				t.key = &privateKey{}
				from = t.maskKey(p, end)
			}
		case length >= c.min && length <= c.max:
			p.replace(c.start, end, append([]byte(Replacement), codes...))
			from = end
		}
	}
	if t.key != nil {
		return from, false
	}
	return len(p.data) - unfinishedPrefix(p.data[from:]), true
}

// readBody reads a token's body, through any colour codes, such as those with which grep marks the prefix.
func readBody(data []byte, start int, s shape) (end, length int, codes []byte) {
	for end = start; end < len(data) && end-start < maxToken; {
		switch {
		case data[end] == escapeByte:
			next := codeEnd(data, end)
			codes = append(codes, data[end:next]...)
			end = next
		case strings.IndexByte(s.body, data[end]) >= 0:
			end++
			length++
		default:
			return end, length, codes
		}
	}
	return end, length, codes
}

// maskKey masks whole lines for as long as they belong to a private key, and returns where it stopped.
func (t *tokenWriter) maskKey(p *pass, from int) int {
	for t.key != nil && from < len(p.data) {
		line, _, whole := bytes.Cut(p.data[from:], []byte("\n"))
		if !whole && len(line) < maxKeyLine && !p.last {
			break
		}
		start, end, read, more := t.key.secretPart(line)
		if start < end {
			p.replace(from+start, from+end, []byte(Replacement))
		}
		from += read
		if !more {
			t.key = nil
		} else if whole {
			from++
		}
	}
	return from
}
