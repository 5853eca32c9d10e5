package agents_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// follow runs each line of a page's shell blocks, keeping from each answer what a reader is told to keep.
func follow(t *testing.T, w *odutest.World, page string) (verbs []string) {
	w.Gate("held")
	w.Setenv("NAME", "k3f9")
	repo := w.Justfile("[metadata(\"ci\")]\nci: broken held\n" +
		"broken:\n    @echo 'error: no'; exit 1\nheld:\n    gate held")
	// These stand in for the agents' harnesses: they only note the server that they are given.
	for _, harness := range []string{"claude", "codex", "gemini"} {
		w.Script(harness, `[ "$1 $2" = "mcp add" ] && shift 2 && mark "$@"`)
	}
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(block[1]) {
			r := w.Run(w.Command(repo.Dir, "sh", "-uc", line))
			if r.Code != 0 {
				t.Fatalf("%s: %v", line, r)
			}
			words := strings.Fields(line)
			if words[1] != "surface" {
				continue
			}
			verbs = append(verbs, words[2])
			answer := decode[struct {
				RunID, Cursor string
				Accepted      *bool
				Failures      []api.Failure
			}](t, r.Stdout)
			if answer.Accepted != nil && !*answer.Accepted {
				t.Fatalf("%s started nothing: %s", line, r.Stdout)
			}
			if answer.RunID != "" && answer.Cursor != "" {
				w.Setenv("RUN", answer.RunID)
				w.Setenv("CURSOR", answer.Cursor)
			}
			if len(answer.Failures) > 0 {
				w.Setenv("LOG_KEY", answer.Failures[0].LogKey)
			}
		}
	}
	for _, added := range w.Marks() {
		if !slices.Contains([]string{"odu -- odu mcp --tools core", "odu odu mcp --tools core"}, added) {
			t.Errorf("a harness was given %q", added)
		}
	}
	return verbs
}

func TestEveryCommandInTheSkillRuns(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	skill := w.Exits(0, w.Dir, "skill").Stdout
	verbs := follow(t, w, skill)
	for _, verb := range []string{"run_start", "run_wait", "run_read", "log_search", "log_read", "run_retry",
		"run_cancel"} {
		if !slices.Contains(verbs, verb) {
			t.Errorf("the skill does not show %s", verb)
		}
	}
	if len(w.Marks()) != 3 {
		t.Errorf("the set-up reached %q", w.Marks())
	}
}

func TestEveryCommandInTheAgentsPageRuns(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(odutest.Root(), "docs", "agents.md"))
	odutest.Check(t, err)
	if verbs := follow(t, odutest.New(t), string(page)); len(verbs) == 0 {
		t.Error("the page shows no verb")
	}
}

func TestTheInstalledLauncherServesFromPathOrFromAFlake(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Exits(0, w.Dir, "skill", "install")
	w.Script("nix", `mark "$@"; shift 3; exec odu "$@"`)
	for _, flake := range []string{"", "path:/my flake#odu"} {
		w.Setenv("ODU_FLAKE", flake)
		s := connect(w, &mcp.CommandTransport{Command: w.Command(w.Dir,
			filepath.Join(w.Dir, ".agents/skills/odu/bin/serve"))}, withSessions)
		has(t, call[object](s.face, "run_list", object{}), `{"total":0}`)
	}
	if got := w.Marks(); !slices.Equal(got, []string{"run path:/my flake#odu -- mcp"}) {
		t.Errorf("nix was called with %q", got)
	}

	edited := filepath.Join(w.Dir, ".claude/skills/odu/SKILL.md")
	w.Write(edited, "mine")
	refusal := w.Exits(1, w.Dir, "skill", "install")
	if text, _ := os.ReadFile(edited); string(text) != "mine" || !strings.Contains(refusal.Stderr, "--force") {
		t.Errorf("an edited skill became %.20q: %v", text, refusal)
	}
	w.Exits(0, w.Dir, "skill", "install", "--force")
	if text, _ := os.ReadFile(edited); string(text) != w.Exits(0, w.Dir, "skill").Stdout {
		t.Errorf("--force left %.20q", text)
	}
}
