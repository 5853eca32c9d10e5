// Console measures a warm script beside a one-shot call. It prints a Markdown table.
//
//	go run ./bench/console [-quick] [-rows REGEXP]
package main

import (
	"cmp"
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

// A side is a command line, with a text that a right answer holds.
type side struct {
	name    string
	goal    float64
	program string
	args    []string
	answer  string
}

var quick = flag.Bool("quick", false, "take few samples, to see that everything runs")

func main() { site.Main("console", "measure only the rows that match this `regexp`", run) }

func run(ctx context.Context, binary string, wanted *regexp.Regexp) (err error) {
	s, err := site.New(binary)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	repl := func(code, answer string) side {
		return side{"`odu repl -e '" + code + "'`", 0, "odu", []string{"repl", "--session", "bench", "-e", code}, answer}
	}
	oneShot := side{"`odu surface run_list`", 5, "odu", []string{"surface", "run_list"}, `"total":0`}
	first := repl("await odu.run_list({})", `"total": 0`)
	rounds := 60
	if *quick {
		rounds = 2
	}

	if _, err := oneShot.time(s); err != nil { // starts the service
		return err
	}
	cold, err := first.time(s)
	if err != nil {
		return err
	}
	table := report.NewTable(os.Stdout, "The console")
	for _, row := range []struct {
		work   string
		rounds int
		sides  []side
	}{
		{"A warm script", rounds, []side{first, oneShot}},
		{"A warm script that reads `results`", rounds, []side{repl("({ total: results[0].data.total })", `"total": 0`), oneShot}},
	} {
		if !wanted.MatchString(row.work) {
			continue
		}
		measured := make([]report.Side, len(row.sides))
		for range row.rounds {
			for i, side := range row.sides {
				seconds, err := side.time(s)
				if err := cmp.Or(ctx.Err(), err); err != nil {
					return err
				}
				measured[i] = report.Side{Name: side.name, Goal: side.goal, Samples: append(measured[i].Samples, seconds)}
			}
		}
		table.Add(report.Row{Work: row.work, Unit: report.Seconds, Sides: measured})
	}
	fmt.Printf("\nThe first script, which loads the type checker, took %s.\n", report.Seconds.Format(cold))
	return nil
}

func (c side) time(s *site.Site) (float64, error) {
	start := time.Now()
	out, err := s.Run(s.Root, c.program, c.args...)
	if err == nil && !strings.Contains(out, c.answer) {
		err = fmt.Errorf("%s answered %q", c.name, out)
	}
	return time.Since(start).Seconds(), err
}
