package metrics

import (
	"testing"

	"winnow/sorting/simulate"
)

// BenchmarkMeasure times all metrics of a fresh sorting. Run it with -cpu 1 for CPU time.
func BenchmarkMeasure(b *testing.B) {
	drift := simulate.Drift{SlowUM: 15, StepUM: 5}
	for name, config := range map[string]simulate.SetConfig{
		"50 units":  {Units: 50, Spikes: 60_000, Seconds: 120, Window: 16},
		"700 units": {Units: 700, Spikes: 4_000_000, Seconds: 600, Window: 16, Channels: simulate.TwoColumns(384), Drift: drift},
	} {
		b.Run(name, func(b *testing.B) {
			set := simulate.Set(config)
			for b.Loop() {
				if _, err := NewSorting(set, nil).Measure(b.Context(), nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
