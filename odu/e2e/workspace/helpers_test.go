// Package workspace_test runs real repositories and unruly recipes through the real binary.
package workspace_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

type (
	files    = map[string]string
	statuses = map[string]api.Status
)

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s lacks %q:\n%.3000s", what, part, text)
		}
	}
}

// ci is a justfile whose one recipe runs a line.
func ci(line string) string { return "ci:\n    @" + line + "\n" }

// sh runs a script as the user, which must succeed.
func sh(w *odutest.World, dir, script string) string {
	w.T.Helper()
	result := w.Run(w.Command(dir, "sh", "-ec", script))
	if result.Code != 0 {
		w.T.Fatalf("%s: %v", script, result)
	}
	return result.Stdout
}

// output passes `odu run` in dir, and gives what the recipe ci printed.
func output(w *odutest.World, dir string, flags ...string) string {
	w.T.Helper()
	w.Exits(0, dir, append([]string{"run"}, flags...)...)
	return w.Exits(0, dir, "logs", "ci").Stdout
}

// sleepers counts the world's processes that run `sleep 600`.
func sleepers(w *odutest.World) int { return len(w.Processes("sleep", "600")) }

func awaitSleepers(w *odutest.World, n int) {
	w.T.Helper()
	odutest.Eventually(w.T, strconv.Itoa(n)+" sleepers", func() bool { return sleepers(w) == n })
}

// holding lists the files under the world's folder, outside skip, that contain text.
func holding(w *odutest.World, text string, skip ...string) (found []string) {
	w.T.Helper()
	odutest.Check(w.T, filepath.WalkDir(w.Dir, func(path string, entry os.DirEntry, err error) error {
		if slices.Contains(skip, path) || path == filepath.Join(w.State, "bin") {
			return filepath.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), text) { // it may have gone
				found = append(found, path)
			}
		}
		return nil
	}))
	return found
}
