package cli

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/odu-ci/odu/odu/api"
)

func TestAFrameThatCoversManyStepsGivesEachOnceInOrder(t *testing.T) {
	ran := func(number int, status api.Status, start, ms int64) api.Attempt {
		return api.Attempt{Attempt: number, Status: status, StartedAt: &start, DurationMs: &ms}
	}
	node := func(id string, attempts ...api.Attempt) api.Node {
		return api.Node{ID: id, Attempt: attempts[len(attempts)-1], Attempts: attempts}
	}
	later := []api.Node{
		node("skips", api.Attempt{Attempt: 1, Status: api.Skipped}),
		node("flaky", ran(1, api.Failed, 0, 5), ran(2, api.OK, 8, 2)),
		node("other", ran(1, api.OK, 6, 3)),
	}
	p := progress{replay: true, printed: map[string]api.Attempt{}}
	var got []string
	for _, nodes := range [][]api.Node{{node("flaky", ran(1, api.Running, 0, 0))}, later,
		later /* a snapshot after a redial */} {
		for _, tr := range p.transitions(nodes) {
			got = append(got, fmt.Sprint(tr.node, " ", tr.attempt.Attempt, " ", tr.attempt.Status))
		}
	}
	want := []string{"flaky 1 running", "flaky 1 failed", "other 1 running", "flaky 2 running", "other 1 ok",
		"flaky 2 ok", "skips 1 skipped"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
