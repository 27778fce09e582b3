package mixture

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"winnow/compute"
	"winnow/compute/computetest"
)

// blobs draws clusters of the given sizes in random order: unit noise about centres that lie some
// `apart` from each other, stretched by a tenth of the centre as amplitude stretches spikes.
func blobs(random *rand.Rand, dims int, apart float64, sizes ...int) Problem {
	p := Problem{Components: len(sizes)}
	centres := make([]float64, len(sizes)*dims)
	for i := range centres {
		centres[i] = random.NormFloat64() * apart / math.Sqrt(2*float64(dims))
	}
	for c, size := range sizes {
		p.Labels = append(p.Labels, slices.Repeat([]int32{int32(c)}, size)...)
	}
	random.Shuffle(len(p.Labels), reflect.Swapper(p.Labels))
	for _, c := range p.Labels {
		scale := 1 + 0.1*random.NormFloat64()
		for _, centre := range centres[int(c)*dims:][:dims] {
			p.Points = append(p.Points, float32(scale*centre+random.NormFloat64()))
		}
	}
	return p
}

func even(n, k int) []int {
	sizes := make([]int, k)
	for i := range n {
		sizes[i%k]++
	}
	return sizes
}

func mustFit(t testing.TB, device compute.Device, options Options, problems ...Problem) []Result {
	t.Helper()
	results, err := Fit(t.Context(), device, problems, options)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestAgainstReference(t *testing.T) {
	for _, c := range []struct {
		n, k, dims, diagonal, full int
		outliers, offset           float32
		masked, constrained        bool
	}{
		{n: 1, k: 1, dims: 1, full: 1},
		{n: 3, k: 5, dims: 2, full: 1},
		{n: 63, k: 2, dims: 3, diagonal: 2},
		{n: 65, k: 3, dims: 5, full: 2, outliers: 0.01},
		{n: 1025, k: 7, dims: 9, diagonal: 1, full: 2, outliers: 0.05},
		{n: 4300, k: 3, dims: 16, full: 1, offset: 1000},
		{n: 700, k: 64, dims: 4, full: 1},
		{n: 500, k: 31, dims: 7, full: 2, outliers: 0.01, constrained: true},
		{n: 300, k: 3, dims: 33, full: 2, constrained: true},
		{n: 333, k: 4, dims: 13, diagonal: 2, masked: true, outliers: 0.01},
		{n: 1100, k: 3, dims: 18, diagonal: 1, full: 1, masked: true},
		{n: 150, k: 2, dims: MaxDims - 1, full: 1, masked: true},
		{n: 150, k: 2, dims: MaxDims, diagonal: 1},
	} {
		random := rand.New(rand.NewPCG(1, uint64(c.n)))
		p := blobs(random, c.dims, 5, even(c.n, c.k)...)
		for i := range p.Points {
			p.Points[i] += c.offset
			if c.masked {
				p.Mask = append(p.Mask, min(max(4*random.Float32()-1, 0), 1))
			}
		}
		for i, label := range p.Labels {
			if c.constrained {
				p.Allowed = append(p.Allowed, 1<<label|random.Uint32()*uint32(i%2)&^(1<<1))
			}
			if i%29 == 28 {
				p.Labels[i], p.Points[i*c.dims] = -1, p.Points[i*c.dims]+100*c.outliers*float32(i%17)
			}
		}
		options := Options{
			Dims: c.dims, DiagonalSteps: c.diagonal, FullSteps: c.full,
			PriorPoints: 3, Outliers: c.outliers, Responsibilities: true,
		}
		want := fitReference(p, options)
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			computetest.Each(t, func(t *testing.T, device compute.Device) {
				compare(t, mustFit(t, device, options, p)[0], want)
			})
		})
	}
}

func compare(t *testing.T, got Result, want *reference) {
	near := func(what string, index int, got float32, want float64) {
		t.Helper()
		if !(math.Abs(float64(got)-want) <= 2e-3+3e-4*math.Abs(want)) {
			t.Fatalf("%s %d = %v, want %v", what, index, got, want)
		}
	}
	k, d := len(want.weights), want.options.Dims
	near("outlier weight", 0, got.OutlierWeight, want.background)
	for c, component := range got.Components {
		near("weight", c, component.Weight, want.weights[c])
		for i, value := range component.Mean {
			near("mean", c, value, want.means[c][i])
		}
		for i, value := range component.Covariance {
			near("covariance", c, value, want.covariances[c].At(i/d, i%d))
		}
	}
	confusion := make([]float64, k*k)
	for i, shares := range want.shares {
		near("log-likelihood", i, got.LogLikelihood[i], want.logLikelihood[i])
		for c, share := range shares[:k] {
			near("responsibility", i, got.Responsibilities[i*k+c], share)
		}
		label, nearest := int(got.Labels[i]), int(got.Labels[i])
		if label == Outlier {
			label, nearest = k, want.likeliest[i]
		} else {
			floats.Add(confusion[label*k:][:k], shares[:k])
		}
		near("share of the label of", i, float32(shares[label]), slices.Max(shares))
		near("distance", i, got.Distance[i], want.distances[i][nearest])
	}
	for i, sum := range got.Confusion {
		near("confusion", i, float32(sum), confusion[i])
	}
	near("total", 0, float32(got.Total), floats.Sum(want.logLikelihood))
}

// recovered counts the clusters that have most of their points in components where they make up 90%.
func recovered(truth []int32, clusters int, r Result) (found int) {
	table := make([][MaxComponents]int, clusters)
	sizes := make([]int, clusters)
	for i, c := range truth {
		if sizes[c]++; r.Labels[i] != Outlier {
			table[c][r.Labels[i]]++
		}
	}
	for c, row := range table {
		pure := 0
		for j, component := range r.Components {
			if 10*row[j] >= 9*component.Count {
				pure += row[j]
			}
		}
		if 10*pure >= 8*sizes[c] {
			found++
		}
	}
	return found
}

var sorting = Options{Dims: 12, DiagonalSteps: 3, FullSteps: 3, Outliers: 0.01}

func TestFindsRareClusters(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	var problems []Problem
	var truths [][]int32
	for range 10 {
		p := blobs(random, sorting.Dims, 20, 3000, 1500, 400, 30, 20, 15)
		truths = append(truths, p.Labels)
		problems = append(problems, Problem{Points: p.Points, Components: 10})
	}
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		found := 0
		for i, r := range mustFit(t, device, sorting, problems...) {
			found += recovered(truths[i], 6, r)
		}
		if found < 59 {
			t.Errorf("found %d of 60 clusters", found)
		}
	})
}

// limited is a device that tells other limits.
type limited struct {
	compute.Device
	change func(*compute.Info)
}

func (l limited) Info() compute.Info {
	info := l.Device.Info()
	l.change(&info)
	return info
}

func TestResultsDependOnTheProblemAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	var problems []Problem
	for i, n := range []int{40, 0, 5000, 700, 64, 1, 300, 1300, 129} {
		p := blobs(random, 6, 9, even(n, 2+i%4)...)
		if i%3 != 1 {
			p.Labels = nil
		}
		if i%4 == 0 {
			p.Mask = slices.Repeat([]float32{1, 0.5, 1}, 2*n)
		}
		problems = append(problems, p)
	}
	options := Options{Dims: 6, Seed: 7, DiagonalSteps: 1, FullSteps: 1, Outliers: 0.02, Responsibilities: true}
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		var want []Result
		for _, p := range problems {
			want = append(want, mustFit(t, limited{device, func(i *compute.Info) { i.Streams = 1 }}, options, p)...)
		}
		for name, other := range map[string]compute.Device{
			"five streams":  limited{device, func(i *compute.Info) { i.Streams = 5 }},
			"small buffers": limited{device, func(i *compute.Info) { i.MaxBufferBytes = 170_000 }},
			"little memory": limited{device, func(i *compute.Info) { i.MemoryBytes = 700_000 }},
			"memory taken":  compute.WithFaults(device, compute.Faults{MemoryBytes: 620_000}),
		} {
			if !reflect.DeepEqual(mustFit(t, other, options, problems...), want) {
				t.Errorf("results change with %s", name)
			}
		}
	})
}

func TestStartReproducesAFit(t *testing.T) {
	p := blobs(rand.New(rand.NewPCG(4, 0)), 7, 8, 300, 0, 200, 50)
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		first := mustFit(t, device, Options{Dims: 7, FullSteps: 2, Outliers: 0.01}, p)[0]
		again := mustFit(t, device, Options{Dims: 7, Outliers: 0.01}, Problem{Points: p.Points, Components: 4, Start: first.Components})[0]
		if !slices.Equal(again.Labels, first.Labels) || math.Abs(again.Total-first.Total) > 0.01 || again.Components[1].Weight != 0 {
			t.Errorf("scored %v, fitted %v", again.Total, first.Total)
		}
	})
}

func TestAnyPointsGiveAProperMixture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dims, n := rapid.IntRange(1, 9).Draw(t, "dims"), rapid.IntRange(1, 150).Draw(t, "n")
		value := rapid.OneOf(rapid.Just[float32](0), rapid.Float32Range(-3, 3), rapid.Float32Range(-MaxValue, MaxValue))
		distinct := rapid.SliceOfN(rapid.SliceOfN(value, dims, dims), 1, 20).Draw(t, "points")
		p := Problem{Components: rapid.IntRange(1, 8).Draw(t, "k")}
		for i := range n {
			p.Points = append(p.Points, distinct[i%len(distinct)]...)
		}
		options := Options{Dims: dims, FullSteps: 2, Outliers: rapid.SampledFrom([]float32{0, 0.01}).Draw(t, "outliers")}
		results, err := Fit(t.Context(), compute.CPU(), []Problem{p}, options)
		if err != nil {
			t.Fatal(err)
		}
		sum := float64(results[0].OutlierWeight)
		for _, component := range results[0].Components {
			sum += float64(component.Weight)
		}
		if !(math.Abs(sum-1) < 1e-4 && math.Abs(results[0].Total) < 1e18) {
			t.Fatalf("weights add up to %v, log-likelihood %v", sum, results[0].Total)
		}
	})
}

func TestRefusals(t *testing.T) {
	points := []float32{0, 1, 2, 3}
	for message, p := range map[string]Problem{
		"do not make points":    {Points: points[:3], Components: 1},
		"65 components":         {Points: points, Components: 65},
		"not a number":          {Points: []float32{0, 1, float32(math.NaN()), 3}, Components: 1},
		"within":                {Points: []float32{0, 1e20}, Components: 1},
		"mask value":            {Points: points, Components: 1, Mask: points},
		"1 labels for 2":        {Points: points, Components: 1, Labels: []int32{0}},
		"has label 2":           {Points: points, Components: 2, Labels: []int32{0, 2}},
		"no point has a label":  {Points: points, Components: 2, Labels: []int32{-1, -1}},
		"allowed no component":  {Points: points, Components: 2, Allowed: []uint32{1, 4 | AllowOutlier}},
		"not positive definite": {Points: points, Components: 1, Start: []Component{{Weight: 1, Mean: points[:2], Covariance: points}}},
	} {
		if _, err := Fit(t.Context(), compute.CPU(), []Problem{p}, Options{Dims: 2}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	problems := []Problem{{Points: points, Components: 2}}
	if _, err := Fit(cancelled, compute.CPU(), problems, Options{Dims: 2}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	for want, faults := range map[error]compute.Faults{compute.ErrOutOfMemory: {MemoryBytes: 100}, compute.ErrDeviceLost: {LostAfter: 5}} {
		if _, err := Fit(t.Context(), compute.WithFaults(compute.CPU(), faults), problems, Options{Dims: 2}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func BenchmarkCuration(b *testing.B) {
	for _, c := range []struct {
		n, k, dims int
		masked     bool
	}{{20_000, 6, 16, false}, {100_000, 12, 32, false}, {20_000, 6, 96, true}, {100_000, 12, 96, true}} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			p := blobs(rand.New(rand.NewPCG(5, 0)), c.dims, 10, even(c.n, c.k)...)
			if c.masked {
				p.Mask = slices.Repeat([]float32{1, 1, 1, 0.5}, len(p.Points)/4)
			}
			for b.Loop() {
				mustFit(b, compute.CPU(), Options{Dims: c.dims, FullSteps: 4, Outliers: 0.01, Responsibilities: true}, p)
			}
		})
	}
}
