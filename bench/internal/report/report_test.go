package report

import (
	"strings"
	"testing"
)

func TestGoalsBoundTimesFromAboveAndRatesFromBelow(t *testing.T) {
	var out strings.Builder
	table := Table{&out}
	table.Add(Row{"call", Seconds, []Side{
		{Name: "ours", Samples: []float64{90e-6, 40e-6, 50e-6}, Memory: 12 << 20},
		{Name: "slow", Samples: []float64{0.001, 0.003}, Goal: 0.5},
		{Name: "floor", Samples: []float64{20e-6}, Goal: 2},
	}})
	table.Add(Row{"items", PerSecond, []Side{
		{Name: "ours", Samples: []float64{1234567}},
		{Name: "peer", Samples: []float64{999e3}, Goal: 2},
		{Name: "unmeasured", Goal: 2},
	}})
	const want = `| call | ours | 50 µs ±25% (12 MiB) |  |
|  | slow | 2 ms ±25% | 0.025× (≤0.5×, met) |
|  | floor | 20 µs | 2.5× (≤2×, **missed**) |
| items | ours | 1.23M/s |  |
|  | peer | 999k/s | 1.24× (≥2×, **missed**) |
|  | unmeasured | NaN/s | NaN× (≥2×, **missed**) |
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}
