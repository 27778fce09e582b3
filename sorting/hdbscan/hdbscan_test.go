package hdbscan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"winnow/compute"
	"winnow/compute/computetest"
)

// blobs deals n points in turn to clusters of unit noise whose centres lie some `apart` from each other.
func blobs(n, dims, clusters int, apart float64) (points []float32) {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	centres := make([]float64, clusters*dims)
	for i := range centres {
		centres[i] = random.NormFloat64() * apart / math.Sqrt(2*float64(dims))
	}
	for i := range n * dims {
		points = append(points, float32(centres[i%len(centres)]+random.NormFloat64()))
	}
	return points
}

// primWeights are the sorted weights of the minimum spanning tree, by brute force in float64.
func primWeights(points []float32, dims, minSamples int) (weights []float64) {
	n := len(points) / dims
	squares, cores := make([][]float64, n), make([]float64, n)
	for i := range n {
		squares[i] = make([]float64, n)
		for j := range n {
			for f := range dims {
				gap := float64(points[i*dims+f]) - float64(points[j*dims+f])
				squares[i][j] += gap * gap
			}
		}
		cores[i] = slices.Sorted(slices.Values(squares[i]))[minSamples-1]
	}
	nearest, joined := slices.Repeat([]float64{math.Inf(1)}, n), make([]bool, n)
	for last := 0; len(weights) < n-1; {
		joined[last], nearest[last] = true, math.Inf(1)
		for j := range n {
			if !joined[j] {
				nearest[j] = min(nearest[j], max(squares[last][j], cores[last], cores[j]))
			}
		}
		last = slices.Index(nearest, slices.Min(nearest))
		weights = append(weights, nearest[last])
	}
	return slices.Sorted(slices.Values(weights))
}

func checkTree(ctx context.Context, device compute.Device, points []float32, dims, minSamples int) error {
	s, err := newSearcher(ctx, device, points, dims, len(points)/dims, max(minSamples-1, leastNeighbours))
	if err != nil {
		return err
	}
	defer s.close()
	edges, err := spanningTree(ctx, s, minSamples)
	if err != nil {
		return err
	}
	var got []float64
	for _, e := range edges {
		got = append(got, float64(e.weight))
	}
	slices.Sort(got)
	for i, want := range primWeights(points, dims, minSamples) {
		if !(math.Abs(got[i]-want) <= 1e-5*want) {
			return fmt.Errorf("edge %d weighs %v, want %v", i, got[i], want)
		}
	}
	return nil
}

func TestTreeIsMinimal(t *testing.T) {
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		for _, c := range []struct{ n, dims, clusters, minSamples int }{
			{2, 1, 1, 2}, {7, 3, 2, 7}, {65, 2, 3, 1}, {700, 5, 9, 5}, {641, 16, 4, 32}, {200, 119, 2, 10},
		} {
			if err := checkTree(t.Context(), device, blobs(c.n, c.dims, c.clusters, 14), c.dims, c.minSamples); err != nil {
				t.Error(c, err)
			}
		}
	})
}

func TestTreeIsMinimalAmongTies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, dims, side := rapid.IntRange(2, 200).Draw(t, "n"), rapid.IntRange(1, 3).Draw(t, "dims"), rapid.IntRange(1, 12).Draw(t, "side")
		random, points := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), make([]float32, n*dims)
		for i := range points {
			points[i] = float32(random.IntN(side) * random.IntN(side))
		}
		if err := checkTree(t.Context(), compute.CPU(), points, dims, rapid.IntRange(1, min(n, 12)).Draw(t, "minSamples")); err != nil {
			t.Fatal(err)
		}
	})
}

func TestHierarchy(t *testing.T) {
	// Two triples close together, a far triple, and a stray point.
	line := []float32{0, 1, 2, 3.5, 4.5, 5.5, 30, 31, 32, 100}
	for _, c := range []struct {
		options Options
		want    [][]int // the points of each cluster, in any order
	}{
		{Options{MinClusterSize: 3}, [][]int{{0, 1, 2, 3, 4, 5}, {6, 7, 8}}},
		{Options{MinClusterSize: 4}, [][]int{}},
	} {
		c.options.Dims, c.options.MinSamples = 1, 1
		result, err := Cluster(t.Context(), compute.CPU(), line, c.options)
		if err != nil {
			t.Fatal(err)
		}
		got := make([][]int, result.Clusters)
		for point, label := range result.Labels {
			if label != Noise {
				got[label] = append(got[label], point)
			}
		}
		if slices.SortFunc(got, slices.Compare); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.options, got, c.want)
		}
	}
}

func TestRingsFromASample(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var points []float32
	var want []int32
	for range 3000 {
		ring := int32(random.IntN(3) / 2) // the outer one is the larger
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		radius := 20 - 12*float64(ring) + 0.5*random.NormFloat64()
		points, want = append(points, float32(radius*cos), float32(radius*sin)), append(want, ring)
	}
	points, want = append(points, 90, 90), append(want, Noise)
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		result, err := Cluster(t.Context(), device, points, Options{Dims: 2, MinClusterSize: 300, MaxPoints: 900})
		if err != nil || result.Clusters != 2 || !slices.Equal(result.Labels, want) {
			t.Errorf("%d clusters, %v", result.Clusters, err)
		}
	})
}

func TestAwkwardInput(t *testing.T) {
	options := Options{Dims: 2, MinClusterSize: 5}
	for _, points := range [][]float32{nil, {1, 2}, make([]float32, 600)} {
		result, err := Cluster(t.Context(), compute.CPU(), points, options)
		if err != nil || result.Clusters != 0 || len(result.Labels) != len(points)/2 {
			t.Errorf("%d equal values: %d clusters, %v", len(points), result.Clusters, err)
		}
	}
	for _, points := range [][]float32{{1, 2, 3}, append(blobs(50, 2, 1, 0), 0, float32(math.Inf(1)))} {
		if _, err := Cluster(t.Context(), compute.CPU(), points, options); err == nil {
			t.Errorf("%d bad values were taken", len(points))
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Cluster(cancelled, compute.CPU(), blobs(50, 2, 1, 0), options); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func BenchmarkCluster(b *testing.B) {
	for _, c := range []struct {
		n, dims, clusters int
		apart             float64
	}{{20_000, 8, 2, 8}, {20_000, 16, 1, 0}, {20_000, 16, 2, 8}, {20_000, 16, 8, 15}, {100_000, 8, 2, 8}} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			points := blobs(c.n, c.dims, c.clusters, c.apart)
			for b.Loop() {
				if _, err := Cluster(b.Context(), compute.CPU(), points, Options{Dims: c.dims, MinClusterSize: c.n / 100}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
