package pipeline_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func withModules(w *odutest.World) *odutest.Repo {
	return w.Repo(files{
		"justfile": odutest.Dedent(`
			mod api
			mod web
			mod ops
			ci: api::gen lint api::test
			lint:
			    @mark lint
			docs: (build "docs")
			    @mark docs {{is_dependency()}}
			build what:
			    @mark build {{what}}
			[positional-arguments]
			unit first *rest: (build first)
			    @mark unit $# "$1"; test ! -e "$HOME/broken"
			[arg("filter", long="filter")]
			pick filter: (build filter)`),
		"api.just": "gen:\n  @sleep 0.1; mark gen\ntest:\n  @mark test\ndeploy:\n  @mark deploy\n",
		"web.just": "deploy:\n  @mark deploy\nci: a b\na:\n  @sleep 0.1; mark a\nb:\n  @mark b\n",
		"ops.just": "release:\n  @mark release\n",
	})
}

func TestASelectorNamesAModuleOrARecipeOutsideThePipeline(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := withModules(w)
	for _, c := range []struct{ words, marks string }{
		{"api", "gen, test"},
		{"web", "a, b"},
		{"docs", "build docs, docs false"},
		{"--no-deps docs", "docs false"},
		{"release", "release"},
		{"pick -- --filter x", "build x"},
	} {
		before := len(w.Marks())
		w.Exits(0, repo.Dir, append([]string{"run"}, strings.Fields(c.words)...)...)
		same(t, strings.Join(w.Marks()[before:], ", "), c.marks)
	}
	both := repo.Run(api.StartInput{Selectors: []string{"lint", "docs"}})
	same(t, ends(w, both.RunID), "build(docs)=ok docs=ok lint=ok")
	same(t, both.FullScope, false)

	for words, says := range map[string]string{
		"ops":                  "name one of ops::release",
		"deploy":               "name one of api::deploy, web::deploy",
		"build":                "needs an argument for what",
		"lint -- release":      "too many arguments",
		"pick -- --filter x y": "too many arguments",
		"lint docs -- x":       "for one recipe",
		"api -- x":             `no recipe "api"`,
		"--post unit -- x":     "arguments of your own",
	} {
		odutest.Says(t, w.Exits(5, repo.Dir, append([]string{"run"}, strings.Fields(words)...)...).Stderr, says)
	}
}

func TestArgumentsReachTheRecipeAndItsRetry(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Setenv("API_TOKEN", "correct-horse")
	repo := withModules(w)
	broken := w.Env.Get("HOME") + "/broken"
	w.Write(broken, "")
	failed := w.Exits(1, repo.Dir, "run", "unit", "--", "a b", "-v", "")
	odutest.Says(t, failed.Stdout+failed.Stderr, "unit -- 'a b' -v ''")
	w.Exits(0, repo.Dir, "run", "--no-deps", "lint")
	first := repo.Run(api.StartInput{Selectors: []string{"unit"}, Args: []string{"c", "d"}})
	same(t, first.Scope.Args, []string{"c", "d"})
	same(t, first.FullScope, false)
	w.Settle(w.Retry(first.RunID).EffectiveRun)
	same(t, strings.Join(w.Marks(), ", "), "build a b, unit 3 a b, lint, build c, unit 2 c, build c, unit 2 c")

	refused := w.Exits(5, repo.Dir, "run", "unit", "--", "x", "--with=correct-horse")
	odutest.Says(t, refused.Stderr, "argument 2 holds a secret")
	same(t, w.Run(w.Command(w.Dir, "grep", "-rl", "correct-horse", w.Dir)).Stdout, "")
}

func TestAnArgumentIsASecretByItsParametersName(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("login user token:\n  @true\n[arg('token', short='t')]\nsend token to:\n  @true\n")
	for _, words := range [][]string{
		{"login", "--", "somebody-else", "correct-horse"},
		{"login", "--", "pg://me:correct-horse@db/x", "t"},
		{"send", "--", "-t", "correct-horse", "somebody-else"},
	} {
		odutest.Says(t, w.Exits(5, repo.Dir, append([]string{"run"}, words...)...).Stderr, "holds a secret")
	}
	w.Exits(0, repo.Dir, "run", "login", "--", "somebody-else", "none")
	same(t, w.Run(w.Command(w.Dir, "grep", "-rl", "correct-horse", w.Dir)).Stdout, "")
}

func TestARecipeRunsInAJustfileWithoutAPipeline(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("deploy:\n  @mark deploy\ntest:\n  @mark test\nsay what:\n  @mark {{what}}\n")
	w.Exits(0, repo.Dir, "run", "test")
	w.Exits(0, repo.Dir, "run", "say", "--", "hello")
	same(t, w.Marks(), []string{"test", "hello"})
}

func TestArgumentsAndOutsideRecipesWorkOnAnotherHost(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Setenv("ODU_LEASE_LOCK", filepath.Join(w.Dir, "lease"))
	w.Script("on-host", `mark remote; exec "$@"`)
	w.Hosts(`{"` + odutest.Platform + `": {"host": "far", "exec": ["on-host"]}}`)
	repo := withModules(w)
	w.Exits(0, repo.Dir, "run", "unit", "--", "x")
	w.Exits(0, repo.Dir, "run", "web")
	same(t, strings.Join(slices.Compact(w.Marks()), ", "), "remote, build x, unit 1 x, remote, a, b")
}
