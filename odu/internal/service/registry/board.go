package registry

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/api"
)

// windowRows is how many of the newest runs are in the Window, beside the live ones.
const windowRows = 200

// Window is told of the rows that clients follow: every live run and the newest others.
type Window interface {
	Put(id string, row api.Row)
	Delete(id string)
}

// Board holds every run's row. Rows are replaced, never changed, so callers may keep them.
type Board struct {
	mu         sync.Mutex
	window     Window
	rows       map[string]*api.Row
	retained   rowList
	expired    rowList
	byCheckout map[string]rowList // retained only
	changed    chan struct{}
}

// rowList is in order of creation, oldest first.
type rowList []*api.Row

func byAge(a, b *api.Row) int {
	return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.RunID, b.RunID))
}

func (l rowList) with(row *api.Row) rowList {
	i, found := slices.BinarySearchFunc(l, row, byAge)
	if found {
		l[i] = row
		return l
	}
	return slices.Insert(l, i, row)
}

func (l rowList) without(row *api.Row) rowList {
	if i, found := slices.BinarySearchFunc(l, row, byAge); found {
		return slices.Delete(l, i, i+1)
	}
	return l
}

func (b *Board) init(window Window) {
	b.window, b.rows, b.byCheckout, b.changed = window, map[string]*api.Row{}, map[string]rowList{}, make(chan struct{})
}

// load adds the rows that are not nil and not known yet.
func (b *Board) load(rows []*api.Row) {
	b.mu.Lock()
	defer b.mu.Unlock()
	rows = slices.DeleteFunc(slices.Clone(rows), func(row *api.Row) bool { return row == nil || b.rows[row.RunID] != nil })
	slices.SortFunc(rows, byAge)
	for _, row := range rows {
		b.file(row)
	}
	for _, row := range b.retained[max(0, len(b.retained)-windowRows):] {
		b.window.Put(row.RunID, *row)
	}
}

func (b *Board) file(row *api.Row) {
	if b.rows[row.RunID] = row; row.State == api.StateExpired {
		b.expired = b.expired.with(row)
		return
	}
	b.retained, b.byCheckout[row.RepoRoot] = b.retained.with(row), b.byCheckout[row.RepoRoot].with(row)
}

func (b *Board) unfile(row *api.Row) {
	delete(b.rows, row.RunID)
	b.retained, b.expired = b.retained.without(row), b.expired.without(row)
	if b.byCheckout[row.RepoRoot] = b.byCheckout[row.RepoRoot].without(row); len(b.byCheckout[row.RepoRoot]) == 0 {
		delete(b.byCheckout, row.RepoRoot)
	}
}

func (b *Board) put(row api.Row) { b.replace(row.RunID, &row) }

func (b *Board) remove(id string) { b.replace(id, nil) }

func (b *Board) replace(id string, row *api.Row) {
	b.mu.Lock()
	defer b.mu.Unlock()
	old, before := b.rows[id], len(b.retained)
	if old != nil && row != nil && old.Cursor == row.Cursor && old.State == row.State && old.Stale == row.Stale {
		return
	}
	if old != nil && (row == nil || row.State == api.StateExpired || byAge(old, row) != 0 || old.RepoRoot != row.RepoRoot) {
		b.unfile(old)
	}
	if row != nil {
		b.file(row)
		b.show(row)
	} else {
		b.window.Delete(id)
	}
	// One row has crossed the window's edge if the list grew or shrank.
	edge := len(b.retained) - windowRows
	if len(b.retained) > before {
		edge--
	}
	if len(b.retained) != before && edge >= 0 {
		b.show(b.retained[edge])
	}
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *Board) show(row *api.Row) {
	i, found := slices.BinarySearchFunc(b.retained, row, byAge)
	if found && (row.State.Live() || i >= len(b.retained)-windowRows) {
		b.window.Put(row.RunID, *row)
	} else {
		b.window.Delete(row.RunID)
	}
}

func (b *Board) row(id string) (*api.Row, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rows[id], b.changed
}

// Rows lists the retained and the expired runs, oldest first.
func (b *Board) Rows() (retained, expired []*api.Row) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.retained), slices.Clone(b.expired)
}

// Ended lists a checkout's retained runs that are not live, newest first. A limit of 0 gives them all.
func (b *Board) Ended(checkout string, limit int) (rows []*api.Row) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, row := range slices.Backward(b.byCheckout[checkout]) {
		if row.State.Live() {
			continue
		}
		if rows = append(rows, row); len(rows) == limit {
			break
		}
	}
	return rows
}

// List gives one page of the board. in.Checkout must be a checkout's top folder.
func (b *Board) List(in api.ListInput) (api.Listing, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	rows := b.matching(in)
	page := api.Listing{Total: len(rows)}
	if in.Before != "" {
		age, id, _ := strings.Cut(in.Before, ".")
		at, err := strconv.ParseInt(age, 10, 64)
		if err != nil {
			return page, api.Refuse(api.BadCursor, "before is not the next of an earlier page; leave it out to start from the newest run")
		}
		end, _ := slices.BinarySearchFunc(rows, &api.Row{CreatedAt: at, RunID: id}, byAge)
		rows = rows[:end]
	}
	start := max(0, len(rows)-cmp.Or(in.Limit, 20))
	for _, row := range slices.Backward(rows[start:]) {
		page.Rows = append(page.Rows, *row)
	}
	if start > 0 {
		page.Next = new(strconv.FormatInt(rows[start].CreatedAt, 10) + "." + rows[start].RunID)
	}
	return page, nil
}

func (b *Board) matching(in api.ListInput) rowList {
	rows := b.retained
	if in.Checkout != "" {
		rows = b.byCheckout[in.Checkout]
	}
	if in == (api.ListInput{Checkout: in.Checkout, Before: in.Before, Limit: in.Limit}) {
		return rows // the usual page costs the same however long the history is
	}
	// A run that is asked for by name is found even when it has expired.
	named := in.State == api.StateExpired || in.IDPrefix != "" || in.Seq != 0
	keep := b.filter(in)
	var found rowList
	for _, row := range rows {
		if keep(row) {
			found = append(found, row)
		}
	}
	if named {
		found = append(found, slices.DeleteFunc(slices.Clone(b.expired), func(row *api.Row) bool { return !keep(row) })...)
		slices.SortFunc(found, byAge)
	}
	return found
}

func (b *Board) filter(in api.ListInput) func(*api.Row) bool {
	sha, words, origin := strings.ToLower(in.SHA), strings.Fields(strings.ToLower(in.Query)), in.Related
	if row := b.rows[origin]; row != nil {
		origin = cmp.Or(row.OriginRunID, origin)
	}
	return func(row *api.Row) bool {
		var outcome api.Outcome
		if row.Outcome != nil {
			outcome = *row.Outcome
		}
		if !strings.HasPrefix(row.SHA, sha) || !strings.HasPrefix(row.RunID, in.IDPrefix) || (in.Live && !row.State.Live()) ||
			!allows(in.Checkout, row.RepoRoot) || !allows(in.Seq, row.Seq) || !allows(in.State, row.State) ||
			!allows(in.Outcome, outcome) || !allows(origin, cmp.Or(row.OriginRunID, row.RunID)) {
			return false
		}
		if len(words) == 0 {
			return true
		}
		text := strings.ToLower(strings.Join([]string{row.RunID, row.Repo, row.RepoRoot, row.Branch, row.SHA,
			row.Subject, row.Pipeline, string(row.State), string(outcome)}, " "))
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
}

// allows is true when a filter is unset or equal to the value.
func allows[T comparable](filter, value T) bool {
	var unset T
	return filter == unset || filter == value
}
