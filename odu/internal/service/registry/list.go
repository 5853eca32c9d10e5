package registry

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

const defaultPage = 20

// Ended lists a checkout's retained runs that are not live, newest first: those of the
// justfile in folder, or all if that is nil. A limit of 0 gives them all.
func (b *Board) Ended(checkout string, folder *string, limit int) (rows []*api.Row) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, row := range slices.Backward(b.byCheckout[checkout]) {
		if row.State.Live() || !inFolder(row, folder) {
			continue
		}
		rows = append(rows, row)
		if len(rows) == limit {
			break
		}
	}
	return rows
}

// OfContent lists the newest finished runs of one content and justfile, in any checkout.
// A run in a checkout itself is not among them, since its files may have been edited as it went.
func (b *Board) OfContent(contentSHA, folder string, limit int) (rows []*api.Row) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, row := range slices.Backward(b.byContent[content{contentSHA, folder}]) {
		if len(rows) == limit {
			break
		}
		if !row.State.Live() && row.Mode != api.InPlace {
			rows = append(rows, row)
		}
	}
	return rows
}

// List gives one page of the board. in.Checkout must be a checkout's top folder.
// folder, unless nil, narrows it to the runs of the justfile there.
func (b *Board) List(in api.ListInput, folder *string) (api.Listing, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	rows := b.matching(in, folder)
	page := api.Listing{Total: len(rows)}
	if in.Before != "" {
		age, id, _ := strings.Cut(in.Before, ".")
		at, err := strconv.ParseInt(age, 10, 64)
		if err != nil {
			return page, api.Refuse(api.BadCursor,
				"before is not the next of an earlier page; leave it out to start from the newest run")
		}
		end, _ := slices.BinarySearchFunc(rows, &api.Row{CreatedAt: at, RunID: id}, byAge)
		rows = rows[:end]
	}
	start := max(0, len(rows)-cmp.Or(in.Limit, defaultPage))
	for _, row := range slices.Backward(rows[start:]) {
		page.Rows = append(page.Rows, *row)
	}
	if start > 0 {
		page.Next = new(strconv.FormatInt(rows[start].CreatedAt, 10) + "." + rows[start].RunID)
	}
	return page, nil
}

func (b *Board) matching(in api.ListInput, folder *string) rowList {
	rows := b.retained
	if in.Checkout != "" {
		rows = b.byCheckout[in.Checkout]
	}
	if folder == nil && in == (api.ListInput{Checkout: in.Checkout, Before: in.Before, Limit: in.Limit}) {
		return rows // the usual page costs the same however long the history is
	}
	// A run that is asked for by name is found even when it has expired.
	if in.State == api.StateExpired || in.IDPrefix != "" || in.Seq != 0 {
		rows = slices.Concat(rows, b.expired)
	}
	matches := b.filter(in)
	var found rowList
	for _, row := range rows {
		if inFolder(row, folder) && matches(row) {
			found = append(found, row)
		}
	}
	slices.SortFunc(found, byAge)
	return found
}

func inFolder(row *api.Row, folder *string) bool { return folder == nil || row.Folder == *folder }

func (b *Board) filter(in api.ListInput) func(*api.Row) bool {
	sha := strings.ToLower(in.SHA)
	words := strings.Fields(strings.ToLower(in.Query))
	origin := in.Related
	if row := b.rows[origin]; row != nil {
		origin = cmp.Or(row.OriginRunID, origin)
	}
	return func(row *api.Row) bool {
		return strings.HasPrefix(row.SHA, sha) &&
			strings.HasPrefix(row.RunID, in.IDPrefix) &&
			(!in.Live || row.State.Live()) &&
			(!in.Failing || outcomeOf(row) == api.OutcomeFailed || row.State.Live() && row.UnresolvedFailures > 0) &&
			allows(in.Checkout, row.RepoRoot) &&
			allows(in.Seq, row.Seq) &&
			allows(in.State, row.State) &&
			allows(in.Outcome, outcomeOf(row)) &&
			allows(origin, cmp.Or(row.OriginRunID, row.RunID)) &&
			mentions(row, words)
	}
}

// allows is true when a filter is unset or equal to the value.
func allows[T comparable](filter, value T) bool {
	var unset T
	return filter == unset || filter == value
}

func outcomeOf(row *api.Row) api.Outcome {
	if row.Outcome == nil {
		return ""
	}
	return *row.Outcome
}

// mentions reports whether each of the words, which are in lower case, occurs in what a row shows.
func mentions(row *api.Row, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join([]string{
		row.RunID, row.Repo, filepath.Join(row.RepoRoot, row.Folder), row.Branch, row.Ref, row.SHA,
		api.Label(row.SHA, row.Seq), row.Subject, row.Pipeline, string(row.State), string(outcomeOf(row)),
		row.FirstFailure, strings.Join(row.Scope.Selectors, " "), strings.Join(row.Flaky, " "), labels(row),
	}, " "))
	return !slices.ContainsFunc(words, func(word string) bool {
		if branch, ok := strings.CutPrefix(word, "branch:"); ok {
			return !strings.EqualFold(row.Branch, branch)
		}
		if sha, seq, ok := strings.Cut(word, "#"); ok && sha != "" && seq != "" && strings.HasPrefix(row.SHA, sha) {
			return seq != strconv.Itoa(row.Seq) // a run's name is no part of another's
		}
		return !strings.Contains(text, word)
	})
}

// labels are the words in which the faces show a row's other facts.
func labels(row *api.Row) string {
	var words []string
	add := func(applies bool, label string) {
		if applies {
			words = append(words, label)
		}
	}
	add(row.Branch == "", "detached")
	add(row.State.Live() && row.UnresolvedFailures > 0, "failing")
	add(len(row.Flaky) > 0, "flaky")
	add(row.ParentRunID != nil, "retry")
	add(!row.FullScope, "only")
	add(row.ReportingDebt > 0, "statuses owed")
	add(row.Reused > 0, "reused")
	add(row.Mode == api.InPlace, "in place")
	add(row.Dirty, "with edits "+row.ContentSHA)
	return strings.Join(words, " ")
}
