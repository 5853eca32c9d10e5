//go:build linux

package reuse_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

var slow = flag.Bool("slow", false, "also try the slower tools, which must be on the PATH")

const packageJSON = `{"name": "p", "version": "1.0.0", "type": "module", "dependencies": {"dep": "file:dep.tgz"},
	"scripts": {"test": "node test.js"}}`

// packDependency makes dep.tgz, so that an install needs no registry.
const packDependency = `mkdir package; echo '{"name":"dep","version":"1.0.0"}' > package/package.json
	echo 'module.exports = 1' > package/index.js; tar -czf dep.tgz package; rm -r package; `

// tools are real projects. Each passes as it is, and fails once "good" in its source becomes "bad".
var tools = []struct {
	name, needs string
	slow        bool
	prepare     string
	install     string
	check       string
	source      string
	files       files
}{
	// Go passes a package's other files only once they are two seconds old.
	{name: "go", needs: "go", check: "sleep 2; go vet ./... && go test ./...", source: "p.go", files: files{
		"go.mod": "module example\n\ngo 1.26\n", "p.go": "package p\n\nconst Word = \"good\"\n",
		"p_test.go": `package p; import "testing"
			func TestWord(t *testing.T) { t.TempDir(); if Word[0] != 'g' { t.Fail() } }`,
	}},
	{name: "make", needs: "make gcc", install: "make", check: "./app", source: "word.h", files: files{
		"Makefile": "app: app.o\n", "word.h": `#define WORD "good"`,
		"app.c": "#include \"word.h\"\nint main(void) { return WORD[0] != 'g'; }\n",
	}},
	{name: "npm", needs: "npm", prepare: packDependency + "npm install --offline --package-lock-only",
		install: "npm ci --offline", check: "npm test", source: "test.js",
		files: files{"package.json": packageJSON, "test.js": `import "dep"; process.exit(+("good"[0] != "g"))`}},
	{name: "pnpm", needs: "pnpm", slow: true, prepare: packDependency + "pnpm install --offline --lockfile-only",
		install: "pnpm install --offline --frozen-lockfile", check: "pnpm test", source: "test.js",
		files: files{"package.json": packageJSON, "test.js": `import "dep"; process.exit(+("good"[0] != "g"))`}},
	{name: "tsc", needs: "tsc", slow: true, check: "tsc", source: "src/a.ts", files: files{
		"tsconfig.json": `{"compilerOptions": {"noEmit": true, "types": []}, "include": ["src"]}`,
		"src/a.ts":      "export const word: `g${string}` = \"good\";\n",
	}},
	{name: "vitest", needs: "vitest", slow: true, check: "vitest run --globals", source: "src/a.ts", files: files{
		"package.json": `{"type": "module"}`, "vitest.config.ts": "export default {};\n",
		"src/a.ts":      `export const word = "good";`,
		"src/a.test.ts": `import { word } from "./a"; test("word", () => expect(word[0]).toBe("g"));`,
	}},
	{name: "eslint", needs: "eslint", slow: true, check: "eslint .", source: "src/a.js", files: files{
		"eslint.config.mjs": `export default [{ rules: { "no-undef": "error" },
			languageOptions: { globals: { good: true } } }];`,
		"src/a.js": "good();\n",
	}},
	{name: "pytest", needs: "pytest", slow: true, check: "pytest", source: "tests/word.py", files: files{
		"tests/word.py":      `WORD = "good"`,
		"tests/test_word.py": "from word import WORD\ndef test_word(tmp_path):\n    assert WORD[0] == 'g'\n",
	}},
	{name: "cargo", needs: "cargo", slow: true, prepare: "cargo generate-lockfile --offline",
		install: "cargo build --offline", check: "cargo test --offline", source: "src/lib.rs", files: files{
			"Cargo.toml": "[package]\nname = \"p\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"src/lib.rs": `#[test] fn word() { assert!("good".starts_with('g')) }`,
		}},
	{name: "race", needs: "go gcc", slow: true, check: "go test -race ./...", source: "p/p_test.go", files: files{
		"go.mod": "module example\n\ngo 1.26\n",
		"p/p_test.go": `package p; import ("testing"; "time")
			func TestRace(t *testing.T) { n := 0; go func() { n++ }(); time.Sleep(time.Second); if "good"[0] != 'g' { n++ } }`,
	}},
	{name: "sanitizer", needs: "gcc", slow: true, install: "gcc -fsanitize=address app.c -o app",
		check: "./app", source: "app.c",
		files: files{"app.c": `#include <stdlib.h>
			int main(void) { return ("good"[0] == 'g' ? "" : malloc(1)) == 0; }`}},
}

func TestRealToolsAreReusedAfterAnEditOfTheDocsAndACommit(t *testing.T) {
	t.Parallel()
	for _, tool := range tools {
		t.Run(tool.name, func(t *testing.T) {
			if tool.slow && !*slow {
				t.Skip("pass -slow to try it")
			}
			odutest.Need(t, strings.Fields(tool.needs)...)
			w := newWorld(t)
			shareToolchains(w)
			justfile := "[metadata('ci', 'odu:cache')]\nci: check\ncheck: install\n    " + tool.check + "\ninstall:\n"
			if tool.install != "" {
				justfile += "    " + tool.install + "\n"
			}
			repo := project(w, justfile, tool.files)
			repo.Write(".gitignore", "node_modules\ntarget\n")
			sh(w, repo.Dir, tool.prepare)
			repo.Commit(nil)
			first := check(repo)
			odutest.Same(t, "passed\n"+first.String(), first.Passed, true)

			repo.Write("README.md", "Edited.\n")
			check(repo).ran()
			repo.Commit(nil)
			run(repo, api.StartInput{}).ran()
			repo.Write(tool.source, strings.ReplaceAll(tool.files[tool.source], "good", "bad"))
			odutest.Same(t, "after a break", check(repo).nodes["check"].Status, api.Failed)
		})
	}
}

// shareToolchains gives the world the real user's compiled packages and installed compilers.
func shareToolchains(w *odutest.World) {
	home, err := os.UserHomeDir()
	odutest.Check(w.T, err)
	cache, err := os.UserCacheDir()
	odutest.Check(w.T, err)
	w.Setenv("GOCACHE", filepath.Join(cache, "go-build"))
	w.Setenv("GORACE", "atexit_sleep_ms=0") // a project's race is none of Odu's
	w.Setenv("RUSTUP_HOME", filepath.Join(home, ".rustup"))
	for _, name := range []string{"GOCACHE", "GOFLAGS", "RUSTUP_HOME"} {
		if value := os.Getenv(name); value != "" {
			w.Setenv(name, value)
		}
	}
}

func TestChromiumWorksUnderTheWatcher(t *testing.T) {
	if !*slow {
		t.Skip("pass -slow to try it")
	}
	odutest.Need(t, "chromium", "unshare") // which keeps it from probing the network
	w := newWorld(t)
	repo := project(w, `
		[metadata("odu:cache")]
		ci:
		    unshare -rn chromium --headless --no-sandbox --disable-background-networking \
		        --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom page.html | grep '>42<'
	`, files{"page.html": "<p></p><script>document.querySelector('p').textContent = 6 * 7</script>"})
	check(repo).ran("ci")
}

// Cargo and pytest examine a README for no good reason, but a project may have one.
func TestAToolsHabitHidesNoRealUseOfTheReadme(t *testing.T) {
	if !*slow {
		t.Skip("pass -slow to try it")
	}
	odutest.Need(t, "cargo", "pytest")
	w := newWorld(t)
	shareToolchains(w)
	repo := project(w, `
		[metadata("ci", "odu:cache")]
		ci: rust python
		rust:
		    CARGO_TARGET_DIR=~/target cargo test --offline --lib
		python:
		    pytest
	`, files{
		"Cargo.toml":   "[package]\nname = \"p\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs":   `#[test] fn short() { assert!(include_str!("../README.md").len() < 20) }`,
		"test_size.py": "import os\ndef test_short():\n    assert os.path.getsize('README.md') < 20\n",
	})
	sh(w, repo.Dir, "cargo generate-lockfile --offline")
	check(repo)
	check(repo)
	check(repo).ran()
	repo.Write("README.md", "This is now a good deal longer.\n")
	odutest.Same(t, "failures", check(repo).Counts.Failed, 2)
}

// For a test whose result it has cached, Go only examines the files that the test used.
func TestGosOwnCacheHidesNoInput(t *testing.T) {
	w := newWorld(t)
	shareToolchains(w)
	repo := project(w, "[metadata('odu:cache')]\nci:\n    go test -vet=off ./p\n", files{
		"go.mod":      "module example\n\ngo 1.26\n",
		"p/README.md": "",
		"p/p_test.go": `package p; import ("os"; "testing")
			func TestShort(t *testing.T) {
				files, _ := os.ReadDir(".")
				for _, file := range files {
					if info, _ := file.Info(); file.Name() == "README.md" && info.Size() > 20 { t.Fail() }
				}
			}`,
	})
	// Go caches nothing while a file is only seconds old.
	odutest.Eventually(t, "Go has cached the result", func() bool {
		return strings.Contains(run(repo, api.StartInput{NoCache: true}).log("ci"), "(cached)")
	})
	repo.Write("p/README.md", "This is now a good deal longer.\n")
	odutest.Same(t, "status", check(repo).nodes["ci"].Status, api.Failed)
}
