package metrics

import "slices"

// Correlogram counts the lags b−a in 2×binsPerSide bins; bin binsPerSide starts at lag 0.
// Both trains are ascending.
func Correlogram(a, b []int64, binSamples int64, binsPerSide int) []int {
	counts := make([]int, 2*binsPerSide)
	reach := binSamples * int64(binsPerSide)
	from, sparse := 0, len(b) > 64*len(a)
	for _, t := range a {
		start := t - reach
		if sparse {
			ahead, _ := slices.BinarySearch(b[from:], start)
			from += ahead
		}
		for from < len(b) && b[from] < start {
			from++
		}
		for _, other := range b[from:] {
			if other >= t+reach {
				break
			}
			counts[(other-start)/binSamples]++
		}
	}
	return counts
}

// Autocorrelogram is Correlogram of a train with itself, without pairing a spike with itself.
func Autocorrelogram(times []int64, binSamples int64, binsPerSide int) []int {
	counts := Correlogram(times, times, binSamples, binsPerSide)
	if binsPerSide > 0 && binSamples > 0 {
		counts[binsPerSide] -= len(times)
	}
	return counts
}

// Intervals is the histogram of the intervals between consecutive spikes.
func Intervals(times []int64, binSamples int64, bins int) []int {
	counts := make([]int, bins)
	for i := 1; i < len(times); i++ {
		if interval := times[i] - times[i-1]; interval < binSamples*int64(bins) {
			counts[interval/binSamples]++
		}
	}
	return counts
}

// closePairs counts the pairs of a train that are from low to high samples apart, inclusive.
func closePairs(times []int64, low, high int64) int {
	count := 0
	for i, t := range times {
		for _, later := range times[i+1:] {
			if later-t > high {
				break
			}
			if later-t >= low {
				count++
			}
		}
	}
	return count
}
