package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A pkg is one package of the monorepo. It follows those that it needs.
type pkg struct {
	name  string
	isGo  bool
	needs []string
}

var packages = []pkg{
	{name: "core"},
	{name: "format", needs: []string{"core"}},
	{name: "client", needs: []string{"core"}},
	{name: "ui", needs: []string{"format"}},
	{name: "web", needs: []string{"ui", "client"}},
	{name: "model", isGo: true},
	{name: "store", isGo: true, needs: []string{"model"}},
	{name: "server", isGo: true, needs: []string{"store", "model"}},
}

// Each package has so many source files, each with so many functions, and a test for each file.
const (
	filesPerPackage  = 4
	functionsPerFile = 20
)

// A revision is how often each part of a package has been edited.
type revision struct{ body, test, comment, readme, signature int }

func (p pkg) dir() string { return "packages/" + p.name }

func (p pkg) files(r revision) map[string]string {
	files := map[string]string{"README.md": fmt.Sprintf("# %s\n\nRevision %d.\n", p.name, r.readme)}
	if p.isGo {
		p.addGo(files, r)
	} else {
		p.addTypeScript(files, r)
	}
	p.addManifests(files)
	named := map[string]string{}
	for name, text := range files {
		named[p.dir()+"/"+name] = text
	}
	return named
}

func (p pkg) addTypeScript(files map[string]string, edited revision) {
	var index strings.Builder
	for f := range filesPerPackage {
		var r revision
		if f == 0 {
			r = edited
		}
		var source strings.Builder
		sum := "n"
		for _, need := range p.needs {
			fmt.Fprintf(&source, "import { %[1]s%[2]d_0 } from \"@shop/%[1]s\";\n", need, f)
			sum += fmt.Sprintf(" + %s%d_0(0)", need, f)
		}
		fmt.Fprintf(&source, "\n// Revision %d.\n\n", r.comment)
		for i := range functionsPerFile {
			parameters, factor := "n: number", 1
			if i == 0 {
				factor += r.body
				for s := range r.signature {
					parameters += fmt.Sprintf(", _extra%d?: string", s)
				}
			}
			fmt.Fprintf(&source, "export function %s%d_%d(%s): number {\n  return ((%s) * %d) / %[6]d;\n}\n",
				p.name, f, i, parameters, sum, factor)
		}
		files[fmt.Sprintf("src/part%d.ts", f)] = source.String()
		files[fmt.Sprintf("src/part%d.test.ts", f)] = fmt.Sprintf(`import { expect, test } from "vitest";
import { %[1]s%[2]d_0 } from "./part%[2]d.js";

test("keeps its value", () => expect(%[1]s%[2]d_0(%[3]d)).toBe(%[3]d));
`, p.name, f, r.test+1)
		fmt.Fprintf(&index, "export * from \"./part%d.js\";\n", f)
	}
	files["src/index.ts"] = index.String()
	files["vitest.config.ts"] = "export default { test: { include: [\"src/**/*.test.ts\"] } };\n"
	files["tsconfig.json"] = `{
  "compilerOptions": {
    "strict": true, "declaration": true, "outDir": "dist", "rootDir": "src",
    "module": "nodenext", "target": "es2022", "types": [], "skipLibCheck": true
  },
  "include": ["src"], "exclude": ["src/**/*.test.ts"]
}
`
}

func (p pkg) addGo(files map[string]string, edited revision) {
	for f := range filesPerPackage {
		var r revision
		if f == 0 {
			r = edited
		}
		var source strings.Builder
		fmt.Fprintf(&source, "package %s\n\n", p.name)
		sum := "n"
		for _, need := range p.needs {
			fmt.Fprintf(&source, "import \"shop/packages/%s\"\n", need)
			sum += fmt.Sprintf(" + %s.F%d_0(0)", need, f)
		}
		fmt.Fprintf(&source, "\n// Revision %d.\n\n", r.comment)
		for i := range functionsPerFile {
			parameters, factor := "n int", 1
			if i == 0 {
				factor += r.body
				parameters += fmt.Sprintf(", _ ...[%d]string", r.signature)
			}
			fmt.Fprintf(&source, "func F%d_%d(%s) int { return (%s) * %d / %[5]d }\n", f, i, parameters, sum, factor)
		}
		files[fmt.Sprintf("part%d.go", f)] = source.String()
		files[fmt.Sprintf("part%d_test.go", f)] = fmt.Sprintf(`package %[1]s

import "testing"

func TestPart%[2]d(t *testing.T) {
	if F%[2]d_0(%[3]d) != %[3]d {
		t.Fail()
	}
}
`, p.name, f, r.test+1)
	}
}

// scripts are a package's checks, which every side runs.
func (p pkg) scripts() map[string]string {
	if p.isGo {
		return map[string]string{"vet": "go vet .", "gotest": "go test ."}
	}
	return map[string]string{"build": "tsc", "test": "vitest run", "lint": "biome lint src"}
}

func (p pkg) addManifests(files map[string]string) {
	needs := map[string]string{}
	for _, need := range p.needs {
		needs["@shop/"+need] = "*"
	}
	files["package.json"] = toJSON(map[string]any{
		"name": "@shop/" + p.name, "version": "1.0.0", "type": "module", "exports": "./dist/index.js",
		"dependencies": needs, "scripts": p.scripts(),
	})
	// Vite Task takes the order of tasks from here, under names that no script has.
	all := []string{}
	tasks := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(p.scripts())) {
		before := []string{}
		for _, need := range p.needs {
			if name == "build" || name == "test" {
				before = append(before, "@shop/"+need+"#task-build")
			}
		}
		task := map[string]any{"command": p.scripts()[name], "dependsOn": before}
		tasks["task-"+name], all = task, append(all, "task-"+name)
	}
	tasks["check"] = map[string]any{"command": "true", "dependsOn": all}
	files["vite.config.ts"] = "export default " + toJSON(map[string]any{"run": map[string]any{"tasks": tasks}})
}

// lockedVersions are those that a small dependency moves through, when the lock file is edited.
var lockedVersions = []string{"2.0.0", "2.1.1", "2.1.2", "2.1.3"}

func rootManifest(lock int) string {
	return toJSON(map[string]any{
		"name": "shop", "private": true, "packageManager": "npm@10.8.2", "workspaces": []string{"packages/*"},
		"devDependencies": map[string]string{
			"@biomejs/biome": "2.6.12", "typescript": "5.9.3", "vitest": "3.2.7", "vite": "7.3.8", "ms": lockedVersions[lock],
		},
	})
}

const install = "npm ci --prefer-offline --no-audit --no-fund"

// justfile serves both Odu and plain just. It tags the root and the install, and has no globs.
func justfile() string {
	var recipes strings.Builder
	var all []string
	for _, p := range packages {
		for _, name := range slices.Sorted(maps.Keys(p.scripts())) {
			var needs []string
			if !p.isGo {
				needs = append(needs, "install")
			}
			for _, need := range p.needs {
				if name == "build" || name == "test" {
					needs = append(needs, need+"-build")
				}
			}
			all = append(all, p.name+"-"+name)
			fmt.Fprintf(&recipes, "\n[parallel]\n%s-%s: %s\n    cd %s && %s\n",
				p.name, name, strings.Join(needs, " "), p.dir(), p.scripts()[name])
		}
	}
	return fmt.Sprintf(`export PATH := justfile_directory() / "node_modules/.bin:" + env("PATH")

[metadata("ci", "odu:cache")]
ci: %s

[metadata("odu:cache")]
install:
    %s
%s`, strings.Join(all, " "), install, &recipes)
}

// turboConfig has Turborepo's default inputs, or with globs the narrowest that are still right.
func turboConfig(globs bool) string {
	task := func(afterNeeds bool, inputs ...string) map[string]any {
		t := map[string]any{}
		if afterNeeds {
			t["dependsOn"] = []string{"^build"}
		}
		if globs {
			t["inputs"] = inputs
		}
		return t
	}
	build := task(true, "src/**", "!src/**/*.test.ts", "tsconfig.json", "*.go", "!*_test.go")
	build["outputs"] = []string{"dist/**"}
	return toJSON(map[string]any{
		"globalDependencies": []string{"go.mod"}, "globalPassThroughEnv": []string{"GOCACHE", "GOTOOLCHAIN"},
		"tasks": map[string]any{
			"build": build, "test": task(true, "src/**", "vitest.config.ts"), "lint": task(false, "src/**"),
			"vet": task(true, "*.go"), "gotest": task(true, "*.go"),
		},
	})
}

// monorepo has every file but the lock file.
func monorepo() map[string]string {
	files := map[string]string{
		"justfile": justfile(), "package.json": rootManifest(0), "go.mod": "module shop\n\ngo 1.26\n",
		".gitignore": "node_modules\ndist\n.turbo\n", "README.md": "# Shop\n",
	}
	for _, p := range packages {
		maps.Copy(files, p.files(revision{}))
	}
	return files
}

// An edit is the files to write, or a new lock file.
type edit struct {
	kind  string
	files map[string]string
	lock  int // an index of lockedVersions, or 0 to leave it
}

// workingDay lists each change's five edits. The changes go round the packages in a fixed, mixed order.
func workingDay(changes int) [][]edit {
	order := []int{1, 6, 0, 4, 5, 3, 7, 2}
	revisions := make([]revision, len(packages))
	var day [][]edit
	for c := range changes {
		p, r := packages[order[c%len(order)]], &revisions[order[c%len(order)]]
		next := func(kind string, part *int) edit {
			*part++
			return edit{kind: kind, files: p.files(*r)}
		}
		edits := []edit{next("a function's body", &r.body), next("a test", &r.test), next("a function's body", &r.body)}
		if c%2 == 0 {
			edits = append(edits, next("a comment", &r.comment))
		} else {
			edits = append(edits, next("a README", &r.readme))
		}
		if c%3 == 2 {
			edits = append(edits, edit{kind: "the lock file", lock: 1 + c/3%(len(lockedVersions)-1)})
		} else {
			edits = append(edits, next("a signature", &r.signature))
		}
		day = append(day, edits)
	}
	return day
}
