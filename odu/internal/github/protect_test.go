package github_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/github"
	"github.com/odu-ci/odu/odu/internal/github/githubtest"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

const twoRecipes = "[metadata('ci')]\nci: lint (build 'fast')\nlint:\n  true\nbuild how:\n  true\n"

var linuxContexts = []string{"lint@x86_64-linux", "build(fast)@x86_64-linux"}

func protect(t *testing.T, server *githubtest.Server, justfile string, in api.ProtectInput) (api.Protected, error) {
	return protectIn(t, server, t.TempDir(), ".", justfile, in)
}

func protectIn(t *testing.T, server *githubtest.Server, top, folder, justfile string, in api.ProtectInput) (api.Protected, error) {
	in.Checkout = filepath.Join(top, folder)
	same(t, os.MkdirAll(in.Checkout, 0o700), nil)
	same(t, os.WriteFile(filepath.Join(in.Checkout, "justfile"), []byte(justfile), 0o600), nil)
	return github.Protect(t.Context(), environ.Current().With(server.Env()...), in,
		checkout.Checkout{Root: top, Origin: githubtest.Origin},
		func() ([]string, error) { return []string{"x86_64-linux"}, nil })
}

func requiring(checks string) string {
	return `{"type": "required_status_checks", "parameters": {"strict_required_status_checks_policy": true, "novel": 1, "required_status_checks": [` + checks + `]}}`
}

func TestProtectKeepsWhatIsNotItsOwn(t *testing.T) {
	server := githubtest.New(t)
	// The ruleset to change is on the second page of the branch's rules.
	server.AddRuleset(`{"name": "company", "source_type": "Organization", "rules": [` +
		strings.Repeat(`{"type": "deletion"},`, 100) + requiring("") + `]}`)
	server.AddRuleset(`{"name": "history", "rules": [{"type": "non_fast_forward"}]}`)
	server.AddRuleset(`{"name": "main", "bypass_actors": [{"actor_id": 5}], "rules": [{"type": "novel", "parameters": {"a": [1]}},` + requiring(
		`{"context": "cla", "integration_id": 7}, {"context": "old@x86_64-linux"}, {"context": "lint@aarch64-darwin"}, {"context": "lint@x86_64-linux"}`) + `]}`)
	before := server.Rulesets()[2]

	got, err := protect(t, server, twoRecipes, api.ProtectInput{})
	same(t, err, nil)
	same(t, got, api.Protected{
		Contexts: linuxContexts, Repo: "acme/widgets", Branch: "trunk", Ruleset: "main", RulesetID: 3,
		Added: linuxContexts[1:], Removed: []string{"old@x86_64-linux"}, Kept: []string{"cla", "lint@aarch64-darwin"},
	})
	after := server.Rulesets()[2]
	same(t, fmt.Sprint(after.Rules[1].Parameters),
		"map[novel:1 required_status_checks:[map[context:cla integration_id:7] map[context:lint@aarch64-darwin] "+
			"map[context:lint@x86_64-linux] map[context:build(fast)@x86_64-linux]] strict_required_status_checks_policy:true]")
	same(t, after.Rules[0], before.Rules[0])
	same(t, after.BypassActors, before.BypassActors)

	asked := len(server.Requests())
	_, err = protect(t, server, twoRecipes, api.ProtectInput{})
	if again := server.Requests()[asked:]; err != nil || slices.Contains(again, "PUT /rulesets/3") {
		t.Errorf("a repeat sent %q: %v", again, err)
	}

	_, err = protect(t, server, twoRecipes, api.ProtectInput{Exact: true})
	same(t, err, nil)
	same(t, server.Rulesets()[2].Required(), linuxContexts)
}

func TestProtectCreatesOnlyWhenAsked(t *testing.T) {
	server := githubtest.New(t)
	_, err := protect(t, server, twoRecipes, api.ProtectInput{})
	wantRefusal(t, err, api.BadInput, "--create")
	server.AddRuleset(`{"name": "a", "rules": [` + requiring(`{"context": "x"}`) + `]}`)
	server.AddRuleset(`{"name": "b", "rules": [` + requiring(`{"context": "y"}`) + `]}`)
	_, err = protect(t, server, twoRecipes, api.ProtectInput{})
	wantRefusal(t, err, api.BadInput, `["a" "b"]`)

	for i, branch := range []string{"", "", "release/1#2", "release/1#2"} {
		got, err := protect(t, server, twoRecipes, api.ProtectInput{Create: true, Branch: branch})
		if err != nil || got.Created != (i%2 == 0) {
			t.Errorf("%d: %+v, %v", i, got, err)
		}
	}
	sets := server.Rulesets()
	same(t, len(sets), 4)
	same(t, sets[2].Required(), linuxContexts)
	same(t, sets[3].Conditions.RefName.Include, []string{"refs/heads/release/1#2"})
}

func TestProtectAddsTheRuleToTheOnlyRuleset(t *testing.T) {
	server := githubtest.New(t)
	server.AddRuleset(`{"name": "main", "rules": [{"type": "deletion"}]}`)
	server.Break(githubtest.Once(githubtest.Down, 0))
	_, err := protect(t, server, twoRecipes, api.ProtectInput{})
	wantRefusal(t, err, api.RequestUnresolved, "502")
	_, err = protect(t, server, twoRecipes, api.ProtectInput{})
	same(t, err, nil)
	same(t, server.Rulesets()[0].Required(), linuxContexts)
	same(t, server.Rulesets()[0].Rules[0].Type, "deletion")
}

func TestADryRunListsEachPlatformsContextsOffline(t *testing.T) {
	server := githubtest.New(t)
	const both = "[metadata('odu:platforms=x86_64-linux,aarch64-darwin')]\nci: a\nb:\n  true\n[linux]\na: b\n  true\n[macos]\n"
	got, err := protect(t, server, both+"a: b\n  false\n", api.ProtectInput{DryRun: true})
	same(t, err, nil)
	same(t, got.Contexts, []string{"b@aarch64-darwin", "a@aarch64-darwin", "b@x86_64-linux", "a@x86_64-linux"})
	if !strings.Contains(got.Note, "--post") {
		t.Errorf("note %q", got.Note)
	}

	_, err = protect(t, server, both+"a:\n  false\n", api.ProtectInput{DryRun: true})
	wantRefusal(t, err, api.PipelineRefused,
		map[string]string{"linux": "on aarch64-darwin", "darwin": "on x86_64-linux"}[runtime.GOOS])
	_, err = protect(t, server, twoRecipes, api.ProtectInput{DryRun: true, Platforms: []string{"x86-64-linux"}})
	wantRefusal(t, err, api.BadInput, "not a platform")
	same(t, server.Requests(), nil)
}

func TestProtectEditsNoRulesetThatCoversOtherBranches(t *testing.T) {
	for _, include := range []string{`"~ALL"`, `"refs/heads/**"`, `"refs/heads/t*"`,
		`"~DEFAULT_BRANCH", "refs/heads/next"`} {
		server := githubtest.New(t)
		server.AddRuleset(`{"name": "wide", "conditions": {"ref_name": {"include": [` + include + `]}}, "rules": [` +
			requiring(`{"context": "lint@x86_64-linux"}`) + `]}`)
		before := server.Rulesets()
		_, err := protect(t, server, twoRecipes, api.ProtectInput{})
		wantRefusal(t, err, api.BadInput, "other branches too: add --create")

		got, err := protect(t, server, twoRecipes, api.ProtectInput{Create: true})
		same(t, err, nil)
		same(t, got.Elsewhere, []string{"wide"})
		after := server.Rulesets()
		same(t, after[0], before[0])
		same(t, after[1].Conditions.RefName.Include, []string{"~DEFAULT_BRANCH"})
		same(t, after[1].Required(), linuxContexts)
	}
}

func TestProtectRefusesWhatWouldBlockEveryMerge(t *testing.T) {
	server := githubtest.New(t)
	_, err := protect(t, server, twoRecipes, api.ProtectInput{Create: true, Branch: "**"})
	wantRefusal(t, err, api.BadInput, "not a branch's name")
	_, err = protectIn(t, server, t.TempDir(), "🚀", twoRecipes, api.ProtectInput{Create: true})
	wantRefusal(t, err, api.PipelineRefused, "emoji")
	server.AddRuleset(`{"name": "queue", "source_type": "Organization", "rules": [{"type": "merge_queue"}]}`)
	_, err = protect(t, server, twoRecipes, api.ProtectInput{Create: true})
	wantRefusal(t, err, api.BadInput, "merge queue")
	same(t, len(server.Rulesets()), 1)
}

func TestAPlanChangesNothing(t *testing.T) {
	server := githubtest.New(t)
	got, err := protect(t, server, twoRecipes, api.ProtectInput{Create: true, Plan: true})
	same(t, err, nil)
	same(t, got.Added, linuxContexts)
	same(t, got.Created, true)
	same(t, server.Rulesets(), nil)
}

func TestEachPipelineKeepsTheOthersChecks(t *testing.T) {
	server, top := githubtest.New(t), t.TempDir()
	server.AddRuleset(`{"name": "main", "rules": [` + requiring(`{"context": "moved@x86_64-linux"}`) + `]}`)
	required := func(folder, justfile string) string {
		_, err := protectIn(t, server, top, folder, justfile, api.ProtectInput{})
		same(t, err, nil)
		return strings.ReplaceAll(strings.Join(server.Rulesets()[0].Required(), " "), "@x86_64-linux", "")
	}
	same(t, required("web", "ci: moved\nmoved:\n  true\n"), "web/moved")
	same(t, required(".", "ci: (b 'x/y')\nb p:\n  true\n"), "web/moved b(x/y)")
	same(t, required("app/(old)", "ci:\n  true\n"), "web/moved b(x/y) app/(old)/ci")
	same(t, required("web", "ci:\n  true\n"), "b(x/y) app/(old)/ci web/ci")
	same(t, required(".", "ci:\n  true\n"), "app/(old)/ci web/ci ci")
}
