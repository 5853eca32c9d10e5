package cli

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/sys/phrase"
)

// excerpt quotes at most so many lines of a failure: the start of a tool's
// report, or the end of the log.
func excerpt(f api.Failure, most int) string {
	if strings.TrimSpace(f.Excerpt) == "" {
		return text.Dim.Of("  │ (no output)") + "\n"
	}
	shown := ansi.Strip(f.Excerpt)
	if ordered := text.InLogOrder(shown); strings.Count(ordered, "\n") < min(most, excerptLines) {
		shown = ordered
	}
	if strings.Count(shown, "\n") >= most && f.ExcerptSource == api.FromReporter {
		shown, _, _ = strings.Cut(shown, "\n"+api.ExcerptTailMark)
	}
	lines := strings.Split(strings.TrimRight(shown, "\n"), "\n")
	if len(lines) > most && f.ExcerptSource == api.FromReporter {
		lines = append(lines[:most], "…")
	} else if len(lines) > most {
		lines = append([]string{"…"}, lines[len(lines)-most:]...)
	}
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(strings.TrimRight(text.Dim.Of("  │")+" "+line, " ") + "\n")
	}
	return b.String()
}

// failedTests lists a failure's places, each as a link into the checkout at
// root, with the source around the first, and then the hint and whose failure it is.
func failedTests(f api.Failure, root string) string {
	var b strings.Builder
	shown := f.Tests[:min(len(f.Tests), listedTests)]
	source := f.Snippet
	for _, test := range shown {
		name := text.Inline(strings.TrimPrefix(test.Name, test.File+" > "))
		b.WriteString("  → " + text.Join("  ", placeLink(test, root), name) + "\n")
		if source != nil && source.File == test.File && source.Line == test.Line {
			b.WriteString(snippet(*source))
			source = nil
		}
	}
	if more := max(f.TestsTotal, len(f.Tests)) - len(shown); more > 0 {
		fmt.Fprintf(&b, "  → … and %d more\n", more)
	}
	if f.Hint != "" {
		b.WriteString("  " + text.Yellow.Of("!") + " " + text.Inline(f.Hint) + "\n")
	}
	if f.History != nil {
		b.WriteString(whoseFailure(*f.History))
	}
	return b.String()
}

func whoseFailure(h api.FailureHistory) string {
	if h.Kind == api.HistoryUnknown && h.Base == "" { // a first commit's failure can only be its own
		return ""
	}
	lines := "  " + text.Cyan.Of("•") + " " + text.History(h) + "\n"
	list := func(title string, names []string, more int) {
		if len(names) > 0 {
			lines += "    " + text.Dim.Of(title) + " " + text.Inline(phrase.AndMore(names, more)) + "\n"
		}
	}
	if len(h.KnownTests) > 0 {
		list("new tests:", h.NewTests, 0)
		list("known tests:", h.KnownTests, 0)
	}
	list("changed since:", h.Changed, h.ChangedTotal-len(h.Changed))
	return lines
}

// placeLink has the form that editors and terminals without hyperlinks also follow.
func placeLink(test api.FailedTest, root string) string {
	place := text.Place(test)
	if root == "" || !filepath.IsLocal(test.File) {
		return place
	}
	return text.Link(place, filepath.Join(root, test.File), test.Line)
}

func snippet(s api.Snippet) string {
	var b strings.Builder
	width := len(strconv.Itoa(s.FirstLine + len(s.Lines) - 1))
	for i, line := range s.Lines {
		number := s.FirstLine + i
		mark, style := " ", text.Dim
		if number == s.Line {
			mark, style = ">", text.Bold
		}
		row := fmt.Sprintf("%s %*d  %s", mark, width, number, text.Inline(strings.ReplaceAll(line, "\t", "    ")))
		b.WriteString("    " + style.Of(strings.TrimRight(row, " ")) + "\n")
	}
	return b.String()
}
