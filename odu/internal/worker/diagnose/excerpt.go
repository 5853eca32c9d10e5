package diagnose

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

const (
	// leastShare is the smallest part of an excerpt that says anything about a report.
	leastShare = 300
	// maxLeadIn is the most lines shown of what came before a report's focus.
	maxLeadIn = 15
	gap       = "…"
	separator = "\n\n"
)

// leastTail is how much of the excerpt is kept for the log's last lines. A
// report may be one that the recipe expected, so the way the log ends always shows.
func (r rank) leastTail() int {
	if r == sure {
		return MaxExcerpt / 8
	}
	return MaxExcerpt * 3 / 8
}

// diagnosis shares the excerpt among the findings, most to the first. The room
// that is left goes to those of the log's last lines that they have not shown.
func (fs *findings) diagnosis(places *placer, end tail) Diagnosis {
	if len(fs.kept) == 0 {
		return end.diagnosis()
	}
	first := fs.kept[0]
	d := Diagnosis{Source: api.FromReporter, Line: first.lines[0].number, TestsTotal: fs.total}
	d.Truncated = fs.total > len(fs.kept)
	reserved := min(first.rank.leastTail(), end.size())
	room := MaxExcerpt - reserved - len(api.ExcerptTailMark)
	var parts []string
	shown := map[int64]bool{}
	// What was running at a timeout is never left out.
	timeout := end.timeout()
	for _, l := range timeout {
		shown[l.number] = true
	}
	if timeout != nil {
		room -= len(joinLines(timeout)) + len(separator)
	}
	for i, f := range fs.kept {
		d.Tests = append(d.Tests, f.FailedTest)
		if room < leastShare {
			d.Truncated = true
			continue
		}
		const mostSharing = 4
		share := room / min(len(fs.kept)-i, mostSharing)
		if i == 0 {
			share = max(share, room/2)
		}
		lines, whole := f.fit(places, max(share, leastShare)-len(separator))
		d.Truncated = d.Truncated || !whole
		for _, l := range lines {
			shown[l.number] = true
		}
		for _, number := range f.foreign {
			shown[number] = true
		}
		text := joinLines(lines)
		parts = append(parts, text)
		room -= len(text) + len(separator)
	}
	if timeout != nil {
		parts = append(parts, joinLines(timeout))
	}
	if rest := end.without(shown, room+reserved); rest != "" {
		parts = append(parts, api.ExcerptTailMark+rest)
	}
	d.Excerpt = strings.Join(parts, separator)
	return d
}

// fit returns the report in size bytes: its first line, and then as much as
// fits around its focus.
func (f *finding) fit(places *placer, size int) (shown []line, whole bool) {
	size -= 2 * len(gap+"\n")
	clipped := func(i int) line {
		l := f.lines[i]
		l.text = places.relative(l.text)
		if len(l.text) >= size/2 {
			l.text = logfile.Clip([]byte(l.text), 0, size/2-len(gap)-1)
		}
		return l
	}
	room := size - len(clipped(0).text)
	// afford takes the room for line i, if there is such a line and it fits.
	afford := func(i int) bool {
		if i < 1 || i >= len(f.lines) || len(clipped(i).text) >= room {
			return false
		}
		room -= len(clipped(i).text) + 1
		return true
	}
	// The lines from up to end are shown: the focus, what led to it, what follows, and then earlier ones.
	from := min(max(1, f.focus), len(f.lines))
	end := from
	if afford(end) {
		end++
	}
	if afford(from - 1) {
		from--
	}
	for afford(end) {
		end++
	}
	for f.focus-from < maxLeadIn && afford(from-1) {
		from--
	}

	shown = []line{clipped(0)}
	if from > 1 {
		shown = append(shown, line{text: gap})
	}
	for i := from; i < end; i++ {
		shown = append(shown, clipped(i))
	}
	if end < len(f.lines) {
		shown = append(shown, line{text: gap})
	}
	return shown, from <= 1 && end == len(f.lines)
}

// without returns, in size bytes, the last lines that have not been shown.
func (t tail) without(shown map[int64]bool, size int) string {
	var kept []line
	skipped := false
	for _, l := range slices.Backward(t.lines) {
		if shown[l.number] || blank(l.text) {
			skipped = skipped || shown[l.number]
			continue
		}
		needed := []line{l}
		if skipped && len(kept) > 0 {
			needed = []line{{text: api.ExcerptReportMark}, l}
		}
		size -= len(joinLines(needed)) + 1
		if size < 0 {
			break
		}
		kept = append(kept, needed...)
		skipped = false
	}
	slices.Reverse(kept)
	return joinLines(kept)
}

func joinLines(lines []line) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	return strings.Join(texts, "\n")
}
