package pipeline

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestPredecessorsCoverEveryPathToATask(t *testing.T) {
	// ci runs first and second side by side. first is "a: b c && d", and second is "e: f c".
	g := &Graph{Calls: []Call{
		{ID: "ci", Before: []int{1, 5}, Parallel: true},
		{ID: "a", Before: []int{2, 3}, After: []int{4}}, {ID: "b"}, {ID: "c"}, {ID: "d"},
		{ID: "e", Before: []int{6, 3}}, {ID: "f"},
	}}
	for _, call := range g.Calls[1:] {
		g.Tasks = append(g.Tasks, Task{ID: call.ID})
	}
	got := g.Predecessors()
	for id, want := range map[string]string{"a": "bc", "b": "", "c": "bf", "d": "abc", "e": "cf", "f": ""} {
		if before := strings.Join(slices.Sorted(maps.Keys(got[id])), ""); before != want {
			t.Errorf("before %s: got %q, want %q", id, before, want)
		}
	}
}
