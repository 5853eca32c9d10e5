package worker

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

func TestKeepCopyAndMaskingInASubfolder(t *testing.T) {
	p := newProject(t, "")
	p.sh(
		`git rm -q justfile; mkdir -p web/src; touch web/src/f; echo DB_PASSWORD=correct-horse >web/.env
cat >web/Justfile <<'END'
set dotenv-load
[metadata("ci", "odu:keep=cache", "odu:copy=.env")]
ci:
  @mkdir -p cache; echo x >>cache/runs; echo "$(basename "$PWD") $(cat cache/runs | tr -d '\n') ${DB_PASSWORD-unset}"
END
git add -A; git commit -qm move`,
	)
	p.spec.Dir = "web/src"
	for _, step := range []struct {
		noStrict bool
		log      string
	}{{true, "web x ***\n"}, {true, "web xx ***\n"}, {false, "web x unset\n"}, {true, "web xxx ***\n"}} {
		p.spec.NoStrict = step.noStrict
		link := p.start(nil)
		p.passes(p.open(link), "ci", step.log)
		p.must(link.Close())
		if found := p.sh(`grep -rl correct-horse "$OUT/state" "$OUT/logs" || true`); found != "" {
			t.Errorf("the copied secret is in %s", found)
		}
	}
}

func TestASecretThatAVariableFetchesIsMasked(t *testing.T) {
	p := newProject(
		t,
		"api_token := `echo correct-$((1+1))-horse`\n"+
			"word := `echo ordinary-value`\nci:\n  echo {{api_token}} {{word}}\n",
	)
	p.passes(p.lane(), "ci", "echo *** ordinary-value\n*** ordinary-value\n")
}

func TestInPlace(t *testing.T) {
	p := newProject(t, "ci:\n  @pwd; cat .env\n")
	p.sh(`echo ignored >.env`)
	p.spec.InPlace, p.spec.NoStrict = true, true
	p.passes(p.lane(), "ci", p.app+"\nignored\n")
}

// A service may outlive the temporary folder of the shell that started it.
func TestInPlaceNeedsOnlyTheRunsTemporaryFolder(t *testing.T) {
	p := newProject(t, "word := `echo ran`\nci:\n  @echo {{word}}\n")
	p.spec.InPlace, p.spec.NoStrict = true, true
	p.sh(`mkdir relative`)
	runs := p.spec.Env
	for _, env := range []environ.Env{runs, runs.With("TMPDIR=relative")} {
		p.spec.Env = runs.With("TMPDIR=" + p.path("gone"))
		link := p.start(nil)
		p.spec.Env = env
		p.passes(p.open(link), "ci", "ran\n")
	}
}

func TestReport(t *testing.T) {
	p := newProject(t, `
[metadata("odu:report=out/*.xml")]
ci:
  @mkdir out
  @echo "<testsuite><testcase name='adds'><failure message='got $API_TOKEN'/></testcase></testsuite>" >out/r.xml
  @exit 1
`)
	p.spec.Env = p.spec.Env.With("API_TOKEN=hunter2hunter2")
	o := p.run(p.lane(), "ci")
	want := []diagnose.Case{{Name: "adds", Text: "got ***"}}
	if o.Diagnosis == nil || !slices.Equal(o.Diagnosis.Report.Cases, want) {
		t.Errorf("got %+v", o.Diagnosis)
	}
}

func TestLock(t *testing.T) {
	p := newProject(t, "[metadata(\"odu:lock=db\")]\nci:\n  @printf %s \"$ODU_LOCKS\"\n")
	firstLink := p.start(nil)
	first, second := p.open(firstLink), p.lane()
	blocked := func(lane *Lane, names ...string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := lane.Lock(ctx, names, func() {}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v had two holders: %v", names, err)
		}
	}
	take := func(lane *Lane, names ...string) func() {
		t.Helper()
		release, err := lane.Lock(t.Context(), names, func() {})
		p.must(err)
		return release
	}
	release := take(first, "db")
	blocked(first, "db")
	blocked(second, "a/port", "db")
	take(first, "a/port")

	// A run started by the holder does not wait for it, but still takes turns.
	p.spec.Env = p.spec.Env.With("ODU_LOCKS=" + p.run(first, "ci").log)
	nested := p.lane()
	take(nested, "db")
	blocked(nested, "db")

	release()
	take(second, "db")
	p.must(firstLink.Close())
	take(second, "a/port")
}
