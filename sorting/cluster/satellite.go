package cluster

import (
	"cmp"
	"slices"

	"winnow/sorting/numeric"
)

// Firing is a spike of one of the templates that the groups were matched with.
type Firing struct {
	Time int64
	Unit int32
	Gain float32
}

// Raster is every spike of a pass, by time.
type Raster struct {
	firings   []Firing
	strengths []float32 // mean gain by unit
}

// NewRaster takes the spikes of that many units.
func NewRaster(firings []Firing, units int) *Raster {
	r, counts := &Raster{firings, make([]float32, units)}, make([]float32, units)
	for _, f := range firings {
		counts[f.Unit]++
		r.strengths[f.Unit] += (f.Gain - r.strengths[f.Unit]) / counts[f.Unit]
	}
	return r
}

// isSatellite tells whether most of a unit's spikes come at a fixed, very short lag from those of
// stronger units. It is then a part of their waveforms that their templates do not reach, such as a
// dendrite's or what leaks through the reference. No synapse is that reliable and that precise.
func (c *Clusterer) isSatellite(u *unit, r *Raster) bool {
	const (
		tried = 120
		// Lags are looked for up to reach, vary by width, and must stand out from those up to flank.
		reachSeconds, widthSeconds, flankSeconds = 0.002, 0.0004, 0.005
		leastShare, leastCount, leastContrast    = 0.08, 4, 6
	)
	type pairing struct{ lag, spike int32 }
	rate, sample := c.space.SampleRate, numeric.Spread(u.spikes, tried)
	reach, width, flank := int32(reachSeconds*rate), int32(widthSeconds*rate), int64(flankSeconds*rate)
	byUnit := make([][]pairing, len(r.strengths))
	for i, spike := range sample {
		var own float32
		if spike.Unit >= 0 {
			own = r.strengths[spike.Unit]
		}
		first, _ := slices.BinarySearchFunc(r.firings, spike.Time-flank, func(f Firing, t int64) int { return cmp.Compare(f.Time, t) })
		for _, f := range r.firings[first:] {
			if f.Time > spike.Time+flank {
				break
			}
			if r.strengths[f.Unit] > own {
				byUnit[f.Unit] = append(byUnit[f.Unit], pairing{int32(f.Time - spike.Time), int32(i)})
			}
		}
	}
	least, follows := max(int(leastShare*float64(len(sample))), leastCount), map[int32]bool{}
	for _, pairings := range byUnit {
		if len(pairings) < least {
			continue
		}
		slices.SortFunc(pairings, func(a, b pairing) int { return int(a.lag - b.lag) })
		var peak []pairing
		for first, end := 0, 0; first < len(pairings); first++ {
			for end < len(pairings) && pairings[end].lag <= pairings[first].lag+width {
				end++
			}
			if lag := pairings[first].lag; end-first > len(peak) && lag >= -reach && lag+width <= reach {
				peak = pairings[first:end]
			}
		}
		chance := float64(len(pairings)-len(peak)) * widthSeconds / (2*flankSeconds - widthSeconds)
		if len(peak) >= least && float64(len(peak)) > leastContrast*chance {
			for _, p := range peak {
				follows[p.spike] = true
			}
		}
	}
	return 2*len(follows) > len(sample)
}
