// Package mask keeps secrets out of logs: the values of secret-looking variables,
// for which [Secrets] states the rule, and tokens of well-known shapes.
package mask

import (
	"bytes"
	"io"

	"github.com/odu-ci/odu/odu/internal/sys/literal"
)

// Replacement stands in for a secret.
const Replacement = "***"

// NewWriter returns a writer that passes everything to w, with Replacement for
// each of secrets and each token of a well-known shape, however writes cut them. Only an
// unfinished line's last bytes are held back, and only while they could be part of a secret.
// Close writes those out, and does not close w. The writer is not safe for concurrent use.
func NewWriter(w io.Writer, secrets []string) io.WriteCloser {
	tokens := &tokenWriter{w: w}
	if len(secrets) == 0 {
		return tokens
	}
	m := &writer{w: tokens, set: literal.New(secrets, false)}
	for _, secret := range secrets {
		m.starting[secret[0]] = append(m.starting[secret[0]], []byte(secret))
		m.longest = max(m.longest, len(secret))
	}
	return newJoiner(m, secrets)
}

// String masks one whole text.
func String(text string, secrets []string) string {
	if text == "" {
		return ""
	}
	var out bytes.Buffer
	w := NewWriter(&out, secrets)
	_, _ = w.Write([]byte(text)) // a Buffer does not fail
	_ = w.Close()
	return out.String()
}

// writer masks known secrets.
type writer struct {
	w        io.WriteCloser
	set      *literal.Set
	starting [256][][]byte // secrets by first byte
	longest  int

	held    []byte
	covered int // how much of held the last Replacement already stands for
	out     []byte
}

func (m *writer) Write(p []byte) (int, error) {
	data := p
	if len(m.held) > 0 {
		m.held = append(m.held, p...)
		data = m.held
	}
	if err := m.emit(data, m.undecided(data)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (m *writer) Close() error {
	if err := m.emit(m.held, len(m.held)); err != nil {
		return err
	}
	return m.w.Close()
}

// undecided returns the index from which data could still grow into a secret.
func (m *writer) undecided(data []byte) int {
	for i := max(0, len(data)-m.longest+1); i < len(data); i++ {
		for _, secret := range m.starting[data[i]] {
			if len(secret) > len(data)-i && bytes.HasPrefix(secret, data[i:]) {
				return i
			}
		}
	}
	return len(data)
}

// emit writes data[:upTo], masked, and holds the rest. Secrets that overlap
// become one Replacement, so that no part of either shows.
func (m *writer) emit(data []byte, upTo int) (err error) {
	out, done := m.out[:0], m.covered
	for from := 0; from < upTo; {
		start, end := m.set.Index(data[from:])
		if start < 0 || from+start >= upTo {
			break
		}
		if from+start >= done {
			out = append(out, data[done:from+start]...)
			out = append(out, Replacement...)
		}
		done = max(done, from+end)
		from += start + 1
	}
	ready := data[min(done, upTo):upTo]
	if len(out) > 0 {
		m.out = append(out, ready...)
		ready = m.out
	}
	if len(ready) > 0 {
		_, err = m.w.Write(ready)
	}
	m.held = append(m.held[:0], data[upTo:]...)
	m.covered = max(0, done-upTo)
	return err
}
