package registry

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/odu-ci/odu/odu/api"
)

type window map[string]api.Row

func (w window) Put(id string, row api.Row) { w[id] = row }
func (w window) Delete(id string)           { delete(w, id) }

func TestTheWindowHoldsEveryLiveRunAndTheNewestOthers(t *testing.T) {
	random, shown, all := rand.New(rand.NewPCG(1, 0)), window{}, map[string]api.Row{}
	var board Board
	board.init(shown)
	states := []api.RunState{api.StateRunning, api.StateSettled, api.StateSettled, api.StateSettled, api.StateExpired}
	for step := range 2000 {
		age := random.IntN(2 * windowRows)
		row := api.Row{RunID: fmt.Sprint(age), CreatedAt: int64(age / 2), State: states[random.IntN(len(states))],
			Cursor: fmt.Sprint(step)}
		if delete(all, row.RunID); random.IntN(10) == 0 {
			board.remove(row.RunID)
		} else if board.put(row); row.State != api.StateExpired {
			all[row.RunID] = row
		}

		var newestFirst []*api.Row
		for _, row := range all {
			newestFirst = append(newestFirst, &row)
		}
		slices.SortFunc(newestFirst, func(a, b *api.Row) int { return byAge(b, a) })
		wanted := 0
		for i, row := range newestFirst {
			if i < windowRows || row.State.Live() {
				wanted++
				if shown[row.RunID].Cursor != row.Cursor {
					t.Fatalf("step %d: the window lacks %+v", step, row)
				}
			}
		}
		if page, _ := board.List(api.ListInput{}, nil); len(shown) != wanted || page.Total != len(all) {
			t.Fatalf("step %d: %d shown of %d, %d listed of %d", step, len(shown), wanted, page.Total, len(all))
		}
	}
	if len(all) <= windowRows {
		t.Fatal("the window never filled")
	}
}
