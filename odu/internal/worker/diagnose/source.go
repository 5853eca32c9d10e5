package diagnose

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

const (
	// snippetReach is how many lines are shown on each side of a place.
	snippetReach   = 3
	maxSnippetLine = 160
)

// source gives the lines of one of the tested files, or nil.
func (p *placer) source(file string) []string {
	if p.Read == nil || !slices.Contains(p.named(file), file) {
		return nil
	}
	if lines, read := p.sources[file]; read {
		return lines
	}
	if p.sources == nil {
		p.sources = map[string][]string{}
	}
	var lines []string
	for text := range strings.Lines(p.Read(file)) {
		lines = append(lines, strings.TrimRight(text, "\r\n"))
	}
	p.sources[file] = lines
	return lines
}

// farColumn is past the end of most lines. Only such a column is worth a look at the source.
const farColumn = 200

// doubtLine handles a place whose column its line does not have. It is in a rewritten copy of the file, such as
// one that counts coverage, so its line means nothing. The one line that quotes the test's name takes its place.
func (p *placer) doubtLine(f *finding) {
	column := f.column()
	if column < farColumn {
		return
	}
	source := p.source(f.File)
	if source == nil || f.Line <= len(source) && column <= len(source[f.Line-1])+farColumn/2 {
		return
	}
	namesTest := func(text string) bool {
		return strings.Contains(text, `'`+f.Name+`'`) || strings.Contains(text, `"`+f.Name+`"`)
	}
	f.Line = slices.IndexFunc(source, namesTest) + 1
	if f.Name == "" || slices.ContainsFunc(source[f.Line:], namesTest) {
		f.Line = 0
	}
}

// column is the number that follows f's place in its report, or 0.
func (f *finding) column() int {
	place := path.Base(f.File) + ":" + strconv.Itoa(f.Line) + ":"
	for _, l := range f.lines {
		if _, rest, found := strings.Cut(l.text, place); found && f.Line > 0 {
			digits := strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789"))
			column, _ := strconv.Atoi(digits) // none is 0
			return column
		}
	}
	return 0
}

// snippet gives the source around the first place of tests, or nil.
func (p *placer) snippet(tests []api.FailedTest) *api.Snippet {
	first := slices.IndexFunc(tests, func(test api.FailedTest) bool { return test.File != "" })
	if first < 0 || tests[first].Line < 1 {
		return nil
	}
	place := tests[first]
	source := p.source(place.File)
	if place.Line > len(source) {
		return nil
	}
	s := &api.Snippet{File: place.File, Line: place.Line, FirstLine: max(1, place.Line-snippetReach)}
	for _, text := range source[s.FirstLine-1 : min(len(source), place.Line+snippetReach)] {
		s.Lines = append(s.Lines, logfile.Clip([]byte(Plain([]byte(text))), 0, maxSnippetLine))
	}
	return s
}
