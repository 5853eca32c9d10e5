// Package text words runs for people at a terminal, and keeps what recipes
// print from controlling it. The plain output and the dashboard share it.
package text

import (
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Filter passes on text, line ends, tabs and, if asked, colour. It drops every
// other escape sequence and control character, also when one is split between
// writes. It is for one goroutine at a time.
type Filter struct {
	w       io.Writer
	parser  *ansi.Parser
	handler ansi.Handler
	out     []byte
}

// NewFilter returns a Filter that writes to w.
func NewFilter(w io.Writer, colour bool) *Filter {
	f := &Filter{w: w, parser: new(ansi.Parser)}
	f.parser.SetParamsSize(32)
	f.parser.SetDataSize(1) // the content of a title or a clipboard sequence is not wanted
	f.handler = ansi.Handler{
		Print: func(r rune) {
			if !unicode.IsControl(r) {
				f.out = utf8.AppendRune(f.out, r)
			}
		},
		Execute: func(b byte) {
			if b == '\t' || b == '\r' {
				f.out = append(f.out, b)
			}
		},
	}
	if colour {
		f.handler.HandleCsi = f.style
	}
	f.parser.SetHandler(f.handler)
	return f
}

func (f *Filter) style(cmd ansi.Cmd, params ansi.Params) {
	if cmd != 'm' {
		return
	}
	f.out = append(f.out, "\x1b["...)
	params.ForEach(-1, func(i, param int, sub bool) {
		if param >= 0 {
			f.out = strconv.AppendInt(f.out, int64(param), 10)
		}
		if sub {
			f.out = append(f.out, ':')
		} else if i < len(params)-1 {
			f.out = append(f.out, ';')
		}
	})
	f.out = append(f.out, 'm')
}

func (f *Filter) Write(p []byte) (int, error) {
	f.out = f.out[:0]
	for _, b := range p {
		if b == '\n' { // a sequence that never ends hides only its own line
			f.parser.Reset()
			f.out = append(f.out, b)
		} else {
			f.parser.Advance(b)
		}
	}
	if _, err := f.w.Write(f.out); err != nil {
		return 0, err
	}
	return len(p), nil
}

// LogLine gives one line of a log as a terminal would leave it: with its
// colours, and only the last frame of a progress bar.
func LogLine(line []byte) string {
	var b strings.Builder
	_, _ = NewFilter(&b, true).Write(line) // a Builder does not fail
	rest, shown := strings.TrimSuffix(b.String(), "\n"), ""
	for rest != "" && ansi.Strip(shown) == "" {
		at := strings.LastIndexByte(rest, '\r')
		rest, shown = rest[:max(at, 0)], rest[at+1:]
	}
	return strings.ReplaceAll(shown, "\t", "    ")
}

// Inline makes a name or a message from elsewhere fit within one line.
func Inline(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}
