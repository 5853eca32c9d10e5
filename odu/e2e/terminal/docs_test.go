package terminal

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/odutest"
)

var (
	// codeBlock has the file's name if the line before gives one, the language and the text.
	codeBlock = regexp.MustCompile("(?s)(?:\n`([^`\n]+)`:\n)?\n```(\\w+)\n(.*?)```")
	// varying is a commit, a duration or a platform.
	varying = regexp.MustCompile(`\b[0-9a-f]{7}\b|\b\d[\d.m]*s\b|\b\w+-(linux|darwin)\b`)
)

// The page may leave lines of output out, but those that it shows come, in that order.
func TestGettingStartedDoesWhatItShows(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(odutest.Root(), "docs", "getting-started.md"))
	odutest.Check(t, err)
	w := odutest.New(t)
	for _, name := range []string{"GOCACHE", "GOFLAGS", "GOROOT"} { // or the standard library is compiled anew
		value, err := exec.Command("go", "env", name).Output()
		odutest.Check(t, err)
		w.Setenv(name, strings.TrimSpace(string(value)))
	}
	w.Setenv("PATH", w.Bin+":"+filepath.Join(w.Env.Get("GOROOT"), "bin")+":"+os.Getenv("PATH"))
	repo, commands := w.Repo(nil), 0

	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		switch name, language, text := block[1], block[2], block[3]; {
		case name != "":
			repo.Write(name, text)
		case language == "just":
			w.Exits(0, w.Justfile(text).Dir, "graph")
		case language == "console":
			for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
				line, shown, _ := strings.Cut(step, "\n")
				result := w.Run(w.Command(repo.Dir, "sh", "-c", line))
				if missing := firstMissing(shown, result.Stdout); missing != "" || result.Stderr != "" {
					t.Fatalf("%s does not print %q, or complains: %v", line, missing, result)
				}
				commands++
			}
		default:
			t.Errorf("nothing tries this example:\n%s", text)
		}
	}
	if commands == 0 {
		t.Error("the page has no commands")
	}
}

func firstMissing(shown, output string) string {
	rest := strings.Split(varying.ReplaceAllString(output, "*"), "\n")
	for line := range strings.Lines(shown) {
		at := slices.Index(rest, varying.ReplaceAllString(strings.TrimSuffix(line, "\n"), "*"))
		if at < 0 {
			return line
		}
		rest = rest[at+1:]
	}
	return ""
}
