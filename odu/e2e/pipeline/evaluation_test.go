package pipeline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/odu/internal/worker/justfile/justtest"
)

type files = map[string]string

func useNewestJust(t *testing.T, w *odutest.World) {
	dir, _, _ := strings.Cut(justtest.Using(t, justtest.Newest).Get("PATH"), ":")
	w.Setenv("PATH", dir+":"+w.Env.Get("PATH"))
}

// Each case is also run by plain just, which must give the same verdict and leave the same marks.
func TestThingsAreEvaluatedWhenJustEvaluatesThem(t *testing.T) {
	t.Parallel()
	const usesA = "a:\n  @mark ${A:-unset}\n"
	for name, c := range map[string]struct {
		files          files
		newest, passes bool
		marks          string
	}{
		"a default comes before the dependencies": {marks: "gen", files: files{"g": "old", "justfile": `
			ci: fresh
			fresh before=sha256_file("g"): gen
			    @test {{before}} = {{sha256_file("g")}}
			gen:
			    @mark gen; echo new >g`}},
		"a default without a body": {files: files{"justfile": `
			ci: need a
			need tool=require("no-such-tool"):
			a:
			    @mark a`}},
		"a pattern without a body": {files: files{"justfile": `
			ci: (deploy "prdo")
			[arg("e", pattern="dev|prod")]
			deploy e: (build e)
			build e:
			    @mark {{e}}`}},
		"the root's default": {files: files{"justfile": "[metadata('ci')]\nci v=`exit 1`: a\n" + usesA}},
		"an attribute comes before the dependencies": {newest: true, passes: true, marks: "old", files: files{
			"g": "old", "justfile": "[env('A', read('g'))]\nci: gen\n  @mark $A\ngen:\n  @echo new >g\n"}},
		"a dotenv file that a recipe writes": {passes: true, marks: "unset", files: files{
			"justfile": "set dotenv-load\nci: write a\nwrite:\n  @echo A=new >.env\n" + usesA}},
		"a dotenv file that a recipe removes": {passes: true, marks: "old", files: files{
			"vars": "A=old", "justfile": "set dotenv-path := 'vars'\nci: remove a\nremove:\n  @rm vars\n" + usesA}},
		"an optional import that a recipe writes": {passes: true, marks: "unset", files: files{
			"justfile": "import? 'x.just'\nci: write a\nwrite:\n  @echo \"export A := 'new'\" >x.just\n" + usesA}},
		"a module outside the pipeline": {passes: true, marks: "once unset", files: files{
			"VERSION": "1", "m.just": "v := `mark once; cat VERSION`\n",
			"justfile": "mod m\nci: remove a\nremove:\n  @rm VERSION\n" + usesA}},
		"a dotenv command": {newest: true, passes: true, marks: "once one one", files: files{
			"justfile": "set dotenv-command := 'mark once; echo A=one'\nci: a\n  @mark $A\n" + usesA}},
		"a module inherits lazy": {passes: true, marks: "unset", files: files{
			"justfile": "set lazy\nmod m\nci: m::a\n", "m.just": "v := `exit 1`\ndeploy:\n  @echo {{v}}\n" + usesA}},
		"lazy beside a function": {newest: true, passes: true, marks: "xy", files: files{
			"justfile": "set unstable\nset lazy\nv := `exit 1`\nw := `echo y`\nf(v) := v + w\nci:\n" +
				"  @mark {{f('x')}}\n"}},
		"a lazy variable fails before any recipe": {files: files{
			"justfile": "set lazy\nv := env('UNSET')\nci: a\n  @echo {{v}}\n" + usesA}},
		"a PATH without cat": {passes: true, files: files{
			"justfile": "set shell := ['/bin/sh', '-c']\nv := `echo x`\nexport PATH := '/nowhere'\nci:\n" +
				"  @[ {{v}} = x ]\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := odutest.New(t)
			if c.newest {
				useNewestJust(t, w)
			}
			c.files["justfile"] = odutest.Dedent(c.files["justfile"])
			repo := w.Repo(c.files)
			same(t, w.Odu(repo.Dir, "run", "--no-service").Code == 0, c.passes)
			same(t, strings.Join(w.Marks(), " "), c.marks)

			same(t, w.Run(w.Command(repo.Dir, "just", "ci")).Code == 0, c.passes)
			same(t, strings.Join(w.Marks(), " "), strings.TrimSpace(c.marks+" "+c.marks))
		})
	}
}

func TestASelectionLeavesTheRestsLazyVariablesAlone(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("set lazy\nv := `exit 1`\nci: lint deploy\nlint:\n  @true\ndeploy:\n  @echo {{v}}\n")
	w.Exits(0, repo.Dir, "run", "lint")
	w.Exits(1, repo.Dir, "run")
}

func TestAVariableThatDependsOnTheNodeGetsThatNodesValue(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Hosts(`{"` + odutest.Platform + `": {"host": "localhost", "slots": 2}}`)
	repo := w.Repo(files{
		"named.sh": "echo $ODU_SHARD_INDEX", "outer.sh": "sh inner.sh", "inner.sh": "echo $ODU_SHARD_INDEX",
		"justfile": "part := `echo $((ODU_SHARD_INDEX + 1))`\n" +
			"passed := shell('echo $1', env('ODU_SHARD_INDEX'))\n" +
			"named := `sh named.sh`\nhidden := 'h' + `sh outer.sh`\n" +
			"node := `echo ${ODU_NODE%@*}`\nid := `od -An -N8 -tx8 /dev/urandom`\n" + odutest.Dedent(`
			ci: e2e
			first:
			    @echo {{id}} >id; test {{node}} = first -o {{node}} = 'e2e[2-of-2]::first'
			[metadata("odu:shard=2")]
			e2e: first
			    @test $(cat id) = {{id}} && mark {{part}}/{{passed}}/{{named}}/{{hidden}}`),
	})
	same(t, repo.Run(api.StartInput{}).Passed, true)
	same(t, slices.Sorted(slices.Values(w.Marks())), []string{"1/0/0/h0", "2/1/1/h1"})
}

func TestMetadataThatIsRunTogetherIsRefused(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("[metadata(\"ci, odu:timeout=1s\")]\nci:\n  @true\n")
	odutest.Says(t, w.Exits(5, repo.Dir, "run").Stderr, `[metadata("ci", "odu:timeout=1s")]`)
}

func TestANameMeansTheSameInEveryCommand(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(files{"justfile": "mod m\nci: (m::build 'release')\n", "m.just": "build p:\n  @echo built {{p}}\n"})
	w.Exits(0, repo.Dir, "run", "build")
	odutest.Says(t, w.Exits(0, repo.Dir, "logs", "build").Stdout, "built release")
	w.Exits(0, repo.Dir, "rerun", "build")
}
