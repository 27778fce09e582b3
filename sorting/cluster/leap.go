package cluster

import (
	"math"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
)

// leapUM is the gap between the shifts at which two units were seen, beyond which neither's curves
// say what it looks like at the other's. A jump of the tissue leaves such gaps.
const leapUM = 6.5

func nearestPlaces(a, b *unit) (placeA, placeB int) {
	gap := math.MaxInt
	for _, p := range a.seenAt {
		for _, q := range b.seenAt {
			if apart := max(p-q, q-p); apart < gap {
				placeA, placeB, gap = p, q, apart
			}
		}
	}
	return placeA, placeB
}

// handsOver tells whether one unit fades with the drift just where the other appears, and looks
// like it there. Further off, each one's curves are a guess, and would tell them apart.
func (c *Clusterer) handsOver(m *match) bool {
	const maxShared, maxDistance, leastSpikes = 0.3, 0.12, 20
	var shared, most float32
	border := -1
	for place, presence := range m.a.presence {
		both := min(presence, m.b.presence[place])
		if shared += both; both > most {
			most, border = both, place
		}
	}
	if shared > maxShared || min(len(m.a.spikes), len(m.b.spikes)) < leastSpikes {
		return false
	}
	if border < 0 {
		return m.distance < maxDistance
	}
	a, b := c.waveform(m.a, border), c.waveform(m.b, border)
	_, dot := c.retimer.Align(b, m.b.First, a, m.a.First, m.lag-c.retimer.LagTicks, m.lag+c.retimer.LagTicks)
	return shapeDistance(dot, simd.Dot(a, a), simd.Dot(b, b)) < maxDistance
}

// compareAcross compares two units that were seen at different shifts, by moving both to where
// they would be without drift. A unit that vanishes at a jump must have become one of those that
// appear, so a rough likeness is enough, and the best one wins.
func (c *Clusterer) compareAcross(a, b *unit, placeA, placeB int) *match {
	const maxDistance, maxEnergyRatio = 0.3, 4
	siteA, siteB := c.space.Sites[a.Site], c.space.Sites[b.Site]
	if numeric.Abs(siteA.Y-c.shifts[placeA]-siteB.Y+c.shifts[placeB]) > 2*blurUM+10 || max(a.energy, b.energy) > maxEnergyRatio*min(a.energy, b.energy) {
		return nil
	}
	first, half := c.space.WindowAround((a.Site+b.Site)/2, c.space.WideWindow), (c.shifts[placeA]-c.shifts[placeB])/2
	movedA, movedB := c.moved(a, placeA, first, -half), c.moved(b, placeB, first, half)
	lag, dot := c.retimer.Align(movedB, first, movedA, first, -c.maxLag, c.maxLag)
	distance := shapeDistance(dot, simd.Dot(movedA, movedA), simd.Dot(movedB, movedB))
	if !(distance < maxDistance) {
		return nil
	}
	return &match{a: a, b: b, lag: lag, distance: distance, judged: true, same: true}
}

// blurUM smooths a waveform enough that it no longer matters where between two sites it peaks.
const blurUM = 18

// moved gives a unit's unwhitened, blurred waveform on the wide window from first on, moved up the shank.
func (c *Clusterer) moved(u *unit, place, first int, upUM float32) []float32 {
	wide, sites := c.space.WideWindow, c.space.Sites
	plain, moved, weights := make([]float32, wide*components), make([]float32, wide*components), make([]float32, wide)
	simd.Gemm(wide, components, wide, c.space.Unwhiten[u.First*(len(sites)+1):], len(sites), c.waveform(u, place), components, plain, components)
	for i, to := range sites[first:][:wide] {
		total := float32(0.1)
		for j, from := range sites[u.First:][:wide] {
			dx, dy := to.X-from.X, to.Y-from.Y-upUM
			weights[j] = 0
			if squared := (dx*dx + dy*dy) / (blurUM * blurUM); squared < 12 && to.Group == from.Group {
				weights[j] = float32(math.Exp(float64(-squared / 2)))
			}
			total += weights[j]
		}
		row := moved[i*components:][:components]
		simd.Gemm(1, components, wide, weights, wide, plain, components, row, components)
		simd.AddScaled(row, row, 1/total-1)
	}
	return moved
}
