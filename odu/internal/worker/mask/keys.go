package mask

import (
	"bytes"
	"regexp"
	"sync"
)

const (
	// maxKeyLine bounds how much of a line is held back. In JSON a whole key is one line.
	maxKeyLine = 32 << 10
	// keyPreamble is how many lines may come before a key's body: the header's own, and a few fields.
	keyPreamble = 5
)

var keyPatterns = sync.OnceValue(func() (p struct{ body, lastLine *regexp.Regexp }) {
	// The backslash is that of a line break inside a string.
	p.body = regexp.MustCompile(`[A-Za-z0-9+/][A-Za-z0-9+/=\\]{39,}(?: [A-Za-z0-9+/=]{40,})*`)
	p.lastLine = regexp.MustCompile(`^(?:[A-Za-z0-9+/=]{4})+\r?$`)
	return p
})

// A privateKey follows the lines after a PEM header. It masks only what looks like the
// key's body, so that a message which merely quotes the header does not swallow the log.
type privateKey struct {
	lines  int
	inBody bool
	indent int // where the body starts in a line, after a prefix such as a time
}

// secretPart gives the bounds of the key within its next line, how much of the line it has read,
// and whether the key may go on.
func (k *privateKey) secretPart(line []byte) (start, end, read int, more bool) {
	k.lines++
	line, _, ended := bytes.Cut(line, []byte("-----END "))
	found := keyPatterns().body.FindIndex(line)
	switch {
	case found != nil && ended:
		return found[0], len(line), len(line), false
	case found != nil:
		k.inBody, k.indent = true, found[0]
		if len(candidates(line[found[1]:])) > 0 {
			return found[0], found[1], found[1], false // the key was cut short, and a token may follow
		}
		return found[0], found[1], len(line), true
	case k.inBody && k.indent < len(line) && keyPatterns().lastLine.Match(line[k.indent:]):
		return k.indent, len(bytes.TrimSuffix(line, []byte("\r"))), len(line), false
	case k.inBody || ended || k.lines > keyPreamble || len(candidates(line)) > 0:
		return 0, 0, 0, false
	}
	return 0, 0, len(line), true
}
