package service

import (
	"context"
	"errors"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/crashpoint"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// deletedPatience is how long a run whose folder was deleted gets to end its recipes.
const deletedPatience = 20 * time.Second

func (s *Service) start(ctx context.Context, in api.StartInput) (api.Started, error) {
	if err := validateStart(in); err != nil {
		return api.Started{}, err
	}
	env := s.Environment(ctx, in.Checkout)
	act := func(r *receipts.Receipt) (api.Started, error) { return s.startOnce(ctx, env, in, r) }
	out, replayed, err := receipts.Do(ctx, s.Receipts, in.RequestID, "run_start", in, act)
	if err != nil {
		return out, err
	}
	out.RequestID, out.URL = in.RequestID, api.RunURL(s.Origin, out.RunID)
	if replayed && out.Accepted {
		out.Replayed = true
		if earlier, err := s.registry.Open(out.RunID); err == nil {
			out.CheckoutChanged = new(s.changed(ctx, earlier.Manifest))
		}
	}
	return out, nil
}

func validateStart(in api.StartInput) error {
	switch {
	case in.Check && (in.Ref != "" || in.NoSnapshot || in.Supersede || in.SupersedeRun != ""):
		return api.Refuse(api.BadInput, "a check tests a snapshot of the working tree, beside other runs; "+
			"leave out ref, noSnapshot and supersede")
	case in.JoinRun != "" && !in.Check:
		return api.Refuse(api.BadInput, "only a check can join a run; set check, or leave out joinRun")
	case in.Failed && len(in.Selectors) > 0:
		return api.Refuse(api.BadInput, "the recipes that did not pass are a selection of their own; name no others")
	case in.Ref == "" && in.ExpectedSHA == "" && !in.Check:
		return api.Refuse(api.BadInput, "expectedSha is missing; give the checkout's HEAD, or name a commit with ref")
	case in.Ref != "" && (in.NoStrict || in.NoSnapshot):
		return api.Refuse(api.BadInput,
			"a run of a ref tests that commit and not the working tree; choose one of the two")
	case in.Ref != "" && in.Supersede:
		return api.Refuse(api.BadInput, "a run of a ref goes on beside the checkout's own, so it has none to supersede")
	}
	return checkFolder(in.Checkout)
}

// startOnce carries out a new request, or goes on with one that a crash cut short.
func (s *Service) startOnce(
	ctx context.Context, env environ.Env, in api.StartInput, r *receipts.Receipt,
) (out api.Started, err error) {
	var m *run.Manifest
	var capture func(context.Context) error
	if r.Plan != nil {
		m = r.Plan.Launch
	} else {
		id := run.NewID()
		defer s.Launcher.Expect(id)()
		m, capture, err = s.prepare(ctx, env, in)
		if err != nil {
			return out, err
		}
		m.ID = id
	}
	if in.Check {
		return s.check(ctx, env, in, r, m, capture)
	}
	lock, err := s.Catalog.LockPipeline(ctx, m)
	if err != nil {
		return out, err
	}
	defer lock.Close()
	if s.Catalog.Has(m.ID) {
		return started(m), s.launched(r, m.ID)
	}
	busyWith, err := s.occupy(ctx, lock, m)
	if err != nil {
		return out, err
	}
	if busyWith != "" && !supersedes(in, busyWith) {
		return s.busy(busyWith, r)
	}
	if r.Plan == nil {
		if err := capture(ctx); err != nil {
			return out, err
		}
		if err := s.begin(ctx, r, m); err != nil {
			return out, err
		}
	}
	// From here the request goes through whether or not its caller stays.
	ctx = context.WithoutCancel(ctx)
	if busyWith != "" {
		if err := s.supersede(ctx, busyWith, m, lock); err != nil {
			return out, err
		}
	}
	return started(m), s.launch(ctx, env, r, m, lock)
}

func supersedes(in api.StartInput, live string) bool {
	if in.SupersedeRun != "" {
		return in.SupersedeRun == live
	}
	return in.Supersede
}

// occupy is PipelineLock.Occupy, but waits for a run whose folder was deleted: that one is about to end.
func (s *Service) occupy(
	ctx context.Context, lock *history.PipelineLock, m *run.Manifest,
) (busyWith string, err error) {
	busyWith, err = lock.Occupy(m)
	if err != nil || busyWith == "" || s.Catalog.Has(busyWith) {
		return busyWith, err
	}
	ctx, cancel := context.WithTimeout(ctx, deletedPatience)
	defer cancel()
	_ = lock.AwaitFree(ctx) // if it stays, Occupy says so
	return lock.Occupy(m)
}

// begin numbers a new run and stores the receipt that names it.
func (s *Service) begin(ctx context.Context, r *receipts.Receipt, m *run.Manifest) error {
	seq, err := s.Catalog.NextSeq(ctx, m.SHA, m.ID, s.Copies.HighestSeq(m.RepoRoot, m.SHA))
	if err != nil {
		return err
	}
	m.Format, m.RequestID, m.Build, m.Seq = api.StorageVersion, r.ID, s.Build, seq
	return r.Begin(receipts.Plan{Launch: m})
}

// launch has a coordinator claim the run. If none does, the service claims it
// itself, so that no coordinator can start it after the refusal.
func (s *Service) launch(
	ctx context.Context, env environ.Env, r *receipts.Receipt, m *run.Manifest, lock *history.PipelineLock,
) error {
	s.envs.Store(m.RepoRoot, env.Remember())
	m.CreatedAt = time.Now().UnixMilli()
	spawnErr := s.Launcher.Spawn(ctx, env, m, lock)
	crashpoint.At("service.spawned")
	if spawnErr != nil {
		err := s.storeFailedLaunch(*m, spawnErr)
		if err != nil && !errors.Is(err, history.ErrClaimed) {
			return err
		}
	}
	return s.launched(r, m.ID)
}

func (s *Service) storeFailedLaunch(m run.Manifest, cause error) error {
	m.LaunchError = cause.Error()
	return s.Catalog.Store(&m, func(j *history.Journal) error {
		for _, n := range j.Nodes {
			j.Add(run.Event{Finished: &run.Finished{
				Node: n.ID, Status: api.Errored, LogComplete: true, Diagnosis: diagnose.Message(m.LaunchError),
			}})
		}
		j.Add(run.Event{Settled: true})
		return nil
	})
}

// launched puts a claimed run on the board, and says whether it really started.
func (s *Service) launched(r *receipts.Receipt, id string) error {
	claimed, err := s.registry.Open(id)
	if err != nil {
		return err
	}
	if refusal := launchRefusal(claimed.Manifest); refusal != nil {
		return r.Refuse(refusal)
	}
	return nil
}

func launchRefusal(m *run.Manifest) *api.Refusal {
	if m.LaunchError == "" {
		return nil
	}
	return api.Refuse(api.LaunchFailed,
		"the run's coordinator did not start: %s; fix that, then start again with a new requestId", m.LaunchError).
		Suggest("odu", "doctor")
}

func started(m *run.Manifest) api.Started {
	return api.Started{
		Accepted: true, RunID: m.ID, Folder: m.Folder, SHA: m.SHA, ContentSHA: m.ContentSHA, Seq: m.Seq,
		Scope: m.Scope, FullScope: m.FullScope, Cursor: run.Cursor(m.ID, 0), HostsSource: m.HostsSource,
	}
}

// busy answers for a pipeline that has a live run. That leaves no receipt, so
// the same request can be made again later.
func (s *Service) busy(id string, r *receipts.Receipt) (api.Started, error) {
	live, err := s.registry.Open(id)
	if err != nil {
		return api.Started{}, api.Refuse(api.RequestUnresolved,
			"run %s holds the checkout but cannot be read (%v); repeat the request", id, err)
	}
	out := started(live.Manifest)
	out.Accepted, out.Existing = false, &api.Existing{RunID: id, SHA: out.SHA}
	return out, r.Withdraw()
}

// supersede cancels the live run that holds the lock, and takes its place.
func (s *Service) supersede(ctx context.Context, id string, by *run.Manifest, lock *history.PipelineLock) error {
	old, err := s.registry.Open(id)
	if err != nil {
		return err
	}
	in := api.CancelInput{RunID: id, Scope: api.CancelScope{Kind: api.CancelRun}}
	in.RequestID = run.Superseding + by.ID
	if _, err := mutate(ctx, old, run.CancelLive, in, in.RequestID); err != nil {
		return err
	}
	busyWith, err := lock.Occupy(by)
	if err == nil && busyWith != "" {
		return silent(busyWith)
	}
	return err
}

func (s *Service) pipeline(ctx context.Context, in api.PipelineInput) (api.Pipeline, error) {
	in.Checkout = expandHome(in.Checkout)
	if err := checkFolder(in.Checkout); err != nil {
		return api.Pipeline{}, err
	}
	return s.Launcher.Pipeline(ctx, s.Environment(ctx, in.Checkout), in)
}
