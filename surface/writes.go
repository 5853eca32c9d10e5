package surface

import "context"

// NewSet declares the procedure "<cell>.set", by which a client replaces the
// value. [Cell.Serve] serves it. Like any member, it is reachable only where it is exposed.
func NewSet[T any](cell *Cell[T], doc string) *Procedure[T, struct{}] {
	return cellWrite(cell, "set", doc, func(_, next T) (T, error) { return next, nil })
}

// NewPatch declares the procedure "<cell>.patch", which sets the value to
// apply(current, patch) with no other write between. Apply must not change
// current in place; its error is the caller's. See also [NewSet].
func NewPatch[T, P any](
	cell *Cell[T], doc string, apply func(current T, patch P) (T, error),
) *Procedure[P, struct{}] {
	return cellWrite(cell, "patch", doc, apply)
}

func cellWrite[T, P any](cell *Cell[T], verb, doc string, apply func(T, P) (T, error)) *Procedure[P, struct{}] {
	p := NewProcedure[P, struct{}](cell.surface, cell.Name+"."+verb, doc)
	cell.writes = append(cell.writes, func(srv *Server, st *CellState[T]) {
		p.Serve(srv, func(ctx context.Context, in P) (struct{}, error) {
			change := func(current T) (T, error) { return apply(current, in) }
			approve := func(next T) error {
				if st.onWrite == nil {
					return nil
				}
				return st.onWrite(ctx, next)
			}
			return struct{}{}, st.write(change, approve)
		})
	})
	return p
}

// NewUpsert declares the procedure "<collection>.upsert", by which a client
// adds or replaces an item. [Collection.Serve] serves it. See also [NewSet].
func NewUpsert[T any](c *Collection[T], doc string) *Procedure[Entry[T], struct{}] {
	return itemWrite(c, "upsert", doc, func(e Entry[T]) (string, Item[T]) { return e.Key, Item[T]{e.Value, true} })
}

// NewDelete declares the procedure "<collection>.delete". Deleting an absent
// item is no error. See also [NewUpsert].
func NewDelete[T any](c *Collection[T], doc string) *Procedure[Key, struct{}] {
	return itemWrite(c, "delete", doc, func(k Key) (string, Item[T]) { return k.Key, Item[T]{} })
}

func itemWrite[T, In any](
	c *Collection[T], verb, doc string, parse func(In) (string, Item[T]),
) *Procedure[In, struct{}] {
	p := NewProcedure[In, struct{}](c.surface, c.Name+"."+verb, doc)
	c.writes = append(c.writes, func(srv *Server, st *CollectionState[T]) {
		p.Serve(srv, func(ctx context.Context, in In) (struct{}, error) {
			key, next := parse(in)
			return struct{}{}, st.write(func() error { return st.commitForCaller(ctx, validKey(key), next) })
		})
	})
	return p
}

// commitForCaller makes a client's write, which its view and then the OnWrite hook must allow.
func (st *CollectionState[T]) commitForCaller(ctx context.Context, key string, next Item[T]) error {
	view, current := st.view(), st.lookup(key)
	hidden := current != nil && !view.shows(ctx, key, current)
	approve := func() error {
		if st.onWrite == nil {
			return nil
		}
		return st.onWrite(ctx, key, next)
	}
	switch {
	case !next.Present && hidden:
		return nil // as for an absent item
	case !next.Present:
		return st.commit(Delta[T]{Removes: []string{key}}, approve)
	case hidden || view != nil && !view(ctx, key, next.Value):
		return Refuse(CodeForbidden, "you may not write this item at %.200q", key)
	}
	return st.commit(Delta[T]{Upserts: []Entry[T]{{key, next.Value}}}, approve)
}
