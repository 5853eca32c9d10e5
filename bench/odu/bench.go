package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/bench/internal/report"
	"github.com/odu-ci/odu/bench/internal/site"
	"github.com/odu-ci/odu/odu/api"
)

// bench is one group of measurements on one site. Its methods give up by
// panicking with a failure, which onNewSite turns back into an error.
type bench struct {
	*site.Site
	ctx    context.Context
	binary string
	quick  bool
	table  report.Table
	// residents counts the processes that stay between samples.
	residents int
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// expect keeps a wrong answer from being reported as a fast one.
func expect(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

func (b bench) onNewSite(measure func(*bench)) (err error) {
	if b.Site, err = site.New(b.binary); err != nil {
		return err
	}
	defer func() {
		err = b.Close()
		switch thrown := recover().(type) {
		case nil:
		case failure:
			err = errors.Join(thrown.error, err)
		default:
			panic(thrown)
		}
	}()
	b.odu(b.Root, "web")
	b.residents = 1
	measure(&b)
	return nil
}

// size picks a number for a full run or a quick one.
func (b *bench) size(full, quick int) int {
	if b.quick {
		return quick
	}
	return full
}

func (b *bench) odu(dir string, args ...string) string {
	check(b.ctx.Err())
	return must(b.Run(dir, "odu", args...))
}

func (b *bench) sh(dir, script string) string {
	check(b.ctx.Err())
	return must(b.Run(dir, "sh", "-c", script))
}

func (b *bench) repo(name string, files map[string]string) string { return must(b.Repo(name, files)) }

func (b *bench) head(dir string) string { return strings.TrimSpace(b.sh(dir, "git rev-parse HEAD")) }

// start starts a run and gives its id.
func (b *bench) start(dir string) string {
	return strings.TrimSpace(b.odu(dir, "run", "--detach"))
}

// settle waits for the end of a run.
func (b *bench) settle(id string) api.Attention {
	a := decode[api.Attention](b.odu(b.Root, "surface", "run_wait", "--run-id", id, "--settle", "--deadline-ms", "300000", "--json"))
	expect(a.Settled, "run %s did not settle: %s", id, a.Reason)
	return a
}

func decode[T any](text string) (value T) {
	check(json.Unmarshal([]byte(text), &value))
	return value
}

func encode(value any) string { return string(must(json.Marshal(value))) }

var requests atomic.Int64

func newRequest() api.Request {
	return api.Request{RequestID: fmt.Sprintf("bench-%d", requests.Add(1))}
}

func (b *bench) write(name, text string) string {
	path := filepath.Join(b.Root, name)
	check(os.WriteFile(path, []byte(text), 0o644))
	return path
}

func seconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// A side is one way to do a piece of work.
type side struct {
	name string
	goal float64 // the most that the first side may take, in units of this one
	odu  bool    // its memory is that of Odu's processes, not of the others
	on   *bench  // its site, if not the comparison's
	// before is not timed.
	before func()
	run    func()
	// sample takes the place of run for work that is timed from within.
	sample func() float64
}

func (b *bench) oduSide(dir string, args ...string) side {
	return side{name: "`odu " + strings.Join(args, " ") + "`", odu: true, run: func() { b.odu(dir, args...) }}
}

// shSide runs a script. The shell's own start counts, but is under a millisecond.
func (b *bench) shSide(name string, goal float64, dir, script string) side {
	return side{name: name, goal: goal, run: func() { b.sh(dir, script) }}
}

// compare prints a row of measure's sides.
func (b *bench) compare(work string, rounds int, sides ...side) []report.Side {
	measured := b.measure(rounds, sides...)
	b.table.Add(report.Row{Work: work, Unit: report.Seconds, Sides: measured})
	return measured
}

// measure runs the sides in turn, so that a change in the machine's load hits
// them all. The first round warms caches and gives the memory, and is not timed.
func (b *bench) measure(rounds int, sides ...side) []report.Side {
	measured := make([]report.Side, len(sides))
	for round := range 1 + b.size(rounds, 1) {
		for i, s := range sides {
			on := b
			if s.on != nil {
				on = s.on
			}
			if s.before != nil {
				s.before()
			}
			if s.sample == nil {
				s.sample = func() float64 { return seconds(s.run) }
			}
			if round == 0 {
				stop := on.Watch(s.odu)
				s.sample()
				measured[i] = report.Side{Name: s.name, Goal: s.goal, Memory: stop()}
			} else {
				measured[i].Samples = append(measured[i].Samples, s.sample())
			}
			check(on.Quiet(on.residents))
		}
	}
	return measured
}

// memoryLimit prints a row that holds a peak against a fixed limit.
func (b *bench) memoryLimit(work, whose string, peak float64, limitMiB int) {
	if peak > 0 {
		b.table.Add(report.Row{Work: work, Unit: report.Bytes, Sides: []report.Side{
			{Name: whose, Samples: []float64{peak}},
			{Name: "limit", Samples: []float64{float64(limitMiB << 20)}, Goal: 1},
		}})
	}
}

func (b *bench) pause(ms time.Duration) {
	select {
	case <-b.ctx.Done():
		check(b.ctx.Err())
	case <-time.After(ms * time.Millisecond):
	}
}
