package githubtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	"github.com/bmatcuk/doublestar/v4"
)

// Ruleset is a ruleset as GitHub's JSON has it. IDs count from 1.
type Ruleset struct {
	ID          int    `json:"id"`
	Name        string `json:"name"`
	Target      string `json:"target"`
	SourceType  string `json:"source_type"` // Repository or Organization
	Enforcement string `json:"enforcement"`
	Conditions  struct {
		RefName struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"ref_name"`
	} `json:"conditions"`
	BypassActors []any  `json:"bypass_actors"`
	Rules        []Rule `json:"rules"`
}

// Rule is one rule of a Ruleset.
type Rule struct {
	Type       string         `json:"type"`
	Parameters map[string]any `json:"parameters,omitempty"`
}

// AddRuleset stores a ruleset given as JSON. Unless that says otherwise, it is
// the repository's own, active, and covers the default branch.
func (s *Server) AddRuleset(text string) {
	s.t.Helper()
	set := Ruleset{Target: "branch", SourceType: "Repository", Enforcement: "active"}
	set.Conditions.RefName.Include = []string{"~DEFAULT_BRANCH"}
	if err := json.Unmarshal([]byte(text), &set); err != nil {
		s.t.Fatal(err)
	}
	s.update(func() {
		set.ID = len(s.rulesets) + 1
		s.rulesets = append(s.rulesets, set)
	})
}

// Rulesets lists what the server holds.
func (s *Server) Rulesets() []Ruleset {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rulesets)
}

// Required lists the contexts that the ruleset requires.
func (set Ruleset) Required() []string {
	var contexts []string
	for _, rule := range set.Rules {
		checks, _ := rule.Parameters["required_status_checks"].([]any)
		for _, check := range checks {
			fields, _ := check.(map[string]any)
			name, _ := fields["context"].(string)
			contexts = append(contexts, name)
		}
	}
	return contexts
}

func (s *Server) branchRules(w http.ResponseWriter, r *http.Request) {
	branch := r.PathValue("branch")
	covers := func(ref string) bool {
		matches, _ := doublestar.Match(ref, "refs/heads/"+branch)
		return matches || ref == "~ALL" || ref == "~DEFAULT_BRANCH" && branch == "trunk"
	}
	var rules []map[string]any
	for _, set := range s.rulesets {
		refs := set.Conditions.RefName
		applies := slices.ContainsFunc(refs.Include, covers) && !slices.ContainsFunc(refs.Exclude, covers)
		if set.Enforcement != "active" || !applies {
			continue
		}
		for _, rule := range set.Rules {
			rules = append(rules, map[string]any{
				"type": rule.Type, "parameters": rule.Parameters,
				"ruleset_id": set.ID, "ruleset_source_type": set.SourceType,
			})
		}
	}
	page(w, r, rules)
}

func (s *Server) find(w http.ResponseWriter, r *http.Request) (Ruleset, bool) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(s.rulesets) || r.Method == http.MethodPut && s.rulesets[id-1].SourceType != "Repository" {
		fail(w, http.StatusNotFound, "Not Found")
		return Ruleset{}, false
	}
	return s.rulesets[id-1], true
}

func (s *Server) getRuleset(w http.ResponseWriter, r *http.Request) {
	if set, ok := s.find(w, r); ok {
		reply(w, http.StatusOK, set)
	}
}

func (s *Server) createRuleset(w http.ResponseWriter, r *http.Request) {
	if set := (Ruleset{ID: len(s.rulesets) + 1, SourceType: "Repository"}); s.decode(w, r, &set) {
		s.rulesets = append(s.rulesets, set)
		reply(w, http.StatusCreated, set)
	}
}

func (s *Server) updateRuleset(w http.ResponseWriter, r *http.Request) {
	if set, ok := s.find(w, r); ok && s.decode(w, r, &set) {
		s.rulesets[set.ID-1] = set
		reply(w, http.StatusOK, set)
	}
}

// decode lays the request over set, and validates the result.
func (s *Server) decode(w http.ResponseWriter, r *http.Request, set *Ruleset) bool {
	rules := set.Rules
	set.Rules = nil // a list in the request replaces the old one
	err := json.NewDecoder(r.Body).Decode(set)
	if set.Rules == nil {
		set.Rules = rules
	}
	hasSameName := func(other Ruleset) bool { return other.Name == set.Name && other.ID != set.ID }
	lacksParameters := func(rule Rule) bool {
		p := rule.Parameters
		return rule.Type == "required_status_checks" &&
			(p["required_status_checks"] == nil || p["strict_required_status_checks_policy"] == nil)
	}
	problem := ""
	switch {
	case err != nil, set.Name == "", set.Enforcement == "", set.Conditions.RefName.Include == nil:
		problem = "Invalid request"
	case slices.ContainsFunc(s.rulesets, hasSameName):
		problem = "Name must be unique"
	case slices.ContainsFunc(set.Rules, lacksParameters):
		problem = "Invalid rule 'required_status_checks'"
	default:
		return true
	}
	fail(w, http.StatusUnprocessableEntity, "Validation Failed", problem)
	return false
}
