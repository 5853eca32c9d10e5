package launcher

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/github"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
)

// sight is a checkout, its pipeline and its hosts, as the caller's environment shows them.
type sight struct {
	checkout workspace.Checkout
	hosts    *hosts.File
	graph    *pipeline.Graph
	justfile string
	// pipelineErr waits, so that a fault in the checkout is reported first.
	pipelineErr error
}

// look asks git and just side by side.
func look(ctx context.Context, env environ.Env, dir, root, hostsFile string) (s sight, err error) {
	if s.hosts, err = hosts.Load(env, hostsFile); err != nil {
		return s, err
	}
	var asking sync.WaitGroup
	asking.Go(func() {
		var loaded *justfile.Loaded
		if loaded, s.pipelineErr = (justfile.Just{Dir: dir, Env: env}).Load(ctx, root); s.pipelineErr == nil {
			s.graph, s.justfile = loaded.Graph, loaded.Path
		}
	})
	s.checkout, err = workspace.Inspect(ctx, env, dir)
	asking.Wait()
	return s, err
}

// fullScope is the platforms that the whole pipeline runs on.
func (s sight) fullScope() []string {
	if len(s.graph.Platforms) > 0 {
		return s.graph.Platforms
	}
	return s.hosts.Platforms()
}

// Pipeline reads a checkout's graph.
func (*Launcher) Pipeline(ctx context.Context, env environ.Env, in api.PipelineInput) (api.Pipeline, error) {
	s, err := look(ctx, env, in.Checkout, in.Root, "")
	if err != nil {
		return api.Pipeline{}, err
	} else if s.pipelineErr != nil {
		return api.Pipeline{}, s.pipelineErr
	}
	c := s.checkout
	out := api.Pipeline{Name: s.graph.Name, RepoRoot: c.Root, SHA: c.SHA, Branch: c.Branch, Subject: c.Subject, Dirty: c.Dirty,
		Platforms: s.fullScope(), Mermaid: s.graph.Mermaid()}
	for _, t := range s.graph.Tasks {
		command := []string{"just", "--no-deps", t.Recipe}
		if t.Whole {
			command = []string{"just", t.Recipe}
		}
		out.Tasks = append(out.Tasks, api.Task{ID: t.ID, Needs: t.Needs, Recipe: t.Recipe,
			Command: api.CommandLine(append(command, t.Args...)...), Shards: t.Shards})
	}
	return out, nil
}

// Prepare checks a start and changes nothing. capture then stores the content.
func (l *Launcher) Prepare(ctx context.Context, env environ.Env, in api.StartInput) (*run.Manifest, func(context.Context) error, error) {
	if in.HostsFile != "" && !filepath.IsAbs(in.HostsFile) {
		return nil, nil, api.Refuse(api.BadInput, "hostsFile must be an absolute path; got %.200q", in.HostsFile)
	}
	s, err := look(ctx, env, in.Checkout, in.Root, in.HostsFile)
	if err != nil {
		return nil, nil, err
	}
	c := s.checkout
	m := &run.Manifest{Repo: c.Repo, RepoRoot: c.Root, Dir: c.Dir, Branch: c.Branch, Subject: c.Subject, SHA: c.SHA, Dirty: c.Dirty,
		Mode: modeOf(in), HostsSource: s.hosts.Source}
	if err := checkTree(c, in, m.Mode); err != nil {
		return nil, nil, err
	} else if s.pipelineErr != nil {
		return nil, nil, s.pipelineErr
	}
	if m.Lanes, err = planLanes(s, in); err != nil {
		return nil, nil, err
	}
	m.Scope = api.Scope{Selectors: in.Selectors, Root: s.graph.Name, NoDeps: in.NoDeps}
	m.FullScope = !in.NoDeps
	for _, lane := range m.Lanes {
		m.Scope.Platforms, m.FullScope = append(m.Scope.Platforms, lane.Platform), m.FullScope && len(lane.Selectors) == 0
	}
	for _, platform := range s.fullScope() {
		m.FullScope = m.FullScope && slices.Contains(m.Scope.Platforms, platform)
	}
	if in.Root != "" && m.FullScope {
		// Another root is another pipeline: passing it says nothing of the checkout's own.
		usual, err := justfile.Just{Dir: in.Checkout, Env: env}.Load(ctx, "")
		m.FullScope = err != nil || usual.Graph.Name == s.graph.Name
	}

	plan := coordinator.Plan{Content: workspace.Content{SHA: c.SHA}, Origin: c.Origin, CIFiles: c.CIIgnored}
	plan.Justfile, _ = filepath.Rel(c.Root, s.justfile) // both are absolute
	if plan.Pools, err = pools(s, in, m); err != nil {
		return nil, nil, err
	}
	m.Options = api.Options{HostPins: in.HostPins, Jobs: in.Jobs, NoWait: in.NoWait, Linger: in.Linger && m.Mode == api.InPlace}
	if m.Mode == api.Strict && !in.NoPost {
		plan.Origin = github.Base(ctx, env, c.Root, c.Origin)
	}
	if m.Options.Posts, err = posts(env, s, in, m.Mode, plan.Origin); err != nil {
		return nil, nil, err
	}
	return m, func(ctx context.Context) (err error) {
		if m.Mode != api.InPlace {
			if plan.Content, err = coordinator.Store(l.Folders).Capture(ctx, env, c, m.ID, m.Mode == api.WorkingTree); err != nil {
				return err
			}
		}
		m.ContentSHA = plan.Content.ContentSHA
		m.Execution, err = json.Marshal(plan, json.Deterministic(true))
		return err
	}, nil
}

func modeOf(in api.StartInput) api.Mode {
	switch {
	case in.NoSnapshot:
		return api.InPlace
	case in.NoStrict:
		return api.WorkingTree
	default:
		return api.Strict
	}
}

func checkTree(c workspace.Checkout, in api.StartInput, mode api.Mode) error {
	if !strings.HasPrefix(c.SHA, strings.ToLower(in.ExpectedSHA)) {
		return api.Refuse(api.CheckoutRefused, "HEAD of %s is %s, not %s; check that commit out, or start again with expectedSha %[2]s",
			c.Root, c.SHA, in.ExpectedSHA)
	}
	if c.Dirty && mode == api.Strict {
		return api.Refuse(api.CheckoutRefused,
			"%s has uncommitted changes (%s); commit them, or test the working tree as it is with --no-strict (noStrict)",
			c.Root, strings.Join(c.DirtyPaths, ", ")).
			Suggest(append([]string{"odu", "run", "-C", in.Checkout, "--no-strict"}, in.Selectors...)...)
	}
	return nil
}

// planLanes gives each platform in scope its share of the selectors, and checks
// those that this machine can: another system's just may see other recipes.
func planLanes(s sight, in api.StartInput) ([]run.LanePlan, error) {
	platforms := in.Platforms
	if len(platforms) == 0 && in.NoSnapshot {
		platforms = []string{hosts.LocalPlatform()}
	} else if len(platforms) == 0 {
		platforms = slices.Clone(s.fullScope())
		for _, pin := range in.HostPins {
			if platform, _, ok := strings.Cut(pin, "="); ok {
				platforms = append(platforms, platform)
			}
		}
	}
	platforms = slices.Compact(slices.Sorted(slices.Values(platforms)))

	selectors, whole := map[string][]string{}, map[string]bool{}
	for _, selector := range in.Selectors {
		name, only := api.SplitNodeID(selector)
		if name == "" && only == "" {
			return nil, api.Refuse(api.BadInput, "a selector is empty; give a recipe, a node id or @platform, or none for the whole pipeline")
		} else if only != "" && !slices.Contains(platforms, only) {
			return nil, api.Refuse(api.BadInput, "%q names a platform that is not in this run (%s); add it with --platform, or correct it",
				selector, strings.Join(platforms, ", "))
		}
		for _, platform := range platforms {
			if only == "" || only == platform {
				selectors[platform], whole[platform] = append(selectors[platform], name), whole[platform] || name == ""
			}
		}
	}
	if len(in.Selectors) > 0 {
		platforms = slices.Sorted(maps.Keys(selectors))
	}
	var lanes []run.LanePlan
	for _, platform := range platforms {
		lane := run.LanePlan{Platform: platform}
		if !whole[platform] {
			lane.Selectors = selectors[platform]
		}
		if platform == hosts.LocalPlatform() {
			if _, err := s.graph.Select(lane.Selectors, in.NoDeps); err != nil {
				return nil, err
			}
		}
		lanes = append(lanes, lane)
	}
	if len(lanes) == 0 {
		return nil, api.Refuse(api.NoVenue, "%s names no platform; add one, or remove the file to run on this machine", s.hosts.Source)
	}
	return lanes, nil
}

func pools(s sight, in api.StartInput, m *run.Manifest) (map[string]hosts.Pool, error) {
	if m.Mode != api.InPlace {
		return s.hosts.Pools(m.Scope.Platforms, in.HostPins)
	}
	here := hosts.LocalPlatform()
	if !slices.Equal(m.Scope.Platforms, []string{here}) || slices.ContainsFunc(in.HostPins, func(pin string) bool { return pin != here+"=localhost" }) {
		return nil, api.Refuse(api.BadInput, "noSnapshot runs in the checkout itself, so only on this machine (%s); use noStrict for other hosts", here)
	}
	return s.hosts.Pools(m.Scope.Platforms, []string{here + "=localhost"})
}

// posts decides whether a run posts statuses. Asking for that where it cannot be is refused, not ignored.
func posts(env environ.Env, s sight, in api.StartInput, mode api.Mode, origin string) (bool, error) {
	_, onGitHub := github.ParseOrigin(env, origin)
	why := ""
	switch {
	case in.NoPost:
		why = "noPost is set too"
	case mode != api.Strict:
		why = "only a run of a clean commit speaks for that commit"
	case in.NoDeps:
		why = "a recipe run without its dependencies proves too little"
	case !onGitHub:
		why = "the checkout's origin is not on GitHub"
	default:
		return s.graph.Tagged || in.Post, nil
	}
	if in.Post {
		return false, api.Refuse(api.BadInput, "this run cannot post statuses: %s; leave out post", why)
	}
	return false, nil
}
