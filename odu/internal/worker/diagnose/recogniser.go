package diagnose

import (
	"regexp"
	"strings"
	"sync"
)

// A recogniser knows one kind of report.
type recogniser struct {
	// needles are texts of which a head has one, so that the rest of the log is
	// skipped quickly. With none, a head has the form name:line:column.
	needles []string
	// head matches the line that announces a report, after any prefix. Its groups
	// name, file and line start the finding.
	head pattern
	rank rank
	// read completes the finding from the lines around the head, which is line 0
	// of w. It reports false when this is no failure after all.
	read func(w *window, f *finding) bool
}

// recognisers lists them all. Of two that accept a line, the first wins.
func recognisers() []*recogniser {
	return []*recogniser{
		goTest(), goPanic(), goRace(), goCompiler(), goModule(), goPackage(),
		cargoTest(), rustc(), rustPanic(),
		pytest(), pytestConftest(), pytestSummary(), pythonTraceback(), pythonSyntax(),
		jest(), vitest(), tsc(), eslint(), eslintWarning(), tap(), nodeError(),
		compiler(), linker(), cAssertion(), sanitizer(), nix(), nixBuilder(), shell(), arrow(), anyDiagnostic(),
	}
}

// takeHead reads a report of one line.
func takeHead(w *window, f *finding) bool {
	w.take(f, 0, 1)
	return true
}

// rank says how surely a report is why the recipe failed. Only the surest
// findings of a log are kept.
type rank int

const (
	// sure is a failing test or a compiler's error.
	sure rank = iota
	// summary only repeats, with less detail, what a sure report usually says.
	summary
	// crash is a stack trace. Programs also print those and go on, so only the
	// last few count, and only near the log's end.
	crash
	// likely is a diagnostic that does not call itself an error.
	likely
)

// tailSize is how much of the excerpt goes to the log's last lines.
func (r rank) tailSize() int {
	if r == sure {
		return MaxExcerpt / 8
	}
	return MaxExcerpt * 3 / 8
}

// A pattern is a regular expression that costs nothing until it is used.
type pattern func() *regexp.Regexp

func lazy(expr string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func (p pattern) match(text string) []string { return p().FindStringSubmatch(text) }

func (p pattern) is(text string) bool { return p().MatchString(text) }

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func indented(text string) bool { return strings.HasPrefix(text, " ") || strings.HasPrefix(text, "\t") }

func indentedOrBlank(text string) bool { return text == "" || indented(text) }

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }
