package diagnose

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/internal/sys/literal"
)

// A needleIndex says which recognisers may want a line, without trying their patterns.
type needleIndex struct {
	set *literal.Set
	// byNeedle and byPlace hold indexes of recognisers().
	byNeedle map[string][]int
	byPlace  []int
}

var needles = sync.OnceValue(func() *needleIndex {
	index := &needleIndex{byNeedle: map[string][]int{}}
	for i, r := range recognisers() {
		if r.needles == nil {
			index.byPlace = append(index.byPlace, i)
		}
		for _, needle := range r.needles {
			index.byNeedle[needle] = append(index.byNeedle[needle], i)
		}
	}
	all := slices.Collect(maps.Keys(index.byNeedle))
	// Of the needles that start at one byte, the set reports only the longest.
	for _, long := range all {
		for _, short := range all {
			if short != long && strings.HasPrefix(long, short) {
				index.byNeedle[long] = append(index.byNeedle[long], index.byNeedle[short]...)
			}
		}
	}
	index.set = literal.New(all, false)
	return index
})

// first returns the index of the first needle in text, or len(text).
func (x *needleIndex) first(text []byte) int {
	start, _ := x.set.Index(text)
	if start < 0 {
		return len(text)
	}
	return start
}

// interested appends to list the recognisers that may want a line, in their order.
func (x *needleIndex) interested(list []*recogniser, line []byte, hasNeedle, hasPlace bool) []*recogniser {
	indexes := make([]int, 0, 16)
	if hasPlace {
		indexes = append(indexes, x.byPlace...)
	}
	for hasNeedle {
		start, end := x.set.Index(line)
		if start < 0 {
			break
		}
		indexes = append(indexes, x.byNeedle[string(line[start:end])]...)
		line = line[start+1:]
	}
	slices.Sort(indexes)
	for _, i := range slices.Compact(indexes) {
		list = append(list, recognisers()[i])
	}
	return list
}
