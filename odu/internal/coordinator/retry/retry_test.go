package retry_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/retry"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// results is a run on the platform p of "ci: test docs", "test: build" and
// "docs: build lint", with the statuses of build, lint, test and docs in that order.
func results(statuses string) run.Results {
	graph := &pipeline.Graph{Name: "ci", Calls: []pipeline.Call{
		{ID: "ci", Before: []int{3, 4}, Parallel: true},
		{ID: "build"}, {ID: "lint"},
		{ID: "test", Before: []int{1}}, {ID: "docs", Before: []int{1, 2}, Parallel: true},
	}}
	out := run.Results{
		Graphs: map[string]*pipeline.Graph{"p": graph},
		Nodes: []api.Node{
			{ID: run.SetupID("p"), Kind: api.SetupNode, Attempt: api.Attempt{Attempt: 1, Status: api.OK}},
		},
	}
	for i, word := range strings.Fields(statuses) {
		call := graph.Calls[i+1]
		graph.Tasks = append(graph.Tasks, pipeline.Task{ID: call.ID, Recipe: call.ID})
		n := api.Node{
			ID:      call.ID + "@p",
			Kind:    api.RecipeNode,
			Attempt: api.Attempt{Attempt: 1, Status: api.Status(word)},
		}
		if n.Status != api.Skipped && n.Status != api.Pending {
			n.StartedAt = new(int64(1))
		}
		for _, before := range call.Before {
			n.Needs = append(n.Needs, graph.Calls[before].ID+"@p")
		}
		out.Nodes = append(out.Nodes, n)
	}
	return out
}

func names(ids []string) string { return strings.ReplaceAll(strings.Join(ids, " "), "@p", "") }

func TestWhatARetryRunsAgain(t *testing.T) {
	for _, c := range []struct{ why, statuses, selector, roots, dependants string }{
		{"by default, all that did not pass", "ok failed failed skipped", "", "lint test", "docs"},
		{"dependants follow", "failed ok skipped skipped", "build", "build", "test docs"},
		{"also those that passed", "ok ok ok ok", "lint", "lint", "docs"},
		{"but not one that another failure holds back", "failed failed skipped skipped", "build", "build", "test"},
		{"a skipped node brings its cause", "ok failed ok skipped", "docs", "lint", "docs"},
	} {
		ended := results(c.statuses)
		wanted, err := retry.Wanted(ended, api.RetryInput{Selector: c.selector})
		closure := retry.Close(ended, wanted)
		if err != nil || names(closure.Roots) != c.roots || names(closure.Dependants) != c.dependants {
			t.Errorf("%s: got %+v, %v", c.why, closure, err)
		}
	}
}

func TestARetryThatCannotBeMeantIsRefused(t *testing.T) {
	for _, c := range []struct {
		in   api.RetryInput
		code api.Code
	}{
		{api.RetryInput{}, api.BadInput},
		{api.RetryInput{Selector: "biuld"}, api.BadInput},
		{api.RetryInput{Selector: "build@q"}, api.BadInput},
		{
			api.RetryInput{Selector: "build", ExpectAttempt: &api.NodeAttempt{Node: "build@p", Attempt: 2}},
			api.StaleAttempt,
		},
	} {
		_, err := retry.Wanted(results("ok ok running pending"), c.in)
		if refusal, ok := errors.AsType[*api.Refusal](err); !ok || refusal.Code != c.code {
			t.Errorf("%+v: got %v", c.in, err)
		}
	}
}

func TestACancelCoversOnlyWhatIsUnfinished(t *testing.T) {
	for scope, want := range map[api.CancelScope]string{
		{Kind: api.CancelRun}:                 "test docs",
		{Kind: api.CancelLane, Platform: "p"}: "test docs",
		{Kind: api.CancelNode, Node: "test"}:  "test",
		{Kind: api.CancelNode, Node: "build"}: "",
	} {
		ids, err := retry.Cancels(results("ok ok running pending"), scope)
		if err != nil || names(ids) != want {
			t.Errorf("%+v: got %v, %v", scope, ids, err)
		}
	}
}

func TestARelaunchKeepsItsOriginAndIsNeverTheFullScope(t *testing.T) {
	first := &run.Manifest{ID: "first", Folder: "web", FullScope: true, Lanes: []run.LanePlan{{Platform: "p"}}}
	ended := results("ok failed failed skipped")
	second := retry.Relaunch(first, ended, []string{"test@p"})
	second.ID = "second"
	third := retry.Relaunch(second, ended, []string{"lint@p"})
	lineage := third.Lineage
	if third.FullScope || !lineage.FullScope || lineage.Origin != "first" || lineage.Parent != "second" ||
		third.Folder != "web" || names(third.Lanes[0].Replay) != "lint docs" {
		t.Errorf("got %+v, with %+v", third, lineage)
	}
}
