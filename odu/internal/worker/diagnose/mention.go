package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

// justFailed starts just's own last line, which follows every failure.
const justFailed = "error: Recipe `"

var (
	complaint = lazy(`(?i)error|fail|fatal|exception|assert|expect|panic|abort|invalid|illegal|unknown|missing|`,
		`undefined|undeclared|mismatch|violat|denied|broken|wrong|\b(?:not|no|cannot|must|should|want|got|bad)\b|`,
		`n't\b|\*\*\*|[✗✘✖×❌]|^Diff in `)
	harmless = lazy(`(?i)\b(?:\w*warn(?:ing)?|info|debug|trace|note|notice|hint|deprecat\w*|skip(?:ped)?|pending|todo)\b`)
	passed   = lazy(`^\W*(?:PASS|ok)\b|[✓✔]`)
	severe   = lazy(`(?i)\b(?:error|fatal|failed|failure)\b`)
	// quotedSource is a line of source in a margin, or a mark under it.
	quotedSource = lazy(`^[\s\d>]*[|│╷╵^]`)
	printing     = lazy(`^\W*(?:echo|printf) `)
)

// closeness says how surely a mentioned place is that of the complaint.
type closeness int

const (
	// besideComplaint may be only where a test starts.
	besideComplaint closeness = iota
	inStack
	inComplaint
)

// readMentions is for a tool that no recogniser knows. It finds the lines near
// the log's end that name a place of the checkout in or beside a complaint.
func (s *scan) readMentions(w *window) (*findings, error) {
	// Mentions further apart than this, in lines, belong to different steps of the recipe.
	const longestGap = 40
	found := &findings{}
	if s.size == 0 {
		return found, nil
	}
	if err := w.loadEnd(logfile.Position{Line: s.lastLine, Offset: s.size}); err != nil {
		return nil, err
	}
	var mentions []*finding
	for ; w.has(0) && !strings.HasPrefix(w.text(0), timeoutRemark); w.head++ {
		f := cmp.Or(w.mention(), w.unformattedFile())
		if f == nil {
			continue
		}
		if len(mentions) > 0 && w.number(0)-mentions[len(mentions)-1].through > longestGap {
			mentions = nil
		}
		mentions = append(mentions, f)
		w.settle(f)
		// The frames below are only the callers.
		for anyFrame.is(w.text(1)) {
			w.head++
		}
	}
	var surest closeness
	for _, f := range mentions {
		surest = max(surest, f.closeness)
	}
	for _, f := range mentions {
		if f.closeness == surest {
			found.add(f, s.places)
		}
	}
	return found, nil
}

// mention reads line 0, and gives nil unless it names the place of a failure.
func (w *window) mention() *finding {
	const linesAfter = 8
	text := w.text(0)
	f := &finding{rank: mentioned}
	if !f.locateAny(w.places, text) || w.places.unlisted() {
		return nil
	}
	if printing.is(text) || w.places.isCommand(text) || passed.is(text) || passed.is(w.text(1)) && indented(text) {
		return nil
	}
	// The words in a file's name say nothing of this line.
	words := strings.Replace(w.places.relative(text), w.places.relative(f.File), "", 1)
	if isHarmless(words) {
		return nil
	}
	said := 0
	if complaint.is(words) {
		f.closeness = inComplaint
	} else {
		if anyFrame.is(text) {
			f.closeness = inStack
		}
		var ok bool
		said, ok = w.complaintNearby()
		if !ok {
			return nil
		}
	}
	f.Name = w.text(said)
	end := max(1, said+1)
	for left := linesAfter; left > 0 && w.has(end); end++ {
		next := w.text(end)
		if anyFrame.is(next) {
			continue
		}
		if new(finding).locateAny(w.places, next) || strings.HasPrefix(next, justFailed) {
			break
		}
		left--
	}
	w.takeStack(f, min(said, 0), end, anyFrame)
	return f
}

var formats = lazy(`fmt\b|format|prettier`)

// unformattedFile reads a formatter's list of bare file names, with which the log ends.
func (w *window) unformattedFile() *finding {
	isFile := func(text string) bool { return !w.places.unlisted() && w.places.knows(text) }
	if !isFile(w.text(0)) || !slices.ContainsFunc(w.places.Recipe.Body, formats.is) {
		return nil
	}
	if !strings.HasPrefix(w.text(w.while(1, isFile)), justFailed) {
		return nil
	}
	f := &finding{rank: mentioned, closeness: inComplaint}
	f.Name, f.File = "not formatted", w.text(0)
	w.take(f, 0, 1)
	return f
}

// complaintNearby returns the index of the line that says what is wrong at the place in line 0.
func (w *window) complaintNearby() (int, bool) {
	// A message most often follows its place, or stands just above it. A stack trace follows its message.
	nearby := []int{-1, 1, 2, 3, -2, -3}
	top := 0
	if anyFrame.is(w.text(0)) {
		for anyFrame.is(w.text(top-1)) || quotedSource.is(w.text(top-1)) {
			top--
		}
		nearby = []int{top - 1, top - 2, top - 3, 1}
	}
	if isHarmless(w.text(top - 1)) {
		return 0, false
	}
	for _, i := range nearby {
		text := w.text(i)
		isJusts := strings.HasPrefix(text, justFailed) || w.places.isCommand(text)
		if !isJusts && complaint.is(text) && !isHarmless(text) {
			return i, true
		}
	}
	// The last thing that a failing command says is likely why.
	return 0, strings.HasPrefix(w.text(1), justFailed)
}

func isHarmless(text string) bool { return harmless.is(text) && !severe.is(text) }
