package worker

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/phrase"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
)

// takePlace readies the folder that the lane runs in, under the guardian's
// watch, and gives a scratch folder outside it.
func (s *server) takePlace(ctx context.Context, l *lane, env environ.Env) (scratch string, err error) {
	dir := l.spec.Checkout
	if l.spec.InPlace {
		// Our own TMPDIR is that of whoever started the service, and may be long gone.
		scratch = env.Get("TMPDIR")
		if !filepath.IsAbs(scratch) {
			scratch = "/tmp"
		}
		l.say("running in the checkout itself: %s", dir)
		err = s.guard("", scratch)
	} else {
		err = s.prepareWorkspace(ctx, l, env)
	}
	if err != nil {
		return "", err
	}
	if s.place != nil {
		dir, scratch = s.place.Dir, s.place.Scratch
	}
	l.top, err = filepath.EvalSymlinks(dir)
	return scratch, err
}

// guard starts the guardian, which keeps the worker's locks and these, and cleans up if the worker is killed.
func (s *server) guard(workspaceHome, scratch string, locks ...*os.File) error {
	s.mu.Lock()
	held := slices.Concat(s.held, locks)
	s.mu.Unlock()
	return s.procs.Guard(append(slices.Clone(s.self), guardFlag, workspaceHome), scratch, held)
}

func (s *server) prepareWorkspace(ctx context.Context, l *lane, env environ.Env) (err error) {
	spec := l.spec
	if s.remote {
		fetch := func(has mirror.Inventory, dir string) error { return s.fetch(ctx, has, dir) }
		if err := spec.Store.Receive(ctx, env, spec.Content, fetch); err != nil {
			return err
		}
	}
	s.place, err = takeWorkspace(spec, env)
	if err != nil {
		return fmt.Errorf("take a workspace: %w", err)
	}
	if err := s.guard(s.place.Home(), s.place.Scratch, s.place.Lock()); err != nil {
		return err
	}
	if !s.resumed() {
		l.say("checking out %.7s in %s", spec.Content.ContentSHA, s.place.Dir)
	}
	if err := s.setOutputsAside(); err != nil {
		return fmt.Errorf("prepare the workspace: %w", err)
	}
	if err := s.place.Prepare(ctx); err != nil {
		return fmt.Errorf("prepare the workspace: %w", err)
	}
	return nil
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

// some joins the first few names for a message.
func some(names []string) string { return phrase.List(names, 5) }
