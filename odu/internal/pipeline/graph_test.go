package pipeline_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// noSource is for dumps that need no help from the text.
type noSource struct{}

func (noSource) Dependencies(*pipeline.Recipe) ([]string, error) {
	return nil, errors.New("the dump is ambiguous")
}

func (noSource) Function(*pipeline.Module, string) (pipeline.Uses, bool) {
	return pipeline.Uses{}, false
}

func (noSource) Expands(*pipeline.Module, string) bool { return false }

// dump reads recipes written as "name: a b && c". After the name, | makes it
// parallel and a dot takes its body away. A dependency may be "b=argument".
func dump(lines ...string) *pipeline.Module {
	top := &pipeline.Module{Recipes: map[string]*pipeline.Recipe{}, Modules: map[string]*pipeline.Module{}}
	for _, line := range lines {
		words := strings.Fields(line)
		name, m := strings.TrimRight(words[0], ":|."), top
		if module, rest, ok := strings.Cut(name, "::"); ok {
			if top.Modules[module] == nil {
				top.Modules[module] = dump()
			}
			name, m = rest, top.Modules[module]
		}
		r := &pipeline.Recipe{Name: name, Priors: len(words) - 1, Parameters: []pipeline.Parameter{{Name: "v",
			Kind: "star"}}}
		if strings.Contains(words[0], "|") {
			r.Attributes = []any{"parallel"}
		}
		if !strings.Contains(words[0], ".") {
			r.Body = [][]any{{"true"}}
		}
		for i, word := range words[1:] {
			target, argument, given := strings.Cut(word, "=")
			switch {
			case word == "&&":
				r.Priors = i
			case given:
				r.Dependencies = append(r.Dependencies, pipeline.Dependency{
					Recipe: target, Arguments: []any{[]any{"concatenate", []any{"variable", "v"}, argument}},
				})
			default:
				r.Dependencies = append(r.Dependencies, pipeline.Dependency{Recipe: target})
			}
		}
		m.Recipes[name] = r
	}
	return top
}

func build(t rapid.TB, lines ...string) *pipeline.Graph {
	g, _, err := pipeline.Build(dump(lines...), pipeline.Request{}, noSource{})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// play runs g in waves, as "a b; c -d": c starts and d is skipped once a and b have ended.
func play(g *pipeline.Graph, done map[string]bool, failing ...string) string {
	var waves []string
	for s := pipeline.NewScheduler(g, done); ; {
		start, skip := s.Next()
		if len(start)+len(skip) == 0 {
			return strings.Join(waves, "; ")
		}
		wave := slices.Sorted(slices.Values(start))
		for _, id := range slices.Sorted(slices.Values(skip)) {
			wave = append(wave, "-"+id)
		}
		waves = append(waves, strings.Join(wave, " "))
		for _, id := range start {
			s.Finish(id, !slices.Contains(failing, id))
		}
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestATaskIsSkippedOnlyWhenNoPathReachesIt(t *testing.T) {
	g := build(t, "ci|: p q", "p: a c", "q: b c && z", "a:", "b:", "c:", "z:")
	equal(t, play(g, nil), "a b; c; p q; z; ci")
	equal(t, play(g, nil, "a"), "a b; c -ci -p; q; z")
	equal(t, play(g, nil, "a", "b"), "a b; -c -ci -p -q -z")
	equal(t, play(g, map[string]bool{"a": true, "b": true, "c": true, "p": false}), "q -ci; z")

	s := pipeline.NewScheduler(g, nil)
	s.Finish("q", false) // cancelled before it began: its own dependencies still run
	s.Finish("q", true)
	start, skip := s.Next()
	equal(t, [][]string{start, skip}, "[[a b] [z ci]]")
}

func TestSelect(t *testing.T) {
	g := build(t, "ci.: fmt check m::test n::test m::only b=1 b=2", "fmt:", "check.: lint vet",
		"lint: gen && tidy", "vet: gen", "gen:", "tidy:",
		"b:", "m::test:", "n::test:", "m::only:")
	for selectors, want := range map[string]string{
		"vet":                    "gen; vet",
		"vet lint only":          "gen m::only; lint vet; tidy",
		"check":                  "gen; lint; tidy; vet",
		"tidy lint":              "gen; lint; tidy",
		"b":                      "b(1) b(2)",
		"b(2) b(2)":              "b(2)",
		"--no-deps lint":         "lint",
		"--no-deps vet gen tidy": "gen tidy; vet",
		"--no-deps check":        "with --no-deps there is nothing to run: select a recipe that has a body",
		"test":                   `"test" is ambiguous: name one of m::test, n::test`,
		"lnit":                   `pipeline "ci" has no "lnit"; did you mean "lint"?`,
		"b(3)":                   `pipeline "ci" has no "b(3)"; did you mean "b(1)"?`,
	} {
		selectors, noDeps := strings.CutPrefix(selectors, "--no-deps")
		sub, err := g.Select(strings.Fields(selectors), noDeps)
		if refusal, ok := errors.AsType[*api.Refusal](err); ok && refusal.Code == api.BadInput {
			equal(t, refusal.Message, want)
		} else {
			equal(t, play(sub, nil), want)
		}
	}
	ids, _ := g.Match("check")
	equal(t, ids, "[gen lint tidy vet]")
	ids, _ = g.Match("lint")
	equal(t, ids, "[lint]")

	_, err := build(t, "ci: x", "x: a && a", "a:").Select([]string{"a"}, false)
	equal(t, err, `"a" is not a node of its own: it runs inside "x". Select that, or make it the root`)
}

func TestReplayRunsWhatCameBefore(t *testing.T) {
	g := build(t, "ci|.: p other", "p.: fmt q late", "q|.: a b", "a: setup && z", "b:", "late: slow setup",
		"fmt:", "setup:", "slow:", "other:", "z:")
	equal(t, play(g.Replay([]string{"setup"}), nil), "fmt; setup")
	equal(t, play(g.Replay([]string{"a"}), nil), "fmt; setup; a")
	equal(t, play(g.Replay([]string{"z", "other"}), nil), "fmt other; setup; a; z")
	equal(t, play(g.Replay([]string{"slow"}), nil), "fmt; b setup; a; z; slow")
}

func TestDependants(t *testing.T) {
	g := build(t, "ci|.: p q", "p.: a c", "q: b c", "a:", "b:", "c:")
	equal(t, g.Dependants([]string{"a"}, nil), "[]")
	equal(t, g.Dependants([]string{"a"}, []string{"b"}), "[c]")
	equal(t, g.Dependants([]string{"a", "b"}, nil), "[c q]")
	equal(t, g.Dependants([]string{"c"}, nil), "[q]")
}

func TestMermaidKeepsNamesAsText(t *testing.T) {
	equal(t, build(t, `ci: b="]<i>#`, "b:").Mermaid(),
		"flowchart TD\n  n0[\"b(#quot;]#lt;i#gt;#35;)\"]\n  n1[\"ci\"]\n  n0 --> n1\n")
}

func TestLongArgumentsGiveShortDistinctIDs(t *testing.T) {
	long := strings.Repeat("é", 300)
	g := build(t, "ci.: b="+long+"1 b="+long+"2", "b:")
	if a, b := g.Tasks[0], g.Tasks[1]; a.ID == b.ID || len(a.ID) > 80 || a.Args[0] != long+"1" {
		t.Errorf("%q and %q", a.ID, b.ID)
	}
}

func randomGraph(t *rapid.T) *pipeline.Graph {
	names := strings.Fields("ci a b c d e f g h")
	var lines []string
	for i, name := range names[:len(names)-1] {
		words := rapid.SliceOfN(rapid.SampledFrom(names[i+1:]), 1, 3).Draw(t, "dependencies")
		if rapid.IntRange(0, 3).Draw(t, "sequel") == 2 {
			words, lines = append(words, "&&", name+"2"), append(lines, name+"2:")
		}
		lines = append(lines, name+rapid.SampledFrom([]string{"", "|", ".", "|."}).Draw(t,
			"kind")+": "+strings.Join(words, " "))
	}
	return build(t, append(lines, "h:")...)
}

// outcomes runs g on from done, and gives each task's result; a skipped one has none.
func outcomes(t *rapid.T, g *pipeline.Graph, done map[string]bool, failing []string) map[string]bool {
	results, seen := maps.Clone(done), len(done)
	for _, word := range strings.Fields(strings.ReplaceAll(play(g, done, failing...), ";", "")) {
		seen++
		if word[0] != '-' {
			results[word] = !slices.Contains(failing, word)
		}
	}
	if seen != len(g.Tasks) {
		t.Fatalf("%d of %d tasks were accounted for", seen, len(g.Tasks))
	}
	return results
}

func TestRetriesOfAnyGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := randomGraph(t)
		var ids []string
		for _, task := range g.Tasks {
			for _, need := range task.Needs {
				if !slices.Contains(ids, need) {
					t.Fatalf("%s comes before %s, which it needs", task.ID, need)
				}
			}
			ids = append(ids, task.ID)
		}
		failing := rapid.SliceOfNDistinct(rapid.SampledFrom(ids), 1, 3, rapid.ID).Draw(t, "failing")
		first := outcomes(t, g, map[string]bool{}, failing)
		failed := slices.DeleteFunc(slices.Clone(failing), func(id string) bool { _, ran := first[id]; return !ran })

		// A live retry ends as a run would in which that task had not failed.
		retried, others := failed[0], slices.DeleteFunc(slices.Clone(failing),
			func(id string) bool { return id == failed[0] })
		reset := append(g.Dependants([]string{retried}, failed[1:]), retried)
		done := map[string]bool{}
		for _, id := range ids {
			if !slices.Contains(reset, id) {
				done[id] = first[id]
			}
		}
		got := outcomes(t, g, done, others)
		for id, ok := range outcomes(t, g, map[string]bool{}, others) {
			if got[id] != ok {
				t.Fatalf("after retrying %s with %v, %s is %t", retried, reset, id, got[id])
			}
		}

		// A replay holds each task's needs, and starts no task before the full graph could.
		replay := g.Replay(failing)
		passed := outcomes(t, replay, map[string]bool{}, nil)
		for _, task := range g.Tasks {
			if slices.Contains(failing, task.ID) && slices.ContainsFunc(append(task.Needs, task.ID),
				func(id string) bool { return !passed[id] }) {
				t.Fatalf("the replay %v lacks %s or one of %v", passed, task.ID, task.Needs)
			}
		}
		full, part, allowed := pipeline.NewScheduler(g, nil), pipeline.NewScheduler(replay, nil), map[string]bool{}
		for ready, _ := part.Next(); len(ready) > 0; {
			start, _ := full.Next()
			for _, id := range start {
				allowed[id] = true
			}
			i := rapid.IntRange(0, len(ready)-1).Draw(t, "next")
			if !allowed[ready[i]] {
				t.Fatalf("the replay starts %s too early", ready[i])
			}
			full.Finish(ready[i], true)
			part.Finish(ready[i], true)
			start, _ = part.Next()
			ready = append(slices.Delete(ready, i, i+1), start...)
		}
	})
}

func numbered(prefix string, n int) string {
	var names []string
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return strings.Join(names, " ")
}

// Allocations and JSON size stand in for time, which a busy machine would distort.
func TestLargeGraphsCostNoMoreThanTheirSize(t *testing.T) {
	for name, lines := range map[string]func(i, n int) []string{
		"wide": func(i, _ int) []string { return []string{fmt.Sprintf("a%d: end", i)} },
		"diamonds": func(i, _ int) []string {
			return []string{fmt.Sprintf("a%d|: l%[1]d r%[1]d", i), fmt.Sprintf("l%d: a%d", i, i+1),
				fmt.Sprintf("r%d.: a%d", i, i+1)}
		},
		"repeats": func(i, _ int) []string { return []string{fmt.Sprintf("a%d: a%d && a%[2]d", i, i+1)} },
		"barrier": func(i, n int) []string {
			if i == 0 {
				return []string{"a0.: first second", "first|.: " + numbered("x", n), "second|.: " + numbered("y",
					n), "x0:", "y0:"}
			}
			return []string{fmt.Sprintf("x%d:", i), fmt.Sprintf("y%d:", i), fmt.Sprintf("a%d.:", i)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			cost := func(n int) (size int, allocations float64) {
				all := []string{"ci|: " + numbered("a", n), fmt.Sprintf("a%d:", n), "end:"}
				for i := range n {
					all = append(all, lines(i, n)...)
				}
				allocations = testing.AllocsPerRun(1, func() {
					g := build(t, all...)
					last := []string{g.Tasks[len(g.Tasks)-1].ID}
					data, _ := json.Marshal([]any{g, g.Replay(last), g.Dependants([]string{g.Tasks[0].ID}, nil),
						play(g, nil)})
					size = len(data)
				})
				return size, allocations
			}
			size, allocations := cost(500)
			if size4, allocations4 := cost(2000); size4 > 5*size || size4 > 2<<20 || allocations4 > 5*allocations {
				t.Errorf("four times the recipes took %d bytes for %d, and %.0f allocations for %.0f", size4,
					size, allocations4, allocations)
			}
		})
	}
}

func TestArgumentsThatMultiplyAreRefused(t *testing.T) {
	lines := []string{"ci: a0", "a60:"}
	for i := range 60 {
		lines = append(lines, fmt.Sprintf("a%d: a%d=l a%[2]d=r", i, i+1))
	}
	if _, _, err := pipeline.Build(dump(lines...), pipeline.Request{}, noSource{}); err == nil ||
		!strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
}
