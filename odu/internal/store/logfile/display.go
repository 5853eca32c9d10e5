package logfile

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = 0x1b

// StripEscapes returns data without terminal escape sequences, built in *buf,
// or data itself when it has none. No sequence reaches past a newline, so the
// lines stay the same. A move to the first column becomes a carriage return,
// which is what progress bars mean by it.
func StripEscapes(buf *[]byte, data []byte) []byte {
	i := bytes.IndexByte(data, escape)
	if i < 0 {
		return data
	}
	out := (*buf)[:0]
	for ; i >= 0; i = bytes.IndexByte(data, escape) {
		out = append(out, data[:i]...)
		end := i + 1 + sequenceLen(data[i+1:])
		switch string(data[i+1 : end]) {
		case "[G", "[0G", "[1G":
			out = append(out, '\r')
		}
		data = data[end:]
	}
	*buf = append(out, data...)
	return *buf
}

// sequenceLen measures what follows an escape byte, by ECMA-48.
func sequenceLen(b []byte) int {
	if len(b) == 0 {
		return 0
	}
	n, firstFinal := 0, byte('0')
	switch b[0] {
	case '[':
		n, firstFinal = 1, '@'
	case ']', 'P', 'X', '^', '_': // a string, such as a hyperlink's target
		for n = 1; n < len(b) && b[n] != escape && b[n] != '\n'; n++ {
			if b[n] == '\a' {
				return n + 1
			}
		}
		return n
	}
	for n < len(b) && b[n] >= ' ' && b[n] < firstFinal {
		n++
	}
	if n < len(b) && b[n] >= firstFinal && b[n] <= '~' {
		n++
	}
	return n
}

// LastFrame returns what is left on screen of a line, without its newline or
// escapes, that redraws itself with carriage returns.
func LastFrame(line []byte) []byte {
	for {
		if bytes.IndexByte(line, '\r') < 0 {
			return line
		}
		i := bytes.LastIndexByte(line, '\r')
		if i+1 < len(line) {
			return line[i+1:]
		}
		line = line[:i]
	}
}

// Text makes a frame safe to show: valid UTF-8 with no control character but tab.
func Text(frame []byte) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.IsControl(r) {
			return -1
		}
		return r
	}, string(frame))
}

// Clip is the Text of at most size bytes of frame, around frame[at]. An
// ellipsis stands for what was cut.
func Clip(frame []byte, at, size int) string {
	if len(frame) <= size {
		return Text(frame)
	}
	from := max(0, min(at-size/4, len(frame)-size))
	to := from + size
	var before, after string
	if from > 0 {
		before = "…"
		for from < to && from < at && !utf8.RuneStart(frame[from]) {
			from++
		}
	}
	if to < len(frame) {
		after = "…"
		to, _ = charAt(frame, to)
	}
	return before + Text(frame[from:max(from, to)]) + after
}
