// Fleet measures runs on another machine, which is a real sshd on loopback, and
// prints a Markdown table. It needs git, just, ssh and sshd, and Linux for the
// coordinator's CPU and memory.
//
//	go run ./bench/fleet [-quick] [-rows REGEXP]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/odu-ci/odu/bench/internal/report"
	"github.com/odu-ci/odu/bench/internal/site"
)

type bench struct {
	ctx    context.Context
	binary string
	quick  bool
	table  report.Table
}

func main() {
	quick := flag.Bool("quick", false, "take few samples of small inputs, to see that everything runs")
	site.Main("fleet", "measure only the groups that match this `regexp`: warm, lanes, shards",
		func(ctx context.Context, binary string, rows *regexp.Regexp) error {
			b := &bench{ctx, binary, *quick, report.NewTable(os.Stdout, "Over ssh")}
			return b.measureGroups(rows)
		})
}

func (b *bench) measureGroups(wanted *regexp.Regexp) error {
	others := func() error {
		for _, g := range []struct {
			name    string
			measure func() error
		}{{"warm", b.warmRuns}, {"lanes", b.manyLanes}} {
			if wanted.MatchString(g.name) {
				if err := g.measure(); err != nil {
					return fmt.Errorf("%s: %w", g.name, err)
				}
			}
		}
		return nil
	}
	if wanted.MatchString("shards") {
		return b.shards(others)
	}
	return others()
}

// size picks a number for a full run or a quick one.
func (b *bench) size(full, quick int) int {
	if b.quick {
		return quick
	}
	return full
}

// timed runs each side in turn, for rounds after one that is not timed.
func timed(rounds int, sides ...func() error) ([][]float64, error) {
	samples := make([][]float64, len(sides))
	for round := range 1 + rounds {
		for i, side := range sides {
			// The processes of the last sample may still be exiting.
			time.Sleep(50 * time.Millisecond)
			start := time.Now()
			if err := side(); err != nil {
				return nil, err
			}
			if round > 0 {
				samples[i] = append(samples[i], time.Since(start).Seconds())
			}
		}
	}
	return samples, nil
}

func (b *bench) warmRuns() error {
	return errors.Join(b.warmRun("Warm run of one recipe", false, 2), b.warmRun("The same, over a ControlMaster", true, 0))
}

func (b *bench) warmRun(work string, master bool, goal float64) error {
	return b.onHost(1, "ci:\n    @true\n", func(h *host) error {
		if master {
			if err := h.shareConnections(); err != nil {
				return err
			}
		}
		samples, err := timed(b.size(21, 1), func() error { return h.run() }, func() error {
			_, err := h.Run(h.repo, h.ssh, "box", "just", "-f", h.repo+"/justfile", "ci")
			return err
		})
		if err == nil {
			b.table.Add(report.Row{Work: work, Sides: []report.Side{
				{Name: "`odu run`", Samples: samples[0]},
				{Name: "`ssh host just ci`", Samples: samples[1], Goal: goal},
			}})
		}
		return err
	})
}

// shards measures a suite on one slot and on sixteen. The first only sleeps, so meanwhile runs beside it.
func (b *bench) shards(meanwhile func() error) error {
	const slots = 16
	each := b.size(6, 1)
	suite := fmt.Sprintf(`[metadata("odu:shard=%d")]
ci:
    @for test in $(seq $ODU_SHARD_INDEX $ODU_SHARD_TOTAL %d); do sleep %d; done
warm:
    @true
`, slots, slots-1, each)
	return b.onHost(1, suite, func(one *host) error {
		if err := one.run("--root", "warm"); err != nil {
			return err
		}
		var alone float64
		ended := make(chan error, 1)
		go func() {
			start := time.Now()
			err := one.run()
			alone = time.Since(start).Seconds()
			ended <- err
		}()
		time.Sleep(time.Second) // it is asleep by then
		var together [][]float64
		err := meanwhile()
		if err == nil {
			err = b.onHost(slots, suite, func(many *host) (err error) {
				if together, err = timed(b.size(3, 1), func() error { return many.run() }); err != nil {
					return err
				}
				return many.wasSplit(slots)
			})
		}
		if err != nil {
			return err
		}
		if err := <-ended; err != nil {
			return err
		}
		b.table.Add(report.Row{Work: fmt.Sprintf("%d tests that sleep %d s", slots, each), Sides: []report.Side{
			{Name: fmt.Sprintf("%d shards on %[1]d slots", slots), Samples: together[0]},
			{Name: "one slot", Samples: []float64{alone}, Goal: 1.0 / 12},
		}})
		return nil
	})
}

func (b *bench) manyLanes() error {
	lanes := b.size(100, 10)
	justfile := fmt.Sprintf("[metadata(\"odu:shard=%d\")]\nci:\n    @seq 10000; sleep 1\n", lanes)
	return b.onHost(lanes, justfile, func(h *host) error {
		stop := h.watchCoordinator()
		start := time.Now()
		err := h.run()
		took := time.Since(start).Seconds()
		cpu, memory := stop()
		if err := errors.Join(err, h.wasSplit(lanes)); err != nil {
			return err
		}
		b.table.Add(report.Row{Work: fmt.Sprintf("%d lanes in new workspaces, 10,000 lines each", lanes), Sides: []report.Side{
			{Name: "the coordinator's CPU time", Samples: []float64{cpu}, Memory: memory},
			{Name: "the whole run", Samples: []float64{took}},
		}})
		return nil
	})
}

// wasSplit keeps a run that found fewer slots from being reported as this one.
func (h *host) wasSplit(total int) error {
	status, err := h.Run(h.repo, "odu", "status", "-o", "json")
	if err == nil && !strings.Contains(status, fmt.Sprintf("[%d-of-%[1]d]", total)) {
		err = fmt.Errorf("the run did not have %d shards", total)
	}
	return err
}
