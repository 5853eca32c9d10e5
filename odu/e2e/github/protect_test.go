package github_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestADryRunListsExactlyWhatARunPosts(t *testing.T) {
	p := newProject(t, `
		[metadata("ci")]
		ci: group suite whole
		group: (build "fast")
		build how:
		    true
		[metadata("odu:shard=2")]
		suite: (build "fast")
		    true
		whole: (inner env("HOME"))
		inner value:
		    true
	`)
	listed := strings.Fields(p.Exits(0, p.repo.Dir, "protect", "--dry-run").Stdout)
	same(t, p.hub.Requests(), nil)
	p.odu(0, "run")
	p.endsWith("build(fast)=success suite=success whole=success")
	same(t, slices.Sorted(slices.Values(listed)), slices.Sorted(maps.Keys(p.hub.States(p.repo.SHA()))))
}

func TestProtectCreatesThenFollowsThePipeline(t *testing.T) {
	p := newProject(t, goodAndBad)
	odutest.Says(t, p.odu(1, "protect"), "--create")
	odutest.Says(t, p.odu(0, "protect", "--create", "--plan"), "added    "+odutest.ID("bad"), "Nothing was changed")
	odutest.Says(t, p.odu(0, "protect", "--create"), "trunk of acme/widgets", "new ruleset", "Direct pushes to trunk end")
	same(t, p.hub.Rulesets()[0].Required(), []string{odutest.ID("good"), odutest.ID("bad")})
	p.repo.Commit(map[string]string{"justfile": "[metadata('ci')]\ngood:\n  true\n"})
	odutest.Says(t, p.odu(0, "protect"), "removed  "+odutest.ID("bad"))
	same(t, p.hub.Rulesets()[0].Required(), []string{odutest.ID("good")})

	p.Setenv("GH_TOKEN", "")
	odutest.Says(t, p.odu(1, "protect"), "no GitHub token", "gh auth login")
}

func TestProtectKeepsOtherToolsChecksUnlessExact(t *testing.T) {
	p := newProject(t, "[metadata('ci')]\nci:\n  true\n")
	p.hub.AddRuleset(`{"name": "main", "rules": [{"type": "required_status_checks", "parameters":
		{"strict_required_status_checks_policy": true, "required_status_checks": [{"context": "cla"}]}}]}`)
	odutest.Says(t, p.odu(0, "protect"), "kept     cla")
	same(t, p.hub.Rulesets()[0].Required(), []string{"cla", odutest.ID("ci")})
	p.odu(0, "protect", "--exact")
	same(t, p.hub.Rulesets()[0].Required(), []string{odutest.ID("ci")})
}
