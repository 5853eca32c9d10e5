package surface

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// A Grant is something that can be exposed: any declared member, or [Attachments].
type Grant interface{ grant(*Exposure) }

// An Exposure lists what one face may reach. The server enforces it, and a
// member that is not listed looks like one that does not exist. A nil Exposure
// exposes nothing but the reserved members. It is immutable.
type Exposure struct {
	members     []*Member
	attachments bool

	lastTable atomic.Pointer[routeTable] // see Server.access
}

// Expose makes an exposure. Granting a cell or a collection grants reading it;
// writes are members of their own (see [NewSet]). Members of a mounted sibling
// are granted in the same list.
func Expose(grants ...Grant) *Exposure { return (*Exposure)(nil).With(grants...) }

// With returns a wider exposure, and leaves e as it is.
func (e *Exposure) With(more ...Grant) *Exposure {
	wider := &Exposure{members: e.Members(), attachments: e.TakesAttachments()}
	for _, g := range more {
		g.grant(wider)
	}
	return wider
}

// Members returns the members in the order they were granted.
func (e *Exposure) Members() []*Member {
	if e == nil {
		return nil
	}
	return slices.Clone(e.members)
}

// Attachments is the grant that lets a face send fields of type attachment.File. Without
// it a call that carries one is refused, and [Capabilities] does not offer them.
var Attachments Grant = attachmentGrant{}

type attachmentGrant struct{}

func (attachmentGrant) grant(e *Exposure) { e.attachments = true }

// TakesAttachments reports whether [Attachments] is granted.
func (e *Exposure) TakesAttachments() bool { return e != nil && e.attachments }

// Verbs returns the one table of a command line or a tool list: the exposed
// procedures, then the hand-written verbs. It fails if two share a name, or if
// one has a type without a schema.
func (e *Exposure) Verbs(handWritten ...*Verb) ([]*Verb, error) {
	var verbs []*Verb
	for _, m := range e.Members() {
		if m.Kind == KindProcedure {
			verbs = append(verbs, procedureVerb(m))
		}
	}
	var errs []error
	for _, v := range handWritten {
		i := slices.IndexFunc(verbs, func(plain *Verb) bool { return plain.Member == v.Member })
		switch {
		case v.Member == nil:
			verbs = append(verbs, v)
		case i >= 0:
			verbs[i] = v
		default:
			errs = append(errs, fmt.Errorf("verb %q stands in for a procedure that is not exposed", v.Name))
		}
	}
	for i, v := range verbs {
		if slices.ContainsFunc(verbs[:i], func(other *Verb) bool { return other.Name == v.Name }) {
			errs = append(errs, fmt.Errorf("verb %q is declared twice", v.Name))
		}
		if err := checkShapes(v.about.in, v.about.out); err != nil {
			errs = append(errs, fmt.Errorf("verb %q: %w", v.Name, err))
		}
	}
	return verbs, errors.Join(errs...)
}
