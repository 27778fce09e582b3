package phy

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy/npy"
	"winnow/sorting/simulate"
)

// BenchmarkExport is ten minutes of Neuropixels.
func BenchmarkExport(b *testing.B) {
	s := simulated(b, simulate.SetConfig{Channels: simulate.TwoColumns(384), Units: 800, Spikes: 4e6, Seconds: 600, Window: 16})
	for b.Loop() {
		dir := filepath.Join(b.TempDir(), "phy")
		view, err := session.View(s.Dir())
		check(b, err)
		check(b, errors.Join(Export(b.Context(), view, dir, ExportOptions{}), view.Close()))
		b.StopTimer()
		check(b, os.RemoveAll(dir))
		b.StartTimer()
	}
}

// BenchmarkFirstTable is the time until the units of a folder of 1,000 units and 20 million spikes can be shown.
func BenchmarkFirstTable(b *testing.B) {
	const repeats, seconds = 100, 36
	dir := exported(b, simulated(b, simulate.SetConfig{Channels: simulate.TwoColumns(384), Units: 1000, Spikes: 20e6 / repeats, Seconds: seconds}))
	for _, name := range []string{manifestFile, featuresFile, spikePositionsFile} {
		check(b, os.Remove(filepath.Join(dir, name)))
	}
	times, _ := array[int64](b, dir, timesFile)
	clusters, _ := array[int32](b, dir, clustersFile)
	amplitudes, _ := array[float64](b, dir, amplitudesFile)
	times, n := slices.Repeat(times, repeats), repeats*len(times)
	for i := range times {
		times[i] += int64(i/len(clusters)) * seconds * 30000
	}
	ids := npy.Encode(slices.Repeat(clusters, repeats), n)
	writeFiles(b, dir, map[string][]byte{
		timesFile: npy.Encode(times, n), clustersFile: ids, spikeTemplatesFile: ids, amplitudesFile: npy.Encode(slices.Repeat(amplitudes, repeats), n),
	})
	for b.Loop() {
		to := filepath.Join(b.TempDir(), "a.winnow")
		plan, err := Plan(dir, "", recording.Options{})
		check(b, errors.Join(err, session.Create(to, plan)))
		ctx, stop := context.WithCancel(b.Context())
		_ = Import(ctx, to, session.Job{Preview: true, Notice: func(string) { stop() }}) // the first notice follows the table
		stop()
		s, err := session.View(to)
		check(b, err)
		if units := len(s.Snapshot().Units()); units != 1000 {
			b.Fatalf("%d units", units)
		}
		check(b, s.Close())
	}
}
