package gotype

import (
	"reflect"
	"sync"
)

// A Union is an interface whose values are told apart in JSON by the field Tag.
type Union struct {
	Tag      string
	Variants []Variant
}

// A Variant is one of a union's structs.
type Variant struct {
	// Name is the value of the tag.
	Name   string
	Struct reflect.Type
	// ByPointer says that the interface holds a pointer to the struct.
	ByPointer bool
}

var unions sync.Map // from an interface's reflect.Type to its *Union

// Declare records a union, and reports whether it is the first for its interface.
func Declare(t reflect.Type, union *Union) bool {
	_, taken := unions.LoadOrStore(t, union)
	return !taken
}

// UnionOf returns the union that t was declared as, or nil.
func UnionOf(t reflect.Type) *Union {
	found, _ := unions.Load(t)
	union, _ := found.(*Union)
	return union
}
