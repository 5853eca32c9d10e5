package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

const (
	rulesetName = "odu: required checks"
	checksRule  = "required_status_checks"
)

// rule is one rule of a ruleset. go-github's own type forgets the kinds and
// fields that it does not know, and writing it back would delete them.
type rule struct {
	Type       string                     `json:"type"`
	Parameters map[string]json.RawMessage `json:"parameters,omitempty"`
}

func (r rule) checks() (checks []gh.RuleStatusCheck, err error) {
	if raw := r.Parameters[checksRule]; r.Type == checksRule && raw != nil {
		err = json.Unmarshal(raw, &checks)
	}
	return checks, err
}

type ruleset struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

// protector changes one branch's required checks. Its errors are refusals.
type protector struct {
	*client
	repo Repo
	in   api.ProtectInput // with the platforms filled in
	out  api.Protected
}

// require makes a branch require contexts, which are those of in.Platforms.
func require(ctx context.Context, env environ.Env, repo Repo, in api.ProtectInput, contexts []string) (api.Protected, error) {
	c, err := connect(ctx, env, repo)
	if err != nil {
		return api.Protected{}, err
	}
	p := protector{c, repo, in, api.Protected{Contexts: contexts, Repo: repo.String(), Branch: in.Branch}}
	if in.Branch == "" {
		var found gh.Repository
		if _, err := p.call(ctx, http.MethodGet, "", nil, &found); err != nil {
			return api.Protected{}, err
		}
		p.out.Branch = found.GetDefaultBranch()
	}
	set, err := p.choose(ctx)
	if err == nil {
		err = p.write(ctx, set)
	}
	if err != nil {
		return api.Protected{}, err
	}
	return p.out, nil
}

func (p *protector) call(ctx context.Context, method, path string, body, answer any) (*gh.Response, error) {
	request, err := p.NewRequest(ctx, method, "repos/"+p.repo.String()+path, body)
	if err != nil {
		return nil, err
	}
	response, err := p.Do(request, answer)
	switch {
	case err == nil:
		return response, nil
	case denied(response, err):
		return nil, api.Refuse(api.NoCredential, "%s. Changing rulesets needs a token that may administer %s", p.describe(response, err), p.repo)
	case statusCode(response) == http.StatusUnprocessableEntity:
		return nil, api.Refuse(api.BadInput, "%s. Look at the rulesets in the settings of %s", p.describe(response, err), p.repo)
	}
	return nil, api.Refuse(api.RequestUnresolved, "%s. It is safe to run `odu protect` again", p.describe(response, err))
}

// covering lists the repository's own active rulesets that apply to the branch.
func (p *protector) covering(ctx context.Context) ([]ruleset, error) {
	var sets []ruleset
	for page := 1; page != 0; {
		var rules []gh.BranchRuleMetadata
		path := fmt.Sprintf("/rules/branches/%s?per_page=100&page=%d", url.PathEscape(p.out.Branch), page)
		response, err := p.call(ctx, http.MethodGet, path, nil, &rules)
		if err != nil {
			return nil, err
		}
		for _, r := range rules {
			if r.RulesetSourceType != gh.RulesetSourceTypeRepository || slices.ContainsFunc(sets, func(s ruleset) bool { return s.ID == r.RulesetID }) {
				continue
			}
			var set ruleset
			if _, err := p.call(ctx, http.MethodGet, fmt.Sprintf("/rulesets/%d", r.RulesetID), nil, &set); err != nil {
				return nil, err
			}
			sets = append(sets, set)
		}
		page = response.NextPage
	}
	return sets, nil
}

// choose finds the ruleset to change, or gives one with no ID to create.
func (p *protector) choose(ctx context.Context) (ruleset, error) {
	sets, err := p.covering(ctx)
	if err != nil {
		return ruleset{}, err
	}
	for _, fits := range []func(ruleset, rule) bool{
		func(s ruleset, _ rule) bool { return strings.HasPrefix(s.Name, rulesetName) },
		func(_ ruleset, r rule) bool { checks, _ := r.checks(); return slices.ContainsFunc(checks, p.ours) },
		func(_ ruleset, r rule) bool { return r.Type == checksRule },
	} {
		narrowed := slices.DeleteFunc(slices.Clone(sets), func(s ruleset) bool {
			return !slices.ContainsFunc(s.Rules, func(r rule) bool { return fits(s, r) })
		})
		if len(narrowed) > 0 {
			sets = narrowed
		}
	}
	switch {
	case len(sets) == 1:
		return sets[0], nil
	case p.in.Create:
		return ruleset{}, nil
	case len(sets) == 0:
		return ruleset{}, api.Refuse(api.BadInput, "no active ruleset of %s covers the branch %q: add --create to make one", p.repo, p.out.Branch)
	}
	var names []string
	for _, s := range sets {
		names = append(names, s.Name)
	}
	return ruleset{}, api.Refuse(api.BadInput, "the rulesets %q all cover the branch %q: add --create to give Odu one of its own", names, p.out.Branch)
}

// ours reports whether a required check is a node of one of the platforms being protected.
func (p *protector) ours(check gh.RuleStatusCheck) bool {
	at := strings.LastIndex(check.Context, "@")
	return at > 0 && check.IntegrationID == nil && slices.Contains(p.in.Platforms, check.Context[at+1:])
}

// merge gives the checks to require, and notes how they differ from old.
func (p *protector) merge(old []gh.RuleStatusCheck) []gh.RuleStatusCheck {
	wanted, present := map[string]bool{}, map[string]bool{}
	for _, name := range p.out.Contexts {
		wanted[name] = true
	}
	var checks []gh.RuleStatusCheck
	for _, check := range old {
		switch {
		case wanted[check.Context]:
			present[check.Context] = true
		case p.in.Exact || p.ours(check):
			p.out.Removed = append(p.out.Removed, check.Context)
			continue
		default:
			p.out.Kept = append(p.out.Kept, check.Context)
		}
		checks = append(checks, check)
	}
	for _, name := range p.out.Contexts {
		if !present[name] {
			p.out.Added = append(p.out.Added, name)
			checks = append(checks, gh.RuleStatusCheck{Context: name})
		}
	}
	return checks
}

func (p *protector) write(ctx context.Context, set ruleset) error {
	i := slices.IndexFunc(set.Rules, func(r rule) bool { return r.Type == checksRule })
	if i < 0 {
		i, set.Rules = len(set.Rules), append(set.Rules, rule{Type: checksRule})
	}
	r := &set.Rules[i]
	if r.Parameters == nil {
		r.Parameters = map[string]json.RawMessage{"strict_required_status_checks_policy": json.RawMessage("false")}
	}
	old, err := r.checks()
	if err != nil {
		return fmt.Errorf("read the ruleset %q: %w", set.Name, err)
	}
	if r.Parameters[checksRule], err = json.Marshal(p.merge(old)); err != nil {
		return err
	}
	body := map[string]any{"rules": set.Rules} // GitHub leaves alone what an update does not name
	switch {
	case set.ID == 0:
		name, include := rulesetName, "~DEFAULT_BRANCH"
		if p.in.Branch != "" {
			name, include = name+" ("+p.in.Branch+")", "refs/heads/"+p.in.Branch // names must be unique
		}
		body["name"], body["target"], body["enforcement"] = name, "branch", "active"
		body["conditions"] = map[string]any{"ref_name": map[string][]string{"include": {include}, "exclude": {}}}
		_, err = p.call(ctx, http.MethodPost, "/rulesets", body, &set)
		p.out.Created = true
	case len(p.out.Added)+len(p.out.Removed) > 0:
		_, err = p.call(ctx, http.MethodPut, fmt.Sprintf("/rulesets/%d", set.ID), body, nil)
	}
	p.out.Ruleset, p.out.RulesetID = set.Name, set.ID
	return err
}
