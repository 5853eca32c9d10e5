// Package diagnose finds what broke, where and why in a failed recipe's log and
// in its JUnit reports.
//
// One pass over the log collects the lines that announce a report (scan.go). A
// recogniser then reads the lines around each of them (window.go) into a
// finding, whose path is matched with the checkout's files (place.go,
// folder.go). The findings and the log's last lines make the excerpt
// (excerpt.go).
//
// To teach it a tool, add a recogniser to the list of the tool's language, most
// often as a shape (shape.go), and put a real log of the tool in testdata.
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

// Options tell a diagnosis what is known besides the log. Each may be left out.
type Options struct {
	// Workspace is the absolute path at which the checkout's root was when the
	// recipe ran. It may be on another machine.
	Workspace string
	Recipe    Recipe
	// Report is what the recipe's JUnit files say.
	Report *Report
	// Files lists the tested files, relative to the root. It is called at most
	// once, when there is a path to place.
	Files func() []string
	// Read gives the masked text of one of those files, or "" if it cannot.
	Read func(file string) string
	// WhyAbsent explains why a path, relative to the root, is in the user's
	// checkout and not in the workspace. It gives "" if that is not so.
	WhyAbsent func(file string) string
}

// A Recipe is what tells the folder that a failed command worked in.
type Recipe struct {
	// Dir is the folder that it starts in, relative to the root.
	Dir string `json:"dir,omitzero"`
	// Justfile is the file of its module, relative to the root.
	Justfile string `json:"justfile,omitzero"`
	// Body holds its lines, with "{{}}" for each expression.
	Body []string `json:"body,omitzero"`
	// Script says that one process runs all the lines, so that a cd lasts.
	Script bool `json:"script,omitzero"`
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
	// Report is all that a worker sets. The coordinator hands it to Log, so it is never stored.
	Report *Report `json:"report,omitzero"`
}

// Log diagnoses the log at path, in one pass and bounded memory. The excerpt is
// the reports that were recognised, and then the log's last lines in the room
// that is left.
func Log(ctx context.Context, path string, opts Options) (Diagnosis, error) {
	places := &placer{Options: opts}
	scanned, err := scanLog(ctx, path, places)
	if err != nil {
		return Diagnosis{}, err
	}
	end, err := readTail(path, scanned.lastLine, places)
	if err != nil {
		return Diagnosis{}, err
	}
	places.failedLine = end.failedLine()
	found, err := scanned.findings()
	if err != nil {
		return Diagnosis{}, err
	}
	found.addReport(opts.Report, places)
	d := found.diagnosis(places, end)
	d.Snippet = places.snippet(d.Tests)
	d.Hint = places.hint(d)
	return d, nil
}
