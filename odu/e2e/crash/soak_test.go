package crash_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surface"
)

var (
	kills = flag.Int("kills", 12, "how many processes TestSoak kills; `just soak` asks for 1000")
	seed  = flag.Uint64("seed", 1, "the seed of TestSoak's choices")
)

// Each step marks its beginning and, only if it is about to pass, its end. The copy leaves no mark,
// so that it can be reused, and is judged by its artifact.
const soakJustfile = `
	[metadata("ci")]
	ci: flaky slow
	[metadata("odu:artifact=built")]
	copy:
	    @cp source built
	build: copy
	    @step 0.01
	flaky: build
	    @step 0.01 $(( $(echo $ODU_RUN_ID $ODU_ATTEMPT | cksum | cut -d' ' -f1) % 2 ))
	slow: build
	    @step 0.2`

// witness keeps all that callers were told, to hold against what is stored at the end.
type witness struct {
	sync.Mutex
	w       *odutest.World
	repeats []func()
	events  map[string][]api.Event // by run
	logs    map[string]string      // by key
	passed  map[string]bool
	sources map[string]string // what each run was started on
	counts  map[string]int
}

func (s *witness) note(change func()) {
	s.Lock()
	defer s.Unlock()
	change()
}

// insist repeats a call until it has an answer or a refusal, as the docs tell callers to.
func insist[In, Out any](s *witness, verb *surface.Procedure[In, Out], in In) (Out, *api.Refusal) {
	ctx, cancel := context.WithTimeout(context.Background(), odutest.Patience)
	defer cancel()
	for {
		out, err := verb.Call(ctx, s.w.Client(), in)
		refusal, _ := errors.AsType[*api.Refusal](err)
		if ctx.Err() == nil && (surface.IsTransport(err) || (refusal != nil && refusal.Code == api.RequestUnresolved)) {
			continue
		}
		if err != nil && refusal == nil {
			s.w.T.Errorf("%s %+v: %v", verb.Verb(), in, err)
			refusal = &api.Refusal{}
		}
		return out, refusal
	}
}

// request makes a request, and keeps it to be repeated at the end for the same result.
func request[In, Out any](s *witness, verb *surface.Procedure[In, Out], in In, result func(Out) string) string {
	out, refusal := insist(s, verb, in)
	if refusal != nil {
		if !slices.Contains([]api.Code{api.LaunchFailed, api.BadInput}, refusal.Code) {
			s.w.T.Errorf("%s %+v: %v", verb.Verb(), in, refusal)
		}
		s.note(func() { s.counts["refused as "+string(refusal.Code)]++ })
		return ""
	}
	if result(out) == "" {
		return ""
	}
	s.note(func() {
		s.counts[verb.Verb()]++
		s.repeats = append(s.repeats, func() {
			if again, refusal := insist(s, verb, in); refusal != nil || result(again) != result(out) {
				s.w.T.Errorf("%s %+v gave %+v, and now %+v, %v", verb.Verb(), in, out, again, refusal)
			}
		})
	})
	return result(out)
}

// observe waits a little, and reports whether the run has ended.
func (s *witness) observe(run string, cursor *string) bool {
	page, refusal := insist(s, api.RunWait, api.WaitInput{RunID: run, After: *cursor, DeadlineMs: new(int64(100))})
	if refusal != nil {
		s.w.T.Errorf("wait for %s after %s: %v", run, *cursor, refusal)
		return true
	}
	*cursor = page.Cursor
	s.note(func() { s.events[run], s.passed[run] = append(s.events[run], page.Events...), page.Passed })
	for _, f := range page.Failures {
		log, _ := insist(s, api.LogRead, api.LogInput{Key: f.LogKey, Limit: 1 << 20, Base64: true})
		s.note(func() {
			if _, known := s.logs[f.LogKey]; !known {
				s.logs[f.LogKey] = string(log.Data)
			}
		})
	}
	return page.Reason.Final()
}

// use is one user's day in one checkout. One who checks also edits, and often comes back to an earlier text.
func (s *witness) use(ctx context.Context, repo *odutest.Repo, checks bool, random *rand.Rand) {
	start, source := repo.Input(api.StartInput{Check: checks}), "0"
	for run, cursor := "", ""; ctx.Err() == nil && !s.w.T.Failed(); {
		next, tested := "", ""
		s.note(func() { tested = s.sources[run] })
		switch ended, choice := run == "" || s.observe(run, &cursor), random.IntN(100); {
		case run == "" || (ended && choice < 60) || choice < 3:
			if checks {
				source = strconv.Itoa(random.IntN(3))
				repo.Write("source", source)
			}
			tested = source
			start.Request, start.Supersede = odutest.Request(), !ended && !checks
			next = request(s, api.RunStart, start, func(out api.Started) string {
				return map[bool]string{true: out.RunID}[out.Accepted]
			})
		case ended || choice < 20:
			in := api.RetryInput{RunID: run, Request: odutest.Request(),
				Selector: []string{"", "flaky", "build"}[random.IntN(3)]}
			next, _, _ = strings.Cut(request(s, api.RunRetry, in, func(out api.Retried) string { return out.Cursor }),
				".")
		case choice < 28:
			scopes := []api.CancelScope{{Kind: api.CancelRun}, {Kind: api.CancelNode, Node: "slow"},
				{Kind: api.CancelLane, Platform: odutest.Platform}}
			in := api.CancelInput{RunID: run, Request: odutest.Request(), Scope: scopes[random.IntN(3)]}
			request(s, api.RunCancel, in, func(out api.Cancellation) string {
				return string(out.Effective) + out.Detail
			})
		}
		if next != "" && next != run {
			run, cursor = next, ""
			s.note(func() { s.sources[run] = tested })
		}
	}
}

func TestSoak(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Script("step", `id="$ODU_RUN_ID $ODU_NODE $ODU_ATTEMPT"; mark began $id; echo $id; `+
		`sleep $1; seq 300; [ "${2:-0}" = 0 ] && mark passed $id`)
	s := &witness{w: w, events: map[string][]api.Event{}, logs: map[string]string{}, passed: map[string]bool{},
		sources: map[string]string{}, counts: map[string]int{}}
	ctx, stop := context.WithCancel(t.Context())
	var users sync.WaitGroup
	for user := range uint64(4) {
		justfile := odutest.Dedent(soakJustfile)
		if user%2 == 0 { // so a killed worker is also a killed watcher
			justfile = strings.Replace(justfile, `"ci"`, `"ci", "odu:cache"`, 1)
		}
		repo := w.Repo(map[string]string{"justfile": justfile, "source": "0", ".gitignore": "built"})
		users.Go(func() { s.use(ctx, repo, user < 2, rand.New(rand.NewPCG(*seed, user+1))) })
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	for killed := 0; killed < *kills && !t.Failed(); {
		time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
		role := []string{"__service", "__coordinator", "__worker"}[random.IntN(3)]
		// A guardian is what cleans up after a killed worker, and shares its arguments.
		victims := slices.DeleteFunc(w.Processes(role), func(p odutest.Process) bool {
			isRecipe := slices.Contains(p.Args, "--watched") // for a moment, before it becomes just
			return p.Args[1] != role || slices.Contains(p.Args, "--guard") || isRecipe || onlyForked(p.PID)
		})
		if len(victims) > 0 && syscall.Kill(victims[random.IntN(len(victims))].PID, syscall.SIGKILL) == nil {
			killed++
			s.note(func() { s.counts["killed "+role]++ })
		}
	}
	stop()
	users.Wait()
	w.Quiet()
	for _, repeat := range s.repeats {
		repeat()
	}
	s.audit()
	t.Logf("seed %d: %v", *seed, s.counts)
}

// onlyForked reports a child that still has its parent's arguments, and is about to become git or a recipe.
func onlyForked(pid int) bool {
	const forkNoExec = 0x40 // PF_FORKNOEXEC, in the ninth field
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // it may have become that meanwhile
	fields := strings.Fields(string(stat))
	if len(fields) < 9 || !strings.Contains(string(line), "odu\x00__") {
		return true
	}
	flags, _ := strconv.Atoi(fields[8])
	return flags&forkNoExec != 0
}

func (s *witness) audit() {
	w, t := s.w, s.w.T
	marks := map[string]bool{}
	for _, mark := range w.Marks() {
		if marks[mark] {
			t.Errorf("executed twice: %s", mark)
		}
		marks[mark] = true
	}
	folders, err := filepath.Glob(filepath.Join(w.State, "runs", "*"))
	odutest.Check(t, err)
	odutest.Same(t, "runs listed", odutest.Call(w, api.RunList, api.ListInput{}).Total, len(folders))
	carriedOut := map[string]string{}
	for _, folder := range folders {
		run := filepath.Base(folder)
		for _, id := range requestsOf(t, folder) {
			if other := carriedOut[id]; other != "" {
				t.Errorf("request %s was carried out in %s and in %s", id, other, run)
			}
			carriedOut[id] = run
		}
		frame, passing := w.Frame(run), 0
		for _, n := range frame.Nodes {
			for _, a := range n.Attempts {
				passed := marks[fmt.Sprint("passed ", run, " ", n.ID, " ", a.Attempt)]
				passed = passed || strings.HasPrefix(n.ID, "copy")
				if from := a.ReusedFrom; from != nil {
					passed = passed || marks[fmt.Sprint("passed ", from.RunID, " ", n.ID, " ", 1)]
					s.counts["attempts reused"]++
				}
				if n.Kind == api.RecipeNode && ((a.Status == api.OK && !passed) ||
					(a.Status == api.Failed && (passed || !strings.HasPrefix(n.ID, "flaky")))) {
					t.Errorf("%s attempt %d of run %s is %s, which is not what its recipe did", n.ID, a.Attempt, run,
						a.Status)
				}
				s.counts["attempts"]++
			}
			if n.Status == api.OK {
				passing++
			}
			if n.Status == api.OK && strings.HasPrefix(n.ID, "copy") {
				s.auditArtifact(run)
			}
		}
		row := frame.Run
		if !frame.Done || row.Damage != "" || (s.passed[run] && !row.Passed) ||
			(row.Passed && (passing != len(frame.Nodes) || passing < 2 || (row.FullScope && passing != 5))) {
			t.Errorf("%+v", frame)
		}
		s.counts["runs "+string(row.State)]++
		told, stored := s.events[run], odutest.Call(w, api.RunRead, api.ReadInput{RunID: run}).Events
		for _, e := range told {
			if !slices.Contains(stored, e) {
				t.Errorf("run %s has lost the event %+v", run, e)
			}
		}
		s.counts["events checked"] += len(told)
	}
	for key, text := range s.logs {
		odutest.Same(t, "log "+key, w.Log(key), text)
	}
	s.counts["logs checked"] = len(s.logs)
}

// auditArtifact checks that a copy which passed, or was reused, has what it makes of this run's source.
func (s *witness) auditArtifact(run string) {
	kept := odutest.Call(s.w, api.ArtifactList, api.ArtifactsInput{RunID: run}).Artifacts
	if len(kept) != 1 {
		s.w.T.Errorf("run %s has the artifacts %+v", run, kept)
		return
	}
	// Its worker can be killed after it has passed.
	if strings.HasPrefix(kept[0].Withheld, "they could not be fetched") {
		s.counts["artifacts lost, and listed so"]++
		return
	}
	odutest.Same(s.w.T, "why the artifact of run "+run+" is withheld", kept[0].Withheld, "")
	in := api.ArtifactInput{ArtifactKey: api.ArtifactKey{Key: kept[0].Key}, PageOf: api.PageOf{Base64: true}}
	built := string(odutest.Call(s.w, api.ArtifactRead, in).Data)
	// A start whose answer was a refusal has no known source.
	if source, known := s.sources[run]; known {
		odutest.Same(s.w.T, "the artifact of run "+run, built, source)
		s.counts["artifacts checked"]++
	}
}

// requestsOf reads, from a run's files, the requests that it carried out.
func requestsOf(t testing.TB, folder string) (ids []string) {
	type request struct{ RequestID string }
	for _, name := range []string{"run.json", "events"} {
		text, err := os.ReadFile(filepath.Join(folder, name))
		odutest.Check(t, err)
		for line := range strings.Lines(string(text)) {
			var e struct {
				request
				Retry, Cancel request
			}
			odutest.Check(t, json.Unmarshal([]byte(line), &e))
			if id := e.RequestID + e.Retry.RequestID + e.Cancel.RequestID; id != "" {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
