package preprocess

import (
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// basis finds the temporal components: the principal axes of the recording's own spikes, blended
// with generic pulses so that shapes that the survey missed, and shifted ones, are spanned too.
func (cs chunks) basis(space *spikes.Space, noise []float32, filter response) []float32 {
	const (
		wantedSnippets = 4000
		// trustedSnippets is how many spikes weigh as much as the generic pulses.
		trustedSnippets = 100
		maxOwnShare     = 0.75
	)
	n := space.Length
	own := numeric.Spread(cs.snippets(space, noise), wantedSnippets)
	ownShare := min(float64(len(own))/float64(len(own)+trustedSnippets), maxOwnShare)
	moment := make([]float64, n*n)
	addMoment(moment, own, ownShare)
	addMoment(moment, pulses(space, filter), 1-ownShare)
	_, vectors := numeric.Eigen(moment, n)
	basis := make([]float32, spikes.Components*n)
	for i := range basis {
		basis[i] = float32(vectors[i])
		if vectors[i/n*n+space.Before] < 0 {
			basis[i] = -basis[i]
		}
	}
	return basis
}

// addMoment adds the snippets' second moment, scaled to that trace. Their ends are tapered, so
// that the components can be shifted without being cut off.
func addMoment(moment []float64, snippets [][]float32, trace float64) {
	if len(snippets) == 0 {
		return
	}
	n := len(snippets[0])
	rows, columns, product := make([]float32, len(snippets)*n), make([]float32, len(snippets)*n), make([]float32, n*n)
	for t := range n {
		taper := float32(math.Sin(math.Pi / 2 * min(float64(min(t+1, n-t))/(0.1*float64(n)), 1)))
		for i, snippet := range snippets {
			rows[i*n+t], columns[t*len(snippets)+i] = snippet[t]*taper, snippet[t]*taper
		}
	}
	simd.Gemm(n, n, len(snippets), columns, len(snippets), rows, n, product, n)
	scale := trace / float64(simd.Dot(rows, rows))
	for i, value := range product {
		moment[i] += float64(value) * scale
	}
}

// snippets cuts out each peak that is the largest in its window, on its own row and the next but
// one, in noise deviations. Large ones are scaled down so that a few neurons do not decide the basis.
func (cs chunks) snippets(space *spikes.Space, noise []float32) [][]float32 {
	const maxNorm = 40
	byChunk := make([][][]float32, len(cs))
	numeric.Parallel(len(cs), func(i int) {
		cut := func(row, t int) []float32 { return cs[i].Signal.Row(row)[t-space.Before:][:space.Length] }
		for row, deviation := range noise {
			values := cs[i].Signal.Row(row)
			for t := space.Before; t < cs[i].samples-space.Length; t++ {
				size := numeric.Abs(values[t])
				if size <= spikeLevel*deviation || slices.ContainsFunc(cut(row, t), func(v float32) bool { return numeric.Abs(v) > size }) {
					continue
				}
				for _, near := range []int{row, (row + 2) % len(noise)} {
					snippet := slices.Clone(cut(near, t))
					scale := 1 / max(noise[near], numeric.Sqrt(simd.Dot(snippet, snippet))/maxNorm)
					for u := range snippet {
						snippet[u] *= scale
					}
					byChunk[i] = append(byChunk[i], snippet)
				}
				t += space.Before
			}
		}
	})
	return slices.Concat(byChunk...)
}

// pulses is filtered Gaussian pulses: brief ones near the spike's time, slower ones later and further from it.
func pulses(space *spikes.Space, filter response) (snippets [][]float32) {
	perMS, impulse := space.SampleRate/1000, make([]float32, space.Length)
	for lag := range impulse {
		impulse[lag] = float32(filter.impulse(float64(lag)))
	}
	for _, widthMS := range []float64{0.06, 0.1, 0.16, 0.26} {
		for step := -8; step <= 8; step++ {
			z := float64(step) / 3
			centre := float64(space.Before) + (max(widthMS-0.1, 0)*2.5+z*2*widthMS)*perMS
			pulse := make([]float32, space.Length)
			for t := range pulse {
				pulse[t] = float32(math.Exp(-z*z/4-math.Pow((float64(t)-centre)/(widthMS*perMS), 2)/2) / math.Sqrt(widthMS))
			}
			snippets = append(snippets, convolveSymmetric(pulse, impulse))
		}
	}
	return snippets
}
