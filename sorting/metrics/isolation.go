package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"winnow/compute/simd"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/numeric"
)

const (
	isolationSites      = 8
	isolationComponents = 5
	isolationSpikes     = 1200 // foreign ones, shared equally between the rivals
	poolSpikes          = 640  // among which nearest neighbours are sought
	querySpikes         = 64   // of the unit, and as many of its rivals
	nearest             = 4    // five neighbours, the spike itself being one
)

// cloud is a unit's sampled spikes and its rivals' on the same features.
type cloud struct {
	dims    int
	own     []float32 // rows × dims
	quota   int       // how many of them are a sample as dense as the rivals'
	foreign []float32
	rivals  []int // rows of each rival in foreign
}

// cloud takes the leading components on the sites nearest the unit's main site.
func (s *Sorting) cloud(id int32, rivals []int32) *cloud {
	space, m := s.Set.Space, s.Model(id)
	sites := min(isolationSites, space.Window)
	first := min(max(space.WindowAround(s.Site(id), sites), m.First), m.First+space.Window-sites)
	var live []int
	for i, mean := range m.Mean()[(first-m.First)*components:][:sites*components] {
		if mean != 0 && i%components < isolationComponents {
			live = append(live, i)
		}
	}
	quota := min(max(isolationSpikes/len(rivals), 16), modelSpikes)
	c := &cloud{dims: len(live), quota: min(quota, len(s.Spikes(id))), foreign: make([]float32, 0, quota*len(rivals)*len(live))}
	buffer := make([]float32, modelSpikes*sites*components)
	add := func(rows []float32, unit int32, n int) []float32 {
		e := s.excerpt(unit)
		sample := numeric.Spread(e.all, n)
		s.Model(unit).readRows(e.set, buffer, sample, first, sites)
		at := len(rows)
		rows = slices.Grow(rows, len(sample)*len(live))[:at+len(sample)*len(live)]
		for i := range sample {
			from, to := buffer[i*sites*components:], rows[at+i*len(live):][:len(live)]
			for j, feature := range live {
				to[j] = from[feature]
			}
		}
		return rows
	}
	c.own = add(nil, id, modelSpikes)
	for _, rival := range rivals {
		c.foreign = add(c.foreign, rival, quota)
		c.rivals = append(c.rivals, min(quota, len(s.Spikes(rival))))
	}
	return c
}

// measure sets the isolation metrics. It moves the cloud to the unit's mean.
func (c *cloud) measure(v *Values) {
	if c.dims == 0 {
		return
	}
	centre := linear.Mean(c.own, c.dims)
	linear.Subtract(c.own, centre)
	linear.Subtract(c.foreign, centre)
	scatter := linear.Scatter(c.own, c.dims)
	c.mahalanobis(v, scatter)
	v[DPrime] = c.dPrime(scatter)
	v[NNHitRate], v[NNMissRate] = c.neighbourRates()
	v[Silhouette] = c.silhouette()
}

func (c *cloud) mahalanobis(v *Values, scatter []float32) {
	own, n := len(c.own)/c.dims, min(c.quota, len(c.foreign)/c.dims)
	if own <= c.dims || n < 2 {
		return
	}
	whitener := linear.Whitener(scatter, c.dims, 0)
	if whitener == nil {
		return
	}
	freedom := float64(c.dims)
	negligible := freedom + 15*math.Sqrt(2*freedom)
	distances, sum := make([]float64, 0, len(c.foreign)/c.dims), 0.0
	for row := range slices.Chunk(linear.Project(c.foreign, whitener), c.dims) {
		squared := float64(simd.Dot(row, row)) * float64(own-1)
		if distances = append(distances, squared); squared < negligible {
			sum += mathext.GammaIncRegComp(freedom/2, squared/2)
		}
	}
	v[IsolationDistance], v[LRatio] = ranked(distances, n-1), sum/float64(c.quota)
}

func (c *cloud) dPrime(ownScatter []float32) float64 {
	own, foreign := len(c.own)/c.dims, len(c.foreign)/c.dims
	if c.quota+foreign <= c.dims+2 {
		return math.NaN()
	}
	difference, pooled := linear.Mean(c.foreign, c.dims), linear.Scatter(c.foreign, c.dims)
	for i, value := range difference {
		simd.AddScaled(pooled[i*c.dims:][:c.dims], difference, -value*float32(foreign))
	}
	simd.AddScaled(pooled, ownScatter, float32(c.quota)/float32(own))
	axis := linear.Solve(linear.Whitener(pooled, c.dims, 0), difference)
	moments := func(rows []float32) (mean, variance float64) {
		values := make([]float64, 0, len(rows)/c.dims)
		for row := range slices.Chunk(rows, c.dims) {
			values = append(values, float64(simd.Dot(axis, row)))
		}
		return stat.PopMeanVariance(values, nil)
	}
	ownMean, ownVariance := moments(c.own)
	foreignMean, foreignVariance := moments(c.foreign)
	return math.Abs(ownMean-foreignMean) / math.Sqrt((ownVariance+foreignVariance)/2)
}

func (c *cloud) thinnedRows(rows []float32, n int) []float32 {
	return slices.Concat(numeric.Spread(slices.Collect(slices.Chunk(rows, c.dims)), n)...)
}

func (c *cloud) neighbourRates() (hit, miss float64) {
	foreign := len(c.foreign) / c.dims
	share := min(poolSpikes/float64(c.quota+foreign), 1)
	own := int(share * float64(c.quota))
	pool := slices.Concat(c.thinnedRows(c.own, own), c.thinnedRows(c.foreign, int(share*float64(foreign))))
	size := len(pool) / c.dims
	if own == 0 || own == size || size <= nearest {
		return math.NaN(), math.NaN()
	}
	columns, stride := linear.Transpose(pool, c.dims)
	halfNorms := make([]float32, size)
	for i := range halfNorms {
		halfNorms[i] = simd.Dot(pool[i*c.dims:][:c.dims], pool[i*c.dims:][:c.dims]) / 2
	}
	products := make([]float32, querySpikes*stride)
	rate := func(rows []float32) float64 {
		queries := c.thinnedRows(rows, querySpikes)
		n, found := len(queries)/c.dims, 0
		simd.Gemm(n, stride, c.dims, queries, c.dims, columns, stride, products, stride)
		for i := range n {
			closeness := products[i*stride:][:size]
			simd.AddScaled(closeness, halfNorms, -1)
			closest := largest(closeness)
			for _, j := range closest[1:] {
				if j < own {
					found++
				}
			}
		}
		return float64(found) / float64(n*nearest)
	}
	return rate(pool[:own*c.dims]), rate(pool[own*c.dims:])
}

// largest gives the positions of the greatest values, from the top down.
func largest(values []float32) (at [nearest + 1]int) {
	var top [nearest + 1]float32
	for k := range top {
		top[k] = -math.MaxFloat32
	}
	floor := top[nearest]
	for i, value := range values {
		if value <= floor {
			continue
		}
		k := nearest
		for ; k > 0 && value > top[k-1]; k-- {
			top[k], at[k] = top[k-1], at[k-1]
		}
		top[k], at[k] = value, i
		floor = top[nearest]
	}
	return at
}

// silhouette takes as the closest rival the one whose centroid is nearest to the unit's spikes on average.
func (c *cloud) silhouette() float64 {
	var centroids [][]float32
	rest := c.foreign
	for _, rows := range c.rivals {
		centroids, rest = append(centroids, linear.Mean(rest[:rows*c.dims], c.dims)), rest[rows*c.dims:]
	}
	products := linear.Project(c.own, centroids)
	var toOwn []float64
	for row := range slices.Chunk(c.own, c.dims) {
		toOwn = append(toOwn, linear.Norm(row))
	}
	toOther, closest, score := make([]float64, len(toOwn)), math.Inf(1), math.NaN()
	for j, centroid := range centroids {
		squared := square(linear.Norm(centroid))
		for i, a := range toOwn {
			toOther[i] = math.Sqrt(max(a*a+squared-2*float64(products[i*len(centroids)+j]), 0))
		}
		if sum := floats.Sum(toOther); sum < closest {
			closest, score = sum, 0
			for i, a := range toOwn {
				score += (toOther[i] - a) / max(a, toOther[i]) / float64(len(toOwn))
			}
		}
	}
	return score
}
