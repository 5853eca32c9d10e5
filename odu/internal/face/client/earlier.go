package client

import (
	"context"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

// Provisioning reports whether nodes may still appear: each lane reads the justfile on its own machine.
func (v *View) Provisioning() bool {
	return !v.Done && (v.Run.State != api.StateRunning ||
		slices.ContainsFunc(v.Nodes, func(n api.Node) bool { return n.Kind == api.SetupNode && !n.Status.Done() }))
}

// InEarlierRun finds the newest run of the pipeline at dir, other than current, that has a node of
// that name. It gives nil if no recent run has one.
func InEarlierRun(ctx context.Context, c *surface.Client, dir string, current api.Row, name string) (*View, error) {
	const recent = 100
	rows, _, err := Rows(ctx, c, api.ListInput{Checkout: dir, OnePipeline: true}, recent)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if row.RunID == current.RunID || row.Damage != "" {
			continue
		}
		v, err := Read(ctx, c, row.RunID, false)
		if err != nil || len(v.Match(name)) > 0 {
			return v, err
		}
	}
	return nil, nil
}

// runWithNode gives the current run, unless that left the node out and an earlier one has it.
func runWithNode(ctx context.Context, c *surface.Client, dir string, current api.Row, name string) (api.Row, error) {
	v, err := Read(ctx, c, current.RunID, true)
	if err != nil || v.Provisioning() || len(v.Match(name)) > 0 {
		return current, err
	}
	earlier, err := InEarlierRun(ctx, c, dir, current, name)
	if err != nil || earlier == nil {
		return current, err
	}
	return earlier.Run, nil
}
