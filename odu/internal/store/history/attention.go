package history

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

const (
	defaultEvents = 200
	// slack is room for the fields that are filled in after the lists.
	slack = 256
	// sideBytes caps each list that is not paged: selectors, flaky nodes, debt.
	sideBytes = 1024
)

// Reason is what a caller whose cursor is at after would be told.
func (s *State) Reason(after int64) api.Reason {
	switch {
	case s.Lost || s.Damage != "":
		return api.ReasonOwnerLost
	case s.Settled:
		return api.ReasonSettled
	case slices.ContainsFunc(s.notable[s.seen(after):], func(e api.Event) bool { return s.unresolved(e) != nil }):
		return api.ReasonFailure
	default:
		return api.ReasonStillRunning
	}
}

// seen counts the notable events up to a cursor.
func (s *State) seen(after int64) int {
	return sort.Search(len(s.notable), func(i int) bool { return s.notable[i].Seq > after })
}

// Attention is the page for a caller whose cursor is at after. It holds at most limit events,
// and always one if any is left. complete may add to each failure before the page is cut to size.
func (s *State) Attention(after int64, limit int, complete func(*api.Failure)) api.Attention {
	row, flaky := s.Row(), s.flaky()
	old, fresh := s.notable[:s.seen(after)], s.notable[s.seen(after):]
	a := api.Attention{
		RunID: row.RunID, Reason: s.Reason(after), Settled: row.Settled, Passed: row.Passed, Outcome: row.Outcome,
		Stale: row.Stale, Folder: row.Folder, SHA: row.SHA, ContentSHA: row.ContentSHA,
		Scope: row.Scope, FullScope: row.FullScope,
		Counts: row.Counts, EventsTotal: len(fresh), FailuresTotal: row.UnresolvedFailures,
		Flaky: capped(flaky), FlakyTotal: len(flaky), Combined: row.Combined, Cursor: row.Cursor,
		ReportingDebt: capped(s.Debt), ReportingDebtTotal: len(s.Debt), Damage: row.Damage, Savings: row.Savings,
		Products: row.Products,
	}
	a.Stalled = capped(s.stalled())
	if a.Reason == api.ReasonStillRunning {
		a.Running = capped(s.running())
	}
	a.Scope.Selectors = capped(row.Scope.Selectors)
	a.SelectorsOmitted = len(row.Scope.Selectors) - len(a.Scope.Selectors)

	room := api.MaxAttentionBytes - slack - size(a)
	for i, e := range fresh {
		need := size(e)
		var failure *api.Failure
		if n := s.unresolved(e); n != nil {
			failure = n.failure()
			complete(failure)
			if i == 0 {
				shrink(failure, room-need)
			}
			need += size(failure)
		}
		if i > 0 && (need > room || i == cmp.Or(limit, defaultEvents)) {
			a.HasMore, a.Cursor = true, run.Cursor(row.RunID, fresh[i-1].Seq)
			break
		}
		room -= need
		a.Events = append(a.Events, e)
		if failure != nil {
			a.Failures = append(a.Failures, *failure)
		}
	}
	for _, e := range old {
		if n := s.unresolved(e); n != nil {
			failure := n.failure()
			complete(failure)
			if len(a.Failures) == 0 {
				shrink(failure, room)
			}
			room -= size(failure)
			if room < 0 {
				break
			}
			a.Failures = append(a.Failures, *failure)
		}
	}
	a.FailuresOmitted = a.FailuresTotal - len(a.Failures)
	a.Reuse = s.reuse(room)
	return a
}

func (s *State) running() (nodes []api.RunningNode) {
	for _, n := range s.Nodes {
		if a := n.Latest(); a.Status == api.Running && a.StartedAt != nil {
			nodes = append(nodes, api.RunningNode{Node: n.ID, StartedAt: *a.StartedAt})
		}
	}
	return nodes
}

// reuse lists what odu:cache made of the nodes, in the room that failures leave.
func (s *State) reuse(room int) []api.NodeReuse {
	var covered []api.Node
	for _, n := range s.Nodes {
		if n.Latest().Reuse != (api.Reuse{}) {
			covered = append(covered, api.Node{ID: n.ID, Attempt: *n.Latest()})
		}
	}
	return fitting(api.ReuseOf(covered), room)
}

// size is the most that a value and its comma take in a list, on any face.
func size(v any) int {
	text, _ := json.Marshal(v, // plain data cannot fail
		jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	return len(text) + 1
}

// capped keeps the start of a list that is not paged.
func capped[T any](list []T) []T { return fitting(list, sideBytes) }

// fitting keeps the start of a list, up to maxListed items and room bytes.
func fitting[T any](list []T, room int) []T {
	for i, item := range list {
		room -= size(item)
		if room < 0 || i == maxListed {
			return list[:i]
		}
	}
	return list
}

// shrink cuts a failure down to room, so that every page can hold at least one.
func shrink(f *api.Failure, room int) {
	if size(f) > room {
		f.Snippet = nil // the reader has the source too
	}
	for size(f) > room && (len(f.Tests) > 0 || f.Excerpt != "") {
		if size(f.Tests) > size(f.Excerpt) || f.Excerpt == "" {
			f.Tests = f.Tests[:len(f.Tests)/2]
			continue
		}
		// A tail's cause is at its end, and a report's at its start.
		keep := len(f.Excerpt) * 3 / 4
		if f.ExcerptSource == api.FromTail {
			f.ExcerptLine += int64(strings.Count(f.Excerpt[:len(f.Excerpt)-keep], "\n"))
			f.Excerpt = f.Excerpt[len(f.Excerpt)-keep:]
		} else {
			f.Excerpt = f.Excerpt[:keep]
		}
		f.Excerpt, f.ExcerptTruncated = strings.ToValidUTF8(f.Excerpt, ""), true
	}
}
