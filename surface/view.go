package surface

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// A View says whether the caller in ctx may see an item of a collection. It runs
// concurrently, for each reader and each changed item, so it must be quick. It
// is asked again only when the item changes: let it depend on nothing but the
// item and the caller, and revoke a caller whose rights change.
type View[T any] func(ctx context.Context, key string, item T) bool

// ServeView shows each caller only the items that view allows, on every face.
// A hidden item looks like an absent one. An item that enters a caller's view
// arrives as an upsert, and one that leaves it as a removal.
// Through [NewUpsert] and [NewDelete] a caller can neither change a
// hidden item nor write one. Call it once, before serving.
func (c *Collection[T]) ServeView(srv *Server, view View[T]) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	srv.mustOwn(c.Member)
	if view == nil || srv.views[c.Member] != nil {
		panic(fmt.Sprintf("surface %s: member %q takes one view, which is not nil", srv.surface.name, c.Name))
	}
	// A mirror holds its items as JSON.
	undecoded := func(ctx context.Context, key string, raw jsontext.Value) bool {
		item, err := decode[T](raw)
		return err == nil && view(ctx, key, item)
	}
	srv.views[c.Member] = &servedView{typed: view, undecoded: undecoded}
}

type servedView struct {
	typed     any // a View of the collection's item type
	undecoded View[jsontext.Value]
}

// viewOf returns the view of a collection on srv, or nil.
func viewOf[T any](srv *Server, collection *Member) View[T] {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	served := srv.views[collection]
	if served == nil {
		return nil
	}
	if view, ok := served.typed.(View[T]); ok {
		return view
	}
	return any(served.undecoded).(View[T])
}

// shows reports whether there is an item, and the caller may see it. A nil view hides nothing.
func (v View[T]) shows(ctx context.Context, key string, item *stored[T]) bool {
	return item != nil && (v == nil || v(ctx, key, item.value))
}

// A viewer applies a view to the changes that one reader is told of.
type viewer[T any] struct {
	view  View[T]
	shown map[string]struct{} // the keys that the reader holds
}

// filter turns changes into those that the reader may know of. An item that left
// its view becomes a removal, and the removal of one that it never saw is dropped.
// It also reports whether the reader's keys changed.
func (v *viewer[T]) filter(ctx context.Context, changes []change[T], snapshot bool) ([]change[T], bool) {
	before := v.shown
	if snapshot {
		v.shown = map[string]struct{}{}
	}
	keysChanged := before == nil
	kept := changes[:0]
	for _, c := range changes {
		_, held := before[c.key]
		visible := v.view.shows(ctx, c.key, c.item)
		keysChanged = keysChanged || visible != held
		switch {
		case visible:
			v.shown[c.key] = struct{}{}
			kept = append(kept, c)
		case held && !snapshot:
			delete(v.shown, c.key)
			kept = append(kept, change[T]{key: c.key})
		}
	}
	return kept, keysChanged || len(before) != len(v.shown)
}
