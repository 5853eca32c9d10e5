package cli

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

// nextSteps lists commands, each with what it is for.
func (a *app) nextSteps(run api.Row, result client.Result, red []api.Node, drift client.Drift) [][]string {
	var steps [][]string
	short := func(id string) string { return text.NodeName(run, id) }
	if len(red) > 0 {
		steps = append(steps, []string{a.about(run.RunID, "logs", short(red[0].ID)), "the whole log"})
	}
	steps = append(steps, a.productSteps(run)...)
	var broken []string
	for _, n := range red {
		if n.Shard != nil {
			n.ID = n.Shard.Of
		}
		if n.Status == api.Failed && !slices.Contains(broken, short(n.ID)) {
			broken = append(broken, short(n.ID))
		}
	}
	if len(broken) > 0 && (a.forCheckout() || run.Options.Check) && run.Ref == "" {
		if len(broken) > namedFailures || len(run.Scope.Args) > 0 {
			broken = api.SelectionWords(run.Scope.Selectors, run.Scope.Args)
		}
		steps = append(steps, []string{a.again(append(runAgain(run, api.WorkingTree), broken...)), "test your fix"})
	}
	switch {
	case run.State.Live():
		steps = append(steps,
			[]string{a.about(run.RunID, "attach"), "watch the rest"},
			[]string{a.about(run.RunID, "cancel"), "stop it"})
	case run.Mode == api.Imported:
	case result.Passed && drift.HeadMoved:
		steps = append(steps, []string{a.again(runAgain(run, api.Strict)), "test HEAD"})
	case result.Passed && drift.Changed && a.forCheckout():
		steps = append(steps, []string{a.again(runAgain(run, api.WorkingTree)), "test it as it is now"})
	case result.Passed && len(run.Scope.Selectors) > 0 && !result.FullScope && a.forCheckout():
		steps = append(steps, []string{a.again(runAgain(run, run.Mode)), "the whole pipeline"})
	case result.Passed:
	case run.Mode != api.InPlace:
		steps = append(steps, []string{a.about(run.RunID, "rerun"), "try again on the same content"})
	case run.Options.Linger && run.Settled:
		steps = append(steps, []string{a.about(run.RunID, "rerun"), "try again, within 30 minutes"})
	}
	if run.ReportingDebt > 0 && !run.State.Live() {
		steps = append(steps, []string{a.about(run.RunID, "report"), "post the statuses"})
	}
	return steps
}

// runAgain is the command that starts a run's pipeline afresh, in a mode.
func runAgain(run api.Row, mode api.Mode) []string {
	argv := []string{"odu", "run"}
	switch {
	case run.Mode == api.InPlace:
		argv = append(argv, "--no-snapshot")
	case mode == api.WorkingTree:
		argv = []string{"odu", "check"}
	}
	if argv[1] == "run" && run.State.Live() && !run.Options.Check {
		argv = append(argv, "--supersede")
	}
	if root := run.Scope.Root; root != "" && root != "ci" {
		argv = append(argv, "--root", root)
	}
	return argv
}
