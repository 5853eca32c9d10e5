package justfile

import "testing"

// SliceAll gives each recipe of every justfile a slice of its own, until the test ends.
func SliceAll(t *testing.T) {
	above, size := sliceAbove, sliceSize
	sliceAbove, sliceSize = 0, 1
	t.Cleanup(func() { sliceAbove, sliceSize = above, size })
}
