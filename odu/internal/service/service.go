// Package service answers Odu's verbs. It orders requests and keeps their
// receipts; running anything is the Launcher's business, and verdicts are the fold's.
package service

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/past"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/locate"
	"github.com/odu-ci/odu/odu/internal/sys/watch"
	"github.com/odu-ci/odu/surface"
)

// Launcher is all that the service needs of git, just, the hosts and GitHub.
// What it refuses, it refuses with an *api.Refusal.
type Launcher interface {
	past.Git
	// Pipeline reads a checkout's graph.
	Pipeline(ctx context.Context, env environ.Env, in api.PipelineInput) (api.Pipeline, error)
	// Prepare checks a start, and changes nothing. Its manifest is complete once
	// capture has stored the content for the manifest's id.
	Prepare(ctx context.Context, env environ.Env, in api.StartInput) (
		m *run.Manifest, capture func(context.Context) error, err error)
	// Pin keeps an earlier run's content for m as well.
	Pin(ctx context.Context, env environ.Env, m *run.Manifest) error
	// Expect says that a run with this id is likely to be spawned, until forget.
	Expect(id string) (forget func())
	// Spawn starts m's coordinator with the pipeline's locks. After a nil error the run is claimed.
	Spawn(ctx context.Context, env environ.Env, m *run.Manifest, lock *history.PipelineLock) error
	// Changed reports whether the checkout no longer holds what m tests.
	Changed(ctx context.Context, env environ.Env, m *run.Manifest) bool
	// HeadMoved reports whether the checkout's HEAD has become a commit with other content than m tests.
	HeadMoved(ctx context.Context, env environ.Env, m *run.Manifest) bool
	// Watch calls changed once it watches the checkout that holds dir, and then for each burst of changes.
	Watch(ctx context.Context, env environ.Env, dir string, changed func(paths []string) error) error
	// StampCopies gives a text that changes with the odu:copy files of a run.
	StampCopies(m *run.Manifest) string
	// Apply merges patches of m's recipes into its checkout, and names the files that it changed.
	Apply(ctx context.Context, env environ.Env, m *run.Manifest, patches []string) ([]string, error)
	// Edits writes the uncommitted edits that m tests, as a patch.
	Edits(ctx context.Context, env environ.Env, m *run.Manifest, w io.Writer) error
	// Report posts what a run owes GitHub, and says what is owed after that.
	Report(ctx context.Context, env environ.Env, s *history.State) (api.Reported, error)
	// Protect makes a GitHub branch require the statuses of a checkout's pipeline.
	Protect(ctx context.Context, env environ.Env, in api.ProtectInput) (api.Protected, error)
	// Prune frees the content of the runs that are not retained, and workspaces idle for that long.
	Prune(ctx context.Context, env environ.Env, retained func(id string) bool, idle time.Duration) error
}

// Copies is what is kept of runs in the checkouts themselves, for other programs to read.
type Copies interface {
	// HighestSeq is the highest number that a commit's runs have there, or 0.
	HighestSeq(checkout, sha string) int
	// Record is a finished run in the shape that it has there.
	Record(run api.Row, nodes []api.Node, debt []api.Debt) api.Record
	// Import adds to the catalog the runs that only a checkout knows of.
	Import(ctx context.Context, checkout string, dryRun bool) (api.ImportResult, error)
	// Remove takes away the copies of a run that is about to expire.
	Remove(env environ.Env, id string) error
}

// Config is what a Service is made from.
type Config struct {
	Catalog  *history.Catalog
	Receipts *receipts.Store
	Launcher Launcher
	Copies   Copies
	// Env is for callers who send none, in checkouts that no other caller has used.
	Env environ.Env
	// Pushes is the folder that names the runs whose statuses wait for a push.
	Pushes string
	// Origin is where the runs' pages are.
	Origin string
	Build  api.Build
	// OnPrune, if set, removes other records from before a time.
	OnPrune func(before time.Time) error
}

// Service holds the handlers. They may all run at once, also beside another
// process's Service on the same state folder.
type Service struct {
	Config
	ctx      context.Context // ends the work that outlasts a request
	registry *registry.Registry
	past     *past.Reader
	files    *watch.Files
	envs     sync.Map // the environment last seen for each checkout; never stored
	ownEnv   environ.Remembered
	// borrowers has the environment of each resumed push, by its run.
	borrowers sync.Map
	checks    singleflight.Group
	prunes    chan struct{}
	pruning   sync.Mutex
	applying  sync.Mutex
}

// Serve binds the handlers of runs, logs and the catalog to srv. They work until ctx ends.
func Serve(ctx context.Context, srv *surface.Server, cfg Config) *Service {
	s := &Service{Config: cfg, ctx: ctx, files: watch.New(ctx), prunes: make(chan struct{}, 1)}
	s.ownEnv = cfg.Env.Remember()
	s.registry = registry.New(ctx, cfg.Catalog, api.Runs.Serve(srv), s.askToPrune)
	s.past = &past.Reader{Catalog: cfg.Catalog, OfContent: s.registry.OfContent, Git: cfg.Launcher}
	api.Runs.ServeItems(srv, s.followRow)
	api.LogTails.ServeItems(srv, s.followTail)
	api.Nodes.Serve(srv, s.followNodes)
	api.Records.Serve(srv, s.sendRecords)
	api.Saves.Serve(srv, s.followSaves)
	api.LogBytes.Serve(srv, s.sendLog)
	s.serveProducts(srv)
	api.RunStart.Serve(srv, explained(s, s.start))
	api.RunRetry.Serve(srv, explained(s, s.retry))
	api.RunCancel.Serve(srv, explained(s, s.cancel))
	api.RunReport.Serve(srv, explained(s, s.report))
	api.RunWait.Serve(srv, explained(s, s.wait))
	api.RunRead.Serve(srv, explained(s, s.read))
	api.RunList.Serve(srv, s.list)
	api.LogRead.Serve(srv, explained(s, s.readLog))
	api.LogSearch.Serve(srv, explained(s, s.searchLogs))
	api.NodeGrounds.Serve(srv, explained(s, s.grounds))
	api.PipelineRead.Serve(srv, explained(s, s.pipeline))
	api.PipelineStats.Serve(srv, explained(s, s.stats))
	api.ProtectApply.Serve(srv, explained(s, s.protect))
	api.CatalogImport.Serve(srv, explained(s, s.importRecords))
	api.CatalogPrune.Serve(srv, explained(s, s.prune))
	return s
}

// Reconcile readies a long-lived service: it indexes the catalog, recovers the
// runs whose owners died, settles pending receipts from the journals, and from
// then until ctx ends follows the catalog and prunes it.
func (s *Service) Reconcile(ctx context.Context) error {
	if err := errors.Join(s.registry.Watch(), s.registry.Index(), s.Receipts.Reconcile(s.reconcile)); err != nil {
		return err
	}
	s.resumePushes()
	s.askToPrune()
	go s.pruneWhenAsked(ctx)
	return nil
}

// reconcile answers a pending receipt whose request the journals show was carried out.
func (s *Service) reconcile(r *receipts.Receipt) {
	if r.Plan.Launch != nil {
		s.reconcileLaunch(r, r.Plan.Launch)
		return
	}
	target, err := s.registry.Open(r.Plan.Target)
	if err != nil {
		return
	}
	e, _ := journalled(target, r.ID)
	switch {
	case e.Retry != nil:
		r.Resolve(retriedLive(target.Manifest, e))
	case e.Cancel != nil:
		r.Resolve(cancellation(target.Manifest, e.Cancel))
	}
}

func (s *Service) reconcileLaunch(r *receipts.Receipt, m *run.Manifest) {
	launched, err := s.registry.Open(m.ID)
	if err != nil {
		return
	}
	refusal := launchRefusal(launched.Manifest)
	switch {
	case refusal != nil:
		_ = r.Refuse(refusal) // the error is for a caller, and there is none
	case m.Lineage == nil:
		r.Resolve(started(m))
	default:
		r.Resolve(relaunched(m))
	}
}

// Environment is the environment for work that the caller asks for in a
// checkout: its own if it sent one over the private socket, else the one last
// seen for that checkout, else the service's.
func (s *Service) Environment(ctx context.Context, checkout string) environ.Env {
	if text := surface.Header(ctx, api.EnvHeader); text != "" && surface.CallerFrom(ctx).Private {
		if env, err := environ.Decode(text); err == nil {
			env = env.WithoutGit()
			s.lendToPushes(checkout, env)
			return env
		}
	}
	if env, ok := s.envs.Load(locate.CheckoutRoot(checkout)); ok {
		return env.(environ.Remembered).Recall()
	}
	return s.ownEnv.Recall()
}
