package pipeline_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestTheRootIsTheFlagThenTheTagThenTheName(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(map[string]string{
		"justfile":    "mod checks\ndeploy:\n  mark deploy\nci:\n  mark named\nother:\n  mark flag\n",
		"checks.just": "[metadata('ci')]\nall:\n  mark tagged\n",
	})
	w.Exits(0, repo.Dir, "run", "--root", "other")
	w.Exits(0, repo.Dir, "run")
	repo.Commit(map[string]string{"checks.just": ""})
	w.Exits(0, repo.Dir, "run")
	same(t, w.Marks(), []string{"flag", "tagged", "named"})
}

func TestSelectors(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(map[string]string{
		"justfile": "mod app\nmod lib\n[metadata('ci')]\n" +
			"ci: app::unit app::lint lib::lint (build 'a') (build 'b')\nbuild how:\n  true\n",
		"app.just": "unit: prepare\n  true\nprepare:\n  true\nlint:\n  true\n",
		"lib.just": "lint:\n  true\n",
	})
	for selector, want := range map[string]string{
		"unit":                 "app::prepare=ok app::unit=ok",
		"lib::lint":            "lib::lint=ok",
		"build":                "build(a)=ok build(b)=ok",
		odutest.ID("build(b)"): "build(b)=ok",
		"@" + odutest.Platform: "app::lint=ok app::prepare=ok app::unit=ok build(a)=ok build(b)=ok lib::lint=ok",
	} {
		got := repo.Run(api.StartInput{Selectors: []string{selector}})
		same(t, ends(w, got.RunID), want)
		same(t, got.FullScope, selector[0] == '@')
	}
	same(t, ends(w, repo.Run(api.StartInput{Selectors: []string{"unit"}, NoDeps: true}).RunID), "app::unit=ok")
	for selector, words := range map[string]string{"lint": "app::lint, " +
		"lib::lint", "biuld(a)": `did you mean "build(a)"`, "build(a@)": `did you mean "build(a)"`,
		"@riscv-linux": "not in this run"} {
		odutest.Says(t, odutest.Refused(w, api.BadInput, api.RunStart,
			repo.Input(api.StartInput{Selectors: []string{selector}})).Message, words)
	}
}

// The other lane is on this machine too, behind a wrapper that gives its just another justfile to see.
func TestEachLaneResolvesItsOwnGraph(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	other := "aarch64-darwin"
	if odutest.Platform == other {
		other = "x86_64-linux"
	}
	w.Hosts(`{"` + odutest.Platform + `": "localhost", "` + other +
		`": {"host": "far", "exec": ["env"], "wrap": ["env", "SYSTEM=there"]}}`)
	repo := w.Repo(map[string]string{
		"justfile":   "import x'${SYSTEM:-here}.just'\n",
		"here.just":  "ci: near\nnear:\n  true\n",
		"there.just": "ci: far\nfar:\n  true\n",
	})
	got := repo.Run(api.StartInput{})
	same(t, ends(w, got.RunID), "far@"+other+"=ok near=ok")

	got = repo.Run(api.StartInput{Selectors: []string{"near"}})
	same(t, ends(w, got.RunID), "_ci-setup@"+other+"=errored near=ok")
	odutest.Says(t, got.Failures[0].Excerpt, `has no "near"`)

	repo.Commit(map[string]string{"here.just": "[metadata('odu:platforms=" + odutest.Platform + "')]\nci:\n  true\n"})
	got = repo.Run(api.StartInput{})
	same(t, ends(w, got.RunID), "ci=ok")
	same(t, got.FullScope, true)
}

func TestABadJustfileIsRefusedWithItsCauseAndLeavesNothing(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	refused := func(repo *odutest.Repo, words ...string) {
		t.Helper()
		odutest.Says(t, odutest.Refused(w, api.PipelineRefused, api.RunStart,
			repo.Input(api.StartInput{})).Message, words[0])
		odutest.Says(t, w.Exits(5, repo.Dir, "run").Stderr, words...)
	}
	repo := w.Repo(nil)
	refused(repo, "no justfile", "add one")
	for text, words := range map[string][]string{
		"deploy:\n  mark deploy\ntest:\n  true\n":      {"no pipeline", "test, deploy", "odu run --root test"},
		"ci:\n  true\nlint\n":                          {"cannot read the justfile", "justfile:3"},
		"ci: gone\n":                                   {"unknown dependency", "gone"},
		"ci: drop\n[confirm]\ndrop:\n  mark drop\n":    {`"drop" has [confirm]`, "take it out"},
		"[metadata('odu:timout=1m')]\nci:\n  true\n":   {"did you mean odu:timeout?"},
		"[metadata('ci')]\na:\n[metadata('ci')]\nb:\n": {"more than one", "--root"},
		"ci:\n": {"runs nothing"},
	} {
		repo.Commit(map[string]string{"justfile": text})
		refused(repo, words...)
	}

	repo.Commit(map[string]string{"justfile": "ci:\n  true\n"})
	git, err := exec.LookPath("git")
	odutest.Check(t, err)
	odutest.Check(t, os.Symlink(git, filepath.Join(w.Bin, "git")))
	w.Setenv("PATH", w.Bin)
	refused(repo, "just is not installed", "https://just.systems")

	same(t, w.Marks(), []string{})
	for _, folder := range []string{"runs", "service/requests", "mirrors"} {
		if left, _ := filepath.Glob(filepath.Join(w.State, folder, "*")); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	}
}

func TestAVariableThatCannotBeEvaluatedErrsInSetup(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	got := w.Justfile("tag := `echo no tags >&2; exit 1`\nci:\n  mark {{tag}}\n").Run(api.StartInput{})
	same(t, got.Failures[0].Node, odutest.ID(api.SetupName))
	same(t, got.Failures[0].Status, api.Errored)
	odutest.Says(t, got.Failures[0].Excerpt, "no tags", "justfile:1")
}

func TestAJustfileFromWindowsRunsAsACleanOne(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	text := "\uFEFFid := `echo x`\n[metadata('ci')]\nci: a \\\n  m::a\nmod m\na:\n\tmark {{id}}\n"
	repo := w.Repo(map[string]string{"Justfile": strings.ReplaceAll(text, "\n", "\r\n"), "m.just": "a:\r\n\tmark x"})
	same(t, ends(w, repo.Run(api.StartInput{}).RunID), "a=ok m::a=ok")
	same(t, w.Marks(), []string{"x", "x"})
}

// Each justfile on the page is followed by a line that lists its nodes.
func TestTheManualsJustfilesGiveTheNodesThatItLists(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	page, err := os.ReadFile(filepath.Join(odutest.Root(), "docs", "pipelines.md"))
	odutest.Check(t, err)
	examples := regexp.MustCompile("(?s)```just\n(.*?)```\n\n"+
		"Nodes: (.*?)\\.\\s").FindAllStringSubmatch(string(page), -1)
	same(t, len(examples), max(1, strings.Count(string(page), "```just\n")))
	for _, example := range examples {
		var ids []string
		for _, task := range read(w.Justfile(example[1]), "").Tasks {
			ids = append(ids, "`"+task.ID+"`")
		}
		same(t, strings.Join(ids, ", "), example[2])
	}
}
