package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/redirect"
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
	spec     Spec
	send     func(laneEvent) error
	top      string // of the workspace
	justDir  string // the justfile's folder, from top
	just     justfile.Just
	runner   *justfile.Runner
	program  string   // where the runner's commands start
	secrets  []string // as known at set-up
	dotenv   func() []string
	editable redirect.Editable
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
	if s.remote {
		if err := s.useHostsOwn(&l.spec); err != nil {
			return nil, err
		}
	}
	s.adoptCaller(l)
	env := s.procs.Mark(recipeEnv(l.spec))
	scratch, err := s.takePlace(ctx, l, env)
	if err != nil {
		return nil, err
	}
	env, err = s.leadToWorkspace(ctx, l, env)
	if err != nil {
		return nil, err
	}
	loaded, err := s.loadJustfile(ctx, l, env, scratch)
	if err != nil {
		return nil, err
	}
	l.guardCheckout(loaded.Graph)
	if err := s.openReuse(l, loaded); err != nil {
		return nil, err
	}
	s.lane.Store(l)
	return &ready{loaded.Graph, text(l.top), text(l.justDir), runtime.GOMAXPROCS(0), s.resumed()}, nil
}

// useHostsOwn completes a remote lane's spec with the host's login environment and folders.
func (s *server) useHostsOwn(spec *Spec) error {
	dirs, err := state.Dirs(environ.Current())
	if err != nil {
		return err
	}
	spec.Env = environ.Current().With(spec.Env...)
	spec.Store = workspace.NewStore(dirs.Mirrors(), dirs.Workspaces)
	spec.LocksDir, spec.RecordsDir = dirs.Locks(), dirs.Records()
	s.host = &spec.Store
	return nil
}

// loadJustfile reads the justfile in the lane's folder, and readies the lane to call just.
func (s *server) loadJustfile(ctx context.Context, l *lane, env environ.Env, scratch string) (*justfile.Loaded, error) {
	spec := l.spec
	dir, err := startDir(l.top, spec)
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
	l.justDir, err = filepath.Rel(l.top, filepath.Dir(loaded.Path))
	if err != nil {
		return nil, err
	}
	if spec.NoStrict && !spec.InPlace {
		loaded, err = s.warm(ctx, l, loaded)
		if err != nil {
			return nil, err
		}
	}
	l.dotenv = loaded.DotenvFiles
	l.secrets = l.secretsNow()
	l.program, err = l.just.Program()
	if err != nil {
		return nil, err
	}
	l.runner, err = loaded.Runner(ctx, scratch)
	if err != nil {
		return nil, err
	}
	l.secrets = l.secretsWith(mask.Secrets(l.runner.Fetched, nil))
	return loaded, nil
}

// startDir is where just starts: the user's folder or, where git does not carry
// that one, the nearest above it. Either must lead to the user's justfile.
func startDir(top string, spec Spec) (string, error) {
	if _, err := os.Lstat(filepath.Join(top, spec.Justfile)); err != nil {
		const message = "%s is not among the files under test: " +
			"stop git from ignoring it, or run in the checkout itself with --no-snapshot"
		return "", api.Refuse(api.PipelineRefused, message, text(spec.Justfile))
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
	env := spec.Env.WithoutGit().Without("ODU_NODE", "ODU_ATTEMPT", "ODU_SHARD_INDEX", "ODU_SHARD_TOTAL", "GPG_TTY")
	return env.With(
		"CI=true", "ODU_RUN_ID="+spec.RunID, "ODU_SHA="+spec.Content.SHA, "ODU_PLATFORM="+spec.Platform,
		// Nobody is there to read a pager or answer a prompt.
		"PAGER=cat", "GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never")
}
