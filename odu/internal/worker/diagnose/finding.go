package diagnose

import (
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

const (
	maxName = 160
	// leastShare is the smallest part of an excerpt that says anything about a report.
	leastShare = 300
	// maxLeadIn is the most lines shown of what came before a report's focus.
	maxLeadIn = 15
	gap       = "…"
)

// A finding is one failing test or one diagnostic, with the lines that report it.
type finding struct {
	api.FailedTest
	rank rank
	// hint is the folder or package that File may be relative to.
	hint  string
	lines []line
	// focus indexes the line that matters most, after the first.
	focus int
	// through is the last log line that the report covers.
	through int64
}

var fileAndLine = lazy(`((?:file://)?[^\s:()"']+\.\w+)(?:\?[\w=&.]+)?:(\d+)`)

// locate sets f's place from the first two groups of p in text, if they name a
// line of the checkout.
func (f *finding) locate(places *placer, p pattern, text string) bool {
	// The workspace's own path may have spaces, which no pattern expects.
	m := p.match(places.relative(text))
	if m == nil {
		return false
	}
	if whole := places.Workspace + "/" + m[1]; places.Workspace != "" && strings.Contains(text, whole) {
		m[1] = whole
	}
	_, known := places.place(m[1], f.hint)
	if known {
		f.File = m[1]
		f.Line, _ = strconv.Atoi(m[2])
	}
	return known
}

// locateFirst gives a finding without a place the first line of the checkout that its report names.
func (f *finding) locateFirst(places *placer) {
	for _, l := range f.lines {
		if f.File != "" || f.locate(places, fileAndLine, l.text) {
			return
		}
	}
}

// findings keeps the first MaxTests and counts the rest.
type findings struct {
	kept  []*finding
	total int
	seen  map[api.FailedTest]bool
}

// add puts f's place in terms of the checkout, and ignores a repeat.
func (fs *findings) add(f *finding, places *placer) {
	f.Name = logfile.Clip([]byte(places.relative(strings.TrimSpace(f.Name))), 0, maxName)
	if f.File != "" {
		f.File, _ = places.place(f.File, f.hint)
		f.File = logfile.Clip([]byte(f.File), 0, maxLine)
	}
	if fs.seen[f.FailedTest] || len(f.lines) == 0 {
		return
	}
	if fs.seen == nil {
		fs.seen = map[api.FailedTest]bool{}
	}
	fs.seen[f.FailedTest] = true
	if fs.total++; len(fs.kept) < MaxTests {
		fs.kept = append(fs.kept, f)
	}
}

// diagnosis shares the excerpt among the findings, most to the first, and ends
// it with those lines of the log's end that come after them.
func (fs *findings) diagnosis(places *placer, end Diagnosis) Diagnosis {
	d := Diagnosis{Source: api.FromReporter, Line: fs.kept[0].lines[0].number, TestsTotal: fs.total, Truncated: fs.total > len(fs.kept)}
	const separator = "\n\n"
	const ending = api.ExcerptTailMark
	room := MaxExcerpt - len(end.Excerpt) - len(ending)
	var parts []string
	var shown int64
	for i, f := range fs.kept {
		d.Tests = append(d.Tests, f.FailedTest)
		if room < leastShare {
			d.Truncated = true
			continue
		}
		share := room / (min(len(fs.kept), i+4) - i)
		if i == 0 {
			share = max(share, room/2)
		}
		text, whole := f.fit(places, max(share, leastShare)-len(separator))
		parts, room, shown = append(parts, text), room-len(text)-len(separator), max(shown, f.through)
		d.Truncated = d.Truncated || !whole
	}
	last := strings.Split(end.Excerpt, "\n")
	if last = last[min(int64(len(last)), max(0, shown+1-end.Line)):]; end.Excerpt != "" && len(last) > 0 {
		parts = append(parts, ending+places.relative(strings.TrimLeft(strings.Join(last, "\n"), "\n")))
	}
	d.Excerpt = strings.Join(parts, separator)
	return d
}

// fit returns the report in size bytes: its first line, and then as much as
// fits around its focus.
func (f *finding) fit(places *placer, size int) (text string, whole bool) {
	size -= 2 * len(gap+"\n")
	show := func(i, size int) string {
		text := places.relative(f.lines[i].text)
		if len(text) > size {
			text = logfile.Clip([]byte(text), 0, size-len(gap))
		}
		return text
	}
	title := show(0, size/2)
	room := size - len(title)
	var body []string
	from := min(max(1, f.focus), len(f.lines))
	to := from
	grow := func(i int) bool {
		text := show(i, size/2-1)
		if len(text)+1 > room {
			return false
		}
		room -= len(text) + 1
		body = slices.Insert(body, max(0, i-from), text)
		from, to = min(from, i), max(to, i+1)
		return true
	}
	for to < len(f.lines) && grow(to) {
		if to == f.focus+1 && from > 1 {
			grow(from - 1) // what led to it
		}
	}
	for i := from - 1; i > 0; i-- {
		if f.focus-i > maxLeadIn || !grow(i) {
			body = slices.Insert(body, 0, gap)
			break
		}
	}
	if to < len(f.lines) {
		body = append(body, gap)
	}
	return strings.Join(slices.Insert(body, 0, title), "\n"), from <= 1 && to == len(f.lines)
}
