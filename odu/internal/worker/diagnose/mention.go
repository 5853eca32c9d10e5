package diagnose

import (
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
	printing = lazy(`^\W*(?:echo|printf) `)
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
	for ; w.has(0); w.head++ {
		f := w.mention()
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
	// A place in the complaint itself is surer than one beside it, such as where the test starts.
	if slices.ContainsFunc(mentions, func(f *finding) bool { return f.complains }) {
		mentions = slices.DeleteFunc(mentions, func(f *finding) bool { return !f.complains })
	}
	for _, f := range mentions {
		found.add(f, s.places)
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
	f.complains = complaint.is(words)
	said := 0
	if !f.complains {
		var ok bool
		said, ok = w.complaintNearby()
		if !ok {
			return nil
		}
	}
	f.Name = w.text(said)
	end := max(1, said+1)
	for end < linesAfter && w.has(end) && !strings.HasPrefix(w.text(end), justFailed) {
		end++
	}
	w.take(f, min(said, 0), end)
	return f
}

// complaintNearby returns the index of the line that says what is wrong at the place in line 0.
func (w *window) complaintNearby() (int, bool) {
	const near = 3
	top := 0 // of the stack trace that line 0 is in, if it is in one
	for anyFrame.is(w.text(top)) && anyFrame.is(w.text(top-1)) {
		top--
	}
	for distance := 1; distance <= near; distance++ {
		for _, i := range []int{top - distance, distance} {
			text := w.text(i)
			switch {
			case strings.HasPrefix(text, justFailed) || w.places.isCommand(text):
			case isHarmless(text) && distance == 1 && i < 0:
				return 0, false
			case complaint.is(text) && !isHarmless(text):
				return i, true
			}
		}
	}
	// The last thing that a failing command says is likely why.
	return 0, strings.HasPrefix(w.text(1), justFailed)
}

func isHarmless(text string) bool { return harmless.is(text) && !severe.is(text) }
