package cluster

import (
	"slices"

	"winnow/sorting/numeric"
)

// side is one cluster's places along an axis. Each place stands for weight spikes.
type side struct {
	places []float32
	weight float32
}

// valley is the deepest dip in density between two clusters.
type valley struct {
	depth        float32 // 1 − the density there over that of the lower cluster
	significance float32 // of the dip, in standard errors
	separation   float32 // of the centres, in the clusters' own deviations
}

// separates tells whether two clusters are apart. Halves of one cluster, however it is stretched,
// have no dip between them; their centres lie at most some 3.5 deviations apart.
func (v valley) separates() bool {
	return v.depth > 0.25 && v.significance > 2.7 || v.depth > 0.6 && v.separation > 4.5
}

// isWide tells whether the centres are further apart than those of the halves of one Gaussian.
// Spike times may then tell clusters apart that no valley does.
func (v valley) isWide() bool { return v.separation > 2.8 }

func findValley(a, b side) valley {
	const steps = 12
	var centres, deviations [2]float32
	for i, s := range []side{a, b} {
		if len(s.places) == 0 {
			return valley{}
		}
		places := slices.Clone(s.places)
		centres[i] = numeric.Quantile(places, 0.5)
		deviations[i] = (numeric.Quantile(places, 0.84) - numeric.Quantile(places, 0.16)) / 2
	}
	distance := centres[1] - centres[0]
	if distance <= 0 {
		return valley{}
	}
	// Densities at the centres, between them and a little beyond, through a triangular kernel.
	const beyond, width = 2, 3
	var densities, variances [steps + 1 + 2*beyond]float32
	for _, s := range []side{a, b} {
		for _, place := range s.places {
			at := (place-centres[0])/distance*steps + beyond
			if !(at > -width && at < float32(len(densities)+width)) {
				continue
			}
			for i := max(int(at)-width, 0); i <= min(int(at)+width, len(densities)-1); i++ {
				share := s.weight * max(1-numeric.Abs(at-float32(i))/width, 0)
				densities[i], variances[i] = densities[i]+share, variances[i]+share*share
			}
		}
	}
	found := valley{separation: distance / numeric.Sqrt((deviations[0]*deviations[0]+deviations[1]*deviations[1])/2+1e-12)}
	for i := beyond + 2; i <= beyond+steps-2; i++ {
		peak := slices.Index(densities[:i], slices.Max(densities[:i]))
		if right := i + slices.Index(densities[i:], slices.Max(densities[i:])); densities[right] < densities[peak] {
			peak = right
		}
		dip := densities[peak] - densities[i]
		if significance := dip / numeric.Sqrt(variances[peak]+variances[i]+1e-12); significance > found.significance {
			found.depth, found.significance = dip/densities[peak], significance
		}
	}
	return found
}
