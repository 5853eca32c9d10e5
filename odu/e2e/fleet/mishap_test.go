package fleet_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

var seeds = flag.Int("mishaps", 3, "how many seeds TestShardedRunsSurviveRandomMishaps tries")

// Workers die, and nodes are retried and cancelled, at random moments. Whatever
// comes of that, the run ends, blames no recipe, and can be retried to a true pass.
func TestShardedRunsSurviveRandomMishaps(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 0))
			w, repo := sharded(t, 1)
			machines := []*machine{newMachine(w, "a"), newMachine(w, "b"), newMachine(w, "c")}
			pool(w, machines[0].entry, machines[1].entry, machines[2].entry)
			w.Script("build", "sleep 0.05")
			w.Script("shard", "sleep 0.1; mark $ODU_SHARD_INDEX/$ODU_SHARD_TOTAL")
			w.Script("other", "sleep 0.3")
			run := repo.Start(api.StartInput{}).RunID
			w.Await(run, api.SetupName, api.OK)
			for range 6 {
				time.Sleep(time.Duration(r.IntN(100)) * time.Millisecond)
				nodes := w.Frame(run).Nodes
				node := nodes[r.IntN(len(nodes))].ID
				// A request may come too late, and be refused.
				switch r.IntN(4) {
				case 0:
					retry := api.RetryInput{RunID: run, Request: odutest.Request(), Selector: node}
					retried, err := api.RunRetry.Call(w.Context(), w.Client(), retry)
					if err == nil {
						t.Log("retried", node, retried.Mode)
						run = retried.EffectiveRun
					}
				case 1:
					t.Log("cancelled", node)
					_, _ = api.RunCancel.Call(w.Context(), w.Client(), cancelNode(run, node))
				default:
					t.Log("killed a worker")
					machines[r.IntN(len(machines))].killWorker()
				}
			}
			passed := func() bool {
				final := w.Settle(run)
				odutest.Same(t, "reason", final.Reason, api.ReasonSettled)
				if slices.ContainsFunc(final.Failures, func(f api.Failure) bool { return f.Status == api.Failed }) {
					t.Fatalf("a recipe is blamed: %+v", final.Failures)
				}
				return final.Passed && (final.Combined == nil || final.Combined.Passed)
			}
			if !passed() {
				run = w.Retry(run).EffectiveRun
				if !passed() {
					t.Fatalf("the retry has %v", w.Statuses(run))
				}
			}
			ended := slices.Compact(slices.Sorted(slices.Values(w.Marks())))
			odutest.Same(t, "shards that ran to their end", ended, []string{"0/3", "1/3", "2/3"})
		})
	}
}

func cancelNode(run, node string) api.CancelInput {
	scope := api.CancelScope{Kind: api.CancelNode, Node: node}
	return api.CancelInput{RunID: run, Request: odutest.Request(), Scope: scope}
}
