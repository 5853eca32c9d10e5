package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/odu-ci/odu/bench/internal/report"
	"github.com/odu-ci/odu/odu/api"
)

// wake times the way from a recipe's exit to the answer. The clock starts when
// the recipe is let through its gate, so the exit of sh and of just count too.
func wake(b *bench) {
	first, second := b.gate("first"), b.gate("second")
	dir := b.repo("wake", map[string]string{"justfile": fmt.Sprintf(
		"[metadata('ci')]\nci: broken last\nbroken:\n    @%s; echo 'error: it broke'; exit 1\nlast:\n    @%s\nempty:\n    @true\n",
		first.command(), second.command())})
	client, stdio, http := b.Client(), b.stdioAgent(dir), b.httpAgent()
	defer client.Close()
	defer stdio.Close()
	defer http.Close()
	faces := []struct {
		name string
		wait func(api.WaitInput) api.Attention
	}{
		{"WebSocket", func(in api.WaitInput) api.Attention { return must(api.RunWait.Call(b.ctx, client, in)) }},
		{"the CLI", func(in api.WaitInput) api.Attention {
			return decode[api.Attention](b.odu(dir, "surface", "run_wait", "--json", "--input", encode(in)))
		}},
		{"MCP on stdio", func(in api.WaitInput) api.Attention { return decode[api.Attention](stdio.call("run_wait", in)) }},
		{"MCP on HTTP", func(in api.WaitInput) api.Attention { return decode[api.Attention](http.call("run_wait", in)) }},
	}
	var toFailure, toVerdict []report.Side
	for _, face := range faces {
		// through opens a gate once the waiter has had time to arrive.
		through := func(open func(), in api.WaitInput, want api.Reason) float64 {
			opened := make(chan time.Time, 1)
			time.AfterFunc(50*time.Millisecond, func() {
				opened <- time.Now()
				open()
			})
			answer := face.wait(in)
			took := time.Since(<-opened).Seconds()
			expect(answer.Reason == want && len(answer.Failures) == 1, "%s answered %s with %d failures", face.name, answer.Reason, len(answer.Failures))
			return took
		}
		var settlements []float64
		failure := side{name: face.name, odu: true, sample: func() float64 {
			id := b.start(dir)
			fail, finish := b.reached(first), b.reached(second)
			took := through(fail, api.WaitInput{RunID: id}, api.ReasonFailure)
			settlements = append(settlements, through(finish, api.WaitInput{RunID: id, Settle: true}, api.ReasonSettled))
			return took
		}}
		toFailure = append(toFailure, b.measure(21, failure)[0])
		toVerdict = append(toVerdict, report.Side{Name: face.name, Samples: settlements[1:]})
	}
	empty := side{name: "one empty `just` call", goal: 3, run: func() { must(b.Run(dir, "just", "empty")) }}
	floor := b.measure(21, empty)[0]
	b.slowestFace("From a failing recipe's exit to the answer", toFailure, floor)
	b.slowestFace("From the last recipe's exit to the verdict", toVerdict, floor)
}

// slowestFace prints a row that holds the slowest face against the floor, since every face must meet the goal.
func (b *bench) slowestFace(work string, faces []report.Side, floor report.Side) {
	slices.SortFunc(faces, func(x, y report.Side) int {
		return cmp.Compare(report.Median(y.Samples), report.Median(x.Samples))
	})
	b.table.Add(report.Row{Work: work, Unit: report.Seconds, Sides: append(faces, floor)})
}

// crowd ends many runs at one moment, each with its own failure and its own waiters.
func crowd(b *bench) {
	runs, waiters := b.size(50, 5), 10
	platform := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH) + "-" + runtime.GOOS
	b.Env = append(b.Env, "ODU_HOSTS="+b.write("hosts.json", fmt.Sprintf(`{%q: {"host": "localhost", "slots": %d}}`, platform, runs)))
	var ids []string
	var gates []func()
	for i := range runs {
		g := b.gate(fmt.Sprint("gate", i))
		ids = append(ids, b.start(b.repo(fmt.Sprint("repo", i), oneRecipe(fmt.Sprintf("%s; echo 'error: number %d broke'; exit 1", g.command(), i)))))
		gates = append(gates, b.reached(g))
	}
	answers := make([]api.Attention, runs*waiters)
	errs, at := make([]error, len(answers)), make([]time.Time, len(answers))
	var waiting sync.WaitGroup
	for i := range answers {
		client := b.Client()
		defer client.Close()
		must(api.RunRead.Call(b.ctx, client, api.ReadInput{RunID: ids[i%runs]}))
		waiting.Go(func() {
			answers[i], errs[i] = api.RunWait.Call(b.ctx, client, api.WaitInput{RunID: ids[i%runs], Settle: true, DeadlineMs: new(int64(120_000))})
			at[i] = time.Now()
		})
	}
	b.pause(500)
	opened := make([]time.Time, runs)
	for i, open := range gates {
		opened[i] = time.Now()
		open()
	}
	waiting.Wait()
	var delays []float64
	for i, a := range answers {
		check(errs[i])
		expect(a.Settled && len(a.Failures) == 1 && strings.Contains(a.Failures[0].Excerpt, fmt.Sprintf("number %d broke", i%runs)),
			"a waiter of run %s lost its failure: %+v", ids[i%runs], a)
		delays = append(delays, at[i].Sub(opened[i%runs]).Seconds())
	}
	check(b.Quiet(1))
	work := fmt.Sprintf("%d runs fail at once, and none of %d waiters misses it", runs, len(answers))
	b.table.Add(report.Row{Work: work, Unit: report.Seconds, Sides: []report.Side{{Name: "from exit to verdict", Samples: delays, Memory: b.Watch(true)()}}})
	b.table.Add(report.Row{Unit: report.Seconds, Sides: []report.Side{{Name: "its p99", Samples: []float64{report.Quantile(delays, 0.99)}}}})
}
