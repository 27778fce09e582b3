package metrics

import (
	"math"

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
	nearest             = 5
)

// cloud is a unit's sampled spikes and its rivals' on the same features. Those that do not count
// are 0 in every row, which keeps the rows at a length that is quick to multiply.
type cloud struct {
	linear.Scratch
	dims    int
	unused  []int
	own     []float32 // rows × dims
	quota   int       // how many of them are a sample as dense as the rivals'
	foreign []float32
	rivals  []int // rows of each rival in foreign
}

// isolate sets a unit's isolation metrics.
func (s *Sorting) isolate(u *Unit, rivals []int32) {
	values := u.Values[IsolationDistance : Silhouette+1]
	for i := range values {
		values[i] = math.NaN()
	}
	if s.HasFeatures() && len(rivals) > 0 {
		s.cloud(u.ID, rivals).measure(&u.Values)
		undefineInfinite(values)
	}
}

// cloud takes the leading components on the sites nearest the unit's main site. A spike is 0 outside its window.
func (s *Sorting) cloud(id int32, rivals []int32) *cloud {
	space := s.Set.Space
	sample, window := s.sample(id)
	sites := min(isolationSites, space.Window)
	first := min(max(space.WindowAround(s.Site(id), sites), window), window+space.Window-sites)
	quota := min(max(isolationSpikes/len(rivals), 16), modelSpikes)
	c := &cloud{dims: sites * components, quota: min(quota, len(sample))}
	foreign := make([]int32, 0, quota*len(rivals))
	for _, rival := range rivals {
		theirs, _ := s.sample(rival)
		foreign, c.rivals = append(foreign, numeric.Spread(theirs, quota)...), append(c.rivals, min(quota, len(theirs)))
	}
	read := func(indices []int32) []float32 {
		rows := c.Take(len(indices) * c.dims)
		clear(rows)
		prefetch(s.Set, indices)
		for i, index := range indices {
			readObserved(s.Set, rows[i*c.dims:][:c.dims], index, first)
		}
		return rows
	}
	c.own, c.foreign = read(sample), read(foreign)
	for feature, mean := range linear.Mean(c.own, c.dims) {
		if mean != 0 && feature%components < isolationComponents {
			continue
		}
		c.unused = append(c.unused, feature)
		for _, rows := range [][]float32{c.own, c.foreign} {
			for i := feature; i < len(rows); i += c.dims {
				rows[i] = 0
			}
		}
	}
	return c
}

func (c *cloud) freedom() int { return c.dims - len(c.unused) }

// measure sets the isolation metrics, and uses up the cloud.
func (c *cloud) measure(v *Values) {
	defer c.Release()
	if c.freedom() == 0 {
		return
	}
	centre := linear.Mean(c.own, c.dims)
	linear.Subtract(c.own, centre)
	linear.Subtract(c.foreign, centre)
	scatter := linear.Scatter(&c.Scratch, c.own, c.dims)
	for _, feature := range c.unused {
		scatter[feature*c.dims+feature] = 1
	}
	c.mahalanobis(v, scatter)
	v[DPrime] = c.dPrime(scatter)
	v[NNHitRate], v[NNMissRate] = c.neighbourRates()
	v[Silhouette] = c.silhouette()
}

func (c *cloud) mahalanobis(v *Values, scatter []float32) {
	own, n := len(c.own)/c.dims, min(c.quota, len(c.foreign)/c.dims)
	if own <= c.freedom() || n < 2 {
		return
	}
	whitener := linear.Whitener(&c.Scratch, scatter, c.dims, 0)
	if whitener == nil {
		return
	}
	distances, sum := c.Take(len(c.foreign)/c.dims), 0.0
	whitened := linear.Project(&c.Scratch, c.foreign, whitener)
	for i := range distances {
		row := whitened[i*c.dims:][:c.dims]
		distances[i] = simd.Dot(row, row) * float32(own-1)
		sum += chiSquaredTail(float64(distances[i]), c.freedom())
	}
	v[IsolationDistance], v[LRatio] = float64(ranked(distances, n-1)), sum/float64(c.quota)
}

// chiSquaredTail is the probability of a larger value, by the finite series that whole degrees of freedom allow.
func chiSquaredTail(value float64, freedom int) float64 {
	if value > float64(freedom)+25*math.Sqrt(float64(freedom)) {
		return 0
	}
	x := value / 2
	sum, term, order := 0.0, math.Exp(-x), 1.0
	if freedom%2 == 1 {
		sum, term, order = math.Erfc(math.Sqrt(x)), term*2*math.Sqrt(x/math.Pi), 1.5
	}
	for range freedom / 2 {
		sum += term
		term *= x / order
		order++
	}
	return sum
}

func (c *cloud) dPrime(ownScatter []float32) float64 {
	own, foreign := len(c.own)/c.dims, len(c.foreign)/c.dims
	if c.quota+foreign <= c.freedom()+2 {
		return math.NaN()
	}
	difference, others := linear.Mean(c.foreign, c.dims), linear.Scatter(&c.Scratch, c.foreign, c.dims)
	for i, value := range difference {
		simd.AddScaled(others[i*c.dims:][:c.dims], difference, -value*float32(foreign))
	}
	pooled := c.Take(len(others))
	copy(pooled, others)
	simd.AddScaled(pooled, ownScatter, float32(c.quota)/float32(own))
	axis := linear.Solve(linear.Whitener(&c.Scratch, pooled, c.dims, 0), difference)
	variance := func(scatter []float32, n int) float64 {
		return float64(simd.Dot(axis, linear.Project(&c.Scratch, scatter, [][]float32{axis}))) / float64(n)
	}
	return float64(simd.Dot(axis, difference)) / math.Sqrt((variance(ownScatter, own)+variance(others, foreign))/2)
}

// thinned appends at most n evenly spread rows to dst.
func (c *cloud) thinned(dst, rows []float32, n int) []float32 {
	all := len(rows) / c.dims
	n = min(n, all)
	for i := range n {
		dst = append(dst, rows[(2*i+1)*all/(2*n)*c.dims:][:c.dims]...)
	}
	return dst
}

func (c *cloud) neighbourRates() (hit, miss float64) {
	foreign := len(c.foreign) / c.dims
	share := min(poolSpikes/float64(c.quota+foreign), 1)
	own := int(share * float64(c.quota))
	pool := c.thinned(c.thinned(c.Take(poolSpikes * c.dims)[:0], c.own, own), c.foreign, int(share*float64(foreign)))
	size := len(pool) / c.dims
	if own == 0 || own == size || size <= nearest {
		return math.NaN(), math.NaN()
	}
	columns, stride := linear.Transpose(&c.Scratch, pool, c.dims)
	halfNorms := c.Take(size)
	for i := range halfNorms {
		halfNorms[i] = simd.Dot(pool[i*c.dims:][:c.dims], pool[i*c.dims:][:c.dims]) / 2
	}
	products := c.Take(querySpikes * stride)
	rate := func(rows []float32) float64 {
		queries := c.thinned(c.Take(querySpikes * c.dims)[:0], rows, querySpikes)
		n, found := len(queries)/c.dims, 0
		simd.Gemm(n, stride, c.dims, queries, c.dims, columns, stride, products, stride)
		for i := range n {
			closeness := products[i*stride:][:size]
			simd.AddScaled(closeness, halfNorms, -1)
			closest := largest(closeness)
			for _, j := range closest[1:] { // the first is the spike itself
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
	products, toOwn := linear.Project(&c.Scratch, c.own, centroids), c.Take(len(c.own)/c.dims)
	for i := range toOwn {
		toOwn[i] = simd.Dot(c.own[i*c.dims:][:c.dims], c.own[i*c.dims:])
	}
	toOther, closest, score := c.Take(len(toOwn)), float32(math.MaxFloat32), math.NaN()
	for j, centroid := range centroids {
		squared, sum := simd.Dot(centroid, centroid), float32(0)
		for i, own := range toOwn {
			toOther[i] = numeric.Sqrt(numeric.Abs(own + squared - 2*products[i*len(centroids)+j]))
			sum += toOther[i]
		}
		if sum < closest {
			closest, score = sum, 0
			for i, own := range toOwn {
				a := numeric.Sqrt(own)
				score += float64((toOther[i]-a)/max(a, toOther[i])) / float64(len(toOwn))
			}
		}
	}
	return score
}
