package pursuit

import (
	"slices"

	"winnow/compute"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

// candidateShare: a unit is tried at the sites where its pooled energy reaches this share of its peak.
const candidateShare = 0.35

// Bank is the templates of one pass.
type Bank struct {
	Curves    *template.Curves
	Templates []template.Template
}

func (b *Bank) units() []compute.Unit {
	units := make([]compute.Unit, len(b.Templates))
	for i, t := range b.Templates {
		units[i] = t.Prior()
	}
	return units
}

// candidates lists, site by site, the units that may peak there at some shift.
func (b *Bank) candidates(space *spikes.Space) (units, starts []int32) {
	wide := space.WideWindow
	peaksAt := make([][]bool, len(b.Templates))
	numeric.Parallel(len(b.Templates), func(unit int) {
		t := &b.Templates[unit]
		waveform, energies, pooled := make([]float32, wide*spikes.Components), make([]float32, wide), make([]float32, wide)
		weights := make([]float32, wide*wide)
		for i := range weights {
			weights[i] = PoolWeight(space.Sites[t.First+i/wide], space.Sites[t.First+i%wide])
		}
		peaksAt[unit] = make([]bool, wide)
		for _, shift := range b.Curves.Shifts(5) {
			t.At(waveform, b.Curves, shift)
			template.SiteEnergies(energies, waveform, spikes.Components)
			clear(pooled)
			for i, weight := range weights {
				pooled[i/wide] += weight * energies[i%wide]
			}
			least := candidateShare * slices.Max(pooled)
			for site, energy := range pooled {
				peaksAt[unit][site] = peaksAt[unit][site] || energy > least
			}
		}
	})
	bySite := make([][]int32, len(space.Sites))
	for unit, sites := range peaksAt {
		for i, peaks := range sites {
			if site := b.Templates[unit].First + i; peaks {
				bySite[site] = append(bySite[site], int32(unit))
			}
		}
	}
	for _, list := range bySite {
		starts = append(starts, int32(len(units)))
		units = append(units, list...)
	}
	return units, append(starts, int32(len(units)))
}

// evaluate sets values to every template at the drift of that sample.
func (b *Bank) evaluate(values []float32, space *spikes.Space, sample int64) {
	size := space.WideWindow * spikes.Components
	for i := range b.Templates {
		site := space.Sites[b.Templates[i].Site]
		b.Templates[i].At(values[i*size:][:size], b.Curves, space.Drift.At(site.Group, sample, site.Y))
	}
}
