package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// movement sets the drift metrics from spike depths in time order and the edges of the minutes.
// It reorders the depths.
func movement(v *Values, depths []float64, edges []int) {
	const leastSpikes = 100
	var medians []float64
	for i := 1; i < len(edges); i++ {
		if edges[i]-edges[i-1] >= leastSpikes {
			medians = append(medians, median(depths[edges[i-1]:edges[i]]))
		}
	}
	if minutes := len(edges) - 1; minutes < 2 || 2*len(medians) < minutes {
		return
	}
	v[DriftPTP], v[DriftSTD] = floats.Max(medians)-floats.Min(medians), stat.PopStdDev(medians, nil)
	middle := median(medians)
	for i := range medians {
		medians[i] = math.Abs(medians[i] - middle)
	}
	v[DriftMAD] = median(medians)
}
