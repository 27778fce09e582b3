package simulate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"winnow/recording"
	"winnow/sorting/spikes"
)

// shapeNorm is how much more of the noise falls on a spike-like component than white noise would put there.
const shapeNorm = 1.7

// newSpace describes the probe as a sorter would. Site i is sites[i].
func (c Config) newSpace(window int) (space *spikes.Space, sites []recording.Channel) {
	sites = slices.Clone(c.Channels)
	slices.SortStableFunc(sites, func(a, b recording.Channel) int {
		return cmp.Or(cmp.Compare(a.Shank, b.Shank), cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X))
	})
	space = &spikes.Space{
		SampleRate: c.SampleRate, Samples: c.samples(), HasGain: true,
		Window: min(window, len(sites)), WideWindow: min(max(window, 32), len(sites)),
		Before: int(0.0008 * c.SampleRate), Length: int(0.0024 * c.SampleRate),
		Unwhiten: make([]float32, len(sites)*len(sites)),
	}
	for i, site := range sites {
		space.Sites = append(space.Sites, spikes.Site{
			Channel: site.Column, X: float32(site.X), Y: float32(site.Y), Group: site.Shank, NoiseUV: float32(c.NoiseUV),
		})
		space.Unwhiten[i*len(sites)+i] = float32(c.NoiseUV)
	}
	space.Shapes = c.newShapes(space)
	if c.Drift != (Drift{}) {
		space.Drift = c.motion().sampled(sites[len(sites)-1].Shank + 1)
	}
	return space, sites
}

// newShapes finds the principal time courses of the model's currents.
func (c Config) newShapes(space *spikes.Space) []float32 {
	const cells = 24
	random := c.random(streamShapes)
	examples := mat.NewDense(cells*compartments, space.Length, nil)
	for i := range cells {
		n := cell{course: newCourse(random, polarity(i%3)), lateMS: beforeMS + uniform(random, -0.03, 0.03)}
		for t, currents := range n.sampled(space) {
			for k, current := range currents {
				examples.Set(i*compartments+k, t, float64(current))
			}
		}
	}
	var svd mat.SVD
	var basis mat.Dense
	svd.Factorize(examples, mat.SVDThinV)
	svd.VTo(&basis)
	shapes := make([]float32, spikes.Components*space.Length)
	for i := range shapes {
		shapes[i] = float32(shapeNorm * basis.At(i%space.Length, i/space.Length))
	}
	return shapes
}

// sampled gives the cell's currents at the samples of a waveform.
func (n *cell) sampled(space *spikes.Space) []perCompartment {
	currents, sampleMS := make([]perCompartment, space.Length), 1000/space.SampleRate
	n.currents(currents, -float64(space.Before)*sampleMS, sampleMS)
	return currents
}

// sampled gives the motion as a perfect estimate would.
func (m motion) sampled(groups int) *spikes.Drift {
	drift := &spikes.Drift{BinSamples: int64(m.sampleRate), Bins: int(math.Ceil(m.seconds))}
	group := spikes.GroupDrift{DepthsUM: []float32{float32(m.tipUM), float32(m.tipUM + m.lengthUM)}}
	for bin := range int64(drift.Bins) {
		for _, depth := range group.DepthsUM {
			group.ShiftUM = append(group.ShiftUM, float32(m.shiftUM(bin*drift.BinSamples+drift.BinSamples/2, float64(depth))))
		}
	}
	drift.Groups = slices.Repeat([]spikes.GroupDrift{group}, groups)
	return drift
}
