package diagnose_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

func withSources(sources map[string]string) diagnose.Options {
	opts := checkout(slices.Sorted(maps.Keys(sources))...)
	opts.Read = func(file string) string { return sources[file] }
	return opts
}

func TestAPathIsFromTheFolderThatTheRecipeWorkedIn(t *testing.T) {
	const report = "src/index.ts(1,2): error TS1: no\n"
	sources := map[string]string{
		"src/index.ts": "top()", "web/src/index.ts": "render()", "server/src/index.ts": "listen()",
		"ci/web.sh": "#!/bin/sh\nset -e\ncd \"$ROOT/web\"\ntsc\n",
		"justfile":  "check:\n    @cd server && tsc\n    @cd web && tsc\n",
	}
	lines := func(body ...string) diagnose.Recipe { return diagnose.Recipe{Justfile: "justfile", Body: body} }
	script := func(body ...string) diagnose.Recipe { return diagnose.Recipe{Script: true, Body: body} }
	for name, c := range map[string]struct {
		recipe        diagnose.Recipe
		before, after string
		want          string
	}{
		"no change of folder":   {recipe: lines("tsc"), want: "src/index.ts:1"},
		"an option's folder":    {recipe: lines("tsc -p web"), want: "src/index.ts:1"},
		"the recipe's folder":   {recipe: diagnose.Recipe{Dir: "web", Body: []string{"tsc"}}, want: "web/src/index.ts:1"},
		"a quiet cd":            {recipe: lines("@cd web && tsc"), want: "web/src/index.ts:1"},
		"a cd to an expression": {recipe: lines("cd {{}} && tsc"), before: "cd web && tsc\n", want: "web/src/index.ts:1"},
		"a line after a cd": {
			recipe: lines("cd web && tsc", "tsc"), before: "cd web && tsc\ntsc\n", want: "src/index.ts:1"},
		"the line that just blames": {
			recipe: lines("@cd server && tsc", "@cd web && tsc"),
			after:  "error: Recipe `check` failed on line 3 with exit code 2\n", want: "web/src/index.ts:1"},
		"a script":             {recipe: script("#!/bin/sh", "cd web", "tsc"), want: "web/src/index.ts:1"},
		"a script in a file":   {recipe: lines("sh ci/web.sh"), before: "sh ci/web.sh\n", want: "web/src/index.ts:1"},
		"npm's prefix":         {recipe: lines("@npm --prefix web test"), want: "web/src/index.ts:1"},
		"npm's workspaces":     {recipe: lines("npm test -ws"), before: "> @a/web@1.0.0 test\n", want: "web/src/index.ts:1"},
		"a cd in npm's script": {recipe: lines("npm test"), before: "> cd web && tsc\n", want: "web/src/index.ts:1"},
		"a folder that make left": {recipe: lines("make"), want: "web/src/index.ts:1",
			before: "make[1]: Entering directory '/ws/repo/web'\nmake[2]: Entering directory '/ws/repo/server'\n" +
				"make[2]: Leaving directory '/ws/repo/server'\n"},
		"two folders in a script": {recipe: script("cd web", "tsc", "cd ../server", "tsc"), want: ""},
		"a loop over folders":     {recipe: lines("for d in web server; do (cd $d && tsc); done"), want: ""},
		"a quoted line": {
			recipe: script("cd web", "tsc", "cd ../server", "tsc"), after: "  1 listen()\n", want: "server/src/index.ts:1"},
	} {
		opts := withSources(sources)
		opts.Recipe = c.recipe
		if got := firstPlace(diagnoseText(t, c.before+report+c.after, opts)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPlaceInAnyLine(t *testing.T) {
	opts := checkout("lib/a.x", "src/main/java/shop/Cart.java", "src/test/kotlin/PayTest.kt", "src/shop/cart.py",
		"app/(shop)/[id].x", "main.x")
	for log, want := range map[string]string{
		"oops: lib/a.x:7 is broken":                        "lib/a.x:7",
		"failed at lib/a.x(7,2)":                           "lib/a.x:7",
		"error in 'lib/a.x', line 7":                       "lib/a.x:7",
		"error on line 7 of lib/a.x.":                      "lib/a.x:7",
		"assertion failed\n  lib/a.x:7\n":                  "lib/a.x:7",
		"failed (app/(shop)/[id].x:7)":                     "app/(shop)/[id].x:7",
		"failed in a container: /app/main.x:7":             "main.x:7",
		"FAIL Cart.total:7 expected 12":                    "src/main/java/shop/Cart.java:7",
		"bad state\n\tat shop.Cart$1.run(Cart.java:7)":     "src/main/java/shop/Cart.java:7",
		"bad state\n\tat com.a.PayTest.pays(PayTest.kt:7)": "src/test/kotlin/PayTest.kt:7",
		"ERROR | shop.cart:total:7 - no price":             "src/shop/cart.py:7",
		"failed: /v/site-packages/shop/cart.py:7":          "src/shop/cart.py:7",

		"bad state\n\tat other.Cart.run(Cart.java:7)": "",
		"failed: /v/site-packages/other/cart.py:7":    "",
		"failed: /usr/share/x/lib/a.x:7":              "",
		"failed: /tmp/scratch/main.x:7":               "",
		"failed: https://host.example/lib/a.x:7":      "",
		"failed: cart.js:7":                           "",
		"warning: lib/a.x:7 is not used":              "",
	} {
		if got := firstPlace(diagnoseText(t, log+"\nbye\n", opts)); got != want {
			t.Errorf("%q: got %q, want %q", log, got, want)
		}
	}
}

func TestTheSourceAroundThePlace(t *testing.T) {
	opts := withSources(map[string]string{"a.c": "one\r\ntwo\r\n" + strings.Repeat("x", 999) + "\n4\n5\n6\n"})
	lines := []string{"one", "two", strings.Repeat("x", 160) + "…", "4", "5"}
	want := &api.Snippet{File: "a.c", Line: 2, FirstLine: 1, Lines: lines}
	if diff := cmp.Diff(want, diagnoseText(t, "a.c:2:1: error: no\n", opts).Snippet); diff != "" {
		t.Error(diff)
	}
	if s := diagnoseText(t, "a.c:7:1: error: no\n", opts).Snippet; s != nil {
		t.Errorf("past the end: %+v", s)
	}
}

func TestALineOfRewrittenCodeIsNotThePlace(t *testing.T) {
	opts := withSources(map[string]string{
		"a.js": "'use strict';\n\nis(a, 'once');\nis(b, 'twice');\nis(c, 'twice');\n" + strings.Repeat("x", 8000),
	})
	for _, c := range []struct{ name, printed, want string }{
		{"once", "2:7144", "a.js:3"}, {"twice", "2:7144", "a.js:0"}, {"unknown", "20:7144", "a.js:0"},
		{"once", "4:1", "a.js:4"}, {"once", "6:7144", "a.js:6"},
	} {
		log := "not ok 3 " + c.name + "\n  ---\n    at: Test.<anonymous> (/ws/repo/a.js:" + c.printed + ")\n  ...\n"
		if got := firstPlace(diagnoseText(t, log, opts)); got != c.want {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestWhichPathsAHintAsksAbout(t *testing.T) {
	for log, file := range map[string]string{
		"--- FAIL: TestA (0s)\n    a_test.go:1: open testdata/a.log: no such file or directory\n": "pkg/testdata/a.log",
		"Error: ENOENT: no such file or directory, open '/ws/repo/fixtures/a.log'\n":              "fixtures/a.log",
		"error: failed to read `/ws/lib/Cargo.toml`\n":                                            "../lib/Cargo.toml",
		"sh: 1: cd: can't cd to ../lib\n":                                                         "../lib",
		"thread 'main' panicked at main.rs:1:1:\nOs { code: 2, kind: NotFound }\n":                "rows.csv",
		"read testdata/a.log and all was well\n":                                                  "",
	} {
		opts := withSources(map[string]string{"pkg/a_test.go": "", "main.rs": `read("rows.csv").unwrap()`})
		opts.WhyAbsent = func(asked string) string {
			if asked == file || file == "" {
				return asked
			}
			return ""
		}
		if got := diagnoseText(t, log, opts).Hint; got != file {
			t.Errorf("%q: got %q, want %q", log, got, file)
		}
	}
}

func TestAFileThatWasNotCheckedOut(t *testing.T) {
	for log, want := range map[string]string{
		"gen/a.c:7:3: error: no":                    "gen/a.c:7",
		"cd lib && cc\na.c:7:3: error: no":          "lib/a.c:7",
		"/ws/repo/build/a.c:7:3: error: no":         "build/a.c:7",
		"/usr/include/a.h:7:3: error: no":           "",
		"../a.c:7:3: error: no":                     "",
		"<stdin>:7:3: error: no":                    "",
		"node_modules/x/a.d.ts(7,3): error TS1: no": "",
	} {
		if got := firstPlace(diagnoseText(t, log+"\n", checkout("main.c"))); got != want {
			t.Errorf("%q: got %q, want %q", log, got, want)
		}
	}
}

func TestThePlaceOfACrash(t *testing.T) {
	opts := withSources(map[string]string{
		"svc/go.mod": "module shop // ours\n", "svc/main.go": "", "svc/http/server.go": "", "src/i.mjs": "",
	})
	const panicked = "panic: no\n\ngoroutine 1 [running]:\n"
	const quoted = "file:///ws/repo/src/i.mjs:2\nimport {z} from './l.mjs'\n        ^\n"
	const thrown = "SyntaxError: no export named 'z'\n    at run (node:internal/modules/esm/module_job:213:21)\n"
	for log, want := range map[string]string{
		panicked + "main.main()\n\tshop/main.go:6 +0x8d\n":             "svc/main.go:6",
		panicked + "shop/http.Serve()\n\tshop/http/server.go:6 +0x8\n": "svc/http/server.go:6",
		panicked + "net/http.Serve()\n\tnet/http/server.go:6 +0x8d\n":  "",
		quoted + thrown:        "src/i.mjs:2",
		quoted + "\n" + thrown: "src/i.mjs:2",
	} {
		if got := firstPlace(diagnoseText(t, log, opts)); got != want {
			t.Errorf("%q: got %q, want %q", log, got, want)
		}
	}
}
