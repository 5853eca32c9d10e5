package tutorial

import (
	"encoding/json"
	"go/format"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
)

// publish commits the framework, as it is in the working tree, to a new repository.
func publish(t *testing.T) (dir string) {
	dir = t.TempDir()
	// The same files give the same commit, so Go's build cache serves the next run.
	const date = "2026-01-01T00:00:00Z"
	git := exampletest.At(
		t,
		exampletest.Tool(t, "git"),
		"GIT_CONFIG_GLOBAL=/dev/null",
		"GIT_AUTHOR_DATE="+date,
		"GIT_COMMITTER_DATE="+date,
	)
	git.Run("init", "-q", dir)
	git.Run("-C", dir, "--work-tree", exampletest.Root(t), "add", "surface*")
	git.Run("-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Publish")
	return dir
}

func TestTheTutorialWordForWord(t *testing.T) {
	home := t.TempDir()
	goEnv := strings.Split(exampletest.At(t, "go").Run("env", "GOCACHE", "GOMODCACHE", "GOPROXY"), "\n")
	env := []string{
		"CLONE=" + publish(t),
		"HOME=" + home,
		"GOWORK=",
		"GOFLAGS=-modcacherw -trimpath",
		"GOCACHE=" + goEnv[0],
		"GIT_ALLOW_PROTOCOL=file",
		// A module cache of its own, filled from this machine's where that can.
		"GOMODCACHE=" + t.TempDir(),
		"GOPROXY=file://" + goEnv[1] + "/cache/download," + goEnv[2],
		"GOSUMDB=off",
	}
	term, module := exampletest.NewTerminal(t, home, env...), filepath.Join(home, "todo")
	t.Cleanup(func() {
		if program := filepath.Join(module, "todo"); t.Failed() {
			exampletest.NewTerminal(t, home, env...).Run(program + " stop || true")
		}
	})

	var changed []string
	for _, block := range exampletest.Blocks(t, filepath.Join(exampletest.Root(t), "docs", "surface-tutorial.md")) {
		path := filepath.Join(module, block.File)
		switch block.Language {
		case "console":
			term.Type(block.Text)
		case "go":
			write(t, path, block.Text)
		case "diff":
			write(t, path, patched(t, path, block.Text))
			changed = append(changed, block.File)
		case "json":
			connectAnAgent(t, module, env, block.Text)
		default:
			t.Fatalf("cannot follow a block of %q", block.Language)
		}
	}
	if !slices.Equal(changed, []string{"api.go", "server.go"}) {
		t.Errorf("adding members changed %q; want only the declaration and the handlers", changed)
	}
	mod := term.Run("cat go.mod")
	if strings.Contains(mod, "replace") || !strings.Contains(mod, "odu/surface v0.0.0-2026") {
		t.Errorf("the framework did not come from the git URL:\n%s", mod)
	}
}

func write(t *testing.T, path, source string) {
	if formatted, err := format.Source([]byte(source)); string(formatted) != source {
		t.Errorf("%s is not formatted: %v", path, err)
	}
	exampletest.Check(t, os.WriteFile(path, []byte(source), 0o644))
}

// patched returns a file with one hunk applied, which must fit in exactly one place.
func patched(t *testing.T, path, hunk string) string {
	var before, after string
	for line := range strings.Lines(hunk) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	source, err := os.ReadFile(path)
	exampletest.Check(t, err)
	if n := strings.Count(string(source), before); n != 1 {
		t.Fatalf("the change fits %s in %d places:\n%s", path, n, hunk)
	}
	return strings.Replace(string(source), before, after, 1)
}

func connectAnAgent(t *testing.T, dir string, env []string, config string) {
	var settings struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	exampletest.Check(t, json.Unmarshal([]byte(config), &settings))
	server := settings.MCPServers["todo"]
	session := exampletest.At(t, filepath.Join(dir, server.Command), env...).MCP(server.Args...)
	defer session.Close()
	task, err := exampletest.CallTool(t.Context(), session, "task_done", map[string]string{"key": "1"})
	exampletest.Check(t, err)
	exampletest.Contains(t, task, "Walk the dog") // which the command line added
	resources, err := session.ListResources(t.Context(), nil)
	exampletest.Check(t, err)
	listed, _ := json.Marshal(resources)
	exampletest.Contains(t, string(listed), "surface://collections/tasks", "surface://cells/left")
}
