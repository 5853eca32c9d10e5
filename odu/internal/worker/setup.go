package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
	"github.com/odu-ci/odu/odu/internal/worker/process"
	"github.com/odu-ci/odu/odu/internal/worker/reuse"
)

// lane is what the worker needs to run jobs. Once it is ready, only late changes.
type lane struct {
	spec    Spec
	send    func(laneEvent) error
	top     string // of the workspace
	justDir string // the justfile's folder, from top
	just    justfile.Just
	runner  *justfile.Runner
	program string   // where the runner's commands start
	secrets []string // as known at set-up
	dotenv  func() []string
	// keep has the odu:keep globs and copied the odu:copy files, both from top.
	keep, copied []string
	reuse        *reuse.Lane  // nil unless a recipe has odu:cache
	late         atomic.Int64 // bytes offered to the lane log
}

func (l *lane) say(format string, args ...any) {
	_ = l.send(laneEvent{Say: text(fmt.Sprintf(format, args...))}) // a lost link ends the lane anyway
}

func (s *server) open(ctx context.Context, spec Spec, send func(laneEvent) error) error {
	l := &lane{spec: spec, send: send}
	r, err := s.setUp(ctx, l)
	if refusal, ok := errors.AsType[*api.Refusal](err); ok {
		refusal.Message = text(mask.String(refusal.Message, l.secrets)) // it may quote a backtick's output
	}
	if err != nil {
		return plainly(err)
	}
	if err := send(laneEvent{Ready: r}); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (s *server) setUp(ctx context.Context, l *lane) (*ready, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	s.setup.Lock()
	defer s.setup.Unlock()
	if s.used || s.ctx.Err() != nil {
		return nil, process.ErrClosed
	}
	s.used = true
	spec := &l.spec
	if s.remote {
		spec.Env = environ.Current().With(spec.Env...)
		dirs, err := state.Dirs(environ.Current())
		if err != nil {
			return nil, err
		}
		spec.Store, spec.LocksDir = workspace.NewStore(dirs.Mirrors(), dirs.Workspaces), dirs.Locks()
		s.host, spec.RecordsDir = &spec.Store, dirs.Records()
	}
	s.adoptCaller(l)
	env := s.procs.Mark(recipeEnv(*spec))
	scratch, err := s.takePlace(ctx, l, env)
	if err != nil {
		return nil, err
	}
	env, err = s.leadToWorkspace(ctx, l, env)
	if err != nil {
		return nil, err
	}

	dir, err := startDir(l.top, *spec)
	if err != nil {
		return nil, err
	}
	l.just = justfile.Just{Dir: dir, Wrap: spec.Wrap}
	l.just.Env = env.Without("OLDPWD").With("PWD=" + l.just.Dir)
	l.secrets = mask.Secrets(env, nil)
	loaded, err := l.just.LoadFor(ctx, spec.request())
	if err != nil {
		return nil, err
	}
	// just gives real paths, and so did takePlace.
	if l.justDir, err = filepath.Rel(l.top, filepath.Dir(loaded.Path)); err != nil {
		return nil, err
	}
	if spec.NoStrict && !spec.InPlace {
		if loaded, err = s.warm(ctx, l, loaded); err != nil {
			return nil, err
		}
	}
	l.dotenv = loaded.DotenvFiles
	l.secrets = l.secretsNow()
	if l.program, err = l.just.Program(); err != nil {
		return nil, err
	}
	if l.runner, err = loaded.Runner(ctx, scratch); err != nil {
		return nil, err
	}
	l.secrets = l.secretsWith(mask.Secrets(l.runner.Fetched, nil))
	if err := s.openReuse(l, loaded); err != nil {
		return nil, err
	}
	s.lane.Store(l)
	return &ready{loaded.Graph, text(l.top), text(l.justDir), runtime.GOMAXPROCS(0), s.resumed()}, nil
}

// startDir is where just starts: the user's folder or, where git does not carry
// that one, the nearest above it. Either must lead to the user's justfile.
func startDir(top string, spec Spec) (string, error) {
	if _, err := os.Lstat(filepath.Join(top, spec.Justfile)); err != nil {
		return "", api.Refuse(api.PipelineRefused,
			"%s is not among the files under test: stop git from ignoring it, or run in the checkout itself with --no-snapshot", text(spec.Justfile))
	}
	for dir := spec.Dir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(top, dir)); err == nil || dir == "." {
			return filepath.Join(top, dir), nil
		}
	}
}

// recipeEnv is the environment that all of a lane's recipes share.
func recipeEnv(spec Spec) environ.Env {
	// A run started from a recipe must not inherit that recipe's identity.
	return spec.Env.WithoutGit().Without("ODU_NODE", "ODU_ATTEMPT", "ODU_SHARD_INDEX", "ODU_SHARD_TOTAL", "GPG_TTY").With(
		"CI=true", "ODU_RUN_ID="+spec.RunID, "ODU_SHA="+spec.Content.SHA, "ODU_PLATFORM="+spec.Platform,
		// Nobody is there to read a pager or answer a prompt.
		"PAGER=cat", "GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never")
}

// takePlace readies the folder that the lane runs in, under the guardian's
// watch, and gives a scratch folder outside it.
func (s *server) takePlace(ctx context.Context, l *lane, env environ.Env) (scratch string, err error) {
	spec := l.spec
	s.mu.Lock()
	held := slices.Clone(s.held)
	s.mu.Unlock()
	guard := func(home string) error {
		return s.procs.Guard(append(slices.Clone(s.self), guardFlag, home), scratch, held)
	}
	if spec.InPlace {
		// Our own TMPDIR is that of whoever started the service, and may be long gone.
		if scratch = env.Get("TMPDIR"); !filepath.IsAbs(scratch) {
			scratch = "/tmp"
		}
		l.say("running in the checkout itself: %s", spec.Checkout)
		if l.top, err = filepath.EvalSymlinks(spec.Checkout); err != nil {
			return "", err
		}
		return scratch, guard("")
	}
	if s.remote {
		err := spec.Store.Receive(ctx, env, spec.Content, func(has workspace.Inventory, dir string) error {
			return s.fetch(ctx, has, dir)
		})
		if err != nil {
			return "", err
		}
	}
	if s.place, err = takeWorkspace(spec, env); err != nil {
		return "", fmt.Errorf("take a workspace: %w", err)
	}
	scratch, held = s.place.Scratch, append(held, s.place.Lock())
	if err := guard(s.place.Home()); err != nil {
		return "", err
	}
	if !s.resumed() {
		l.say("checking out %.7s in %s", spec.Content.ContentSHA, s.place.Dir)
	}
	if err := s.setOutputsAside(); err != nil {
		return "", fmt.Errorf("prepare the workspace: %w", err)
	}
	if err := s.place.Prepare(ctx); err != nil {
		return "", fmt.Errorf("prepare the workspace: %w", err)
	}
	l.top, err = filepath.EvalSymlinks(s.place.Dir)
	return scratch, err
}

// warm applies odu:keep and odu:copy.
func (s *server) warm(ctx context.Context, l *lane, loaded *justfile.Loaded) (*justfile.Loaded, error) {
	keep, err := workspace.Globs(l.justDir, loaded.Graph.Keep)
	if err != nil {
		return nil, api.Refuse(api.PipelineRefused, "odu:keep: %v", err)
	}
	copies, err := workspace.Globs(l.justDir, loaded.Graph.Copy)
	if err != nil {
		return nil, api.Refuse(api.PipelineRefused, "odu:copy: %v", err)
	}
	dropped, err := s.place.Keep(ctx, loaded.Graph.Name, keep)
	if err != nil {
		return nil, fmt.Errorf("odu:keep: %w", err)
	}
	l.keep = keep
	if len(dropped) > 0 {
		l.say("odu:keep: dropped %s, which no .gitignore ignores", some(dropped))
	}
	if len(copies) == 0 {
		return loaded, nil
	}
	if s.remote {
		l.say("odu:copy: files are not copied to other machines")
		return loaded, nil
	}
	copied, err := s.place.Copy(l.spec.Checkout, copies)
	if err != nil {
		return nil, fmt.Errorf("odu:copy: %w", err)
	}
	if len(copied) == 0 {
		l.say("odu:copy: no ignored file in the checkout matches")
		return loaded, nil
	}
	l.copied = copied
	l.say("odu:copy: copied %s", some(copied))
	return l.just.LoadFor(ctx, l.spec.request()) // it may now find an optional import or module
}

func some(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
