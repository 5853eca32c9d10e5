package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A recogniser knows one kind of report.
type recogniser struct {
	// needles are texts of which a head has one, so that the rest of the log is
	// skipped quickly. Each has at least four bytes, and the first four should be
	// rare in any case of letters, which is why some start inside a word.
	// With no needles, a head has the form name:line:column.
	needles []string
	// head matches the line that announces a report, after any prefix. Its groups
	// name, file and line start the finding.
	head pattern
	// item, if set, makes the head the title of a list. It then matches the first
	// line of each report in the list, and has the groups.
	item pattern
	rank rank
	// read completes the finding from the lines around the head or item, which is
	// line 0 of w. It reports false when this is no failure after all.
	read func(w *window, f *finding) bool
}

// recognisers lists them all. Of two that accept a line, the first wins.
var recognisers = sync.OnceValue(func() []*recogniser {
	return slices.Concat(goTools(), rustTools(), pythonTools(), javaScriptRunners(), javaScriptTools(), jvmTools(),
		cTools(), cRunners(), scriptRunners(), tapTools(), configTools(), nixTools(), stackDumps(), anyTool())
})

// afterEachDigit gives the needles for a text that is common, but for the number before it.
func afterEachDigit(text string) []string {
	var needles []string
	for _, digit := range "0123456789" {
		needles = append(needles, string(digit)+text)
	}
	return needles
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
	// mentioned is any other line near the end that names a place beside a complaint.
	mentioned
)

// A pattern is a regular expression that costs nothing until it is used.
type pattern func() *regexp.Regexp

// lazy makes a pattern of the parts of an expression.
func lazy(parts ...string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(parts, "")) })
}

// anyOf makes a pattern that matches what any of the expressions does.
func anyOf(expressions ...string) pattern { return lazy(strings.Join(expressions, "|")) }

func (p pattern) match(text string) []string { return p().FindStringSubmatch(text) }

// is reports whether p matches. A pattern that is not set matches nothing.
func (p pattern) is(text string) bool { return p != nil && p().MatchString(text) }

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func indented(text string) bool { return strings.HasPrefix(text, " ") || strings.HasPrefix(text, "\t") }

func indentedOrBlank(text string) bool { return text == "" || indented(text) }

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }

func startsWith(prefix string) func(string) bool {
	return func(text string) bool { return strings.HasPrefix(text, prefix) }
}

func contains(part string) func(string) bool {
	return func(text string) bool { return strings.Contains(text, part) }
}
