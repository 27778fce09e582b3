package metrics

import (
	"math"

	"winnow/sorting/numeric"
)

// signs are what tells artifacts from neurons, besides the metrics.
type signs struct {
	regularity float64
	asymmetry  float64    // set if there is a footprint
	footprint  *footprint // nil without a template
}

// oddity is the most extreme of the signs of an artifact, as a multiple of its limit.
func (s signs) oddity(v *Values) (worst cause) {
	worst.offer(s.regularity/0.5, "it ticks like a clock: %s of its intervals are the same", Percent(s.regularity))
	worst.offer(v[SyncSpike8]/0.5, "%s of its spikes come with seven or more others", Percent(v[SyncSpike8]))
	if s.footprint == nil {
		return worst
	}
	far, near := s.footprint.farShare(), s.footprint.nearShare()
	worst.offer(far/0.5, "it is still %s of its size 120 µm away", Percent(far))
	worst.offer(min(0.06/near, 10), "it shows on one channel alone: the next has %s of its size", Percent(near))
	width := v[TroughHalfWidth]
	if v[MainPeakToTroughRatio] > 1 {
		width = v[PeakHalfWidth]
	}
	worst.offer(width/1.2e-3, "it is %.1f ms wide, too slow for a spike", 1000*width)
	// The sharpest spikes of axons are as narrow, but a filter rings alike before and after an impulse.
	worst.offer(max(0.06e-3/width, min(0.11e-3/width, 0.04/s.asymmetry)), "it is a glitch %.2f ms wide, too sharp for a spike", 1000*width)
	// Up to three turns are any spike's.
	turns := v[NumPositivePeaks] + v[NumNegativePeaks]
	worst.offer((turns-3)/2.5, "it rings, with %.0f peaks and troughs", turns)
	return worst
}

// regularity is the share of intervals within 0.1 ms of the median one. Pacemaker neurons stay under a fifth.
func regularity(times []int64, rate float64) float64 {
	const sampled, jitter = 200, 0.03
	n := min(len(times)-1, sampled)
	if n < 1 {
		return 0
	}
	intervals := make([]float64, n)
	for i := range intervals {
		at := i * (len(times) - 1) / n
		intervals[i] = float64(times[at+1] - times[at])
	}
	usual := numeric.Quantile(intervals, 0.5)
	// Intervals within bursts are short enough to agree by nature.
	reach, same := min(0.1e-3*rate, jitter*usual/4), 0.0
	for _, interval := range intervals {
		if math.Abs(interval-usual) <= reach {
			same++
		}
	}
	return same / float64(n)
}
