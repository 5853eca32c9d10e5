package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

// These keep an answer short, in bytes.
const (
	maxExcerpt   = 700
	maxFullTexts = 9 << 10
	maxHeadlines = 5 << 10
	maxPhrase    = 200
	// maxNamed is how many names a list gives.
	maxNamed = 5
)

// A report is an answer of the tool check.
type report struct {
	*client.View
	drift client.Drift
	// told has the failures that this client has had in full, and gains those that it gets now.
	told map[string]bool
}

func (r report) String() string {
	return text.Join("\n", r.verdict(), r.failures(), r.running(), r.next())
}

func (r report) green() bool {
	return r.Run.Passed && r.Run.FullScope && !r.drift.Changed
}

// verdict is the only place that may say "green".
func (r report) verdict() string {
	run := r.Run
	facts := fmt.Sprintf("%s%s in %s. Run %s.", text.Counts(r.recipeCounts()), text.Savings(run.Savings),
		text.Duration(text.Elapsed(run)), api.Label(run.SHA, run.Seq))
	switch {
	case r.green():
		return "PASSED: the working tree is green. " + facts + r.flaky()
	case run.Passed && r.drift.Changed:
		return "OUT OF DATE: the run passed, but files have changed since it began. " + facts
	case run.Passed:
		return "PASSED IN PART: this was not the whole pipeline. " + facts + r.flaky()
	case r.Red() && r.Done:
		return "FAILED: " + facts
	case r.Red():
		return "FAILING: " + facts
	case run.State == api.StateOwnerLost:
		return "NO VERDICT: the run's process died. " + facts
	case r.Done:
		return "NO VERDICT: the run was cut short. " + facts
	}
	return "RUNNING: nothing has failed so far. " + facts
}

// recipeCounts leaves out the setups that went well, which are none of the reader's recipes.
func (r report) recipeCounts() (counts api.Counts) {
	for _, n := range r.Nodes {
		if n.Kind != api.SetupNode || !n.Status.Passed() {
			counts.Add(n.Status, 1)
		}
	}
	return counts
}

func (r report) flaky() string {
	if len(r.Run.Flaky) == 0 {
		return ""
	}
	return " Flaky: " + some(r.Run.Flaky, r.name) + "."
}

// name leaves the platform out of a node's id when the run has only one.
func (r report) name(id string) string { return text.NodeName(r.Run, id) }

// failures names every standing failure, and gives in full as many of the untold ones as fit.
func (r report) failures() string {
	var blocks []string
	fullRoom, headlineRoom, unnamed := maxFullTexts, maxHeadlines, 0
	for _, n := range r.Nodes {
		if n.Failure == nil {
			continue
		}
		headline, details := r.headline(n), details(n.Failure)
		identity := n.ID + headline + runnerTimes.ReplaceAllString(n.Failure.Excerpt, "")
		switch {
		case !r.told[identity] && len(headline)+len(details) <= fullRoom:
			r.told[identity] = true
			fullRoom -= len(headline) + len(details)
			blocks = append(blocks, headline+"\n"+details)
		case len(headline) > headlineRoom:
			unnamed++
		case r.told[identity]:
			headlineRoom -= len(headline)
			blocks = append(blocks, headline+" (as told before)")
		default:
			headlineRoom -= len(headline)
			blocks = append(blocks, headline)
		}
	}
	if unnamed > 0 {
		blocks = append(blocks, fmt.Sprintf("… and %d more.", unnamed))
	}
	return strings.Join(blocks, "\n")
}

// runnerTimes are how long test runners say that they took, which differs between two runs of the same
// failure. Any other duration may be the very thing that is wrong, as in "got 8s, want 5s".
var runnerTimes = regexp.MustCompile(`(?m)` +
	`[(\[]\d+(\.\d+)? ?m?s[)\]]$|` + // Go, Jest, Mocha, Bun
	`^(ok  |FAIL)\t\S+\t[\d.]+s|` + // Go's packages
	`\b(failed|passed|errors?|warnings?|tests?|[Ff]inished) in [\d.]+ ?m?s|` + // pytest, unittest, Cargo, RSpec
	`\b(duration_ms|Duration|Time|Time elapsed|Total time):? +[\d.]+`) // Node, Vitest, Jest, Maven

// headline says which node failed, how and where.
func (r report) headline(n api.Node) string {
	f := n.Failure
	how := text.Ending(n.Attempt)
	if f.Status == api.Errored {
		how = "Odu or its host failed, not the code"
	}
	line := fmt.Sprintf("## %s: %s", r.name(n.ID), cmp.Or(how, "failed"))
	if place := text.FirstPlace(*f); place != "" {
		line += ", at " + place
	}
	return line
}

func details(f *api.Failure) string {
	var lines []string
	if f.TestsTotal > 1 {
		finding := func(t api.FailedTest) string { return clip(text.Join(" ", text.Place(t), t.Name), 80) }
		lines = append(lines, fmt.Sprintf("%d findings: %s", f.TestsTotal, some(f.Tests, finding)))
	}
	// A log is a program's output. The prefix keeps it from passing for a line of this report.
	for line := range strings.Lines(cause(f)) {
		lines = append(lines, "> "+strings.TrimRight(line, "\n"))
	}
	if s := f.Snippet; s != nil && s.Line-s.FirstLine < len(s.Lines) && s.Line >= s.FirstLine {
		source := strings.TrimSpace(s.Lines[s.Line-s.FirstLine])
		lines = append(lines, fmt.Sprintf("Line %d: %s", s.Line, clip(source, 120)))
	}
	if f.History != nil {
		lines = append(lines, clip(text.History(*f.History), maxPhrase))
	}
	if f.Hint != "" {
		lines = append(lines, "Hint: "+clip(f.Hint, maxPhrase))
	}
	return strings.Join(lines, "\n")
}

// cause is the part of an excerpt that says the most: the start of a tool's report, or the end of a log.
func cause(f *api.Failure) string {
	excerpt := strings.TrimSpace(f.Excerpt)
	if ordered := text.InLogOrder(excerpt); len(ordered) <= maxExcerpt {
		return ordered
	}
	if f.ExcerptSource == api.FromTail {
		end := excerpt[len(excerpt)-maxExcerpt:]
		if _, whole, ok := strings.Cut(end, "\n"); ok {
			end = whole
		}
		return "…\n" + strings.ToValidUTF8(end, "")
	}
	excerpt, _, _ = strings.Cut(excerpt, api.ExcerptTailMark)
	return clip(strings.TrimSpace(excerpt), maxExcerpt)
}

func (r report) running() string {
	running := slices.DeleteFunc(slices.Clone(r.Nodes), func(n api.Node) bool { return n.Status != api.Running })
	if len(running) == 0 {
		return ""
	}
	return "Still running: " + some(running, func(n api.Node) string {
		elapsed := text.Duration(time.Now().UnixMilli() - *cmp.Or(n.StartedAt, &r.Run.CreatedAt))
		return fmt.Sprintf("%s (%s)", r.name(n.ID), text.Join(", ", elapsed, text.Stall(n.Stall, n.UsualMs)))
	}) + "."
}

func (r report) next() string {
	switch {
	case r.green():
		return ""
	case r.drift.Changed:
		return "Next: call check again, to test the files as they are now."
	case r.Run.Passed:
		return "Next: call check with no selectors or args, to test everything."
	case r.Run.Counts.Failed > 0:
		return "Next: fix the cause, and call check again. log_search and log_read take a node's name."
	case r.Done || r.Red():
		return "Next: call check again. Do not edit code for this."
	}
	return "Next: call check again, to go on waiting."
}

// some joins the first few items of a list.
func some[T any](items []T, word func(T) string) string {
	var words []string
	for _, item := range items[:min(len(items), maxNamed)] {
		words = append(words, word(item))
	}
	if len(items) > maxNamed {
		words = append(words, "…")
	}
	return strings.Join(words, ", ")
}

func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return strings.ToValidUTF8(s[:size], "") + "…"
}
