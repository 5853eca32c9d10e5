package justfile

import (
	"cmp"
	"slices"
	"strings"
)

// edit replaces a part of a file. Edits keep the number of lines, so that just's messages name the original's.
type edit struct {
	start, end int
	text       string
}

func (f *file) lineBreaks(start, end int) int { return strings.Count(f.text[start:end], "\n") }

// replaceExpression is the edit that puts an expression of one line in place of another.
func (f *file) replaceExpression(start, end int, expression string) edit {
	if breaks := f.lineBreaks(start, end); breaks > 0 {
		expression = "(" + strings.Repeat("\n", breaks) + expression + ")"
	}
	return edit{start, end, expression}
}

// replaceWords is the edit for a part of a statement that is no expression.
func (f *file) replaceWords(start, end int, text string) edit {
	return edit{start, end, text + strings.Repeat(" \\\n", f.lineBreaks(start, end))}
}

// remove is the edit that leaves empty lines for statement i and its attributes.
func (f *file) remove(i int) edit {
	start, end := f.statements[f.firstAttribute(i)][0].start, f.statements[i].last().end
	return edit{start, end, strings.Repeat("\n", f.lineBreaks(start, end))}
}

// addAttribute gives the edits that put an attribute on the recipe at statement i. Where that takes a new line,
// they make room by dropping the nearest line above that says nothing and is not among the taken ones.
func (f *file) addAttribute(i int, attribute string, taken map[int]bool) []edit {
	if attributes := f.attributes(i); len(attributes) > 0 {
		at := attributes[0][0].end
		return []edit{{at, at, attribute + ", "}}
	}
	at := f.statements[i][0].start
	edits := []edit{{at, at, "[" + attribute + "]\n"}}
	for above := i; above >= 0; above-- {
		if start, end, ok := f.spareLine(above); ok && !taken[start] {
			taken[start] = true
			return append(edits, edit{start, end, ""})
		}
	}
	return edits
}

// spareLine finds a line that a copy can do without: the `set no-cd` at statement i, or an empty line or a comment
// just above that statement.
func (f *file) spareLine(i int) (start, end int, ok bool) {
	s := f.statements[i]
	if s.kind() == settingKind && s.name().text == "no-cd" && len(f.attributes(i)) == 0 {
		rest, _, _ := strings.Cut(f.text[s.last().end:], "\n")
		return s[0].start, s.last().end + len(rest) + 1, true
	}
	end = s[0].start
	if !strings.HasSuffix(f.text[:end], "\n") {
		return 0, 0, false
	}
	start = strings.LastIndexByte(f.text[:end-1], '\n') + 1
	line := f.text[start:end]
	insideEarlier := i > 0 && start < f.statements[i-1].last().end
	return start, end, !insideEarlier && (strings.TrimSpace(line) == "" || line[0] == '#')
}

// apply gives the text from start to end with the edits that lie in it. An edit inside another is dropped.
func (f *file) apply(edits []edit, start, end int) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b edit) int {
		insertsFirst := min(a.end-a.start, 1) - min(b.end-b.start, 1)
		return cmp.Or(a.start-b.start, insertsFirst, b.end-a.end)
	})
	var out strings.Builder
	at := start
	for _, e := range edits {
		if e.start < at || e.end > end {
			continue
		}
		out.WriteString(f.text[at:e.start])
		out.WriteString(e.text)
		at = e.end
	}
	out.WriteString(f.text[at:end])
	return out.String()
}
