// Surface measures Surface beside Effect RPC, connect-go, grpc-go, Huma and bare TCP,
// each as a client and a server process on loopback, and prints a Markdown table.
//
// It needs Linux, npm and Node, and also tries Bun if that is on the PATH. The
// sides take turns, after a round to warm up. Of a peer's set-ups, each row
// shows the one that did best at it. Peak memory is the server's.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/odu-ci/odu/bench/internal/report"
)

// The families of sides.
const (
	ours      = "Surface"
	effect    = "Effect RPC"
	connectGo = "connect-go"
	grpcGo    = "grpc-go"
	floor     = "bare TCP (floor)"

	oursPlain   = "Surface, plain HTTP"
	connectJSON = "connect-go, JSON"
	huma        = "Huma"

	oursViews   = "Surface with views"
	oursNoViews = "Surface without views"
)

// families is the order of a row's sides. Ours come first.
var families = []string{ours, oursPlain, oursViews, oursNoViews, effect, connectGo, connectJSON, huma, grpcGo, floor}

// goals lists the peers of a row. Zero is a comparison without a goal.
type goals map[string]float64

// A job is one kind of work. Each sample of it has a figure for each of its titles.
type job struct {
	titles  []string
	unit    report.Unit
	subject string // the family that is compared with the peers
	peers   goals
	open    func(side) (trial, error)
	repeat  int // times the usual number of rounds, for work that is short
}

func jobs(length time.Duration) []job {
	row := func(title string, unit report.Unit, peers goals, open func(side) (trial, error)) job {
		return job{titles: []string{title}, unit: unit, subject: ours, peers: peers, open: open, repeat: 1}
	}
	timed := func(work string) func(side) (trial, error) { return driven(work, length, 0) }
	streams := goals{effect: 2, connectGo: 0, grpcGo: 0}
	records := goals{effect: 0, connectGo: 0, grpcGo: 0}
	noGoals := goals{effect: 0, connectGo: 0, grpcGo: 0, floor: 0}
	starts := goals{effect: 0.1, connectGo: 0, grpcGo: 0, floor: 0}

	latency := row("One call, p50", report.Seconds, noGoals, timed("latency"))
	latency.titles = append(latency.titles, "One call, p99")
	plain := row("Plain HTTP calls, 64 in flight", report.PerSecond, goals{connectJSON: 1, huma: 1}, timed("calls"))
	plain.subject, plain.repeat = oursPlain, 3
	views := row("One collection to 1,000 subscribers", report.PerSecond, goals{oursNoViews: 1.0 / 3}, timed("crowd"))
	views.subject = oursViews
	start := row("Server start to first answer", report.Seconds, starts, starting)
	command := row("One-shot command-line call", report.Seconds, noGoals, oneShot)
	start.repeat, command.repeat = 2, 2
	distant := driven("distant", 3*length/2, 100*time.Millisecond)

	return []job{
		latency,
		row("Calls, 64 in flight", report.PerSecond, goals{effect: 3, connectGo: 2, grpcGo: 1}, timed("calls")),
		plain,
		row("Small stream items", report.PerSecond, streams, timed("items")),
		row("4 KiB chunks of bytes", report.BytesPerSecond, streams, timed("chunks")),
		row("4 KiB chunks of text", report.BytesPerSecond, streams, timed("text")),
		row("Items with a field of 4 KiB of text", report.BytesPerSecond, records, timed("records")),
		row("One cell to 100 subscribers on one link", report.PerSecond, goals{effect: 2}, timed("cell")),
		row("One cell to 100 subscribers on 100 links", report.PerSecond, goals{effect: 2}, timed("cellLinks")),
		views,
		row("Small stream items, 100 ms round trip", report.PerSecond, streams, distant),
		start,
		command,
		row("Idle server's memory", report.Bytes, goals{effect: 1.0 / 3, connectGo: 0, grpcGo: 0, floor: 0}, idling),
	}
}

func main() {
	quick := flag.Bool("quick", false, "take fewer and shorter samples")
	pattern := flag.String("rows", "", "measure only the rows that match this regular expression, in either case")
	flag.Parse()
	rounds, length := 5, 350*time.Millisecond
	if *quick {
		rounds, length = 1, 200*time.Millisecond
	}
	log.SetFlags(0)
	if err := run(*pattern, rounds, length); err != nil {
		log.Fatal(err)
	}
}

func run(pattern string, rounds int, length time.Duration) error {
	wanted, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return err
	}
	picked := slices.DeleteFunc(jobs(length), func(j job) bool {
		return !slices.ContainsFunc(j.titles, wanted.MatchString)
	})
	if len(picked) == 0 {
		log.Printf("no row of Surface's matches %q", pattern)
		return nil
	}
	dir, err := os.MkdirTemp("", "surface-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	sides, err := build(dir)
	if err != nil {
		return err
	}
	table := report.NewTable(os.Stdout, "Surface")
	for _, j := range picked {
		rows, err := j.measure(sides, rounds*j.repeat)
		if err != nil {
			return fmt.Errorf("%s: %w", j.titles[0], err)
		}
		for _, row := range rows {
			table.Add(row)
		}
	}
	return nil
}

// An entry is one side's part in a job.
type entry struct {
	side
	trial
	samples [][]float64 // by title
}

func (j job) measure(sides []side, rounds int) ([]report.Row, error) {
	var entries []*entry
	for _, s := range sides {
		if _, compared := j.peers[s.family]; compared || s.family == j.subject {
			t, err := j.open(s)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name(), err)
			}
			defer t.close()
			entries = append(entries, &entry{s, t, make([][]float64, len(j.titles))})
		}
	}
	for round := range rounds + 1 {
		for _, e := range entries {
			figures, err := e.sample()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.name(), err)
			}
			for i := 0; i < len(j.titles) && round > 0; i++ {
				e.samples[i] = append(e.samples[i], figures[i])
			}
		}
	}
	var rows []report.Row
	for i, title := range j.titles {
		rows = append(rows, report.Row{Work: title, Unit: j.unit, Sides: j.best(entries, i)})
	}
	return rows, nil
}

// best keeps, of each family, the set-up with the best median for one title.
func (j job) best(entries []*entry, title int) (sides []report.Side) {
	pick := slices.MinFunc[[]*entry]
	if j.unit == report.PerSecond || j.unit == report.BytesPerSecond {
		pick = slices.MaxFunc[[]*entry]
	}
	for _, family := range families {
		setUps := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.family != family })
		if len(setUps) == 0 {
			continue
		}
		e := pick(setUps, func(a, b *entry) int {
			return cmp.Compare(report.Median(a.samples[title]), report.Median(b.samples[title]))
		})
		s := report.Side{Name: e.name(), Samples: e.samples[title], Goal: j.peers[family]}
		if e.server != nil {
			s.Memory = e.server.memory("VmHWM")
		}
		sides = append(sides, s)
	}
	return sides
}
