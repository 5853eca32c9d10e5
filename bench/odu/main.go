// Odu measures the odu binary beside plain just, go-task and the floors, and
// prints Markdown tables. It needs git, just and task on PATH, and Linux for
// the figures on memory and idleness.
//
//	go run ./bench/odu [-commands] [-quick] [-rows REGEXP]
//	go run ./bench/odu -seed STATE_DIR [-runs N]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/odu-ci/odu/bench/internal/report"
	"github.com/odu-ci/odu/bench/internal/site"
)

// A group is some measurements with a site of their own.
type group struct {
	name    string
	measure func(*bench)
}

// runGroups time a run itself, and commandGroups everything around it.
var (
	runGroups = []group{
		{"warm", warmRun},
		{"watch", saveToStart},
		{"wake", wake},
		{"log", largeLog},
		{"wide", wideGraph},
		{"chain", chain},
		{"graph", largeGraph},
	}
	commandGroups = []group{
		{"refs", manyRefs},
		{"files", filesBack},
		{"history", longHistory},
		{"search", search},
		{"crowd", crowd},
		{"idle", idle},
		{"commands", commands}, // last, since it has a table of its own
	}
)

func main() {
	var names []string
	for _, g := range slices.Concat(runGroups, commandGroups) {
		names = append(names, g.name)
	}
	quick := flag.Bool("quick", false, "take few samples of small inputs, to see that everything runs")
	ofCommands := flag.Bool("commands", false, "measure the commands around a run, and not the run itself")
	seedDir := flag.String("seed", "", "measure nothing, and fill this new state `folder` with finished runs")
	runs := flag.Int("runs", 10_000, "how many runs -seed makes")
	site.Main("odu", "measure only the groups that match this `regexp`: "+strings.Join(names, ", "),
		func(ctx context.Context, binary string, rows *regexp.Regexp) error {
			b := bench{ctx: ctx, binary: binary, quick: *quick}
			if *seedDir != "" {
				return b.onNewSite(func(b *bench) { b.seedFolder(*seedDir, *runs) })
			}
			if *ofCommands {
				return b.measureGroups("Large inputs", commandGroups, rows)
			}
			return b.measureGroups("Runs", runGroups, rows)
		})
}

func (b *bench) measureGroups(heading string, groups []group, wanted *regexp.Regexp) error {
	if _, err := exec.LookPath("task"); err != nil {
		return fmt.Errorf("%w; scripts/bench provides it", err)
	}
	b.table = report.NewTable(os.Stdout, heading)
	for _, g := range groups {
		if wanted.MatchString(g.name) {
			if err := b.onNewSite(g.measure); err != nil {
				return fmt.Errorf("%s: %w", g.name, err)
			}
		}
	}
	return nil
}
