// Package bench times each family of kernels on a device, against the floor that the device's
// measured bandwidth and arithmetic rate set for its bytes and operations.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"winnow/compute"
)

// Options choose what to time.
type Options struct {
	// Scale is a share of the standard sizes, at most 1. 0 means 1/16 on the CPU, and on a GPU
	// as much as fits.
	Scale float64
	Only  string // text that a name must contain
}

// Limits are what a device was measured to do at best.
type Limits struct {
	BytesPerSecond float64 `json:"bytes_per_second"` // read plus written, in a copy
	FlopsPerSecond float64 `json:"flops_per_second"` // float32; a multiply-add is two
}

// Timing is the median time of one piece of work, after a run to warm up.
type Timing struct {
	Name         string  `json:"name"`
	Shape        string  `json:"shape"`
	Seconds      float64 `json:"seconds"`
	FloorSeconds float64 `json:"floor_seconds"` // for its bytes or its operations, whichever take longer
}

// Report is the outcome of Run.
type Report struct {
	Device  string   `json:"device"`
	Limits  Limits   `json:"limits"`
	Timings []Timing `json:"timings"`
}

// benchmark makes a workload. On the CPU each core gets an equal part of a kernel's, as it would
// in the sorter; a whole call spreads itself.
type benchmark struct {
	name    string
	prepare func(*rig) workload
	whole   bool
}

// workload is one part of a benchmark, ready to run. Its shape describes all the parts together.
type workload struct {
	shape        string
	bytes, flops int // the least that it needs
	run          func() error
}

var benchmarks = []benchmark{
	{name: "EM step", prepare: func(r *rig) workload { return emStep(r, false, 12) }},
	{name: "EM step, one cloud", prepare: func(r *rig) workload { return emStep(r, false, 0) }},
	{name: "EM step, diagonal", prepare: func(r *rig) workload { return emStep(r, true, 12) }},
	{name: "e-means", prepare: eMeans},
	{name: "point gather", prepare: gather},
	{name: "row statistics", prepare: rowStatistics},
	{name: "pursuit scoring pass", prepare: scoringPass},
	{name: "mixture fits", prepare: mixtureFits, whole: true},
	{name: "HDBSCAN", prepare: density, whole: true},
}

// Run measures the device's limits and then the benchmarks.
func Run(ctx context.Context, device compute.Device, options Options) (Report, error) {
	var chosen []benchmark
	var names []string
	for _, b := range benchmarks {
		if names = append(names, b.name); strings.Contains(strings.ToLower(b.name), strings.ToLower(options.Only)) {
			chosen = append(chosen, b)
		}
	}
	if len(chosen) == 0 {
		return Report{}, fmt.Errorf("no benchmark has %q in its name; they are: %s", options.Only, strings.Join(names, "; "))
	}
	if !(options.Scale >= 0 && options.Scale <= 1) {
		return Report{}, fmt.Errorf("the scale is %v, and must be between 0 and 1", options.Scale)
	}
	info, scale := device.Info(), 1.0/16
	if info.GPU {
		const largestBuffer, allBuffers = 500e6, 2e9 // bytes, at the standard sizes
		scale = min(1, float64(info.MaxBufferBytes)/largestBuffer, float64(info.MemoryBytes)/allBuffers)
	}
	scale = cmp.Or(options.Scale, scale)

	report := Report{Device: info.Name}
	for i, b := range append([]benchmark{{name: "copy", prepare: copying}, {name: "arithmetic", prepare: spinning}}, chosen...) {
		total, samples, err := b.measure(ctx, device, scale)
		if err != nil {
			return Report{}, fmt.Errorf("%s: %w", b.name, err)
		}
		switch limits := &report.Limits; i {
		case 0:
			limits.BytesPerSecond = float64(total.bytes) / samples[0]
		case 1:
			limits.FlopsPerSecond = float64(total.flops) / samples[0]
		default:
			floor := max(float64(total.bytes)/limits.BytesPerSecond, float64(total.flops)/limits.FlopsPerSecond)
			report.Timings = append(report.Timings, Timing{b.name, total.shape, samples[len(samples)/2], floor})
		}
	}
	return report, nil
}

// measure gives the whole workload and its times in seconds, ascending.
func (b benchmark) measure(ctx context.Context, device compute.Device, scale float64) (total workload, samples []float64, err error) {
	parts := make([]workload, device.Info().Streams)
	if b.whole || device.Info().GPU {
		parts = parts[:1]
	}
	rigs := make([]*rig, len(parts))
	for i := range parts {
		rigs[i] = newRig(ctx, device, scale, len(parts))
		defer rigs[i].close()
		parts[i] = b.prepare(rigs[i])
		if err := cmp.Or(rigs[i].arena.Err(), rigs[i].stream.Wait(), ctx.Err()); err != nil {
			return total, nil, err
		}
		total = workload{shape: parts[i].shape, bytes: total.bytes + parts[i].bytes, flops: total.flops + parts[i].flops}
	}

	// Short work is repeated within a submission, so that waiting for the device counts little.
	const warmUps, kept, sampleSeconds, mostRepeats = 2, 5, 0.02, 20
	repeats := 1
	for i := range warmUps + kept {
		start := time.Now()
		var group errgroup.Group
		for part, work := range parts {
			group.Go(func() (err error) {
				for range repeats {
					err = cmp.Or(err, ctx.Err(), work.run())
				}
				return cmp.Or(err, rigs[part].stream.Wait())
			})
		}
		if err := group.Wait(); err != nil {
			return total, nil, err
		}
		seconds := max(time.Since(start).Seconds(), 1e-6) / float64(repeats)
		if i < warmUps {
			repeats = min(int(sampleSeconds/seconds)+1, mostRepeats)
		} else {
			samples = append(samples, seconds)
		}
	}
	slices.Sort(samples)
	return total, samples, nil
}

// WriteTable writes the report for a person to read.
func (r Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s: %.0f GB/s, %.0f GFLOP/s\n\n", r.Device, r.Limits.BytesPerSecond/1e9, r.Limits.FlopsPerSecond/1e9)
	fmt.Fprintf(table, "work\t%8s\t%8s\t%7s\tshape\n", "ms", "floor ms", "x floor")
	for _, t := range r.Timings {
		fmt.Fprintf(table, "%s\t%8.3f\t%8.3f\t%7.1f\t%s\n", t.Name, 1e3*t.Seconds, 1e3*t.FloorSeconds, t.Seconds/t.FloorSeconds, t.Shape)
	}
	return table.Flush()
}
