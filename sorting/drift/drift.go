// Package drift estimates how the tissue moves along each shank, from where spikes are seen.
//
// The spikes of each time bin are registered against a map of all spikes, by depth, size and
// lateral place; the map is rebuilt from the corrected spikes, and so on. A hidden Markov model
// over time lets the shift creep or jump.
package drift

import (
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// Point is a spike as the estimate sees it.
type Point struct {
	Seconds    float32 // from the start of the sorted span
	X, Y, Size float32 // µm, µm, noise deviations
}

const (
	// A shank must be this long and this finely sampled for a shift to show.
	minSpanUM, maxPitchUM = 120, 55
	maxShiftUM            = 120
	// Depths at which the shift is estimated are about this far apart, and each looks about as far.
	blockUM   = 400
	segmentUM = 50

	minBinSeconds, maxBinSeconds = 0.5, 10
	minBins, maxBins             = 12, 8192
	// pointsPerBin is what a block needs for a shift good to a fraction of a micrometre.
	pointsPerBin = 150

	// Movement smaller than this is not worth following.
	minRangeUM = 2.5
)

// Estimate takes each group's points, by time, from stretches that start gapSeconds apart. It returns
// nil if no group shows a drift that two independent sets of neurons agree on.
func Estimate(space *spikes.Space, span spikes.Span, byGroup [][]Point, gapSeconds float64) *spikes.Drift {
	seconds := float64(span.End-span.First) / space.SampleRate
	shanks := make([]*shank, len(byGroup))
	binSeconds := float64(maxBinSeconds)
	for group, points := range byGroup {
		if shanks[group] = newShank(space, group, points); shanks[group] != nil {
			perBlock := float64(len(points)) * min(2*blockUM/float64(shanks[group].height), 1)
			binSeconds = min(binSeconds, seconds*pointsPerBin/perBlock)
		}
	}
	binSeconds = max(binSeconds, minBinSeconds, gapSeconds, seconds/maxBins)
	drift := &spikes.Drift{First: span.First, BinSamples: int64(binSeconds * space.SampleRate), Groups: make([]spikes.GroupDrift, len(byGroup))}
	if drift.Bins = int((span.End - span.First + drift.BinSamples - 1) / drift.BinSamples); drift.Bins < minBins {
		return nil
	}
	numeric.Parallel(len(shanks), func(group int) {
		if s := shanks[group]; s != nil {
			s.divide(drift.Bins, float64(drift.BinSamples)/space.SampleRate)
			drift.Groups[group] = s.estimate()
		}
	})
	if !slices.ContainsFunc(drift.Groups, func(g spikes.GroupDrift) bool { return len(g.DepthsUM) > 0 }) {
		return nil
	}
	return drift
}

// Pace is the change in µm from one bin to the next that a tenth of the bins exceed, where that is largest.
func Pace(drift *spikes.Drift) (pace float32) {
	if drift == nil {
		return 0
	}
	for _, group := range drift.Groups {
		var changes []float32
		for i := len(group.DepthsUM); i < len(group.ShiftUM); i++ {
			changes = append(changes, numeric.Abs(group.ShiftUM[i]-group.ShiftUM[i-len(group.DepthsUM)]))
		}
		pace = max(pace, numeric.Quantile(changes, 0.9))
	}
	return pace
}

// shank is one group's points in the terms of the map.
type shank struct {
	bottom     float32 // µm
	height     int     // µm
	points     []Point
	binSeconds float64
	bins       [][]mark
	depths     []float32 // of the blocks, µm from the bottom
}

// mark is a point's depth in µm from the bottom, and its row of the map.
type mark struct {
	depth float32
	class int32
}

func newShank(space *spikes.Space, group int, points []Point) *shank {
	var rows []float32
	for _, site := range space.Sites {
		if site.Group == group {
			rows = append(rows, site.Y)
		}
	}
	rows = slices.Compact(rows)
	height := rows[len(rows)-1] - rows[0]
	if height < minSpanUM || height/float32(len(rows)-1) > maxPitchUM || len(points) < minBins*pointsPerBin {
		return nil
	}
	s := &shank{bottom: rows[0], height: int(height) + 1, points: points}
	blocks := int(math.Round(float64(height)/blockUM)) + 1
	for block := range blocks {
		s.depths = append(s.depths, height*(float32(block)+0.5)/float32(blocks))
	}
	return s
}

// divide sorts the points into time bins and classes.
func (s *shank) divide(bins int, binSeconds float64) {
	var xs, sizes []float32
	for _, point := range numeric.Spread(s.points, 8192) {
		xs, sizes = append(xs, point.X), append(sizes, point.Size)
	}
	left, right, small := numeric.Quantile(xs, 0.02), numeric.Quantile(xs, 0.98), max(numeric.Quantile(sizes, 0.02), 1)
	s.binSeconds, s.bins = binSeconds, make([][]mark, bins)
	starts := make([]int, bins+1)
	for bin := range starts {
		starts[bin], _ = slices.BinarySearchFunc(s.points, float32(float64(bin)*binSeconds), func(p Point, at float32) int {
			if p.Seconds < at {
				return -1
			}
			return 1
		})
	}
	numeric.Parallel(bins, func(bin int) {
		for _, point := range numeric.Spread(s.points[starts[bin]:starts[bin+1]], 4*pointsPerBin*len(s.depths)) {
			side := min(max(int((point.X-left)/(right-left+1)*sides), 0), sides-1)
			size := min(int(math.Log(float64(max(point.Size/small, 1)))/sizeStep), sizeClasses-1)
			depth := min(max(point.Y-s.bottom, 0), float32(s.height-1))
			s.bins[bin] = append(s.bins[bin], mark{depth, int32(side*sizeClasses + size)})
		}
	})
}

func (s *shank) estimate() spikes.GroupDrift {
	const (
		rigidRounds, rounds = 2, 6
		seedShare           = 0.03 // of the bins: the stretch that the first map is made of
	)
	bins, blocks := len(s.bins), len(s.depths)
	current := &spikes.Drift{BinSamples: 1, Bins: bins, Groups: []spikes.GroupDrift{{DepthsUM: s.depths, ShiftUM: make([]float32, bins*blocks)}}}
	shifts := current.Groups[0].ShiftUM
	reach := min(maxShiftUM, s.height/3)
	var evidence []float32
	for round := range rounds {
		first, end := 0, bins
		if round == 0 {
			seed := max(int(seedShare*float64(bins)), 4)
			first, end = (bins-seed)/2, (bins+seed)/2
		}
		evidence = s.evidence(evidence, s.buildMap(current, first, end), reach)
		if round < rigidRounds {
			rigid := s.track(evidence, reach, func(int) float32 { return 1 })
			for i := range shifts {
				shifts[i] = rigid[i/blocks]
			}
		} else {
			numeric.Parallel(blocks, func(block int) {
				for bin, shift := range s.track(evidence, reach, s.around(block)) {
					shifts[bin*blocks+block] = shift
				}
			})
		}
		if round == rounds-1 {
			break
		}
		centre(shifts, blocks)
		reach = min(int(1.5*max(slices.Max(shifts), -slices.Min(shifts)))+12, maxShiftUM)
	}
	if !s.reproducible(evidence, reach) {
		return spikes.GroupDrift{}
	}
	centre(shifts, blocks)
	depths := make([]float32, blocks)
	for block, depth := range s.depths {
		depths[block] = s.bottom + depth
	}
	return spikes.GroupDrift{DepthsUM: depths, ShiftUM: shifts}
}

// centre takes each block's mean off its shifts.
func centre(shifts []float32, blocks int) {
	means := make([]float32, blocks)
	for row := range slices.Chunk(shifts, blocks) {
		simd.AddScaled(means, row, float32(blocks)/float32(len(shifts)))
	}
	for row := range slices.Chunk(shifts, blocks) {
		simd.AddScaled(row, means, -1)
	}
}

// around weighs segments by their distance from a block.
func (s *shank) around(block int) func(segment int) float32 {
	return func(segment int) float32 {
		z := ((float64(segment)+0.5)*segmentUM - float64(s.depths[block])) / (0.8 * blockUM)
		if math.Abs(z) > 2.5 {
			return 0
		}
		return float32(math.Exp(-z * z / 2))
	}
}

// reproducible tells whether, in some block, alternate segments show the same sizeable movement.
func (s *shank) reproducible(evidence []float32, reach int) bool {
	agrees := make([]bool, len(s.depths))
	numeric.Parallel(len(agrees), func(block int) {
		var halves [2][]float32
		for half := range halves {
			halves[half] = s.track(evidence, reach, func(segment int) float32 { return s.around(block)(segment) * float32((segment+half)%2) })
			centre(halves[half], 1)
		}
		a, b := halves[0], halves[1]
		shared := simd.Dot(a, b)
		correlation := shared / numeric.Sqrt(simd.Dot(a, a)*simd.Dot(b, b)+1e-9)
		simd.AddScaled(a, b, 1)
		agrees[block] = correlation > 0.5 && (numeric.Quantile(a, 0.98)-numeric.Quantile(a, 0.02))/2 > minRangeUM
	})
	return slices.Contains(agrees, true)
}
