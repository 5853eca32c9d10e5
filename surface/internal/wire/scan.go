package wire

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Space returns the offset of the first byte at or after i that is not JSON white space.
func Space(b []byte, i int) int {
	for i < len(b) && (b[i] == ' ' || b[i] == '\t' || b[i] == '\r' || b[i] == '\n') {
		i++
	}
	return i
}

// Skip finds the end of the JSON value that starts at b[i], and how deeply it
// nests. The end is negative if there is none. Skip only matches quotes and
// brackets: whoever decodes the value checks its syntax, so that is paid for once.
func Skip(b []byte, i int) (end, deepest int) {
	if i >= len(b) {
		return -1, 0
	}
	switch b[i] {
	case '"':
		return skipString(b, i), 0
	case '{', '[':
		for depth := 0; i < len(b); i++ {
			switch b[i] {
			case '"':
				i = skipString(b, i) - 1
				if i < 0 {
					return -1, deepest
				}
			case '{', '[':
				depth++
				deepest = max(deepest, depth)
			case '}', ']':
				depth--
				if depth == 0 {
					return i + 1, deepest
				}
			}
		}
		return -1, deepest
	}
	for end = i; end < len(b); end++ {
		if c := b[end]; c == ',' || c == '}' || c == ']' || c <= ' ' {
			break
		}
	}
	if end == i {
		return -1, 0
	}
	return end, 0
}

func skipString(b []byte, i int) int {
	// Most strings are names, which end before a call of IndexByte would pay.
	short := min(i+16, len(b))
	for i++; i < short && b[i] != '\\'; i++ {
		if b[i] == '"' {
			return i + 1
		}
	}
	for ; ; i++ {
		n := bytes.IndexByte(b[i:], '"')
		if n < 0 {
			return -1
		}
		i += n
		escaped := false
		for j := i - 1; b[j] == '\\'; j-- {
			escaped = !escaped
		}
		if !escaped {
			return i + 1
		}
	}
}

// Members calls visit with each name and value of the object b. It reports
// whether b is one object and every visit returned true.
func Members(b []byte, visit func(name, value []byte) bool) bool {
	return each(b, '{', '}', func(i int) int {
		if b[i] != '"' {
			return -1
		}
		end := skipString(b, i)
		if end < 0 {
			return -1
		}
		name, ok := Text(b[i:end])
		i = Space(b, end)
		if !ok || i == len(b) || b[i] != ':' {
			return -1
		}
		i = Space(b, i+1)
		end, _ = Skip(b, i)
		if end < 0 || !visit(name, b[i:end:end]) {
			return -1
		}
		return end
	})
}

// Elements is [Members] for an array.
func Elements(b []byte, visit func(value []byte) bool) bool {
	return each(b, '[', ']', func(i int) int {
		end, _ := Skip(b, i)
		if end < 0 || !visit(b[i:end:end]) {
			return -1
		}
		return end
	})
}

func each(b []byte, opening, closing byte, item func(start int) (end int)) bool {
	i := Space(b, 0)
	if i == len(b) || b[i] != opening {
		return false
	}
	i = Space(b, i+1)
	for first := true; i < len(b) && b[i] != closing; first = false {
		if !first {
			if b[i] != ',' {
				return false
			}
			i = Space(b, i+1)
			if i == len(b) {
				return false
			}
		}
		i = item(i)
		if i < 0 {
			return false
		}
		i = Space(b, i)
	}
	return i < len(b) && Space(b, i+1) == len(b)
}

// Text returns the content of the JSON string b, without a copy unless it has escapes.
func Text(b []byte) ([]byte, bool) {
	if len(b) < 2 || b[0] != '"' {
		return nil, false
	}
	if bytes.IndexByte(b, '\\') < 0 {
		return b[1 : len(b)-1], true
	}
	text, err := jsontext.AppendUnquote(nil, b)
	return text, err == nil
}

// Quote appends s as a JSON string, with invalid UTF-8 replaced.
func Quote(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // its only error reports that replacement
	return dst
}
