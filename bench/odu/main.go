// Odu measures the odu binary beside plain just, go-task and the floors, and
// prints Markdown tables. It needs git, just and task on PATH, and Linux for
// the figures on memory and idleness.
//
//	go run ./bench/odu [-quick] [-rows REGEXP]
//	go run ./bench/odu -seed STATE_DIR [-runs N]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/odu-ci/odu/bench/internal/report"
	"github.com/odu-ci/odu/bench/internal/site"
)

// groups are the measurements, each with a site of its own.
var groups = []struct {
	name    string
	measure func(*bench)
}{
	{"wide", wideGraph},
	{"chain", chain},
	{"log", largeLog},
	{"warm", warmRun},
	{"refs", manyRefs},
	{"files", filesBack},
	{"wake", wake},
	{"watch", saveToStart},
	{"history", longHistory},
	{"graph", largeGraph},
	{"search", search},
	{"crowd", crowd},
	{"idle", idle},
	{"commands", commands}, // last, since it has a table of its own
}

func main() {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	quick := flag.Bool("quick", false, "take few samples of small inputs, to see that everything runs")
	seedDir := flag.String("seed", "", "measure nothing, and fill this new state `folder` with finished runs")
	runs := flag.Int("runs", 10_000, "how many runs -seed makes")
	site.Main("odu", "measure only the groups that match this `regexp`: "+strings.Join(names, ", "),
		func(ctx context.Context, binary string, rows *regexp.Regexp) error {
			b := bench{ctx: ctx, binary: binary, quick: *quick}
			if *seedDir != "" {
				return b.onNewSite(func(b *bench) { b.seedFolder(*seedDir, *runs) })
			}
			return b.measureGroups(rows)
		})
}

func (b *bench) measureGroups(wanted *regexp.Regexp) error {
	if _, err := exec.LookPath("task"); err != nil {
		return fmt.Errorf("%w; scripts/bench provides it", err)
	}
	b.table = report.NewTable(os.Stdout, "Odu")
	for _, g := range groups {
		if wanted.MatchString(g.name) {
			if err := b.onNewSite(g.measure); err != nil {
				return fmt.Errorf("%s: %w", g.name, err)
			}
		}
	}
	return nil
}
