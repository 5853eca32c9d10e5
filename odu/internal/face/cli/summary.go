package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

// A summary should fit a screen or two.
const (
	listedFailures = 10
	shownExcerpts  = 3
	excerptLines   = 16
	listedTests    = 5
	namedFailures  = 3
)

var moduleNotFound = regexp.MustCompile(`Cannot find (module|package) '[^./]|No module named`)

type summaryOptions struct {
	// excerpts is false when they were printed as they came.
	excerpts bool
	drift    client.Drift
	url      string
	noSteps  bool
}

// summary says what failed, where the run stands, and what to run next.
func (a *app) summary(v *client.View, o summaryOptions) string {
	var b strings.Builder
	red := redNodes(v)
	if len(red) > 0 && !o.excerpts {
		b.WriteString("\n")
	}
	var quoted []string // the same failure on several platforms is quoted once
	for _, n := range red[:min(len(red), listedFailures)] {
		b.WriteString(nodeLine(text.NodeName(v.Run, n.ID), n.Attempt))
		if v.Inherited(n.ID) {
			b.WriteString(text.Dim.Of("  (in an earlier run)"))
		}
		b.WriteString("\n")
		if n.Failure != nil {
			quote := excerpt(*n.Failure, excerptLines)
			if len(quoted) < shownExcerpts && !slices.Contains(quoted, quote) && (o.excerpts || v.Inherited(n.ID)) {
				quoted = append(quoted, quote)
				b.WriteString(quote)
			}
			b.WriteString(failedTests(*n.Failure, v.Run.RepoRoot))
		}
	}
	if more := len(red) - listedFailures; more > 0 {
		fmt.Fprintf(&b, "… and %d more: %s lists them\n", more, a.about(v.Run.RunID, "status"))
	}
	if b.Len() > 0 || !o.excerpts {
		b.WriteString("\n")
	}
	b.WriteString(verdictLine(v.Run, v.Result()) + remarks(v.Run, v.Combined, v.Debt, o.drift))
	b.WriteString(missingFiles(v.Run, red))
	if o.noSteps {
		return b.String()
	}
	steps := a.nextSteps(v.Run, v.Result(), red, o.drift)
	if o.url != "" && len(red) > 0 {
		steps = append(steps, []string{o.url, "in a browser"})
	}
	return b.String() + stepsTable(steps)
}

// redNodes lists the failures. A recipe's red shards stand for it, as they say more.
func redNodes(v *client.View) []api.Node {
	var red []api.Node
	sharded := map[string]bool{}
	for _, n := range v.Nodes {
		if n.Status.Red() {
			red = append(red, n)
			if n.Shard != nil {
				sharded[n.Shard.Of] = true
			}
		}
	}
	return slices.DeleteFunc(red, func(n api.Node) bool { return sharded[n.ID] })
}

// stepsTable lines the comments up, but not behind a command so long that all would wrap.
func stepsTable(steps [][]string) string {
	if len(steps) == 0 {
		return ""
	}
	const long = 40
	width := 0
	for _, step := range steps {
		if w := ansi.StringWidth(step[0]); w <= long {
			width = max(width, w)
		}
	}
	var b strings.Builder
	for _, step := range steps {
		gap := strings.Repeat(" ", max(width-ansi.StringWidth(step[0]), 0))
		fmt.Fprintf(&b, "  %s%s  %s\n", text.Bold.Of(step[0]), gap, text.Dim.Of("# "+step[1]))
	}
	return "\nNext:\n" + b.String()
}

func verdictLine(run api.Row, result client.Result) string {
	word, style := text.Standing(run, result)
	took := " in "
	if run.State.Live() {
		took = " after "
	}
	return fmt.Sprintf("%s %s%s%s\n", text.Bold.Of(text.Title(run)), style.Of(word), took,
		text.Join(": ", text.Duration(text.Elapsed(run)), text.Counts(result.Counts))+text.Savings(run.Savings))
}

func scopeWords(scope api.Scope) string {
	words := cmp.Or(strings.Join(scope.Selectors, ", "), scope.Root) + " on " + strings.Join(scope.Platforms, ", ")
	if len(scope.Args) > 0 {
		words += ", with the arguments " + api.CommandLine(scope.Args...)
	}
	if scope.NoDeps {
		words += ", without dependencies"
	}
	return words
}

// remarks are what a reader must know so as not to trust a verdict too far.
func remarks(run api.Row, combined bool, debt []api.Debt, drift client.Drift) string {
	var b strings.Builder
	remark := func(applies bool, format string, args ...any) {
		if applies {
			b.WriteString(text.Yellow.Of("!") + " " + text.Inline(fmt.Sprintf(format, args...)) + "\n")
		}
	}
	result := client.ResultOf(run, combined)
	remark(run.Damage != "", "The stored run is damaged: %s", run.Damage)
	remark(run.State == api.StateOwnerLost, "The run's coordinator died, so what was unfinished has no result.")
	remark(run.Stale, "The run's coordinator lives but does not answer, so this may be behind.")
	partial := result.Passed && !result.FullScope && run.Mode != api.Imported
	chain := combined && run.Combined != nil
	remark(partial && chain, "This was a retry of a run that was not the full pipeline.")
	remark(partial && !chain, "This was not the full pipeline: only %s.", scopeWords(run.Scope))
	remark(run.Mode == api.Imported,
		"This run was imported, and its record does not say whether it covered the full pipeline.")
	remark(result.Passed && !client.ResultOf(run, true).Passed,
		"This retry passed, but other nodes of the runs before it have not.")
	remark(len(run.Flaky) > 0,
		"Flaky, having failed and then passed on the same content: %s", strings.Join(run.Flaky, ", "))
	remark(drift.HeadMoved, "HEAD is another commit, with other content, and this run says nothing of it.")
	remark(drift.Changed && !drift.HeadMoved, "The checkout has changed since, and that is untested.")
	for _, line := range productRemarks(run) {
		remark(true, "%s", line)
	}
	if len(debt) > 0 {
		owed := text.Count(max(run.ReportingDebt, len(debt)), "GitHub status", "GitHub statuses")
		remark(true, "%s not posted: %s", owed, debt[0].LastError)
	}
	return b.String()
}

// missingFiles explains the first surprise of a project that works in its checkout only.
func missingFiles(run api.Row, red []api.Node) string {
	inWorkspace := run.Mode == api.Strict || run.Mode == api.WorkingTree
	if !inWorkspace || !slices.ContainsFunc(red, lacksSomething) {
		return ""
	}
	return text.Yellow.Of("!") + ` Something was not found. Recipes run in a clean workspace, without ignored files
  such as node_modules. If it is one of those, add a recipe that installs it.
`
}

// lacksSomething reports whether a node failed for want of a command or a module that no hint names.
func lacksSomething(n api.Node) bool {
	const commandNotFound = 127
	if n.Failure != nil && n.Failure.Hint != "" {
		return false
	}
	if n.ExitCode != nil && *n.ExitCode == commandNotFound {
		return true
	}
	return n.Failure != nil && moduleNotFound.MatchString(n.Failure.Excerpt)
}
