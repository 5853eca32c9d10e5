// Package manual_test checks that what the manual points to exists.
package manual_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/odutest"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(odutest.Root(), name))
	odutest.Check(t, err)
	return string(text)
}

// files lists the repository's files that match git's patterns, committed or not.
func files(t *testing.T, patterns ...string) []string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-C", odutest.Root(), "ls-files", "-co", "--exclude-standard", "--"}, patterns...)...).Output()
	odutest.Check(t, err)
	return strings.Fields(string(out))
}

func pages(t *testing.T) []string { return files(t, ":(glob)*.md", "docs/*.md", "examples/*.md") }

// all gives the first group of each match.
func all(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func prose(text string) string {
	return regexp.MustCompile("(?ms)^ *```.*?^ *```").ReplaceAllString(text, "")
}

func links(text string) []string {
	return all(`\]\(([^):]+)\)`, regexp.MustCompile("`[^`\n]*`").ReplaceAllString(prose(text), ""))
}

func anchors(text string) (ids []string) {
	for _, heading := range all(`(?m)^#+ (.*)`, prose(text)) {
		ids = append(ids, strings.ReplaceAll(regexp.MustCompile(`[^\pL\d _-]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return append(ids, all(`<a (?:id|name)="(.*?)"`, text)...)
}

// A link to a folder is an error too: the static site could not follow it.
func TestEveryLinkLeadsToAFileOrAHeading(t *testing.T) {
	known := files(t)
	for _, page := range pages(t) {
		for _, link := range links(read(t, page)) {
			target, anchor, _ := strings.Cut(link, "#")
			target = path.Join(path.Dir(page), target)
			if link[0] == '#' {
				target = page
			}
			if !slices.Contains(known, target) {
				t.Errorf("%s links to %s, which is no file", page, link)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to %s, which is no heading", page, link)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	linked := links(read(t, "README.md"))
	for _, page := range files(t, "docs/*.md") {
		if !slices.Contains(linked, page) {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}

func TestNamedPathsExist(t *testing.T) {
	// Wire tags start with "surface/" too, so only its folders count.
	const named = "(?:^|[\\s`(]|\\s\\./|`\\./)((?:odu/(?:api|cmd|e2e|internal)|surface(?:app|cli|daemon|mcp)/|surface/(?:internal|remote|surfacetest)|" +
		`(?:web|examples|bench|docs|scripts)/)[\w./-]*)`
	for _, page := range pages(t) {
		for _, name := range all(named, read(t, page)) {
			if _, err := os.Stat(filepath.Join(odutest.Root(), strings.TrimRight(name, "./"))); err != nil {
				t.Errorf("%s names %s, which does not exist", page, name)
			}
		}
	}
}

func TestEveryDirectDependencyHasAReason(t *testing.T) {
	var used []string
	for _, name := range files(t, "*/go.mod") {
		used = append(used, all(`(?m)^(?:\t|require )(\S+) v\S+$`, read(t, name))...)
	}
	for _, name := range files(t, "*package.json") {
		var manifest struct{ Dependencies, DevDependencies map[string]string }
		odutest.Check(t, json.Unmarshal([]byte(read(t, name)), &manifest))
		used = slices.AppendSeq(slices.AppendSeq(used, maps.Keys(manifest.Dependencies)), maps.Keys(manifest.DevDependencies))
	}
	_, table, _ := strings.Cut(read(t, "CONTRIBUTING.md"), "\n## Dependencies\n")
	listed := append(all("`(.*?)`", table), "@odu-ci/*")
	for _, name := range used {
		if !slices.Contains(listed, name) && !slices.Contains(listed, path.Dir(name)+"/*") {
			t.Errorf("CONTRIBUTING.md gives no reason for %s", name)
		}
	}
}
