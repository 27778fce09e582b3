package drift

import (
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// The map has a row for each class of spike and a column for each micrometre.
const (
	sides       = 4
	sizeClasses = 14
	sizeStep    = 0.22 // in log size
	pad         = 2*maxShiftUM + 16
	blurUM      = 2.5
	// background is the density, over the class's local mean, of spikes that the map lacks.
	background = 0.3
	// trust tempers the likelihood, since the spikes of one neuron share their errors.
	trust = 0.4
)

// buildMap gives the log density of the corrected spikes of bins [first, end), over the density
// that they would have if spread evenly nearby. Rows run from the top down, so that consecutive
// values are those that a spike meets at increasing shifts.
func (s *shank) buildMap(current *spikes.Drift, first, end int) [][]float32 {
	width := s.height + 2*pad
	counts := make([][]float32, sides*sizeClasses)
	for class := range counts {
		counts[class] = make([]float32, width)
	}
	shifts := make([]float32, s.segments())
	for bin := first; bin < end; bin++ {
		for segment := range shifts {
			shifts[segment] = current.InBin(0, bin, (float32(segment)+0.5)*segmentUM)
		}
		for _, m := range s.bins[bin] {
			counts[m.class][s.column(m.depth-shifts[int(m.depth)/segmentUM])]++
		}
	}
	logs := make([][]float32, len(counts))
	numeric.Parallel(len(counts), func(class int) {
		side, size := class/sizeClasses, class%sizeClasses
		row := make([]float32, width)
		for otherSide := max(side-1, 0); otherSide <= min(side+1, sides-1); otherSide++ {
			for otherSize := max(size-1, 0); otherSize <= min(size+1, sizeClasses-1); otherSize++ {
				steps := float64((otherSide-side)*(otherSide-side) + (otherSize-size)*(otherSize-size))
				simd.AddScaled(row, counts[otherSide*sizeClasses+otherSize], float32(math.Pow(0.3, steps)))
			}
		}
		near, wide := newBlur(blurUM, width).apply(make([]float32, width), row), newBlur(40, width).apply(row, row)
		for i := range near {
			near[i] = float32(math.Log(background + float64(near[i]/(wide[i]+0.02))))
		}
		logs[class] = near
	})
	return logs
}

func (s *shank) column(depth float32) int { return s.height + pad - int(depth+pad+0.5) + pad - 1 }

// blur is a Gaussian smoother of rows of one length.
type blur struct {
	half         int
	taps, padded []float32
}

func newBlur(deviation float64, length int) blur {
	b := blur{half: int(3*deviation) + 1}
	b.taps = make([]float32, numeric.RoundUp(2*b.half+1, 16))
	for i := range 2*b.half + 1 {
		b.taps[i] = float32(math.Exp(-math.Pow(float64(i-b.half)/deviation, 2)/2) / (deviation * math.Sqrt(2*math.Pi)))
	}
	b.padded = make([]float32, length+len(b.taps))
	return b
}

func (b blur) apply(dst, row []float32) []float32 {
	copy(b.padded[b.half:], row)
	simd.FIR(dst, b.padded, b.taps, 0)
	return dst
}

func (s *shank) segments() int { return s.height/segmentUM + 1 }

// states is how many shifts, from −reach on, are considered.
func states(reach int) int { return numeric.RoundUp(2*reach+1, 8) }

// evidence is the log-likelihood of each shift: bins × segments × states. It reuses spare's memory.
func (s *shank) evidence(spare []float32, logs [][]float32, reach int) []float32 {
	n, segments := states(reach), s.segments()
	evidence := slices.Grow(spare[:0], len(s.bins)*segments*n)[:len(s.bins)*segments*n]
	numeric.Parallel(len(s.bins), func(bin int) {
		clear(evidence[bin*segments*n:][:segments*n])
		for _, m := range s.bins[bin] {
			simd.AddScaled(evidence[(bin*segments+int(m.depth)/segmentUM)*n:][:n], logs[m.class][s.column(m.depth)-reach:], trust)
		}
	})
	return evidence
}

// track gives each bin's posterior mean shift about its mode, from the weighted segments.
func (s *shank) track(evidence []float32, reach int, weight func(segment int) float32) []float32 {
	const (
		creepUM = 1.2  // deviation of the shift's change over a second
		jump    = 1e-5 // chance, per bin, of a jump to any one other shift
	)
	n, segments, bins := states(reach), s.segments(), len(s.bins)
	weights := make([]float32, segments)
	for segment := range weights {
		weights[segment] = weight(segment)
	}
	likelihood := make([]float32, bins*n)
	for bin := range bins {
		row := likelihood[bin*n:][:n]
		simd.Gemm(1, n, segments, weights, segments, evidence[bin*segments*n:], n, row, n)
		best := slices.Max(row)
		for i, value := range row {
			if row[i] = 0; value > best-25 {
				row[i] = float32(math.Exp(float64(value - best)))
			}
		}
	}
	creep := newBlur(min(creepUM*math.Sqrt(s.binSeconds), 5), n)
	// sweep multiplies each bin's belief by what the bins on one side predict for it.
	beliefs := slices.Clone(likelihood)
	sweep := func(start, step int) {
		prior := slices.Repeat([]float32{1}, n)
		for bin := start; bin >= 0 && bin < bins; bin += step {
			var total float32
			for i, p := range prior {
				beliefs[bin*n+i] *= p
				prior[i] *= likelihood[bin*n+i]
				total += prior[i]
			}
			creep.apply(prior, prior)
			for i := range prior {
				prior[i] = prior[i]/total + jump
			}
		}
	}
	sweep(0, 1)
	sweep(bins-1, -1)
	shifts := make([]float32, bins)
	for bin := range shifts {
		belief := beliefs[bin*n:][:n]
		mode := slices.Index(belief, slices.Max(belief))
		var sum, total float32
		for i := max(mode-6, 0); i < min(mode+7, n); i++ {
			sum, total = sum+belief[i]*float32(i-reach), total+belief[i]
		}
		shifts[bin] = sum / total
	}
	return shifts
}
