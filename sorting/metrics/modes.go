package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"winnow/sorting/numeric"
)

const (
	// significantDip is rarely passed by one cluster, over the few directions and cuts that are tried.
	significantDip = 3
	modeSpikes     = 20000
)

// Modes is the best evidence of two clusters within a unit.
type Modes struct {
	Axes []Axis // the most bimodal first; empty without features
	Cut         // along the first axis
	// Timing relates the spikes below the cut to those above; it is set if Two.
	Timing Timing
	// LogOdds are the odds that the clusters are two neurons, if Two.
	LogOdds float64

	along []float64 // the sampled spikes' sizes along the mean, in noise deviations, ascending
}

// Cut divides values in two.
type Cut struct {
	At         float64
	Minor      float64 // share of the smaller side
	Separation float64 // between the sides' means, in deviations within them
	Dip        float64 // how much emptier the cut is than the smaller mode, in standard errors
}

// Two reports whether there clearly are two clusters.
func (m *Modes) Two() bool { return m.Dip >= significantDip }

// Distinct is the probability that the clusters are two neurons, if Two.
func (m *Modes) Distinct() float64 { return logistic(m.LogOdds) }

// Modes looks for two clusters along a unit's amplitude and its directions of most variance in shape.
func (s *Sorting) Modes(id int32) Modes {
	u := s.unit(id)
	return u.modes.get(func() Modes {
		m := s.Model(id)
		if m == nil || len(m.Nuisance) == 0 {
			return Modes{}
		}
		directions, points := m.scored(), m.scores

		type view struct {
			axis Axis
			cut  Cut
		}
		var modes Modes
		var views []view
		for j, direction := range directions {
			values := make([]float64, len(m.sample))
			for i := range values {
				values[i] = float64(points[i*len(directions)+j])
			}
			slices.Sort(values)
			name := fmt.Sprintf("shape %d", j+1)
			if j == len(m.Shape) {
				name = "size"
				modes.along = floats.ScaleTo(make([]float64, len(values)), 1/math.Sqrt(m.Noise), values)
				floats.AddConst(m.Strength(), modes.along)
			}
			views = append(views, view{m.axis(name, direction), BestCut(values)})
		}
		// Without a clear dip the directions stay in order of variance.
		clarity := func(v view) float64 { return max(v.cut.Dip, significantDip-1) }
		slices.SortStableFunc(views, func(a, b view) int { return cmp.Compare(clarity(b), clarity(a)) })
		for _, v := range views {
			modes.Axes = append(modes.Axes, v.axis)
		}
		if modes.Cut = views[0].cut; modes.Two() {
			s.weighModes(id, &modes)
		}
		return modes
	})
}

// weighModes asks whether one neuron explains both clusters: by bursts, by a jump in its waveform, or by their gap.
func (s *Sorting) weighModes(id int32, modes *Modes) {
	indices := s.Spikes(id)
	// Whole stretches keep close pairs of spikes together.
	stretches := slices.Collect(slices.Chunk(indices, modeSpikes/20))
	indices = slices.Concat(numeric.Spread(stretches, 20)...)
	var below, above []int64
	for i, value := range s.Project(modes.Axes[0], indices) {
		if time := s.Set.Spikes[indices[i]].Time; value < modes.At {
			below = append(below, time)
		} else {
			above = append(above, time)
		}
	}
	if len(below) == 0 || len(above) == 0 {
		modes.Dip = 0
		return
	}
	modes.Timing = NewTrain(s.Set, below).Against(NewTrain(s.Set, above), timingSpikes)
	// A skewed or two-faced neuron shows valleys too, but not wide ones.
	modes.LogOdds = min(modes.Separation-2, 6) - modes.Timing.Shared
	if math.Abs(modes.Timing.Lead) >= leastLead || modes.Timing.TakeTurns() {
		modes.LogOdds -= 4
	}
	if modes.Axes[0].Name == "size" {
		modes.LogOdds -= 2
	}
}

// BestCut divides ascending values at the clearer valley of two: the cut of least variance,
// and the likeliest one for two Gaussians of unequal weight.
func BestCut(sorted []float64) Cut {
	n := len(sorted)
	least := max(6, n/100)
	var sum, energy float64
	for _, value := range sorted {
		sum, energy = sum+value, energy+value*value
	}
	var cuts [2]Cut
	var means [2][2]float64
	best := [2]float64{math.Inf(1), math.Inf(1)}
	below := 0.0
	for k := 1; k <= n-least; k++ {
		if below += sorted[k-1]; k < least {
			continue
		}
		// Every fourth cut is fine enough unless it passes over a gap.
		if k%4 != 0 && sorted[k]-sorted[k-1] < (sorted[n-1]-sorted[0])/50 {
			continue
		}
		share := float64(k) / float64(n)
		low, high := below/float64(k), (sum-below)/float64(n-k)
		within := energy/float64(n) - share*low*low - (1-share)*high*high
		for i, cost := range [2]float64{within, math.Log(within)/2 - share*math.Log(share) - (1-share)*math.Log(1-share)} {
			if cost < best[i] {
				best[i], means[i] = cost, [2]float64{low, high}
				cuts[i] = Cut{At: (sorted[k-1] + sorted[k]) / 2, Minor: min(share, 1-share), Separation: (high - low) / math.Sqrt(within)}
			}
		}
	}
	for i := range cuts {
		reach := (means[i][1] - means[i][0]) / 6
		around := func(centre float64) float64 {
			from, _ := slices.BinarySearch(sorted, centre-reach)
			to, _ := slices.BinarySearch(sorted, centre+reach)
			return float64(to - from)
		}
		// Only a cut between the modes can show a valley.
		at := min(max(cuts[i].At, means[i][0]+2*reach), means[i][1]-2*reach)
		mode, valley := min(around(means[i][0]), around(means[i][1])), around(at)
		cuts[i].Dip = (mode - valley) / math.Sqrt(max(mode+valley, 1))
	}
	if cuts[1].Dip > cuts[0].Dip {
		return cuts[1]
	}
	return cuts[0]
}
