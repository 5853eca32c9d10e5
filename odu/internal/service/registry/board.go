package registry

import (
	"cmp"
	"slices"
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
	byCheckout map[string]rowList  // retained only
	byContent  map[content]rowList // retained only
	changed    chan struct{}
}

// content is what runs must share to be compared.
type content struct{ sha, folder string }

func contentOf(row *api.Row) content { return content{row.ContentSHA, row.Folder} }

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
	b.window = window
	b.rows = map[string]*api.Row{}
	b.byCheckout = map[string]rowList{}
	b.byContent = map[content]rowList{}
	b.changed = make(chan struct{})
}

// load adds the rows that are not nil and not known yet.
func (b *Board) load(rows []*api.Row) {
	b.mu.Lock()
	defer b.mu.Unlock()
	skip := func(row *api.Row) bool { return row == nil || b.rows[row.RunID] != nil }
	rows = slices.DeleteFunc(slices.Clone(rows), skip)
	slices.SortFunc(rows, byAge)
	for _, row := range rows {
		b.enlist(row)
	}
	for _, row := range b.retained[max(0, len(b.retained)-windowRows):] {
		b.window.Put(row.RunID, *row)
	}
}

func (b *Board) enlist(row *api.Row) {
	b.rows[row.RunID] = row
	if row.State == api.StateExpired {
		b.expired = b.expired.with(row)
		return
	}
	b.retained = b.retained.with(row)
	b.byCheckout[row.RepoRoot] = b.byCheckout[row.RepoRoot].with(row)
	b.byContent[contentOf(row)] = b.byContent[contentOf(row)].with(row)
}

func (b *Board) unlist(row *api.Row) {
	delete(b.rows, row.RunID)
	b.retained, b.expired = b.retained.without(row), b.expired.without(row)
	b.byCheckout[row.RepoRoot] = b.byCheckout[row.RepoRoot].without(row)
	if len(b.byCheckout[row.RepoRoot]) == 0 {
		delete(b.byCheckout, row.RepoRoot)
	}
	b.byContent[contentOf(row)] = b.byContent[contentOf(row)].without(row)
	if len(b.byContent[contentOf(row)]) == 0 {
		delete(b.byContent, contentOf(row))
	}
}

func (b *Board) put(row api.Row) { b.replace(row.RunID, &row) }

func (b *Board) remove(id string) { b.replace(id, nil) }

func (b *Board) replace(id string, row *api.Row) {
	b.mu.Lock()
	defer b.mu.Unlock()
	old, before := b.rows[id], len(b.retained)
	if sameState(old, row) {
		return
	}
	if old != nil && !samePlace(old, row) {
		b.unlist(old)
	}
	if row != nil {
		b.enlist(row)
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

func sameState(old, row *api.Row) bool {
	if old == nil || row == nil {
		return old == row
	}
	return old.Cursor == row.Cursor && old.State == row.State && old.Stale == row.Stale
}

// samePlace reports whether row can simply overwrite old in the lists.
func samePlace(old, row *api.Row) bool {
	return row != nil && row.State != api.StateExpired && byAge(old, row) == 0 &&
		old.RepoRoot == row.RepoRoot && contentOf(old) == contentOf(row)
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
