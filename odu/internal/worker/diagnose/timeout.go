package diagnose

import (
	"slices"
	"strings"
)

// At odu:timeout, the worker has Go and Java programs print their stacks, and
// then ends the log with this remark and the processes that were running.
const timeoutRemark = "odu: stopped after "

func stackDumps() []*recogniser {
	return []*recogniser{{
		needles: []string{"SIGQUIT: quit"},
		head:    lazy(`SIGQUIT: quit$`),
		read: func(w *window, f *finding) bool {
			return takeStuck(w, f, startsWith("goroutine "), func(from, end int) { takeGoStack(w, f, from, end) })
		},
	}, {
		needles: []string{"Full thread dump "},
		head:    lazy(`^Full thread dump `),
		read: func(w *window, f *finding) bool {
			return takeStuck(w, f, startsWith(`"`), func(from, end int) { w.takeStack(f, from, end, anyFrame) })
		},
	}}
}

// takeStuck adds the threads of a dump that are in the checkout's own code, and
// reports whether there are any. The dumps of a build tool or a runner have none.
func takeStuck(w *window, f *finding, startsThread func(string) bool, takeThread func(from, end int)) bool {
	f.Name = "was still running"
	w.take(f, 0, 1)
	dumpEnd := w.until(1, func(text string) bool {
		return w.startsReport(text) || strings.HasPrefix(text, timeoutRemark)
	})
	for from := w.until(1, startsThread); from < dumpEnd; from = w.until(from+1, startsThread) {
		end := min(w.until(from, blank), dumpEnd)
		own := false
		for i := from; i < end && !own; i++ {
			own = new(finding).locateAny(w.places, w.text(i))
		}
		if own {
			takeThread(from, end)
		} else {
			w.leaveOut(f, from, end)
		}
	}
	return f.File != ""
}

// timeout gives the worker's remark and its list of processes, if the log ends with one.
func (t tail) timeout() []line {
	start := slices.IndexFunc(t.lines, func(l line) bool { return strings.HasPrefix(l.text, timeoutRemark) })
	if start < 0 {
		return nil
	}
	end := start + 1
	for end < len(t.lines) && indented(t.lines[end].text) && len(joinLines(t.lines[start:end+1])) <= MaxExcerpt/2 {
		end++
	}
	return t.lines[start:end]
}
