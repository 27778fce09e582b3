package session_test

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"winnow/session"
	"winnow/sorting/simulate"
)

var largeDir = flag.String("large", "", "where to keep the benchmarks' 3 GB session between runs")

// largeSession has 1,000 units and 20 million spikes on 384 channels.
func largeSession(b *testing.B) string {
	dir := cmp.Or(*largeDir, filepath.Join(b.TempDir(), "large.winnow"))
	if !session.Is(dir) {
		must(b, session.Create(dir, session.Plan{}))
	}
	must(b, session.Build(b.Context(), dir, session.Job{}, func(d *session.Draft) error {
		return simulate.NewSorting(simulate.SetConfig{
			Seed: 1, Channels: simulate.TwoColumns(384), Units: 1000, Spikes: 20e6, Seconds: 3600, Window: 16,
		}).Emit(d.Append)
	}))
	return dir
}

func BenchmarkLargeSession(b *testing.B) {
	dir := largeSession(b)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			must(b, open(b, dir).Close())
		}
	})
	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			s := open(b, dir)
			must(b, s.Verify(b.Context()))
			must(b, s.Close())
		}
	})
	// Each edit is the first after opening, with nothing cached, on another unit of about 20,000 spikes.
	for name, text := range map[string]string{"label": "label %[1]d good", "merge": "merge %d %d", "split": "split %[1]d"} {
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				s := open(b, dir)
				units, err := s.Snapshot().Select("18000 < n_spikes < 22000", "")
				must(b, err)
				id := units[len(times)%len(units)].ID
				partner := s.Snapshot().Sorting.Neighbours(id)[0]
				started := time.Now()
				do(b, s, fmt.Sprintf(text, id, partner))
				times = append(times, time.Since(started))
				do(b, s, "undo")
				must(b, s.Close())
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "ns/op")
			b.ReportMetric(float64(times[len(times)-1]), "slowest-ns")
		})
	}
	snapshot := open(b, dir).Snapshot()
	b.Run("select", func(b *testing.B) {
		for b.Loop() {
			_, err := snapshot.Select("snr > 3 and not noise", "label,-snr")
			must(b, err)
		}
	})
	b.Run("between", func(b *testing.B) {
		for first := int64(0); b.Loop(); first = (first + 1234567) % 100e6 {
			snapshot.Between(first, first+6000)
		}
	})
	b.Run("assignment", func(b *testing.B) {
		for b.Loop() {
			snapshot.Assignment()
		}
	})
}

// BenchmarkFinish is the session's part in sorting ten minutes of Neuropixels, were none of it overlapped.
func BenchmarkFinish(b *testing.B) {
	set := simulate.Set(simulate.SetConfig{Seed: 1, Channels: simulate.TwoColumns(384), Units: 500, Spikes: 3e6, Seconds: 600, Window: 16})
	for b.Loop() {
		s, err := session.FromSet(b.Context(), b.TempDir(), set)
		must(b, err)
		must(b, s.Close())
	}
}
