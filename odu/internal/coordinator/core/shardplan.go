package core

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// ShardPlan is how one recipe is split. The first shard runs on the main lane,
// the next ones each on a slot, and any that are left on the main lane in turn.
type ShardPlan struct {
	Task  string
	Total int
	// Indices are the shards to run, which in a retry may be only some.
	Indices []int
	Slots   []Slot
}

// PlanShards fixes each sharded recipe's total, from the run that is being retried or else from the slots
// that are free. It calls take once, for at most that many slots. A total of 1 means that the recipe runs whole.
func PlanShards(m *run.Manifest, lane run.LanePlan, graph *pipeline.Graph, take func(most int) []Slot) []ShardPlan {
	if m.Mode == api.InPlace {
		return nil
	}
	var plans []ShardPlan
	wanted := 0
	for _, task := range graph.Tasks {
		plan := ShardPlan{Task: task.ID, Total: task.Shards}
		if recorded, ok := lane.Partitions[task.ID]; ok || len(lane.Replay) > 0 {
			plan.Total, plan.Indices = recorded.Total, slices.Clone(recorded.Only)
		}
		if plan.Total < 2 {
			continue
		}
		if len(plan.Indices) == 0 {
			for i := range plan.Total {
				plan.Indices = append(plan.Indices, i)
			}
		}
		plans = append(plans, plan)
		wanted += len(plan.Indices) - 1
	}
	deal(take(wanted), plans)
	for i := range plans {
		plan := &plans[i]
		if _, recorded := lane.Partitions[plan.Task]; !recorded {
			plan.Total = 1 + len(plan.Slots)
			plan.Indices = plan.Indices[:plan.Total]
		}
	}
	return plans
}

// deal gives each plan one slot in turn, until it has one for every shard but the first.
func deal(slots []Slot, plans []ShardPlan) {
	for i := 0; len(slots) > 0; i++ {
		if plan := &plans[i%len(plans)]; len(plan.Slots) < len(plan.Indices)-1 {
			plan.Slots = append(plan.Slots, slots[0])
			slots = slots[1:]
		}
	}
}
