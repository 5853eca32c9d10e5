// Package diagnose finds what broke, where and why in a failed recipe's log or
// in its JUnit reports.
package diagnose

import (
	"context"

	"github.com/odu-ci/odu/odu/api"
)

const (
	// MaxExcerpt is the longest excerpt, in bytes.
	MaxExcerpt = 4096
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
}

// Log diagnoses the log at path, in bounded memory.
func Log(ctx context.Context, path string, _ Options) (Diagnosis, error) {
	return tail(ctx, path, MaxExcerpt)
}
