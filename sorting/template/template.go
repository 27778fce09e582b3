package template

import (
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

// Retiming is the Components × Components matrix that turns a row of components taken at one
// time into those taken that many samples later.
func Retiming(basis []float32, samples float64) []float32 {
	length := len(basis) / spikes.Components
	matrix := make([]float32, spikes.Components*spikes.Components)
	simd.Gemm(spikes.Components, spikes.Components, length, basis, length, Delay(basis, samples), spikes.Components, matrix, spikes.Components)
	return matrix
}

// Delay gives the components delayed by that many samples, as Length × Components.
func Delay(basis []float32, samples float64) []float32 {
	length := len(basis) / spikes.Components
	delayed := make([]float32, len(basis))
	first, weights := numeric.Interpolator(-samples)
	for p := range spikes.Components {
		for t := range length {
			for i, weight := range weights {
				if u := t + first + i; u >= 0 && u < length {
					delayed[t*spikes.Components+p] += weight * basis[p*length+u]
				}
			}
		}
	}
	return delayed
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
