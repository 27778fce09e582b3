package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"winnow/sorting/spikes"
)

// firing sets the metrics that need spike times alone.
func firing(v *Values, set *spikes.Set, times []int64) {
	rate, seconds, n := set.Space.SampleRate, set.Seconds(), float64(len(times))
	v[FiringRate] = n / seconds

	edges := minuteEdges(set, times)
	present := 0.0
	for i := 1; i < len(edges); i++ {
		if edges[i] > edges[i-1] {
			present++
		}
	}
	v[PresenceRatio] = present / float64(len(edges)-1)

	const isiSeconds = 1.5e-3
	short := 0.0
	for i := 1; i < len(times); i++ {
		if float64(times[i]-times[i-1]) < isiSeconds*rate {
			short++
		}
	}
	v[ISIViolationsCount] = short
	v[ISIViolationsRatio] = short * seconds / (2 * n * n * isiSeconds)

	refractory := max(samples(rate, 1), 1)
	pairs := float64(closePairs(times, 0, refractory))
	v[RPViolations] = pairs
	if n > 1 {
		v[RPContamination] = 1 - math.Sqrt(max(1-pairs*seconds*rate/(n*n*float64(refractory)), 0))
	}
	v[SlidingRPViolation] = slidingViolation(times, rate, seconds)
}

func samples(rate, ms float64) int64 { return int64(math.Round(rate * ms / 1000)) }

// minuteEdges gives the position in times at which each whole minute of sorted time starts,
// and where the last one ends.
func minuteEdges(set *spikes.Set, times []int64) []int {
	minute := max(int64(60*set.Space.SampleRate), 1)
	edges := []int{0}
	ahead := minute // sorted samples from the span's start to the next edge
	for _, span := range set.Spans {
		for ; ahead <= span.End-span.First; ahead += minute {
			edge, _ := slices.BinarySearch(times, span.First+ahead)
			edges = append(edges, edge)
		}
		ahead -= span.End - span.First
	}
	return edges
}

// slidingViolation is the least contamination, in steps of 0.5% up to 35%, under which the
// count of pairs within some refractory period would be exceeded with probability above 0.9.
func slidingViolation(times []int64, rate, seconds float64) float64 {
	const (
		binSeconds, bins, skipped = 0.25e-3, 40, 2
		step, steps               = 0.005, 70
	)
	n := float64(len(times))
	least, observed := steps+1, 0.0
	for bin, count := range Autocorrelogram(times, max(int64(binSeconds*rate), 1), bins)[bins:] {
		observed += float64(count)
		for bin >= skipped && least > 1 {
			c := step * float64(least-1)
			mean := 2 * binSeconds * float64(bin+1) / seconds * c * n * ((1-c)*n + (c*n-1)/2)
			if mean <= observed || !finite(mean) || mathext.GammaIncReg(observed+1, mean) <= 0.9 {
				break
			}
			least--
		}
	}
	if least > steps {
		return math.NaN()
	}
	return float64(least) / (1 / step)
}

// synchrony sets the shares of spikes whose sample holds at least 2, 4 and 8 spikes of the set.
func synchrony(v *Values, all []spikes.Spike, indices []int32) {
	var atLeast [9]float64
	for _, index := range indices {
		first, last := int(index), int(index)
		for first > 0 && last-first < 7 && all[first-1].Time == all[index].Time {
			first--
		}
		for last+1 < len(all) && last-first < 7 && all[last+1].Time == all[index].Time {
			last++
		}
		for size := 2; size <= last-first+1; size *= 2 {
			atLeast[size]++
		}
	}
	n := float64(len(indices))
	v[SyncSpike2], v[SyncSpike4], v[SyncSpike8] = atLeast[2]/n, atLeast[4]/n, atLeast[8]/n
}
