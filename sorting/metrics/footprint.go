package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"winnow/sorting/spikes"
)

// leastFit is the R² below which a decay or velocity is undefined.
const leastFit = 0.2

// footprint is a template's size and timing on each site of its group.
type footprint struct {
	sites    []spikes.Site
	size     []float64 // peak to peak, µV
	trough   []float64 // µV
	troughMS []float64
}

func newFootprint(space *spikes.Space, t *Template) *footprint {
	f := &footprint{}
	var fine [upsampling + 3]float64
	// refine finds the fine-grained extremum next to the sample that holds value.
	refine := func(row []float32, value float32, pick func([]float64) int) (at int, extreme float64) {
		coarse := max(slices.Index(row, value), 0) * upsampling
		from := max(coarse-upsampling/2-1, 0)
		near := upsample(fine[:coarse+upsampling/2+2-from], row, from)
		i := pick(near)
		return from + i, near[i]
	}
	for i, site := range space.Sites[t.FirstSite:][:t.Sites] {
		if site.Group != space.Sites[t.Site].Group {
			continue
		}
		row := t.row(i)
		at, low := refine(row, slices.Min(row), floats.MinIdx)
		_, high := refine(row, slices.Max(row), floats.MaxIdx)
		f.sites, f.size, f.trough = append(f.sites, site), append(f.size, high-low), append(f.trough, low)
		f.troughMS = append(f.troughMS, float64(at)/(upsampling*space.SampleRate)*1000)
	}
	return f
}

func (f *footprint) measure(v *Values) {
	v[Spread], v[ExpDecay] = f.spread(), f.decay()
	v[VelocityAbove], v[VelocityBelow] = f.velocity(1), f.velocity(-1)
}

// spread smooths sizes over 20 µm, counting in rows of sites, before comparing them with the largest.
func (f *footprint) spread() float64 {
	var pitches []float64
	for i := 1; i < len(f.sites); i++ {
		if pitch := f.sites[i].Y - f.sites[i-1].Y; pitch > 0 {
			pitches = append(pitches, float64(pitch))
		}
	}
	if len(pitches) == 0 {
		return math.NaN()
	}
	n := len(f.size)
	smooth := gaussianFilter(f.size, min(20/median(pitches), float64(n)), func(i int) int {
		i = (i%(2*n) + 2*n) % (2 * n)
		return min(i, 2*n-1-i)
	})
	low, high, level := math.Inf(1), math.Inf(-1), 0.2*floats.Max(smooth)
	for i, size := range smooth {
		if size > level {
			low, high = min(low, float64(f.sites[i].Y)), max(high, float64(f.sites[i].Y))
		}
	}
	return high - low
}

func (f *footprint) distancesFrom(site int) []float64 {
	distances := make([]float64, len(f.sites))
	for i := range distances {
		distances[i] = distance(f.sites[i], f.sites[site])
	}
	return distances
}

// decay fits size = gain × exp(−decay × distance) + offset, with the gain within half of the
// largest size and the offset at most twice the least.
func (f *footprint) decay() float64 {
	const leastSites = 3 // as many as the fit has terms
	distances := f.distancesFrom(floats.MaxIdx(f.size))
	if len(f.size) < leastSites || !(floats.Max(distances) > 0) {
		return math.NaN()
	}
	largest, least := floats.Max(f.size), floats.Min(f.size)
	n, sum, energy := float64(len(f.size)), floats.Sum(f.size), floats.Dot(f.size, f.size)
	misfit := func(logDecay float64) float64 {
		var curve, curveEnergy, cross float64
		decay := math.Exp(logDecay)
		for i, d := range distances {
			e := math.Exp(-decay * d)
			curve, curveEnergy, cross = curve+e, curveEnergy+e*e, cross+e*f.size[i]
		}
		var gain, offset float64
		for range 30 {
			gain = min(max((cross-offset*curve)/curveEnergy, largest/2), 1.5*largest)
			offset = min(max((sum-gain*curve)/n, 0), 2*least)
		}
		return energy + gain*(gain*curveEnergy-2*cross+2*offset*curve) + offset*(offset*n-2*sum)
	}
	best, bestMisfit := math.Log(0.02), math.Inf(1)
	for step := 1.0; step > 1e-3; step /= 4 {
		centre := best
		for k := -4.0; k <= 4; k++ {
			if m := misfit(centre + k*step); m < bestMisfit {
				best, bestMisfit = centre+k*step, m
			}
		}
	}
	if !(1-bestMisfit/(energy-sum*sum/n) >= leastFit) {
		return math.NaN()
	}
	return math.Exp(best)
}

// velocity inverts the Theil-Sen slope of trough time on distance, over the sites above (1) or below (-1).
func (f *footprint) velocity(direction float32) float64 {
	const leastSites = 3
	main := floats.MinIdx(f.trough)
	var delays, distances []float64
	for i, d := range f.distancesFrom(main) {
		if direction*(f.sites[i].Y-f.sites[main].Y) >= 0 {
			delays, distances = append(delays, f.troughMS[i]-f.troughMS[main]), append(distances, d)
		}
	}
	slopes := make([]float64, 0, len(delays)*len(delays)/2)
	for i := range delays {
		for j := range i {
			if distances[i] != distances[j] {
				slopes = append(slopes, (delays[i]-delays[j])/(distances[i]-distances[j]))
			}
		}
	}
	if len(delays) < leastSites || len(slopes) == 0 {
		return math.NaN()
	}
	slowness := median(slopes)
	intercept := median(floats.AddScaledTo(make([]float64, len(delays)), delays, -slowness, distances))
	if !(stat.RSquared(distances, delays, nil, intercept, slowness) > leastFit) {
		return math.NaN()
	}
	return 1 / slowness
}

// nearShare is the second largest size over the largest, or NaN where no other site is near enough to see the same neuron.
func (f *footprint) nearShare() float64 {
	const nearUM = 35
	main, second, watched := floats.MaxIdx(f.size), 0.0, false
	for i, d := range f.distancesFrom(main) {
		if i != main {
			second, watched = max(second, f.size[i]), watched || d <= nearUM
		}
	}
	if !watched {
		return math.NaN()
	}
	return second / f.size[main]
}

// farShare is the median size beyond 120 µm over the largest, or NaN where the sites do not reach so far.
func (f *footprint) farShare() float64 {
	var far []float64
	for i, d := range f.distancesFrom(floats.MaxIdx(f.size)) {
		if d > 120 {
			far = append(far, f.size[i])
		}
	}
	return median(far) / floats.Max(f.size)
}
