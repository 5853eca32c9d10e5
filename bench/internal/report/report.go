// Package report summarises the samples of a benchmark as a Markdown table.
package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

// A Unit says what samples measure.
type Unit int

// The units. More is better for the two rates, and less for the others.
const (
	Seconds Unit = iota
	Bytes
	PerSecond
	BytesPerSecond
)

func (u Unit) isRate() bool { return u == PerSecond || u == BytesPerSecond }

// Format gives v three significant digits and the unit's symbol.
func (u Unit) Format(v float64) string {
	switch {
	case u == Bytes:
		return digits(v/(1<<20)) + " MiB"
	case u == BytesPerSecond:
		return digits(v/1e6) + " MB/s"
	case u == PerSecond && v >= 1e6:
		return digits(v/1e6) + "M/s"
	case u == PerSecond && v >= 1e3:
		return digits(v/1e3) + "k/s"
	case u == PerSecond:
		return digits(v) + "/s"
	case v < 1e-3:
		return digits(v*1e6) + " µs"
	case v < 1:
		return digits(v*1e3) + " ms"
	}
	return digits(v) + " s"
}

func digits(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64) // it parses what it wrote
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Quantile returns the value below which the fraction q of samples lies, or NaN if there are none.
func Quantile(samples []float64, q float64) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(samples))
	at := q * float64(len(sorted)-1)
	low, high := sorted[int(at)], sorted[int(math.Ceil(at))]
	return low + (high-low)*(at-math.Floor(at))
}

// Median is the quantile 0.5.
func Median(samples []float64) float64 { return Quantile(samples, 0.5) }

// A Side is what one program measured at one piece of work.
type Side struct {
	Name    string
	Samples []float64
	Memory  float64 // peak resident bytes, or 0 if not measured
	// Goal, on a peer or a floor, bounds our median divided by this side's: from
	// below for a rate, otherwise from above. Zero is no goal.
	Goal float64
}

// A Row is one piece of work. Its first side is ours, and is compared with each of the others.
type Row struct {
	Work  string
	Unit  Unit
	Sides []Side
}

// A Table prints each row as it is added, so that a long run shows its progress.
type Table struct{ w io.Writer }

// NewTable prints a heading and the names of the columns.
func NewTable(w io.Writer, heading string) Table {
	fmt.Fprintf(w, "\n## %s\n\n", heading)
	fmt.Fprintln(w, "| Work | Side | Median (memory) | Ours ÷ this (goal) |")
	fmt.Fprintln(w, "|---|---|--:|---|")
	return Table{w}
}

// Add prints one line for each side of r.
func (t Table) Add(r Row) {
	for i, s := range r.Sides {
		var work, ratio string
		figure := r.Unit.Format(Median(s.Samples)) + spread(s.Samples)
		if s.Memory > 0 {
			figure += " (" + Bytes.Format(s.Memory) + ")"
		}
		if i == 0 {
			work = r.Work
		} else {
			times := Median(r.Sides[0].Samples) / Median(s.Samples)
			ratio = digits(times) + "×" + verdict(r.Unit, times, s.Goal)
		}
		fmt.Fprintf(t.w, "| %s | %s | %s | %s |\n", work, s.Name, figure, ratio)
	}
}

// spread is half the range that holds the middle half of the samples, as a share of their median.
func spread(samples []float64) string {
	if len(samples) < 2 {
		return ""
	}
	halfRange := (Quantile(samples, 0.75) - Quantile(samples, 0.25)) / 2
	return fmt.Sprintf(" ±%.0f%%", 100*halfRange/Median(samples))
}

func verdict(u Unit, ratio, goal float64) string {
	if goal == 0 {
		return ""
	}
	bound, met := "≤", ratio <= goal
	if u.isRate() {
		bound, met = "≥", ratio >= goal
	}
	if !met {
		return fmt.Sprintf(" (%s%s×, **missed**)", bound, digits(goal))
	}
	return fmt.Sprintf(" (%s%s×, met)", bound, digits(goal))
}
