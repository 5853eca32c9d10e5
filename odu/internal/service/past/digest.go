// Package past compares runs with each other: it says whose a failure is, and sums up a pipeline's recipes.
// Each answer reads a bounded number of runs, so it costs the same however many are stored.
package past

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
)

// A Digest is what a run says of each of its nodes, by id. Nothing changes it once it is made.
type Digest map[string]*result

// result is a node's attempts in one run.
type result struct {
	kind     api.NodeKind
	recipe   string // the node of the recipe that it runs, which for a shard is not its own
	latest   api.RecipeResult
	passes   int
	reused   int
	passesMs []int64 // of those that ran
	failures int
	// signatures describe its failures. A sharded recipe has those of its shards.
	signatures []signature
}

// DigestOf sums up a run as it stands.
func DigestOf(state *history.State) Digest {
	nodes := state.Own().Nodes
	d := make(Digest, len(nodes))
	for _, n := range nodes {
		d[n.ID] = resultOf(n)
	}
	for _, n := range nodes {
		if recipe := d[d[n.ID].recipe]; n.Kind == api.ShardNode && recipe != nil {
			recipe.signatures = append(recipe.signatures, d[n.ID].signatures...)
		}
	}
	return d
}

func resultOf(n api.Node) *result {
	r := &result{kind: n.Kind, recipe: recipeOf(n)}
	r.latest = api.RecipeResult{Status: n.Status, Reused: n.ReusedFrom != nil}
	if n.DurationMs != nil {
		r.latest.DurationMs = *n.DurationMs
	}
	for _, a := range n.Attempts {
		switch {
		case a.Status == api.Failed:
			r.failures++
		case !a.Status.Passed():
		case a.ReusedFrom != nil:
			r.passes++
			r.reused++
		case a.DurationMs != nil:
			r.passes++
			r.passesMs = append(r.passesMs, *a.DurationMs)
		}
	}
	failures := n.EarlierFailures
	if n.Failure != nil {
		failures = append(failures, *n.Failure)
	}
	for _, f := range failures {
		if f.Status == api.Failed {
			r.signatures = append(r.signatures, signatureOf(f))
		}
	}
	return r
}

// recipeOf lets runs be compared that split a recipe into different shards.
func recipeOf(n api.Node) string {
	if n.Kind == api.ShardNode {
		return n.Shard.Of
	}
	if n.Kind == api.SupportNode {
		_, prerequisite, _ := strings.Cut(n.ID, fmt.Sprintf("-of-%d]::", n.Shard.Total))
		return prerequisite
	}
	return n.ID
}

// A signature is what makes two failures the same one.
type signature struct {
	tests []test
	total int // the tests that failed, of which only the first are named
	cause string
}

// A test has no line, since an edit above it would change that.
type test struct{ name, file string }

// causeLines is how many of an excerpt's last lines stand for a failure that names no test.
const causeLines = 10

// volatile matches what differs between two runs of the same failure. Other numbers may be its very point.
var volatile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\d+(?:\.\d+)? ?(?:ns|µs|us|ms|s|secs?|seconds)\b`, // durations
		`\d{4}[-/]\d\d[-/]\d\d|\d+:\d\d:\d\d(?:[.,]\d+)?`,  // dates and times
		`\b(?:0x)?[0-9a-f]{7,}\b`,                          // addresses and hashes
		`/(?:tmp|var/folders)/\S+`,
		`\bline \d+|:\d+`,  // places and ports
		`(?m:^ {1,7}\d+ )`, // the process ids at a timeout
	}, "|"))
})

func signatureOf(f api.Failure) signature {
	s := signature{total: f.TestsTotal}
	for _, t := range f.Tests {
		s.tests = append(s.tests, test{name: t.Name, file: t.File})
	}
	lines := strings.Split(strings.TrimSpace(f.Excerpt), "\n")
	s.cause = steady(strings.Join(lines[max(0, len(lines)-causeLines):], "\n"))
	return s
}

func steady(text string) string { return volatile().ReplaceAllString(text, "#") }

func (t test) steady() test { return test{name: steady(t.name), file: t.file} }
