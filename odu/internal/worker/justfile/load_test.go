package justfile_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

const tag = `[metadata("ci")];`

func TestGraphs(t *testing.T) {
	for name, c := range map[string]struct{ headers, want string }{
		"in order":                    {"ci: a b c.; a:; b:; c:", "a b<a c<b"},
		"the tag wins over the name":  {"ci: a.;" + tag + "all: a b; a:; b:", "a b all<a,b"},
		"only the root is parallel":   {tag + "ci: p c.; p: a b.; a:; b:; c:", "a b<a c"},
		"parallel":                    {"ci: p c.; [parallel]; p: a b.; a:; b:; c:", "a b c<a,b"},
		"a diamond":                   {tag + "ci: a b.; a: s; b: s; s:", "s a<s b<s"},
		"crossed orders":              {tag + "ci: p q.; p: a b; q: b a; a:; b:", "a b p<a,b q<b,a"},
		"after the body":              {"ci: x c.; x: a && b; a:; b:; c:", "a x<a b<x c<b"},
		"once for each argument list": {`ci: (b "x") (b "y") (b "x") b.; b v="x":`, "b(x) b(y)<b(x) b<b(y),b(x)"},
		"literal expressions": {
			`v := "a" / "b"; ci p="d": (w p v + "c").; w x *y: (b y) (b if x == "d" { f'<{{x}}>' } else { "no" }).; b v:`,
			"b(a/bc) b(<d>)<b(a/bc)"},
		"odd arguments": {tag + `ci: (b "a,b") (b "a" "b") (b "") (b "x@1\n").; b +v:`,
			"b(a%2Cb) b(a,b) b() b(x%401%0A)"},
		"a secret argument":    {tag + `ci: a c.; a: (b env("HOME")).; b v:; c:`, "a* c"},
		"a secret passed down": {tag + "ci: a c.; a v=`echo x`: (b v); b v:; c:", "a* c"},
		"a secret may equal another": {tag + `ci: p c.; p: x y.; x: (b env("HOME")); y: (b "/root"); b v:; c:`,
			"p* c"},
		"whole with a shared setup":     {tag + `ci: p c.; p: x y.; x: s (b env("HOME")); y: s; s:; b v:; c:`, "p* c"},
		"a repeat":                      {"ci: a && a b.; a:; b:", "ci*"},
		"the smallest repeat":           {"ci: x b.; x: a && b; a:; b:", "x* b<x"},
		"a repeat under another &&":     {"ci: && y.; y: b && b; b:", "y*"},
		"a repeated prerequisite":       {tag + "ci: x y.; x: && a; y: && b; a: s; b: s; s:", "x* y*"},
		"is_dependency":                 {tag + "ci: a c.; a: b; b v=is_dependency():; c:", "a* c"},
		"is_dependency in a diamond":    {tag + "ci: a c.; a: b; c: b; b v=is_dependency():", "ci*"},
		"is_dependency at the root":     {"ci v=is_dependency(): a; a:", "a ci<a"},
		"options":                       {tag + `ci: a c.; a: (b "x").; [arg("v", long="v")]; b v:; c:`, "a* c"},
		"a default before dependencies": {tag + "ci: a c.; a v=`x`: b; b:; c:", "a* c"},
		"a harmless default":            {tag + "ci: a.; a v=env('V', os()): b; b:", "b a<b"},
		"a default that is not used":    {tag + "ci: (a 'x').; a v=`x`: b; b:", "b a(x)<b"},
		"a default without a body":      {tag + "ci v=`x`: a b.; a:; b:", "ci a<ci b<ci"},
		"a pattern that fits":           {"ci: (a 'x').; [arg('v', pattern='x|y')]; a v: b.; b:", "b"},
		"a pattern that does not":       {"ci: (a 'xy').; [arg('v', pattern='x|y')]; a v: b.; b:", "a(xy) b<a(xy)"},
		"an expanded argument":          {"v := x'$HOME';" + tag + "ci: a c.; a: (b v).; b v:; c:", "a* c"},
		"confirm outside the graph":     {"ci: a.; a:; [confirm]; deploy:", "a"},
		"other tools' metadata stays":   {`[metadata("ci", "owner=me")]; all:`, "all"},
	} {
		t.Run(name, func(t *testing.T) {
			g := load(t, project(t, "justfile", recipes(c.headers))).Graph
			if got := shape(g); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	meta := func(entries string) string { return "[metadata(" + entries + ")]; ci:" }
	for _, c := range []struct{ headers, root, words string }{
		{"deploy:; test:; _x:; b v:", "", "Candidates: test, deploy"},
		{tag + "a:;" + tag + "b:", "", "more than one recipe is tagged"},
		{"check:", "chekc", `did you mean "check"`},
		{"check:", "something-else", "Candidates: check"},
		{"ci v:", "", "needs arguments"},
		{"ci: a.; a:.", "", "runs nothing"},
		{"ci: gone", "", "unknown dependency"},
		{"ci: a; a: (b env('X')); [confirm]; b v:", "", `"b" has [confirm]`},
		{"ci: _ci-setup; _ci-setup:", "", "rename"},
		{meta(`"odu:shards=2"`), "", "did you mean odu:shard?"},
		{meta(`"ci, odu:timeout=1s"`), "", `write [metadata("ci", "odu:timeout=1s")]`},
		{`[metadata("ci odu:keep=x")]; all:`, "", `write [metadata("ci", "odu:keep=x")]`},
		{meta(`"odu:report=a b.xml,odu:lock=db"`), "", `write [metadata("odu:report=a b.xml", "odu:lock=db")]`},
		{meta(`"odu.timeout=1s"`), "", "did you mean odu:timeout?"},
		{meta(`"odu:frobnicate"`), "", "the keys are"},
		{meta(`"odu:shard=0"`), "", "a number from 1"},
		{meta(`"odu:shard=2", "odu:shard=3"`), "", "twice"},
		{meta(`"odu:timeout=10"`), "", "with its unit"},
		{meta(`"odu:lock=../x"`), "", "odu:lock=database"},
		{meta(`"odu:keep=a/../../x"`), "", "relative path"},
		{meta(`"odu:copy=/etc/x"`), "", "relative path"},
		{meta(`"odu:report=["`), "", "relative path or glob"},
		{meta(`"odu:platforms=linux"`), "", `"linux" is not a platform`},
		{`ci: g.; [metadata("odu:timeout=1m")]; g: a.; a:`, "", "has no body"},
		{`ci: (a env("X")).; [metadata("odu:timeout=1m")]; a v:`, "", `runs inside the one node "ci"`},
	} {
		t.Run(c.words, func(t *testing.T) {
			_, err := project(t, "justfile", recipes(c.headers)).Load(t.Context(), c.root)
			wantRefusal(t, err, c.words)
		})
	}
}

func TestMetadataSurvivesJSON(t *testing.T) {
	g := load(t, project(t, "justfile", recipes(`
		[metadata("ci", "odu:platforms=x86_64-linux, aarch64-darwin", "odu:keep=node_modules/",
 "odu:copy=./.env")]; ci: a w.;
		[metadata("odu:shard=4", "odu:timeout = 10m")]; [metadata("odu:lock=z", "odu:lock=db",
 "odu:report=out/*.xml")]; a:;
		w: (b env("X")).; [metadata("odu:lock=db", "odu:report=b.xml")]; b v:`))).Graph
	data, err := json.Marshal(g)
	must(t, err)
	var got pipeline.Graph
	must(t, json.Unmarshal(data, &got))
	want := pipeline.Graph{
		Name: "ci", Tagged: true, Platforms: []string{"x86_64-linux", "aarch64-darwin"},
		Keep: []string{"node_modules"}, Copy: []string{".env"},
		Tasks: []pipeline.Task{
			{ID: "a", Recipe: "a", Shards: 4, TimeoutMs: 600_000, Locks: []string{"db", "z"},
				Reports: []string{"out/*.xml"}},
			{ID: "w", Recipe: "w", Whole: true, Why: "an argument of b is not built from literals alone",
				Locks: []string{"db"}, Reports: []string{"b.xml"}},
		},
		Calls:  []pipeline.Call{{ID: "ci", Before: []int{1, 2}, Parallel: true}, {ID: "a"}, {ID: "w"}},
		Inside: map[string]string{"b": "w"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheRootsTimeoutIsEveryTasksDefault(t *testing.T) {
	const headers = `[metadata("odu:timeout=2s")]; ci: a b.; a:; [metadata("odu:timeout=3s")]; b:`
	tasks := load(t, project(t, "justfile", recipes(headers))).Graph.Tasks
	if tasks[0].TimeoutMs != 2000 || tasks[1].TimeoutMs != 3000 {
		t.Errorf("got %+v", tasks)
	}
}

func TestWhoTakesPartInReuse(t *testing.T) {
	const on, off = `[metadata("odu:cache")];`, `[metadata("odu:cache=false")];`
	for headers, want := range map[string]string{
		on + "ci: a b c; a:;" + on + "b:;" + off + "c:": "a=watched b=vouched c= ci=watched",
		"ci: a b.; a:;" + on + "b:":                     "a= b=vouched",
		off + "ci: a.;" + on + "a:":                     "a=",
		on + "ci: w.; w: (a env('X')).;" + off + "a v:": "w=",
		on + "ci: w.; w: (a env('X')).;" + on + "a v:":  "w=watched",
	} {
		var got []string
		for _, task := range load(t, project(t, "justfile", recipes(headers))).Graph.Tasks {
			got = append(got, task.ID+"="+string(task.Cache))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, want %q", headers, got, want)
		}
	}
}

func TestAnotherSystemsNodesAreKnownOnlyIfTheyAreTheSame(t *testing.T) {
	other := map[bool]string{true: "aarch64-darwin", false: "x86_64-linux"}[runtime.GOOS == "linux"]
	for headers, words := range map[string]string{
		"ci: a.; [linux]; a:; [macos]; a:":                            "",
		"ci: (a os()).; a v:":                                         "",
		"[linux]; v := 'l'; [macos]; v := 'm'; ci:":                   "",
		"ci: a.; [linux]; a: b; [macos]; a:; b:":                      "has other dependencies there",
		"ci: a b.; [linux]; a:; [macos]; a:.; b:":                     "has other dependencies there",
		"[linux]; import 'l.just'; [macos]; import 'm.just'; ci: a.":  "`import 'l.just'` holds either",
		"[linux]; mod x 'l.just'; [macos]; mod x 'm.just'; ci: x::a.": "`mod x 'l.just'` holds either",
		"[linux]; v := 'l'; [macos]; v := 'm'; ci: (a v).; a v:":      "`v := 'l'` holds either",
	} {
		j := project(t, "justfile", recipes(headers), "l.just", recipes("a: b; b:"), "m.just", recipes("a:"))
		err := load(t, newest(t, j)).SameOn(other)
		if words == "" {
			must(t, err)
		} else {
			wantRefusal(t, err, words)
		}
	}
}

func TestSameNameInSeveralModules(t *testing.T) {
	j := project(t,
		"justfile", "import 'more.just'\nmod app\nmod lib 'x/lib.just'\n"+recipes(tag+"ci: app::build pick \\\n"+
			"  (lib::build ':' ('b')).; build:"),
		"more.just", "note := '''\npick: app::build\n"+
			"'''\n"+recipes("[unix]; @pick: build; [windows]; pick: app::build"),
		"app/mod.just", "mod deep\n"+recipes("build: deep::build"),
		"app/deep.just", recipes("build:"),
		"x/lib.just", recipes("build *a:"))
	if got, want := shape(load(t, j).Graph),
		"app::deep::build app::build<app::deep::build build pick<build lib::build(:,b)"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFindingTheJustfile(t *testing.T) {
	for _, name := range []string{"justfile", "Justfile", ".justfile"} {
		j := project(t, "app/"+name, "ci:\n  @basename \"$PWD\"\n", "app/src/x", "", "../justfile",
			"ci:\n  @echo outside\n")
		top := j.Dir
		j.Env = j.Env.With("JUST_JUSTFILE=" + filepath.Join(top, "../justfile"))
		_, err := j.Load(t.Context(), "")
		wantRefusal(t, err, "no justfile")

		j.Dir = filepath.Join(t.TempDir(), "link")
		must(t, os.Symlink(filepath.Join(top, "app/src"), j.Dir))
		if got := load(t, j).Path; got != filepath.Join(top, "app", name) {
			t.Errorf("Path is %q", got)
		}
		if got := runAll(t, j); got != "app\n" {
			t.Errorf("%s ran in %q", name, got)
		}
	}
}

func TestJustIsMissing(t *testing.T) {
	j := project(t, "justfile", recipes("ci:"))
	j.Env = j.Env.With("PATH=/nowhere")
	_, err := j.Load(t.Context(), "")
	wantRefusal(t, err, `PATH is "/nowhere"`)
}

func TestAnOrdinaryJustfileCostsOneCall(t *testing.T) {
	j := project(t, "justfile", "mod m\nv := env('HOME') / os()\n"+recipes("ci: a m::a.; a:"), "m.just", recipes("a:"))
	j.Wrap = []string{"sh", "-c", `echo call >>"$OUT"; echo '{"greeting": 1}'; "$@"; echo bye`, "sh"}
	scratch := filepath.Join(t.TempDir(), "scratch")
	_, err := load(t, j).Runner(t.Context(), scratch)
	must(t, err)
	if calls, _ := os.ReadFile(j.Env.Get("OUT")); string(calls) != "call\n" {
		t.Errorf("calls of just: %q", calls)
	}
	if _, err := os.Stat(scratch); err == nil {
		t.Error("the scratch folder was made")
	}
}

func TestDotenvFiles(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                "",
		"set dotenv-load":                 "../.env",
		"set dotenv-filename := 'local'":  "local",
		"set dotenv-path := 'conf/vars'":  "conf/vars",
		"set dotenv-path := 'conf/other'": "../.env",
		"set dotenv-load\nset working-directory := 'conf'": "../.env",
	} {
		j := project(t, ".env", "FROM=../.env", "app/local", "FROM=local", "app/conf/vars", "FROM=conf/vars",
			"app/conf/.env", "FROM=conf/.env",
			"app/justfile", settings+"\nci:\n  @echo ${FROM:-}\n")
		j.Dir = filepath.Join(j.Dir, "app")
		var files []string
		if want != "" {
			files = []string{filepath.Join(j.Dir, want)}
		}
		if got, loaded := load(t, j).DotenvFiles(), strings.TrimSpace(runAll(t, j)); !cmp.Equal(got, files) ||
			loaded != want {
			t.Errorf("%q: found %q, and just loaded %q; want %q", settings, got, loaded, want)
		}
	}
}

// From 1.57 on, a dump keeps the module in a dependency's name. The recorded one
// names source files that do not exist, so the graph must come from it alone.
func TestANewerJustsDumpGivesTheSameGraph(t *testing.T) {
	j := project(t)
	must(t, os.CopyFS(j.Dir, os.DirFS("testdata/modules")))
	installed := load(t, j).Graph
	want := "app::lint app::deep::lint<app::lint app::build<app::lint,app::deep::lint build(release-lto) " +
		"app::deep::build<build(release-lto) preview*"
	if got := shape(installed); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	dump, err := filepath.Abs("testdata/just-1.57.dump")
	must(t, err)
	j.Wrap = []string{"sh", "-c", `cat "$0"`, dump}
	if diff := cmp.Diff(installed, load(t, j).Graph); diff != "" {
		t.Error(diff)
	}
}
