package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v93/github"

	"github.com/odu-ci/odu/odu/api"
)

const (
	checksRule = "required_status_checks"
	// defaultBranch stands for the repository's default branch in a ruleset's conditions.
	defaultBranch = "~DEFAULT_BRANCH"
)

// rule is one rule of a ruleset. go-github's own type forgets the kinds and
// fields that it does not know, and writing it back would delete them.
type rule struct {
	Type       string                     `json:"type"`
	Parameters map[string]json.RawMessage `json:"parameters,omitempty"`
}

type conditions struct {
	RefName struct {
		Include []string `json:"include"`
		Exclude []string `json:"exclude"`
	} `json:"ref_name"`
}

type ruleset struct {
	ID         int64      `json:"id"`
	Name       string     `json:"name"`
	Conditions conditions `json:"conditions"`
	Rules      []rule     `json:"rules"`

	checks []gh.RuleStatusCheck // those that Rules require
}

func (s ruleset) checksIndex() int {
	return slices.IndexFunc(s.Rules, func(r rule) bool { return r.Type == checksRule })
}

// requiring gives the ruleset's rules with these required checks in place of its own.
func (s ruleset) requiring(checks []gh.RuleStatusCheck) ([]rule, error) {
	if s.checksIndex() < 0 {
		s.Rules = append(s.Rules, rule{Type: checksRule})
	}
	r := &s.Rules[s.checksIndex()]
	if r.Parameters == nil {
		r.Parameters = map[string]json.RawMessage{
			"strict_required_status_checks_policy": json.RawMessage("false"),
			// Else nobody could make a repository's first push.
			"do_not_enforce_on_create": json.RawMessage("true"),
		}
	}
	encoded, err := json.Marshal(checks)
	r.Parameters[checksRule] = encoded
	return s.Rules, err
}

// rulesets reads and writes a repository's rulesets. Its errors are refusals.
type rulesets struct {
	*client
	repo Repo
}

func (r rulesets) call(ctx context.Context, method, path string, body, answer any) (*gh.Response, error) {
	request, err := r.NewRequest(ctx, method, "repos/"+r.repo.String()+path, body)
	if err != nil {
		return nil, err
	}
	response, err := r.Do(request, answer)
	if err == nil {
		return response, nil
	}
	problem := r.describe(response, err)
	switch {
	case denied(response, err):
		return nil, api.Refuse(api.NoCredential, "%s. Changing rulesets needs a token that may administer %s",
			problem, r.repo)
	case statusCode(response) == http.StatusUnprocessableEntity:
		return nil, api.Refuse(api.BadInput, "%s. Look at the rulesets in the settings of %s", problem, r.repo)
	}
	return nil, api.Refuse(api.RequestUnresolved, "%s. It is safe to run `odu protect` again", problem)
}

func (r rulesets) defaultBranch(ctx context.Context) (string, error) {
	var found gh.Repository
	_, err := r.call(ctx, http.MethodGet, "", nil, &found)
	return found.GetDefaultBranch(), err
}

// activeRule is a rule that applies to a branch, from the repository or its organisation.
type activeRule struct {
	Type string `json:"type"`
	gh.BranchRuleMetadata
}

func (r rulesets) activeRules(ctx context.Context, branch string) ([]activeRule, error) {
	var all []activeRule
	for page := 1; page != 0; {
		var rules []activeRule
		path := fmt.Sprintf("/rules/branches/%s?per_page=100&page=%d", url.PathEscape(branch), page)
		response, err := r.call(ctx, http.MethodGet, path, nil, &rules)
		if err != nil {
			return nil, err
		}
		all = append(all, rules...)
		page = response.NextPage
	}
	return all, nil
}

// holding gives the repository's own rulesets that these rules come from.
func (r rulesets) holding(ctx context.Context, rules []activeRule) ([]ruleset, error) {
	var sets []ruleset
	seen := map[int64]bool{}
	for _, active := range rules {
		if active.RulesetSourceType != gh.RulesetSourceTypeRepository || seen[active.RulesetID] {
			continue
		}
		seen[active.RulesetID] = true
		set, err := r.get(ctx, active.RulesetID)
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	return sets, nil
}

func (r rulesets) get(ctx context.Context, id int64) (set ruleset, err error) {
	if _, err := r.call(ctx, http.MethodGet, fmt.Sprintf("/rulesets/%d", id), nil, &set); err != nil {
		return ruleset{}, err
	}
	i := set.checksIndex()
	if i < 0 || set.Rules[i].Parameters[checksRule] == nil {
		return set, nil
	}
	if err := json.Unmarshal(set.Rules[i].Parameters[checksRule], &set.checks); err != nil {
		return ruleset{}, fmt.Errorf("read the ruleset %q: %w", set.Name, err)
	}
	return set, nil
}

// save makes set require checks, and creates it if it has no id. It returns the id.
func (r rulesets) save(ctx context.Context, set ruleset, checks []gh.RuleStatusCheck) (int64, error) {
	rules, err := set.requiring(checks)
	if err != nil {
		return 0, err
	}
	if set.ID != 0 {
		// GitHub leaves alone what an update does not name.
		_, err = r.call(ctx, http.MethodPut, fmt.Sprintf("/rulesets/%d", set.ID), map[string]any{"rules": rules}, nil)
		return set.ID, err
	}
	var created ruleset
	_, err = r.call(ctx, http.MethodPost, "/rulesets", map[string]any{
		"name": set.Name, "target": "branch", "enforcement": "active", "conditions": set.Conditions, "rules": rules,
	}, &created)
	return created.ID, err
}
