package diagnose

import (
	"slices"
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
