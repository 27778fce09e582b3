//go:build unix

package recording

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"syscall"
	"testing"
)

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

// BenchmarkRead makes a pass over 8 s of 384 channels in the page cache, on all cores.
func BenchmarkRead(b *testing.B) {
	s := noise(1, 8*30000, 384)
	for _, name := range slices.Sorted(maps.Keys(writers)) {
		b.Run(name, func(b *testing.B) {
			path := writers[name](b, b.TempDir(), s, 30000, 64)
			b.SetBytes(int64(len(s.bytes())))
			start := cpuSeconds(b)
			for b.Loop() {
				rec, err := Open([]string{path}, Options{Trust: true})
				if err == nil {
					err = errors.Join(sweep(rec, int64(s.frames()), 2*s.columns, 7500, runtime.GOMAXPROCS(0)), rec.Close())
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*len(s.bytes()))/1e6/(cpuSeconds(b)-start), "MB/core-s")
		})
	}
}

// BenchmarkOpenBare includes the checks of the channel count and type.
func BenchmarkOpenBare(b *testing.B) {
	path := put(b, b.TempDir()+"/a.bin", noise(1, 30000, 385).bytes())
	start := cpuSeconds(b)
	for b.Loop() {
		mustOpen(b, Options{Rate: 30000, Channels: 385}, path)
	}
	b.ReportMetric(1e3*(cpuSeconds(b)-start)/float64(b.N), "core-ms")
}
