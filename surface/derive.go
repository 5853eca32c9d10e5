package surface

import "sync"

// A Source is state from which other state is derived: a [CellState] or [CollectionState].
type Source interface{ onChange(recompute func()) }

// followers are the derivations that read one source.
type followers struct {
	followMu sync.Mutex
	list     []func()
}

func (f *followers) onChange(recompute func()) {
	f.followMu.Lock()
	defer f.followMu.Unlock()
	f.list = append(f.list, recompute)
}

func (f *followers) notify() {
	f.followMu.Lock()
	list := f.list
	f.followMu.Unlock()
	for _, recompute := range list {
		recompute()
	}
}

// derive runs update now and after each write to a source, never two at once.
func derive(sources []Source, update func()) {
	var mu sync.Mutex
	recompute := func() {
		mu.Lock()
		defer mu.Unlock()
		update()
	}
	for _, s := range sources {
		s.onChange(recompute)
	}
	recompute()
}

// Derive serves the cell as compute(), which runs now and within each write to
// a source. It may read any state, and must write none. The result is a source
// for further derivations; do not set it.
func (c *Cell[T]) Derive(srv *Server, compute func() T, sources ...Source) *CellState[T] {
	st := c.ServePending(srv)
	derive(sources, func() { st.Set(compute()) })
	return st
}

// Derive is as [Cell.Derive]. Subscribers are told only of the items that differ.
func (c *Collection[T]) Derive(srv *Server, compute func() map[string]T, sources ...Source) *CollectionState[T] {
	st := c.ServePending(srv)
	derive(sources, func() { st.Replace(compute()) })
	return st
}
