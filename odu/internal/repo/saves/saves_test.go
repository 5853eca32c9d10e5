package saves_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/internal/repo/saves"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

func TestWhatCountsAsASave(t *testing.T) {
	dir := t.TempDir()
	sh := func(script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
	}
	sh(`git init -q; printf '*.log\nout/\n' >.gitignore; mkdir -p src/deep out/kept out/other logs empty
		touch src/deep/a out/kept/tracked logs/old.log; git add -f .gitignore src out/kept
		git init -q sub; echo '*.tmp' >sub/.gitignore`)
	bursts := make(chan []string, 1000)
	go func() {
		_ = saves.Watch(t.Context(), environ.Current(), dir, func(paths []string) error { // it ends with the test
			bursts <- paths
			return nil
		})
	}()
	// until gives the paths that are told before and with one that is expected.
	until := func(expected string) (told []string) {
		t.Helper()
		for !slices.Contains(told, expected) {
			select {
			case paths := <-bursts:
				told = append(told, paths...)
			case <-time.After(time.Minute):
				t.Fatalf("%s was not told, only %q", expected, told)
			}
		}
		return told
	}
	<-bursts

	for _, step := range []struct{ script, told string }{
		{"echo >a.log; echo >out/other/x; mkdir src/out; echo >sub/x.tmp; git add src; echo >src/deep/a", "src/deep/a"},
		{"echo >src/out/x; echo 2 >src/deep/a.new; mv src/deep/a.new src/deep/a", "src/deep/a"},
		{"echo >out/kept/tracked", "out/kept/tracked"},
		{"echo >logs/notes", "logs/notes"},
		{"echo >empty/file", "empty/file"},
		{"echo >sub/code.log", "sub/code.log"},
		{"mkdir -p new/inner", "new"},
		{"echo >new/inner/file", "new/inner/file"},
		{"mv src lib", "lib"},
		{"mkdir lib/deep/deeper", "lib/deep/deeper"},
		{"chmod +x lib/deep/a", "lib/deep/a"},
		{"echo '*.log' >.gitignore", ".gitignore"},
		{"echo >out/other/now", "out/other/now"},
	} {
		sh(step.script)
		for _, path := range until(step.told) {
			ignored := path == "a.log" || path == "sub/x.tmp" || path == "out/other/x" || path == "src/out/x"
			if ignored || strings.HasPrefix(path, ".git/") {
				t.Errorf("after %q, %s was told", step.script, path)
			}
		}
	}
}
