package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const repository = "github.com/odu-ci/odu/"

// Each rule forbids the packages that match from to depend, at any remove, on those that match on.
// Both are regular expressions for the start of a path, which leaves out the repository's name.
var importRules = []struct{ from, on, because string }{
	{`surface|examples`, `(odu|web)(/|$)`,
		"the framework is a product of its own, and its users do not want Odu"},
	{`surface(/|$)`, `surface(app|cli|mcp|daemon)|github.com/(coder/websocket|spf13|modelcontextprotocol)`,
		"a program that leaves a face out must not link it"},
	{`odu/api$`, `odu/internal`,
		"other programs import the service's surface"},
	{`odu/internal/(service|coordinator|worker|repo|fleet|github|pipeline|store|sys)`,
		`odu/internal/(face|legacy)|web$|surface(cli|mcp)`,
		"the engine works with no face at all, and knows nothing of the TypeScript Odu's shapes"},
	{`odu/internal/face`, `odu/internal/(service$|coordinator|worker$|repo|fleet|github|store/history)`,
		"a face reaches runs only through the surface, so that every face gives the same answers"},
	{`odu/internal/service$`, `odu/internal/(coordinator$|worker$|repo|fleet|github)`,
		"the service orders requests, and runs things only through its Launcher"},
	{`odu/internal/(pipeline|coordinator/retry)$`, `odu/internal/(store/history|sys/environ)`,
		"graphs and retries are decided by pure functions"},
	{`odu/cmd/odu-runner$`, `odu/internal/face|surface(app|cli|mcp)|github.com/google/go-github`,
		"the worker is copied to every host, so it has to be small"},
	{`odu/cmd/`, `testing$|odu/internal/odutest`,
		"test helpers are no part of the product"},
}

func TestImportRules(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "work").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range importRules {
		from, on := regexp.MustCompile("^("+rule.from+")"), regexp.MustCompile("^("+rule.on+")")
		applied := false
		for line := range strings.Lines(strings.ReplaceAll(string(out), repository, "")) {
			paths := strings.Fields(line)
			if !from.MatchString(paths[0]) || strings.HasSuffix(paths[0], "test") { // a test helper may use anything
				continue
			}
			applied = true
			for _, path := range paths[1:] {
				if on.MatchString(path) {
					t.Errorf("%s depends on %s, but %s", paths[0], path, rule.because)
				}
			}
		}
		if !applied {
			t.Errorf("no package matches %s", rule.from)
		}
	}
}

func TestNoModuleRequiresOrReplacesASibling(t *testing.T) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.GoMod}}").Output()
	if err != nil {
		t.Fatal(err)
	}
	for path := range strings.Lines(string(out)) {
		text, err := exec.Command("go", "mod", "edit", "-print", strings.TrimSpace(path)).Output()
		if err != nil || strings.Count(string(text), repository) != 1 {
			t.Errorf("%s names a sibling (%v): a pinned one would silently be an old framework, "+
				"and a replaced one makes go install refuse", path, err)
		}
	}
}
