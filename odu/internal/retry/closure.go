package retry

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
)

// Closure is what a retry resets, in the run's order.
type Closure struct {
	// Roots wait for nothing else in the closure.
	Roots      []string
	Dependants []string
}

// All lists the roots, then the dependants.
func (c Closure) All() []string { return slices.Concat(c.Roots, c.Dependants) }

type index map[string]*api.Node

func indexOf(nodes []api.Node) index {
	byID := make(index, len(nodes))
	for i := range nodes {
		byID[nodes[i].ID] = &nodes[i]
	}
	return byID
}

// needs skips the edges to nodes that a chain of retries no longer holds.
func (x index) needs(id string) []*api.Node {
	var needs []*api.Node
	for _, need := range x[id].Needs {
		if n := x[need]; n != nil {
			needs = append(needs, n)
		}
	}
	return needs
}

func isShardOf(n *api.Node, id string) bool { return n.Kind == api.ShardNode && n.Shard.Of == id }

// serves reports whether a node only prepares a shard's own lane.
func serves(n *api.Node) bool { return n.Shard != nil && n.Kind != api.ShardNode }

// Close adds to the wanted nodes what kept them from running, and every node
// that waits for them and for no other failure.
func Close(nodes []api.Node, wanted []string) Closure {
	byID, in := indexOf(nodes), map[string]bool{}
	var want func(id string)
	want = func(id string) {
		if in[id] || byID[id] == nil {
			return
		}
		in[id] = true
		for _, need := range byID.needs(id) {
			if unpassed(*need) && (byID[id].StartedAt == nil || serves(need)) {
				want(need.ID)
			}
		}
	}
	for _, id := range wanted {
		want(id)
	}

	// A node is hopeless when a failure that is not being retried holds it back.
	hopeless, follows, seen := map[string]bool{}, map[string]bool{}, map[string]bool{}
	var visit func(n *api.Node)
	visit = func(n *api.Node) {
		if seen[n.ID] {
			return
		}
		seen[n.ID] = true
		held, tallies := false, false
		for _, need := range byID.needs(n.ID) {
			visit(need)
			follows[n.ID] = follows[n.ID] || (in[need.ID] && !hopeless[need.ID])
			held = held || (hopeless[need.ID] && (!serves(need) || serves(n)))
			tallies = tallies || (in[need.ID] && isShardOf(need, n.ID))
		}
		// A sharded recipe counts its shards again, whatever the others did.
		hopeless[n.ID] = held && (tallies || unpassed(*n))
		if tallies {
			in[n.ID] = true
		} else if follows[n.ID] && !hopeless[n.ID] {
			want(n.ID)
		}
		hopeless[n.ID] = hopeless[n.ID] || (!in[n.ID] && unpassed(*n))
	}
	for i := range nodes {
		visit(&nodes[i])
	}

	var c Closure
	for _, n := range nodes {
		if !in[n.ID] {
			continue
		}
		if slices.ContainsFunc(n.Needs, func(need string) bool { return in[need] }) {
			c.Dependants = append(c.Dependants, n.ID)
		} else {
			c.Roots = append(c.Roots, n.ID)
		}
	}
	if len(c.Roots) == 0 { // crossed orders make a ring
		c.Roots, c.Dependants = c.Dependants, nil
	}
	return c
}

// Prerequisites gives the passed nodes that must run again before ids because
// what they left is gone. A sharded recipe among ids keeps its other shards.
func Prerequisites(nodes []api.Node, ids []string, gone func(id string) bool) []string {
	byID, in := indexOf(nodes), map[string]bool{}
	for _, id := range ids {
		in[id] = true
	}
	all := slices.Clone(ids)
	for i := 0; i < len(all); i++ {
		for _, need := range byID.needs(all[i]) {
			if in[need.ID] || (i < len(ids) && isShardOf(need, all[i])) {
				continue
			}
			if need.Status == api.OK && gone(need.ID) {
				in[need.ID], all = true, append(all, need.ID)
			}
		}
	}
	return all[len(ids):]
}
