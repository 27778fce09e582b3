package template

import (
	"math"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// Template is one unit's waveform.
type Template struct {
	Site         int       // where it is strongest
	First        int       // first of its Space.WideWindow sites
	Coefficients []float32 // Curves.Terms × WideWindow × spikes.Components
	RateHz       float32
	ScaleSpread  float32 // deviation of its spikes' sizes, as a share of the mean
	// Satellite marks a far part of other units' waveforms. It is subtracted, but its spikes are not kept.
	Satellite bool
}

// Prior is what a fit of the template costs, and how far it may be scaled.
func (t *Template) Prior() compute.Unit {
	const (
		// basePenalty is the gain that a spike needs beyond what its rarity costs, for the noise is
		// made of other neurons and has heavier tails than a Gaussian.
		basePenalty = 10
		// independentHz is how many distinguishable times a spike can take in a second.
		independentHz      = 8000
		minScale, maxScale = 0.45, 1.6
	)
	return compute.Unit{
		First:    int32(t.First),
		Penalty:  basePenalty + 2*float32(math.Log(independentHz/max(float64(t.RateHz), 0.01))),
		MinScale: minScale, MaxScale: maxScale,
		Stiffness: 1 / (t.ScaleSpread * t.ScaleSpread),
	}
}

// At sets dst (WideWindow × spikes.Components) to the waveform at a shift.
func (t *Template) At(dst []float32, curves *Curves, shiftUM float32) {
	var terms [MaxTerms]float32
	curves.At(terms[:], shiftUM)
	simd.Gemm(1, len(dst), curves.Terms, terms[:], curves.Terms, t.Coefficients, len(dst), dst, len(dst))
}

// SiteEnergies sets dst to the energy on each site of a waveform with that many components a site.
func SiteEnergies(dst, waveform []float32, components int) {
	for site := range dst {
		row := waveform[site*components:][:components]
		dst[site] = simd.Dot(row, row)
	}
}

// Locate gives the centre of a spike's energy and its size. features is sites × components,
// from site first on.
func Locate(space *spikes.Space, features []float32, first, components int) (x, y, size float32) {
	const (
		leading = 3           // components that hold most of a spike
		noise   = leading + 2 // energy on a site that noise explains
	)
	var total float32
	for i := range len(features) / components {
		row := features[i*components:][:leading]
		energy := max(row[0]*row[0]+row[1]*row[1]+row[2]*row[2]-noise, 0)
		site := &space.Sites[first+i]
		x, y, total = x+energy*site.X, y+energy*site.Y, total+energy
	}
	if total == 0 {
		site := &space.Sites[first+len(features)/components/2]
		return site.X, site.Y, 0
	}
	return x / total, y / total, numeric.Sqrt(total)
}

// Overlap gives the sites that two windows share; if none, an empty range at the first one's start.
func Overlap(first, sites, otherFirst, otherSites int) (from, to int) {
	if from, to = max(first, otherFirst), min(first+sites, otherFirst+otherSites); from < to {
		return from, to
	}
	return first, first
}

// Rewindow copies the rows of components that two windows share, and clears the rest of dst.
func Rewindow(dst []float32, first int, src []float32, srcFirst int) {
	const n = spikes.Components
	clear(dst)
	if from, to := Overlap(first, len(dst)/n, srcFirst, len(src)/n); from < to {
		copy(dst[(from-first)*n:], src[(from-srcFirst)*n:(to-srcFirst)*n])
	}
}
