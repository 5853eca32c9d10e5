package receipts_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

type action = func(*receipts.Receipt) (string, error)

// store sends requests with one id to a store of the test's own.
type store struct {
	*receipts.Store
	t   *testing.T
	dir string
}

func newStore(t *testing.T) store {
	dir := filepath.Join(t.TempDir(), "requests")
	s, err := receipts.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return store{s, t, dir}
}

func (s store) do(input string, act action) (answer string, replayed bool, err error) {
	return receipts.Do(s.t.Context(), s.Store, "id", "verb", input, act)
}

func (s store) never(*receipts.Receipt) (string, error) {
	s.t.Error("the request was carried out again")
	return "", nil
}

func (s store) refuses(code api.Code, input string) {
	s.t.Helper()
	_, _, err := s.do(input, s.never)
	if refusal, ok := errors.AsType[*api.Refusal](err); !ok || refusal.Code != code {
		s.t.Errorf("want the refusal %s, got %v", code, err)
	}
}

func succeed(r *receipts.Receipt) (string, error) {
	return "done", r.Begin(receipts.Plan{Target: "run"})
}

func cutShort(r *receipts.Receipt) (string, error) {
	return "", errors.Join(r.Begin(receipts.Plan{Launch: &run.Manifest{ID: "run"}}), errors.New("cut short"))
}

func TestRequestsWithOneIDActOnceAndAllGetTheAnswer(t *testing.T) {
	s := newStore(t)
	acted := make(chan struct{}, 8)
	var callers sync.WaitGroup
	for range cap(acted) {
		callers.Go(func() {
			answer, _, err := s.do("input", func(r *receipts.Receipt) (string, error) {
				acted <- struct{}{}
				return succeed(r)
			})
			if answer != "done" || err != nil {
				t.Errorf("got %q, %v", answer, err)
			}
		})
	}
	callers.Wait()
	if len(acted) != 1 {
		t.Errorf("it was carried out %d times", len(acted))
	}
	s.refuses(api.RequestConflict, "other input")
}

func TestARequestThatDidNothingLeavesItsIDFree(t *testing.T) {
	for name, act := range map[string]action{
		"never begun": func(*receipts.Receipt) (string, error) { return "", errors.New("refused") },
		"withdrawn": func(r *receipts.Receipt) (string, error) {
			return "", errors.Join(r.Begin(receipts.Plan{}), r.Withdraw())
		},
	} {
		s := newStore(t)
		_, _, _ = s.do("input", act)
		if answer, replayed, err := s.do("other input", succeed); answer != "done" || replayed || err != nil {
			t.Errorf("%s: then %q, %v, %v", name, answer, replayed, err)
		}
	}
}

func TestARequestThatWasCutShortGoesOnFromItsPlan(t *testing.T) {
	s := newStore(t)
	_, _, _ = s.do("input", cutShort)
	if !s.Launching()["run"] {
		t.Error("the run that it may still create is not listed")
	}
	answer, replayed, err := s.do("input", func(r *receipts.Receipt) (string, error) { return r.Plan.Launch.ID, nil })
	if answer != "run" || !replayed || err != nil || len(s.Launching()) > 0 {
		t.Errorf("got %q, %v, %v, and %v is launching", answer, replayed, err, s.Launching())
	}
}

func TestReconcileAnswersAPendingRequest(t *testing.T) {
	s := newStore(t)
	_, _, _ = s.do("input", cutShort)
	if err := s.Reconcile(func(r *receipts.Receipt) { r.Resolve("found") }); err != nil {
		t.Fatal(err)
	}
	if answer, _, err := s.do("input", s.never); answer != "found" || err != nil {
		t.Errorf("got %q, %v", answer, err)
	}
}

func TestALastingRefusalIsGivenAgain(t *testing.T) {
	s := newStore(t)
	_, _, _ = s.do("input", func(r *receipts.Receipt) (string, error) {
		return "", errors.Join(r.Begin(receipts.Plan{}), r.Refuse(api.Refuse(api.LaunchFailed, "no")))
	})
	s.refuses(api.LaunchFailed, "input")
}

func TestAReceiptThatCannotBeReadIsNeverTakenForNone(t *testing.T) {
	for _, text := range []string{"", `{"format":1,"plan":`, `{"format":2}`} {
		s := newStore(t)
		if err := os.WriteFile(filepath.Join(s.dir, "id"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		s.refuses(api.RequestUnresolved, "input")
	}
}
