package preprocess

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// spikeLevel is the size, in noise deviations, beyond which a sample is taken for a spike.
const spikeLevel = 5

// noiseColour is the noise's amplitude spectrum between spikes, as a ratio to its mean over the
// spike band. It is held level outside the band, where the band-pass leaves too little to measure.
func (cs chunks) noiseColour(noise []float32, rate float64) response {
	const (
		wantedPieces = 2000
		maxRatio     = 4
	)
	n := 2 * max(int(rate/900), 8) // about 450 Hz a bin
	transform, piece, power := fourier.NewFFT(n), make([]float64, n), make([]float64, n/2+1)
	spectrum := make([]complex128, n/2+1)
	for i := range wantedPieces {
		c, row := cs[i%len(cs)], int(numeric.Uniform(uint64(i))*float64(len(noise)))
		if c.samples <= n {
			continue
		}
		values := c.Signal.Row(row)[int(numeric.Uniform(^uint64(i))*float64(c.samples-n)):][:n]
		if slices.ContainsFunc(values, func(v float32) bool { return numeric.Abs(v) > spikeLevel*noise[row] }) {
			continue
		}
		for t, value := range values {
			piece[t] = float64(value/noise[row]) * math.Sin(math.Pi*(float64(t)+0.5)/float64(n))
		}
		for bin, coefficient := range transform.Coefficients(spectrum, piece) {
			power[bin] += math.Pow(cmplx.Abs(coefficient), 2)
		}
	}
	if slices.Max(power) == 0 {
		return flatResponse()
	}
	var colour response
	low, high := 3.0*highPassHz, 0.8*min(lowPassHz, 0.42*rate)
	var sum, count float64
	for bin := range colour {
		hz := binHz(bin, rate)
		place := min(max(hz, low), high) / rate * float64(n)
		below, part := int(place), place-math.Floor(place)
		colour[bin] = math.Sqrt(power[below]*(1-part) + power[below+1]*part)
		if hz < high {
			sum, count = sum+colour[bin], count+1
		}
	}
	for bin := range colour {
		colour[bin] = min(max(colour[bin]*count/sum, 1.0/maxRatio), maxRatio)
	}
	return colour
}

// covariance gives the noise covariance of two sites in the components that carry spikes,
// from the windows in which neither is near a spike.
func (cs chunks) covariance(space *spikes.Space, l layout, basis []float32) func(a, b int) float64 {
	const (
		kept = spikes.FeatureComponents
		// loud is the energy of a window, over the median's, that noise exceeds once in a thousand.
		loud = 4.2
	)
	sites, hop := len(l.sites), space.Length/3
	transposed := make([]float32, space.Length*compute.ScoredComponents)
	for i := range transposed {
		transposed[i] = basis[i%compute.ScoredComponents*space.Length+i/compute.ScoredComponents]
	}
	features, quiet := make([][]float32, sites), make([][]float32, sites)
	numeric.Parallel(sites, func(site int) {
		var energies []float32
		for _, c := range cs {
			count := max((c.samples-space.Length)/hop, 1)
			projected := make([]float32, count*compute.ScoredComponents)
			for row := l.siteStarts[site]; row < l.siteStarts[site+1]; row++ {
				simd.GemmAdd(count, compute.ScoredComponents, space.Length, c.Signal.Row(row), hop, transposed, compute.ScoredComponents, projected, compute.ScoredComponents)
			}
			for window := range slices.Chunk(projected, compute.ScoredComponents) {
				features[site] = append(features[site], window[:kept]...)
				energies = append(energies, simd.Dot(window[:kept], window))
			}
		}
		// Blanked stretches are no more noise than spikes are.
		silence := numeric.Quantile(slices.Clone(energies), 0.9) * 1e-4
		typical := numeric.Median(slices.DeleteFunc(slices.Clone(energies), func(e float32) bool { return e <= silence }))
		quiet[site] = make([]float32, len(energies))
		for i, energy := range energies {
			if energy > silence && energy <= loud*typical {
				quiet[site][i] = 1
			}
		}
	})
	masks := make([][]float32, sites)
	numeric.Parallel(sites, func(site int) {
		first, end := space.GroupRange(site)
		masks[site] = slices.Clone(quiet[site])
		for near := max(site-2, first); near < min(site+3, end); near++ {
			for i, q := range quiet[near] {
				masks[site][i] *= q
			}
		}
		for i := range features[site] {
			features[site][i] *= masks[site][i/kept] / float32(l.siteStarts[site+1]-l.siteStarts[site])
		}
	})
	return func(a, b int) float64 {
		return float64(simd.Dot(features[a], features[b]) / (kept * max(simd.Dot(masks[a], masks[b]), 1)))
	}
}

// whiten builds the local, symmetric whitening of each site by its neighbours, and its inverse.
func whiten(space *spikes.Space, l layout, covariance func(a, b int) float64) (Band, []float32) {
	// leastShare bounds the gain: referencing leaves almost no noise in the sites' common direction.
	const leastShare = 0.1
	sites := len(space.Sites)
	width := min(max(space.Window+8, 16), compute.MaxWindow)
	weights, unwhiten := make([]float32, sites*sites), make([]float32, sites*sites)
	supports := make([]compute.Range, sites)
	var blocks []compute.Range // rows of one block and group share a neighbourhood
	for site := range sites {
		if site%compute.BandBlock == 0 || space.Sites[site].Group != space.Sites[site-1].Group {
			blocks = append(blocks, compute.Range{First: int32(site)})
		}
		blocks[len(blocks)-1].End = int32(site + 1)
	}
	numeric.Parallel(len(blocks), func(b int) {
		block := blocks[b]
		first, end := space.GroupRange(int(block.First))
		first = max(min((int(block.First+block.End)-width)/2, end-width), first)
		n := min(width, end-first)
		matrix := make([]float64, n*n)
		for i := range n {
			for j := i; j < n; j++ {
				matrix[i*n+j] = covariance(first+i, first+j)
			}
		}
		values, vectors := numeric.Eigen(matrix, n)
		for site := int(block.First); site < int(block.End); site++ {
			supports[site] = compute.Range{First: int32(first), End: int32(first + n)}
			for e, value := range values {
				deviation := math.Sqrt(max(value, leastShare*values[n/2], 1e-4*values[0], 1e-24))
				for j := range n {
					outer := vectors[e*n+site-first] * vectors[e*n+j]
					weights[site*sites+first+j] += float32(outer / deviation)
					unwhiten[site*sites+first+j] += float32(outer * deviation)
				}
			}
		}
	})
	band := NewBand(sites, len(l.inputs),
		func(site int) (int, int) { return l.siteStarts[supports[site].First], l.siteStarts[supports[site].End] },
		func(site, row int) float32 {
			next, _ := slices.BinarySearch(l.siteStarts, row+1)
			return weights[site*sites+next-1] / float32(l.siteStarts[next]-l.siteStarts[next-1])
		})
	return band, unwhiten
}
