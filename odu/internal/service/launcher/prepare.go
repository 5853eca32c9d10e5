package launcher

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/github"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Prepare checks a start and makes no run. capture then stores the content.
func (l *Launcher) Prepare(
	ctx context.Context, env environ.Env, in api.StartInput,
) (m *run.Manifest, capture func(context.Context) error, err error) {
	if in.HostsFile != "" && !filepath.IsAbs(in.HostsFile) {
		return nil, nil, api.Refuse(api.BadInput, "hostsFile must be an absolute path; got %.200q", in.HostsFile)
	}
	s, err := l.survey(ctx, env, api.PipelineInput{Checkout: in.Checkout, Root: in.Root, Ref: in.Ref}, in)
	if err != nil {
		return nil, nil, err
	}
	if err := s.checkArguments(env); err != nil {
		return nil, nil, err
	}
	m, err = newManifest(s, in)
	if err != nil {
		return nil, nil, err
	}
	c := s.checkout
	plan := coordinator.Plan{
		Content: mirror.Content{SHA: c.SHA}, Justfile: s.justfile, Origin: c.Origin, CIFiles: c.CIIgnored,
	}
	plan.Pools, err = pools(s, in, m)
	if err != nil {
		return nil, nil, err
	}
	if m.Mode == api.Strict && !in.NoPost {
		plan.Origin = github.Base(ctx, env, c)
	}
	m.Options.Posts, err = posts(env, s, in, plan.Origin)
	if err != nil {
		return nil, nil, err
	}
	capture = func(ctx context.Context) (err error) {
		if m.Mode != api.InPlace {
			plan.Content, err = coordinator.Store(l.Folders).Capture(ctx, env, c, m.ID, m.Mode == api.WorkingTree)
			if err != nil {
				return err
			}
		}
		m.ContentSHA = plan.Content.ContentSHA
		m.Execution, err = json.Marshal(plan, json.Deterministic(true))
		return err
	}
	return m, capture, nil
}

func newManifest(s *survey, in api.StartInput) (*run.Manifest, error) {
	if err := checkTree(s, in); err != nil {
		return nil, err
	}
	if s.justErr != nil {
		return nil, s.justErr
	}
	lanes, err := planLanes(s, in)
	if err != nil {
		return nil, err
	}
	c := s.checkout
	m := &run.Manifest{
		Repo: c.Repo, RepoRoot: c.Root, Folder: s.folder(), Dir: c.Dir,
		Ref: in.Ref, Branch: c.Branch, Subject: c.Subject, SHA: c.SHA, Dirty: c.Dirty, Mode: modeOf(in),
		Scope: api.Scope{Selectors: in.Selectors, Root: s.graph.Name, NoDeps: in.NoDeps, Args: in.Args},
		Lanes: lanes, HostsSource: s.hosts.Source, Copy: s.graph.Copy, Beyond: s.graph.Beyond || s.otherRoot,
		Options: api.Options{
			HostPins: in.HostPins, Jobs: in.Jobs, FailFast: in.FailFast,
			NoWait: in.NoWait, NoCache: in.NoCache,
			Check: in.Check, Linger: in.Linger && in.NoSnapshot,
		},
	}
	for _, lane := range lanes {
		m.Scope.Platforms = append(m.Scope.Platforms, lane.Platform)
	}
	m.FullScope = coversAll(s, m)
	return m, nil
}

func modeOf(in api.StartInput) api.Mode {
	switch {
	case in.NoSnapshot:
		return api.InPlace
	case in.NoStrict, in.Check:
		return api.WorkingTree
	default:
		return api.Strict
	}
}

func checkTree(s *survey, in api.StartInput) error {
	c := s.checkout
	expected := strings.HasPrefix(c.SHA, strings.ToLower(in.ExpectedSHA))
	switch {
	case !expected && in.Ref != "":
		return api.Refuse(api.CheckoutRefused, "%s is commit %s, not %s; start again with expectedSha %[2]s",
			in.Ref, c.SHA, in.ExpectedSHA).Because(api.HeadMoved, "")
	case !expected:
		return api.Refuse(api.CheckoutRefused,
			"HEAD of %s is %s, not %s; check that commit out, or start again with expectedSha %[2]s",
			c.Root, c.SHA, in.ExpectedSHA).Because(api.HeadMoved, "")
	case c.Dirty && modeOf(in) == api.Strict:
		return api.Refuse(api.CheckoutRefused,
			"%s has uncommitted changes (%s); commit them, "+
				"or test the working tree as it is with `odu check`, or with --no-strict (noStrict)",
			c.Root, strings.Join(c.DirtyPaths, ", ")).
			Because(api.DirtyTree, strings.Join(c.DirtyPaths, "\n")).
			Suggest(append([]string{"odu", "run", "-C", in.Checkout, "--no-strict"},
				api.SelectionWords(in.Selectors, in.Args)...)...)
	}
	return nil
}

// posts decides whether a run posts statuses. Asking for that where it cannot be is refused, not ignored.
func posts(env environ.Env, s *survey, in api.StartInput, origin string) (bool, error) {
	_, onGitHub := github.ParseOrigin(env, origin)
	why := ""
	switch {
	case in.NoPost:
		why = "noPost is set too"
	case modeOf(in) != api.Strict:
		why = "only a run of a clean commit speaks for that commit"
	case in.NoDeps:
		why = "a recipe run without its dependencies proves too little"
	case len(in.Args) > 0:
		why = "a recipe with arguments of your own is not what the pipeline runs"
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
