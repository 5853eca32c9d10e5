package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/compat"
)

type (
	step    interface{ isStep() }
	newStep interface{ isStep() }
	run     struct{}
	wait    struct{}
	stop    struct{}
)

func (run) isStep()  {}
func (wait) isStep() {}
func (stop) isStep() {}

func init() {
	surface.Union("do", map[string]step{"run": run{}, "wait": wait{}})
	surface.Union("do", map[string]newStep{"run": run{}, "stop": stop{}})
}

type job struct {
	Name     string         `json:"name"`
	Priority int            `json:"priority,omitzero" jsonschema:"maximum=9,default=1"`
	Queue    string         `json:"queue" jsonschema:"enum=fast,enum=slow"`
	Owner    *string        `json:"owner"`
	Host     string         `json:"host"`
	Labels   map[string]int `json:"labels"`
	Step     step           `json:"step"`
}

type brokenJob struct {
	Title    string            `json:"title"`
	Priority int               `json:"priority,omitzero" jsonschema:"maximum=5,default=2"`
	Queue    string            `json:"queue,omitzero" jsonschema:"enum=fast"`
	Owner    string            `json:"owner"`
	Host     *string           `json:"host"`
	Labels   map[string]string `json:"labels"`
	Step     newStep           `json:"step"`
}

type grownJob struct {
	job
	Queue string     `json:"queue" jsonschema:"enum=fast,enum=slow,enum=bulk" doc:"Reworded."`
	Parts []grownJob `json:"parts,omitzero"`
}

func exposure[T any](version string, more ...string) *surface.Exposure {
	s := surface.New("jobs", version)
	e := surface.Expose(surface.NewProcedure[T, T](s, "job.add", ""))
	for _, name := range more {
		e = e.With(surface.NewCell[int](s, name, ""))
	}
	return e
}

// recorder keeps what a test would have reported.
type recorder struct {
	testing.TB
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, strings.TrimPrefix(fmt.Sprintf(format, args...), "breaking change: "))
}

func failures(t *testing.T, e *surface.Exposure, path string, update bool) []string {
	r := &recorder{TB: t}
	compat.Check(r, e, path, update)
	return r.failures
}

func committed(t *testing.T, e *surface.Exposure) string {
	path := filepath.Join(t.TempDir(), "testdata", "api.json")
	compat.Check(t, e, path, true)
	return path
}

func TestEachBreakingChangeIsNamed(t *testing.T) {
	path := committed(t, exposure[job]("1.0", "load"))
	want := []string{
		`job.add input "name": the field was removed or renamed`,
		`job.add input "priority": its default changed from 1 to 2`,
		`job.add input "priority": its maximum was tightened to 5`,
		`job.add input "queue": the value "slow" was removed`,
		`job.add input "owner": it no longer accepts null`,
		`job.add input "labels[]": its type changed from integer to string`,
		`job.add input "step": the variant "wait" was removed`,
		`job.add input "title": the field is now required`,
		`job.add output "name": the field was removed or renamed`,
		`job.add output "queue": the field may now be missing`,
		`job.add output "queue": the value "slow" was removed`,
		`job.add output "host": it may now be null`,
		`job.add output "labels[]": its type changed from integer to string`,
		`job.add output "step": the variant "wait" was removed`,
		`job.add output "step": the variant "stop" is new, and older Go clients cannot decode it`,
		`load: the cell was removed`,
	}
	// The first round also shows that an update does not accept them.
	for _, update := range []bool{true, false} {
		if got := failures(t, exposure[brokenJob]("1.1"), path, update); !slices.Equal(got, want) {
			t.Errorf("got:\n%s", strings.Join(got, "\n"))
		}
	}
}

func TestAdditionsPassAndAreHeldOnceCommitted(t *testing.T) {
	path := committed(t, exposure[job]("1.0"))
	grown := exposure[grownJob]("1.1", "load")
	compat.Check(t, grown, path, false)
	compat.Check(t, grown, path, true)
	compat.Check(t, grown, path, false)
	if got := failures(t, exposure[job]("1.1"), path, false); len(got) != 5 {
		t.Errorf("taking them back gave:\n%s", strings.Join(got, "\n"))
	}
}

func TestANewMajorVersionNeedsANewDescription(t *testing.T) {
	path := committed(t, exposure[job]("1.0"))
	next := exposure[brokenJob]("2.0")
	if got := failures(t, next, path, false); len(got) != 1 || !strings.Contains(got[0], "from 1.0 to 2.0") {
		t.Errorf("got %q", got)
	}
	compat.Check(t, next, path, true)
	compat.Check(t, next, path, false)
}

func TestOtherJSONIsNoDescription(t *testing.T) {
	good, err := os.ReadFile(committed(t, exposure[job]("1.0")))
	if err != nil {
		t.Fatal(err)
	}
	for _, bad := range []string{"", "{}", `{"surfaces":{"jobs":null}}`} {
		if _, err := compat.Compare([]byte(bad), good); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
