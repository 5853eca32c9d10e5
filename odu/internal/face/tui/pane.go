package tui

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

// window is how much of a log is read at a time. A log of any size is seen
// through at most twice this.
const window = 128 << 10

// pane shows a part of one log. Its offsets count the log's bytes.
type pane struct {
	key           string
	width, height int
	follow        bool
	// diagnosed says that the pane has been taken to the node's diagnosis, which it is only once.
	diagnosed bool
	// top is the offset of the first line on the screen, unless it follows.
	top int64

	data  []byte
	start int64
	// lines holds the offset of each line in data.
	lines  []int64
	size   int64
	open   bool
	loaded bool
	cut    bool

	// asked numbers the read in flight, and stop ends it.
	asked int
	stop  func()
}

func (p *pane) resize(width, height int) { p.width, p.height = max(width, 1), max(height, 1) }

func (p *pane) end() int64 { return p.start + int64(len(p.data)) }

// take adds a page to the window, or starts a new window with it.
func (p *pane) take(page api.LogPage, more bool) {
	if !more {
		p.data, p.start = nil, page.Offset
	}
	p.data = append(p.data, page.Data...)
	if extra := len(p.data) - window; p.follow && extra > 0 {
		p.data = p.data[extra:]
		p.start += int64(extra)
	}
	p.size, p.open, p.loaded, p.cut = page.Size, page.Open, true, !page.Open && !page.Complete
	p.lines = p.lines[:0]
	at := p.start
	for line := range bytes.Lines(p.data) {
		p.lines = append(p.lines, at)
		at += int64(len(line))
	}
}

// rows wraps a line, marking what matches. A line takes one screen at most.
func (p *pane) rows(i int, mark *regexp.Regexp) []string {
	end := p.end()
	if i+1 < len(p.lines) {
		end = p.lines[i+1]
	}
	line := text.LogLine(p.data[p.lines[i]-p.start : end-p.start])
	if mark != nil {
		if plain := ansi.Strip(line); mark.MatchString(plain) {
			line = mark.ReplaceAllStringFunc(plain, text.Reverse.Of)
		}
	}
	line = ansi.Truncate(line, p.width*p.height, "…")
	return strings.Split(ansi.Hardwrap(line, p.width, true)+text.Reset, "\n")
}

// lastTop is the line at the top of the screen when the window's end is at its bottom.
func (p *pane) lastTop() int {
	i, room := len(p.lines), p.height
	for i > 0 {
		room -= len(p.rows(i-1, nil))
		if room < 0 {
			break
		}
		i--
	}
	return max(min(i, len(p.lines)-1), 0)
}

func (p *pane) topLine() int {
	if p.follow {
		return p.lastTop()
	}
	i, exact := slices.BinarySearch(p.lines, p.top)
	if !exact {
		i--
	}
	return max(min(i, p.lastTop()), 0)
}

func (p *pane) pause() {
	if len(p.lines) > 0 {
		p.top = p.lines[p.topLine()]
	}
	p.follow = false
}

// scroll moves by rows within the window, and reports whether it reached the
// window's first or last screen.
func (p *pane) scroll(rows int) (atEdge bool) {
	if len(p.lines) == 0 {
		return false
	}
	i, last := p.topLine(), p.lastTop()
	for left := rows; left > 0 && i < last; i++ {
		left -= len(p.rows(i, nil))
	}
	for left := -rows; left > 0 && i > 0; i-- {
		left -= len(p.rows(i-1, nil))
	}
	p.top, p.follow = p.lines[i], false
	return rows > 0 && i == last || rows < 0 && i == 0
}

func (p *pane) render(mark *regexp.Regexp) []string {
	var rows []string
	for i := p.topLine(); i < len(p.lines) && len(rows) < p.height; i++ {
		rows = append(rows, p.rows(i, mark)...)
	}
	if len(rows) > p.height {
		rows = rows[:p.height]
		rows[p.height-1] += text.Reset
	}
	return rows
}
