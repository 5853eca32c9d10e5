//go:build linux

package reuse_test

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

var (
	edits = flag.Int("edits", 50, "how many edits the property test makes")
	seed  = flag.Uint64("seed", 1, "the seed of its first pipeline")
)

const editsPerPipeline = 25

// TestNoEditLeavesAStalePass draws pipelines and edits. After each edit, every recipe's status and log, and all
// that the recipes leave, must be what plain just gives in a new copy. An edit that no recipe can notice must run none.
func TestNoEditLeavesAStalePass(t *testing.T) {
	t.Parallel()
	odutest.Need(t, "python3", "node", "setsid")
	tools := odutest.New(t)
	installProbe(tools)
	// A version manager's shim would take longer than the script.
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	odutest.Check(t, err)
	odutest.Check(t, os.Symlink(string(python), filepath.Join(tools.Bin, "python3")))
	total := &tally{counts: map[string]int{}}
	passed := t.Run("seed", func(t *testing.T) {
		for n := range uint64((*edits + editsPerPipeline - 1) / editsPerPipeline) {
			t.Run(fmt.Sprint(*seed+n), func(t *testing.T) {
				t.Parallel()
				newStory(t, *seed+n, tools.Bin).tell(total)
			})
		}
	})
	counts := total.counts
	t.Log(counts)
	if passed && (counts["reused"] <= counts["failed"] || counts["ran"] == 0 || counts["unrelated"] == 0) {
		t.Error("the edits tested too little")
	}
}

// tally counts edits, and what became of recipes after them.
type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) {
	t.Lock()
	defer t.Unlock()
	t.counts[what]++
}

// A story is one pipeline and the edits that are made to it.
type story struct {
	w        *odutest.World
	random   *rand.Rand
	pipeline pipeline
	repo     *odutest.Repo
	away     string
	head     string
	strict   bool
	told     []string
	want     map[string]outcome
}

func newStory(t *testing.T, seed uint64, tools string) *story {
	w := odutest.New(t)
	s := &story{w: w, random: rand.New(rand.NewPCG(seed, 0)), away: filepath.Join(w.Dir, "away")}
	w.Setenv("AWAY", s.away)
	w.Setenv("PATH", strings.Join([]string{s.away + "/bin1", s.away + "/bin2", tools, w.Env.Get("PATH")}, ":"))
	s.pipeline = drawPipeline(s.random)
	s.repo = project(w, s.pipeline.justfile(),
		files{".gitignore": "out\n", "script": "#!" + s.away + "/bin1/interpreter\n"})
	for range 12 {
		s.editFile(s.repo.Dir)
		s.editFile(s.away)
		s.editProgram()
	}
	s.repo.Commit(nil)
	s.head, s.told = s.repo.SHA(), []string{s.pipeline.justfile()}
	return s
}

func (s *story) tell(total *tally) {
	s.askJust()
	last := s.compare(false)
	for range editsPerPipeline {
		what, unrelated := s.edit()
		s.told = append(s.told, what)
		total.add("edits")
		if unrelated {
			total.add("unrelated")
		} else {
			s.askJust()
		}
		now := s.compare(false)
		for _, r := range s.pipeline {
			n := now.nodes[r.name]
			switch {
			case n.ReusedFrom != nil:
				total.add("reused")
			case unrelated && last.nodes[r.name].Status == api.OK && !s.cannotBeUndone(last):
				s.fail("%s ran after an unrelated edit:\n%v\nThe run before:\n%v", r.name, now, last)
			case n.Status == api.OK:
				total.add("ran")
			case n.Status == api.Failed:
				total.add("failed")
			}
		}
		last = now
	}
	s.compare(true)
}

// lastingChange matches the two things that a drawn recipe can do to another's output and Odu cannot undo.
var lastingChange = regexp.MustCompile(
	`cannot be reused, because it changed (the mode of the folder|\S+, which has other hard links)`)

// cannotBeUndone reports a run with a lasting change, after which the recipe that made the output runs again.
func (s *story) cannotBeUndone(run result) bool {
	return slices.ContainsFunc(s.pipeline, func(r *recipe) bool {
		n := run.nodes[r.name]
		// Only a node that passed says why it cannot be reused.
		return lastingChange.MatchString(n.RanBecause) || n.Status == api.Failed && s.pipeline.mayChangeForGood(r)
	})
}

func (s *story) fail(format string, args ...any) {
	s.w.T.Helper()
	s.w.T.Fatalf("%s\n\nThe story:\n%s", fmt.Sprintf(format, args...), strings.Join(s.told, "\n"))
}

// An outcome is what became of one recipe.
type outcome struct {
	status api.Status
	log    string
}

// askJust runs each recipe of the working tree through just, in a new copy.
func (s *story) askJust() {
	fresh := filepath.Join(s.w.Dir, "fresh")
	odutest.Check(s.w.T, os.RemoveAll(fresh))
	odutest.Check(s.w.T, copyTracked(s.repo.Dir, fresh))
	s.want = map[string]outcome{}
	for _, r := range append(slices.Clone(s.pipeline), &recipe{name: "show", needs: s.pipeline.shown()}) {
		want := outcome{status: api.Skipped}
		if !slices.ContainsFunc(r.needs, func(need string) bool { return s.want[need].status != api.OK }) {
			result := s.w.Run(s.w.Command(fresh, "just", "--no-deps", r.name))
			want = outcome{api.Failed, result.Stdout + result.Stderr}
			if result.Code == 0 {
				want.status = api.OK
			}
		}
		s.want[r.name] = want
	}
}

// compare runs the working tree through Odu, which must agree with just.
func (s *story) compare(noCache bool) result {
	got := run(s.repo, api.StartInput{NoStrict: !s.strict, NoCache: noCache, ExpectedSHA: s.head})
	for name, want := range s.want {
		if got.nodes[name].Status != want.status || want.status != api.Skipped && got.log(name) != want.log {
			s.fail("with just, %s is %s:\n%s\nWith Odu:\n%v", name, want.status, want.log, got)
		}
	}
	return got
}

// copyTracked copies what git would: files and links, and only the folders that hold some.
func copyTracked(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if link, err := os.Readlink(source); err == nil {
			return os.Symlink(link, target)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		text, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return os.WriteFile(target, text, info.Mode())
	})
}
