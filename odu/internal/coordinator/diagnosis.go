package coordinator

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// evidenceLimit is how long a failure's news may wait for a worker's answers, which only add to it.
const evidenceLimit = 20 * time.Second

// diagnose finds the cause of a recipe's failure.
func (c *coordinator) diagnose(lane *worker.Lane, recipe, log string, result run.Finished) *diagnose.Diagnosis {
	asking, cancel := context.WithTimeout(c.ctx, evidenceLimit)
	defer cancel()
	opts := diagnose.Options{
		Workspace: lane.Workspace,
		Recipe:    lane.Recipe(asking, recipe),
		Files:     c.files,
		Read:      func(file string) string { return lane.Source(asking, file) },
	}
	if result.Diagnosis != nil {
		opts.Report = result.Diagnosis.Report
	}
	if c.Manifest.Mode != api.InPlace {
		opts.WhyAbsent = func(file string) string { return c.whyAbsent(asking, lane, file) }
	}
	d, err := diagnose.Log(c.ctx, log, opts)
	if err != nil {
		return diagnose.Message(fmt.Sprintf("the recipe failed, and its log cannot be read: %v", err))
	}
	return &d
}

func (c *coordinator) whyAbsent(ctx context.Context, lane *worker.Lane, file string) string {
	m := c.Manifest
	_, err := os.Stat(filepath.Join(m.RepoRoot, file))
	if err != nil || !lane.Lacks(ctx, file) {
		return ""
	}
	return checkout.WhyAbsent(ctx, c.Env, m.RepoRoot, file, m.Mode == api.Strict)
}

// testedFiles lists the files of the run's content. Without them, paths stay as the log has them.
func (c *coordinator) testedFiles() []string {
	var files []string
	if c.Manifest.Mode == api.InPlace {
		files, _ = checkout.Files(c.ctx, c.Env, c.Manifest.RepoRoot)
	} else {
		files, _ = Store(c.Folders).Files(c.ctx, c.Env, c.plan.Content)
	}
	return files
}
