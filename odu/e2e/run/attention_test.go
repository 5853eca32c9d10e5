package run_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestTwoObserversEachSeeAllOfThirtyNoisyFailures(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	slow, late := w.Gate("slow"), w.Gate("late")
	var root, recipes string
	var want []string
	for i := range 30 {
		hold := "true"
		if i >= 20 {
			hold = "gate late"
		}
		root += fmt.Sprintf(" f%d", i)
		// Quotes, angle brackets and control characters all grow when they are encoded.
		recipes += fmt.Sprintf("f%d:\n    @%s; yes '\"<é>\" noise %d' | head -n 2000; exit 1\n", i, hold, i)
		want = append(want, odutest.ID(fmt.Sprint("f", i)))
	}
	run := w.Justfile("[metadata(\"ci\")]\nci: slow" + root + "\nslow:\n    gate slow\n" + recipes).
		Start(api.StartInput{Jobs: 40}).RunID

	type observer struct {
		cursor string
		seen   []string
	}
	readUpTo := func(o *observer, n int) {
		for len(o.seen) < n {
			connection := w.Dial()
			page, err := api.RunWait.Call(w.Context(), connection, api.WaitInput{RunID: run, After: o.cursor})
			odutest.Check(t, err)
			connection.Close()
			if text, _ := json.Marshal(page); len(text) > api.MaxAttentionBytes {
				t.Fatalf("a page of %d bytes", len(text))
			}
			odutest.Same(t, "failures shown and omitted", len(page.Failures)+page.FailuresOmitted, page.FailuresTotal)
			for _, e := range page.Events {
				if !slices.ContainsFunc(page.Failures,
					func(f api.Failure) bool { return f.Node == e.Node && strings.Contains(f.Excerpt, "noise") }) {
					t.Fatalf("the cursor passed %s without its excerpt", e.Node)
				}
				o.seen = append(o.seen, e.Node)
			}
			o.cursor = page.Cursor
		}
	}
	var first, second observer
	readUpTo(&first, 20)
	late.Open() // while nobody is connected
	readUpTo(&second, 30)
	readUpTo(&first, 30)
	odutest.Same(t, "the order of failures", first.seen, second.seen)
	odutest.Same(t, "failures", slices.Sorted(slices.Values(first.seen)), slices.Sorted(slices.Values(want)))

	quiet := odutest.Call(w, api.RunWait, api.WaitInput{RunID: run, After: first.cursor, DeadlineMs: new(int64(1))})
	if quiet.Reason != api.ReasonStillRunning || quiet.FailuresTotal != 30 || len(quiet.Failures) == 0 ||
		len(quiet.Events) > 0 {
		t.Fatalf("after reading everything: %s, %d failures, %d events", quiet.Reason, quiet.FailuresTotal,
			len(quiet.Events))
	}
	slow.Open()
	end := w.Wait(run, first.cursor)
	odutest.Same(t, "reason", end.Reason, api.ReasonSettled)
	odutest.Same(t, "reason at the last cursor", w.Wait(run, end.Cursor).Reason, api.ReasonSettled)
}

func TestMembersFollowARun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	hold := w.Gate("hold")
	repo := w.Justfile("ci:\n    @echo before; gate hold; echo after")
	run := repo.Start(api.StartInput{}).RunID
	key := w.Await(run, "ci", api.Running).LogKey

	for info, err := range api.Service.Watch(w.Context(), w.Client()) {
		odutest.Check(t, err)
		if info.Readiness.State != api.Ready || info.Identity.Origin != w.Origin ||
			info.Identity.PID != w.Processes("__service")[0].PID {
			t.Fatalf("%+v", info)
		}
		break
	}
	page := odutest.Call(w, api.LogRead, api.LogInput{Key: key, WaitMs: 60_000})
	if *page.Text != "before\n" || !page.Open || page.Complete {
		t.Fatalf("%+v", page)
	}

	var frames []api.NodesFrame
	for frame, err := range api.Nodes.Watch(w.Context(), w.Client(), api.NodesInput{RunID: run}) {
		odutest.Check(t, err)
		frames = append(frames, frame)
		hold.Open()
	}
	first, last := frames[0], frames[len(frames)-1]
	if first.Kind != api.Snapshot || len(first.Nodes) != 2 || last.Kind != api.Delta || !last.Done || !last.Run.Passed {
		t.Fatalf("first %+v\nlast %+v", first, last)
	}
	for _, frame := range frames[1:] {
		if slices.ContainsFunc(frame.Nodes, func(n api.Node) bool { return n.Kind == api.SetupNode }) {
			t.Fatalf("a delta repeats a node that did not change: %+v", frame)
		}
	}

	for command, want := range map[string]string{
		"get logTails " + key:      `before\nafter\n`,
		"get runs " + run:          `"passed":true`,
		"keys runs":                run,
		"get runs 000000000-zzzzz": `"present":false`,
		"get logTails nonsense":    `"present":false`,
	} {
		out := w.Exits(0, repo.Dir, strings.Fields("surface "+command+" --json")...).Stdout
		if !strings.Contains(strings.ReplaceAll(out, ": ", ":"), want) {
			t.Errorf("%s: want %s in %s", command, want, out)
		}
	}
}

func TestListsPageAndFilter(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	green, red := w.Justfile("ci:\n    @true"), w.Justfile("ci:\n    @false")
	newestFirst := []string{green.Run(api.StartInput{}).RunID, red.Run(api.StartInput{}).RunID,
		green.Run(api.StartInput{}).RunID}
	slices.Reverse(newestFirst)
	list := func(in api.ListInput) (ids []string) {
		for in.Limit = 2; ; {
			page := odutest.Call(w, api.RunList, in)
			for _, row := range page.Rows {
				ids = append(ids, row.RunID)
			}
			if page.Next == nil {
				odutest.Same(t, "total", page.Total, len(ids))
				return ids
			}
			in.Before = *page.Next
		}
	}
	check := func() {
		odutest.Same(t, "all", list(api.ListInput{}), newestFirst)
		odutest.Same(t, "by checkout", list(api.ListInput{Checkout: red.Dir}), newestFirst[1:2])
		odutest.Same(t, "by commit and number", list(api.ListInput{SHA: green.SHA()[:7], Seq: 2}), newestFirst[:1])
		odutest.Same(t, "by words", list(api.ListInput{Query: "FAILED main"}), newestFirst[1:2])
	}
	check()
	w.Exits(0, w.Dir, "web", "--stop")
	check()
}
