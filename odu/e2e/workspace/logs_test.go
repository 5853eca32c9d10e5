package workspace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestALongLineDoesNotEndTheLog(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(ci(`head -c 5000000 /dev/zero | tr '\0' x; echo; echo END; exit 1`))
	shown := w.Exits(1, repo.Dir, "run").Stdout
	contains(t, "the output of odu run", shown, "END")
	if len(shown) > 2*api.MaxExcerptBytes {
		t.Errorf("odu run printed %d bytes", len(shown))
	}
	log := w.Exits(0, repo.Dir, "logs").Stdout
	odutest.Same(t, "the log is whole", strings.HasPrefix(log, strings.Repeat("x", 5_000_000)+"\nEND\n"), true)
}

func TestLogsAreBytesAndPagesAreText(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(ci(`printf 'a\377b🙂🙂\n'; exit 1`))
	f := repo.Run(api.StartInput{}).Failures[0]
	contains(t, "the excerpt", f.Excerpt, "a\uFFFDb🙂🙂")
	odutest.Same(t, "piped bytes", w.Exits(0, repo.Dir, "logs", "--limit", "12").Stdout, "a\xffb🙂🙂\n")

	var pages []string
	for offset := int64(0); offset < 12; {
		page := odutest.Call(w, api.LogRead, api.LogInput{Key: f.LogKey, Offset: offset, Limit: 5})
		pages, offset = append(pages, *page.Text), page.NextOffset
	}
	odutest.Same(t, "pages", pages, []string{"a\uFFFDb", "🙂", "🙂\n"})
}

func TestLastWordsAreInTheLogBeforeTheFailureIsTold(t *testing.T) {
	t.Parallel()
	const recipes = 200
	w := odutest.New(t)
	justfile := "[no-exit-message]\ndie n:\n    @printf 'fatal {{n}}'; exit 1\n[metadata('ci')]\nci:"
	for i := range recipes {
		justfile += fmt.Sprintf(" (die '%d')", i)
	}
	run := w.Justfile(justfile).Start(api.StartInput{}).RunID
	seen := map[string]bool{}
	for a := (api.Attention{}); !a.Settled || a.HasMore; {
		a = w.Wait(run, a.Cursor)
		for _, f := range a.Failures {
			if !seen[f.Node] {
				seen[f.Node] = true
				want := "fatal " + f.Node[len("die("):strings.IndexByte(f.Node, ')')]
				odutest.Same(t, f.Node, []any{strings.TrimSpace(f.Excerpt), w.Log(f.LogKey), f.LogComplete}, []any{want, want,
					true})
			}
		}
	}
	odutest.Same(t, "failures", len(seen), recipes)
}
