// Package diagnose finds what broke, where and why in a failed recipe's log or
// in its JUnit reports.
//
// To teach it a tool, add a file with a recogniser, list that in recognisers,
// and put real logs of the tool in testdata.
package diagnose

import (
	"context"

	"github.com/odu-ci/odu/odu/api"
)

const (
	// MaxExcerpt is the longest excerpt, in bytes.
	MaxExcerpt = api.MaxExcerptBytes
	// MaxTests is the most tests that a Diagnosis names.
	MaxTests = 20
)

// Options say how paths in a log become paths in the checkout.
type Options struct {
	// Workspace is the absolute path at which the checkout's root was when the
	// recipe ran. It may be on another machine.
	Workspace string
	// Dir is the justfile's folder, relative to that root.
	Dir string
	// Files lists the checkout's files, relative to its root. It may be nil, and
	// is called at most once, when there is a path to place.
	Files func() []string
}

// A Diagnosis is the answer for one failed attempt.
type Diagnosis struct {
	// Excerpt is plain text of at most MaxExcerpt bytes.
	Excerpt   string            `json:"excerpt"`
	Source    api.ExcerptSource `json:"source"`
	Truncated bool              `json:"truncated"`
	// Line is the log line at which the excerpt starts, from 1; 0 when it is not from the log.
	Line int64 `json:"line,omitzero"`
	// Tests holds the first MaxTests of TestsTotal.
	Tests      []api.FailedTest `json:"tests"`
	TestsTotal int              `json:"testsTotal"`
	Snippet    *api.Snippet     `json:"snippet,omitzero"`
	Hint       string           `json:"hint,omitzero"`
}

// Log diagnoses the log at path, in one pass and bounded memory. The excerpt is
// the reports that were recognised and then the log's last lines, or only its
// tail when no recogniser is sure.
func Log(ctx context.Context, path string, opts Options) (Diagnosis, error) {
	places := &placer{Options: opts}
	found, err := recognise(ctx, path, places)
	if err != nil {
		return Diagnosis{}, err
	}
	// A recognised report may be one that the recipe expected, so the way the log
	// ends is always shown too.
	size := MaxExcerpt
	if found.total > 0 {
		size = found.kept[0].rank.tailSize()
	}
	end, err := tail(ctx, path, size)
	if err != nil || found.total == 0 {
		end.Excerpt = places.relative(end.Excerpt)
		return end, err
	}
	return found.diagnosis(places, end), nil
}
