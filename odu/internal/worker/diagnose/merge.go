package diagnose

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

// addReport adds what a JUnit report knows beyond the log. It takes nothing
// away: a report may lack a suite that did not load, or a failure's detail.
func (fs *findings) addReport(report *Report, places *placer) {
	if report == nil {
		return
	}
	fromLog := fs.kept
	unmatched := slices.Clone(fromLog)
	var exact, rough []*finding
	for _, c := range report.Cases {
		f, isExact := c.finding(places)
		twin := c.twinIn(unmatched, f)
		switch {
		case twin >= 0:
			unmatched[twin].learn(f)
			unmatched = slices.Delete(unmatched, twin, twin+1)
		case isExact:
			exact = append(exact, f)
		default:
			rough = append(rough, f)
		}
	}
	// A failing test with its line is surer than a stack trace or a guess.
	all := slices.Concat(exact, fromLog, rough)
	if len(fromLog) > 0 && fromLog[0].rank == sure {
		all = slices.Concat(fromLog, exact, rough)
	}
	total := fs.total
	*fs = findings{}
	for _, f := range all {
		fs.add(f, places)
	}
	fs.total = max(fs.total, total, report.Total)
}

// twinIn returns the index of the log's finding for the same test as c, whose finding is f, or -1.
func (c Case) twinIn(fromLog []*finding, f *finding) int {
	samePlace := func(other *finding) bool { return f.Line > 0 && other.File == f.File && other.Line == f.Line }
	if i := slices.IndexFunc(fromLog, samePlace); i >= 0 {
		return i
	}
	name := wordsOf(c.Name)
	return slices.IndexFunc(fromLog, func(other *finding) bool {
		return !blank(name) && strings.Contains(wordsOf(other.Name), name)
	})
}

var betweenWords = lazy(`[^\pL\pN_]+`)

// wordsOf makes names comparable, which a runner joins differently in its log and its report.
func wordsOf(name string) string { return betweenWords().ReplaceAllString(" "+name+" ", " ") }

// learn adds what another finding of the same failure has and f lacks.
func (f *finding) learn(other *finding) {
	if f.File == "" || f.Line == 0 && other.Line > 0 {
		f.File, f.Line = other.File, other.Line
	}
	if f.rank > summary {
		f.Name = other.Name
	}
	for _, l := range other.lines[1:] {
		if !f.says(strings.TrimSpace(l.text)) {
			f.lines = append(f.lines, l)
		}
	}
}

// finding also reports whether its place is the line that failed, rather than where the test starts.
func (c Case) finding(places *placer) (f *finding, exact bool) {
	f = &finding{hint: strings.ReplaceAll(c.Class, ".", "/")}
	f.Name = c.Name
	if c.Class != "" && !strings.Contains(c.Name, c.Class) {
		f.Name = c.Class + " " + c.Name
	}
	// The output counts when the failure's own text is as bare as CTest's.
	text := c.Text
	if !strings.Contains(text, "\n") {
		text += "\n" + c.Output
	}
	w := &window{places: places, lines: []line{{text: f.Name + " "}}}
	for text := range strings.Lines(text) {
		w.lines = append(w.lines, line{text: logfile.Clip([]byte(text), 0, maxLine)})
	}
	w.takeStack(f, 0, len(w.lines), anyFrame)
	if len(f.lines) == 0 {
		f.lines = []line{{text: "a test without a name"}}
	}
	f.lines[0].text = strings.TrimSpace(f.lines[0].text)
	f.readTraceback(places)
	f.locateFirst(places)
	exact = f.File != ""
	if !exact {
		f.File, f.Line = c.File, c.Line
	}
	places.settle(f, func() ([]string, string) { return nil, "" })
	return f, exact
}
