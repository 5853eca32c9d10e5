package history

import (
	"fmt"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

func (s *State) stall(e run.Event) error {
	n := s.byID[e.Stalled.Node]
	if n == nil || n.Latest().Status != api.Running {
		return fmt.Errorf("%s is not running", e.Stalled.Node)
	}
	n.Latest().Stall, n.changed = e.Stalled.Stall, e.Seq
	return nil
}

// stalled lists the running nodes that may hang.
func (s *State) stalled() []api.StalledNode {
	var nodes []api.StalledNode
	for _, n := range s.Nodes {
		if node, ok := n.Latest().Stalled(n.ID); ok {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
