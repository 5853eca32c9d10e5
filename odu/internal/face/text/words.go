package text

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
)

// A Style is a look from the terminal's own palette, so that it suits any theme.
type Style string

// The styles.
const (
	Bold    Style = "1"
	Dim     Style = "2"
	Reverse Style = "7"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Magenta Style = "35"
	Cyan    Style = "36"
)

// Reset ends every style.
const Reset = "\x1b[m"

// Of gives s in the style.
func (st Style) Of(s string) string { return "\x1b[" + string(st) + "m" + s + Reset }

// Look gives a status's glyph and style.
func Look(s api.Status) (string, Style) {
	switch s {
	case api.Running:
		return "▶", Cyan
	case api.OK:
		return "✔", Green
	case api.Failed:
		return "✗", Red
	case api.Errored:
		return "⚠", Magenta
	case api.Skipped:
		return "⊘", Dim
	case api.Cancelled:
		return "◼", Yellow
	case api.Lost:
		return "?", Magenta
	case api.Pending:
	}
	return "◦", Dim
}

// Duration formats milliseconds: 40ms, 1.2s, 35s, 2m5s.
func Duration(ms int64) string {
	d := time.Duration(max(ms, 0)) * time.Millisecond
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	}
	return d.Truncate(time.Second).String()
}

// Elapsed is how long a run has taken so far, in milliseconds.
func Elapsed(run api.Row) int64 {
	if run.FinishedAt != nil {
		return *run.FinishedAt - run.CreatedAt
	}
	return time.Now().UnixMilli() - run.CreatedAt
}

// Ending says why an attempt is red, or is "" for any other.
func Ending(a api.Attempt) string {
	switch {
	case !a.Status.Red():
	case a.TimedOut:
		return "timed out"
	case a.Signal != "":
		return "killed by " + a.Signal
	case a.ExitCode != nil:
		return fmt.Sprintf("exit %d", *a.ExitCode)
	}
	return ""
}

// Counts counts a run's nodes by status, the worst first.
func Counts(c api.Counts) string {
	var parts []string
	for _, part := range []struct {
		n      int
		status api.Status
	}{
		{c.Failed, api.Failed}, {c.Errored, api.Errored}, {c.Lost, api.Lost}, {c.Cancelled, api.Cancelled},
		{c.Skipped, api.Skipped}, {c.Running, api.Running}, {c.Pending, api.Pending}, {c.OK, api.OK},
	} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.status))
		}
	}
	return strings.Join(parts, ", ")
}

// Title names a run and says what it tests. A justfile below the top has its folder first.
func Title(run api.Row) string {
	title := Join(" ", Inline(path.Join(run.Folder, run.Pipeline)), api.Label(run.SHA, run.Seq))
	switch {
	case run.Ref != "" && !strings.HasPrefix(run.SHA, run.Ref):
		title += " (" + Inline(cmp.Or(run.Branch, strings.TrimPrefix(run.Ref, "refs/tags/"))) + ")"
	case run.Mode == api.InPlace:
		title += " (in place)"
	case run.Dirty:
		title += " (with edits)"
	}
	return title
}

// Standing gives a run's verdict, or its state while it has none, and a style for it.
func Standing(run api.Row, result client.Result) (string, Style) {
	switch {
	case run.State == api.StateOwnerLost:
		return "owner lost", Magenta
	case run.State == api.StateExpired:
		return "expired", Dim
	case run.Stale:
		return "not answering", Yellow
	case result.Passed:
		return "passed", Green
	case result.Outcome == api.OutcomeFailed:
		return "failed", Red
	case !run.State.Live():
		return "incomplete", Yellow
	}
	return string(run.State), Cyan
}

// Lane says where a lane runs, or what it waits for.
func Lane(l api.Lane) string {
	switch {
	case l.Phase == api.LaneQueued && l.Position > 0:
		return fmt.Sprintf("queued, position %d", l.Position)
	case l.Phase == api.LaneQueued:
		return "queued"
	}
	return Inline(l.Host)
}

// Count formats a number of things: "1 run", "2 runs".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}
