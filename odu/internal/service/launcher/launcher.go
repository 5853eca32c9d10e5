// Package launcher is what the service needs of the outside world, done for
// real: it checks a checkout with git and just, and spawns coordinators.
package launcher

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/github"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
)

// reportPatience bounds one delivery of owed statuses. It outlasts the minute of GitHub's rate limit.
const reportPatience = 75 * time.Second

// Launcher implements service.Launcher. Any number of goroutines may use it.
type Launcher struct {
	Folders state.Folders
	Catalog *history.Catalog
	// Self is the executable that coordinators are started from, and Install where other platforms' workers are.
	Self, Install string
	// Env is a coordinator's own environment. The run's is handed to it in private.
	Env environ.Env
	// Origin is where the runs' pages are.
	Origin string

	expected sync.Map // of process, by run id
}

// Pin keeps the content of the run that m retries for m too.
func (l *Launcher) Pin(ctx context.Context, env environ.Env, m *run.Manifest) error {
	plan, err := coordinator.PlanOf(m)
	if err != nil {
		return err
	}
	return coordinator.Store(l.Folders).Pin(ctx, env, plan.Content, m.ID)
}

// Changed reports whether the checkout no longer holds what m tests.
func (l *Launcher) Changed(ctx context.Context, env environ.Env, m *run.Manifest) bool {
	plan, err := coordinator.PlanOf(m)
	if err != nil {
		plan.Content.SHA = m.SHA // all that an imported run records
	}
	changed := coordinator.Store(l.Folders).Changed(ctx, env, m.RepoRoot, plan.Content)
	if changed || m.Mode != api.InPlace || !m.Dirty {
		return changed
	}
	// The edits that it tested are not recorded, but a clean tree no longer has them.
	now, err := checkout.StatusOnDisk(ctx, git.ForUser(env, m.RepoRoot))
	return err != nil || len(now.Changes) == 0
}

// Prune frees the content of runs that are not retained, and idle workspaces.
func (l *Launcher) Prune(ctx context.Context, env environ.Env, retained func(string) bool, idle time.Duration) error {
	passes := records.Prune(l.Folders.Records(), func(runID string, _ time.Time) bool { return retained(runID) })
	return errors.Join(passes, coordinator.Store(l.Folders).Prune(ctx, env, retained, idle))
}

// Report posts the statuses that a finished run owes.
func (l *Launcher) Report(ctx context.Context, env environ.Env, s *history.State) (api.Reported, error) {
	m := s.Manifest
	plan, err := coordinator.PlanOf(m)
	if err != nil {
		return api.Reported{}, err
	}
	repo, onGitHub := github.ParseOrigin(env, plan.Origin)
	if !onGitHub {
		return api.Reported{}, api.Refuse(api.NoCredential,
			"%s is not the GitHub that ODU_GITHUB_API names; set it as it was for the run", plan.Origin)
	}
	var owed []github.Status
	for _, debt := range s.Debt {
		if n := s.Node(debt.Context); n != nil {
			owed = append(owed, coordinator.StatusOf(m, n, api.RunURL(l.Origin, m.ID)))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, reportPatience)
	defer cancel()
	overtaken := func(node string) bool { return l.Catalog.Overtaken(m, node) }
	return github.Deliver(ctx, env, repo, m.SHA, owed, overtaken)
}

// Protect makes a branch of the checkout's origin require its pipeline's statuses.
func (*Launcher) Protect(ctx context.Context, env environ.Env, in api.ProtectInput) (api.Protected, error) {
	checkout, err := checkout.Inspect(ctx, env, in.Checkout)
	if err != nil {
		return api.Protected{}, err
	}
	return github.Protect(ctx, env, in, checkout, func() ([]string, error) {
		_, platforms, err := Hosts(env)
		return platforms, err
	})
}

// Hosts says which hosts file env leads to, and the platforms that it has hosts for.
func Hosts(env environ.Env) (source string, platforms []string, err error) {
	file, err := hosts.Load(env, "")
	if err != nil {
		return "", nil, err
	}
	return file.Source, file.Platforms(), nil
}
