package github

import (
	"cmp"
	"context"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

const rulesetName = "odu: required checks"

// branch is the one branch that is being protected.
type branch struct {
	name      string
	isDefault bool
}

// alone reports whether a ruleset that covers the branch covers no other. One that
// does must not get our checks: a commit needs a branch to wait on while they run.
func (b branch) alone(set ruleset) bool {
	include := set.Conditions.RefName.Include
	return len(include) > 0 && !slices.ContainsFunc(include, func(pattern string) bool {
		return pattern != "refs/heads/"+b.name && (pattern != defaultBranch || !b.isDefault)
	})
}

func (b branch) newRuleset() ruleset {
	set := ruleset{Name: rulesetName}
	pattern := defaultBranch
	if !b.isDefault {
		set.Name += " (" + b.name + ")" // names must be unique
		pattern = "refs/heads/" + b.name
	}
	set.Conditions.RefName.Include = []string{pattern}
	set.Conditions.RefName.Exclude = []string{}
	return set
}

// require makes the branch that in names require what is wanted.
func require(
	ctx context.Context, env environ.Env, repo Repo, in api.ProtectInput, wanted requirement,
) (api.Protected, error) {
	// git allows none of these in a branch's name, and to a ruleset they are patterns.
	if strings.ContainsAny(in.Branch, `*?[\~ `) {
		return api.Protected{}, api.Refuse(api.BadInput, "%q is not a branch's name: name one branch", in.Branch)
	}
	client, err := connect(ctx, env, repo)
	if err != nil {
		return api.Protected{}, err
	}
	hub := rulesets{client, repo}
	usual, err := hub.defaultBranch(ctx)
	if err != nil {
		return api.Protected{}, err
	}
	name := cmp.Or(strings.TrimPrefix(in.Branch, "refs/heads/"), usual)
	rules, err := hub.activeRules(ctx, name)
	if err != nil {
		return api.Protected{}, err
	}
	if slices.ContainsFunc(rules, func(r activeRule) bool { return r.Type == "merge_queue" }) {
		return api.Protected{}, api.Refuse(api.BadInput, "the branch %q has a merge queue. Nothing starts Odu on the "+
			"queue's own commits, so requiring its statuses would block every merge: turn the queue off first", name)
	}
	sets, err := hub.holding(ctx, rules)
	if err != nil {
		return api.Protected{}, err
	}
	set, err := choose(sets, branch{name, name == usual}, wanted, in.Create)
	if err != nil {
		return api.Protected{}, err
	}

	checks, out := wanted.merge(set.checks, in.Exact)
	out.Repo, out.Branch = repo.String(), name
	out.Ruleset, out.RulesetID, out.Created = set.Name, set.ID, set.ID == 0
	for _, other := range sets {
		if other.ID != set.ID && slices.ContainsFunc(other.checks, wanted.owns) {
			out.Elsewhere = append(out.Elsewhere, other.Name)
		}
	}
	if in.Plan || len(out.Added)+len(out.Removed) == 0 {
		return out, nil
	}
	out.RulesetID, err = hub.save(ctx, set, checks)
	return out, err
}

// choose picks the ruleset to change among those that cover the branch, or gives one with no id to create.
func choose(covering []ruleset, b branch, wanted requirement, create bool) (ruleset, error) {
	sets := those(covering, b.alone)
	preferences := []func(ruleset) bool{
		func(s ruleset) bool { return strings.HasPrefix(s.Name, rulesetName) },
		func(s ruleset) bool { return slices.ContainsFunc(s.checks, wanted.owns) },
		func(s ruleset) bool { return s.checksIndex() >= 0 },
	}
	for _, prefer := range preferences {
		if preferred := those(sets, prefer); len(preferred) > 0 {
			sets = preferred
		}
	}
	switch {
	case len(sets) == 1:
		return sets[0], nil
	case create:
		return b.newRuleset(), nil
	case len(sets) > 1:
		return ruleset{}, api.Refuse(api.BadInput,
			"the rulesets %q all cover the branch %q: add --create to give Odu one of its own", names(sets), b.name)
	case len(covering) > 0:
		return ruleset{}, api.Refuse(api.BadInput, "the branch %q has only the rulesets %q, and checks there would "+
			"stop pushes to other branches too: add --create to make one for this branch", b.name, names(covering))
	}
	return ruleset{}, api.Refuse(api.BadInput,
		"no active ruleset covers the branch %q: add --create to make one", b.name)
}

func those(sets []ruleset, keep func(ruleset) bool) []ruleset {
	return slices.DeleteFunc(slices.Clone(sets), func(s ruleset) bool { return !keep(s) })
}

func names(sets []ruleset) (names []string) {
	for _, s := range sets {
		names = append(names, s.Name)
	}
	return names
}

// owns reports whether a required check is this pipeline's to remove. One that is bound to an app is that app's.
func (r requirement) owns(check gh.RuleStatusCheck) bool {
	return check.IntegrationID == nil && r.answersFor(check.Context)
}

// merge gives the checks to require, and how they differ from old. With exact, no other check is kept.
func (r requirement) merge(old []gh.RuleStatusCheck, exact bool) (checks []gh.RuleStatusCheck, change api.Protected) {
	change.Contexts = r.contexts
	wanted, present := map[string]bool{}, map[string]bool{}
	for _, name := range r.contexts {
		wanted[name] = true
	}
	for _, check := range old {
		switch {
		case wanted[check.Context]:
			present[check.Context] = true
		case exact || r.owns(check):
			change.Removed = append(change.Removed, check.Context)
			continue
		default:
			change.Kept = append(change.Kept, check.Context)
		}
		checks = append(checks, check)
	}
	for _, name := range r.contexts {
		if !present[name] {
			change.Added = append(change.Added, name)
			checks = append(checks, gh.RuleStatusCheck{Context: name})
		}
	}
	return checks, change
}
