package launcher

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
)

// A survey is a checkout, its pipeline and its hosts, as the caller's environment shows them.
type survey struct {
	checkout checkout.Checkout
	hosts    *hosts.File

	graph *pipeline.Graph
	// justfile is its path from the top of the checkout.
	justfile string
	// otherRoot says that the justfile has a root of its own, and another was asked for.
	otherRoot bool
	// justErr says why the three above are not set. It is kept apart, so that a
	// fault in the checkout can be reported first.
	justErr error

	// request is what the run asks of the justfile, and dotenvFiles are those that just would load.
	request     pipeline.Request
	dotenvFiles []string
	// namedArguments are the request's, as PARAMETER=VALUE.
	namedArguments []string
}

func (l *Launcher) survey(
	ctx context.Context, env environ.Env, in api.PipelineInput, start api.StartInput,
) (*survey, error) {
	file, err := hosts.Load(env, start.HostsFile)
	if err != nil {
		return nil, err
	}
	s := &survey{hosts: file, request: requestOf(in.Root, start)}
	if in.Ref != "" {
		return s, s.readCommit(ctx, env, coordinator.Store(l.Folders), in)
	}
	return s, s.readWorkingTree(ctx, env, in, modeOf(start))
}

// readWorkingTree asks git and just side by side.
func (s *survey) readWorkingTree(
	ctx context.Context, env environ.Env, in api.PipelineInput, mode api.Mode,
) (err error) {
	inspect := checkout.InspectDisk
	if mode == api.Strict { // it speaks for the commit, so an edit that git hides need not stop it
		inspect = checkout.Inspect
	}
	var path string
	var loading sync.WaitGroup
	loading.Go(func() { path, s.justErr = s.load(ctx, justfile.Just{Dir: in.Checkout, Env: env}) })
	s.checkout, err = inspect(ctx, env, in.Checkout)
	loading.Wait()
	if err == nil && s.justErr == nil {
		s.justfile, s.justErr = filepath.Rel(s.checkout.Root, path)
	}
	return err
}

// readCommit reads the justfile that in.Ref has, in a workspace.
func (s *survey) readCommit(
	ctx context.Context, env environ.Env, store workspace.Store, in api.PipelineInput,
) (err error) {
	s.checkout, err = checkout.InspectRef(ctx, env, in.Checkout, in.Ref)
	if err != nil {
		return err
	}
	return store.Visit(ctx, env, s.checkout, func(top, dir string) (err error) {
		var path string
		path, s.justErr = s.load(ctx, justfile.Just{Dir: dir, Env: env})
		if refusal, ok := errors.AsType[*api.Refusal](s.justErr); ok {
			refusal.Message = fmt.Sprintf("in commit %s: %s", api.ShortSHA(s.checkout.SHA), refusal.Message)
		}
		if s.justErr == nil {
			s.justfile, err = filepath.Rel(top, path)
		}
		return err
	})
}

// load sets the graph, and gives the justfile's absolute path.
func (s *survey) load(ctx context.Context, just justfile.Just) (string, error) {
	loaded, err := just.LoadFor(ctx, s.request)
	if err != nil {
		return "", err
	}
	s.graph = loaded.Graph
	if len(s.request.Args) > 0 {
		s.dotenvFiles = loaded.DotenvFiles()
		s.namedArguments = loaded.Arguments
	}
	s.otherRoot = s.request.Root != "" && loaded.HasOtherRoot()
	return loaded.Path, nil
}

// folder holds the justfile. It is "" at the top.
func (s *survey) folder() string {
	if folder := filepath.Dir(s.justfile); folder != "." {
		return folder
	}
	return ""
}

// fullScope is the platforms that the whole pipeline runs on.
func (s *survey) fullScope() []string {
	if len(s.graph.Platforms) > 0 {
		return s.graph.Platforms
	}
	return s.hosts.Platforms()
}

// Pipeline reads the graph of a checkout, or of one of its commits.
func (l *Launcher) Pipeline(ctx context.Context, env environ.Env, in api.PipelineInput) (api.Pipeline, error) {
	s, err := l.survey(ctx, env, in, api.StartInput{})
	if err != nil {
		return api.Pipeline{}, err
	}
	if s.justErr != nil {
		return api.Pipeline{}, s.justErr
	}
	c := s.checkout
	out := api.Pipeline{
		Name: s.graph.Name, RepoRoot: c.Root, Folder: s.folder(), SHA: c.SHA, Branch: c.Branch, Subject: c.Subject,
		Dirty: c.Dirty, Platforms: s.fullScope(), Mermaid: s.graph.Mermaid(),
	}
	tasks := s.graph.Tasks
	if in.Limit > 0 {
		tasks = tasks[:min(len(tasks), in.Limit)]
		out.Mermaid, out.TasksOmitted = "", len(s.graph.Tasks)-len(tasks)
	}
	for _, t := range tasks {
		command := []string{"just", "--no-deps", t.Recipe}
		if t.Whole {
			command = []string{"just", t.Recipe}
		}
		out.Tasks = append(out.Tasks, api.Task{
			ID: t.ID, Needs: t.Needs, Recipe: t.Recipe, Shards: t.Shards,
			Command: api.CommandLine(append(command, t.Args...)...),
		})
	}
	return out, nil
}
