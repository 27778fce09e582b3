package phy

import (
	"cmp"

	"gonum.org/v1/gonum/mat"

	"winnow/compute/simd"
	"winnow/session/phy/npy"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

const waveformsPerUnit = 64

// batch is the files' rows for a stretch of spikes; nil where a file is missing.
type batch struct {
	templates                       []int32
	amplitudes, positions, features []float32
}

func (c *contents) readBatch(s stretch, f *features) (*batch, error) {
	b := &batch{}
	var errs [4]error
	b.templates, errs[0] = c.templateOf(s.first, s.end)
	if c.amplitudes != nil {
		b.amplitudes, errs[1] = c.amplitudes(s.first, s.end)
	}
	if c.positions != nil {
		b.positions, errs[2] = c.positions(s.first, s.end)
	}
	if f != nil {
		b.features, errs[3] = npy.Rows[float32](f.array, s.first, s.end)
	}
	return b, cmp.Or(errs[:]...)
}

// scale is the factor by which spike i is larger than its template. SpikeInterface gives it a sign.
func (b *batch) scale(i int) float32 {
	if b.amplitudes == nil {
		return 1
	}
	return numeric.Abs(orZero(b.amplitudes[i]))
}

// reader turns stretches of a folder's spikes into parts of a Set, in order.
type reader struct {
	*contents
	space        *spikes.Space
	features     *features   // nil if there are none
	coefficients [][]float32 // by template: WideWindow × Components
	seen         []int       // by unit
	sums         [][]float32 // by template: its spikes' stored features so far, and last their scales
}

func (c *contents) newReader(f *features) *reader {
	space := c.space
	r := &reader{contents: c, space: &space, features: f, seen: make([]int, len(c.trains.counts))}
	if c.templates == nil {
		return r
	}
	var analysis *mat.Dense
	space.Shapes, analysis = c.fitBasis(f)
	if space.Window = min(maxFeatureSites, space.WideWindow); f != nil {
		space.Window = f.window
	}
	r.coefficients, r.sums = make([][]float32, len(c.templates)), make([][]float32, len(c.templates))
	numeric.Parallel(len(c.templates), func(i int) {
		if rows := c.templates[i].rows; len(rows) > 0 {
			var product mat.Dense
			product.Mul(mat.NewDense(space.WideWindow, space.Length, widen(rows)), analysis)
			for _, value := range product.RawMatrix().Data {
				r.coefficients[i] = append(r.coefficients[i], float32(value))
			}
		}
	})
	return r
}

func (r *reader) read(s stretch) (*spikes.Set, error) {
	b, err := r.readBatch(s, r.features)
	if err != nil {
		return nil, err
	}
	part := &spikes.Set{Space: r.space, Spans: r.trains.spansOf(s), Spikes: make([]spikes.Spike, s.end-s.first)}
	for i := range part.Spikes {
		spike := spikes.Spike{Time: r.trains.times[s.first+i], Unit: r.trains.clusters[s.first+i], Amplitude: unknown, X: unknown, Y: unknown}
		if b.amplitudes != nil {
			spike.Amplitude = b.amplitudes[i]
		}
		if r.templates != nil {
			t := r.template(b.templates[i])
			spike.Amplitude, spike.X, spike.Y = numeric.Abs(spike.Amplitude)*t.peakUV, t.x, t.y
		}
		if b.positions != nil {
			spike.X, spike.Y = b.positions[2*i], b.positions[2*i+1]
		}
		if spike.Unit >= 0 && r.units != nil {
			spike.Site = uint16(r.units[spike.Unit].site)
			spike.FirstSite = uint16(r.firstSite(r.units[spike.Unit]))
		}
		part.Spikes[i] = spike
	}
	if r.features != nil {
		r.addFeatures(part, b)
	}
	if r.templates != nil {
		r.addWaveforms(part, b)
	}
	return part, nil
}

func (r *reader) firstSite(u unit) int {
	if r.features != nil && len(r.template(int32(u.template)).rows) > 0 {
		return r.features.firsts[u.template]
	}
	return min(u.site, len(r.space.Sites)-r.space.Window)
}

// stored gives spike i's row of pc_features.npy and the sites of its columns; nil if its template is missing.
func (r *reader) stored(b *batch, i int) (row []float32, sites []int) {
	f := r.features
	if f == nil || b.templates[i] < 0 || int(b.templates[i]) >= len(f.sites) {
		return nil, nil
	}
	sites = f.sites[b.templates[i]]
	return b.features[i*f.array.Shape[1]*len(sites):][:f.components*len(sites)], sites
}

func (r *reader) addFeatures(part *spikes.Set, b *batch) {
	const block = 4096
	f, size := r.features, r.space.Window*spikes.FeatureComponents
	part.Features = make([]int8, len(part.Spikes)*size)
	numeric.Parallel((len(part.Spikes)+block-1)/block, func(n int) {
		values := make([]float32, size)
		for i := n * block; i < min((n+1)*block, len(part.Spikes)); i++ {
			spike := &part.Spikes[i]
			row, sites := r.stored(b, i)
			clear(values)
			var weights, x, y float32
			for j, site := range sites {
				if at := site - int(spike.FirstSite); site >= 0 && at >= 0 && at < r.space.Window {
					for p, scale := range f.scale {
						values[at*spikes.FeatureComponents+p] = orZero(row[p*len(sites)+j] * scale)
					}
					weight := values[at*spikes.FeatureComponents] * values[at*spikes.FeatureComponents]
					weights, x, y = weights+weight, x+weight*r.space.Sites[site].X, y+weight*r.space.Sites[site].Y
				}
			}
			spike.Step = simd.Quantize(part.Features[i*size:], values)
			if b.positions == nil && weights > 0 {
				spike.X, spike.Y = x/weights, y/weights
			}
		}
	})
	for i, template := range b.templates {
		if row, _ := r.stored(b, i); row != nil && r.coefficients[template] != nil {
			if r.sums[template] == nil {
				r.sums[template] = make([]float32, len(row)+1)
			}
			sums := r.sums[template]
			for j, value := range row {
				sums[j] += orZero(value)
			}
			sums[len(row)] += b.scale(i)
		}
	}
}

// addWaveforms rebuilds a sample of each unit's spikes: the scaled template, plus how the spike's own features
// differ from those typical of it.
func (r *reader) addWaveforms(part *spikes.Set, b *batch) {
	wide := r.space.WideWindow
	values := make([]float32, wide*spikes.Components)
	for i, spike := range part.Spikes {
		template := b.templates[i]
		if spike.Unit < 0 || len(r.template(template).rows) == 0 {
			continue
		}
		if r.seen[spike.Unit]++; (r.seen[spike.Unit]-1)%max(r.trains.counts[spike.Unit]/waveformsPerUnit, 1) != 0 {
			continue
		}
		first, scale := r.templates[template].first, b.scale(i)
		for j, value := range r.coefficients[template] {
			values[j] = scale * value
		}
		row, sites := r.stored(b, i)
		for j, site := range sites {
			if at, sums := site-first, r.sums[template]; site >= 0 && at >= 0 && at < wide {
				for p, toNoise := range r.features.scale {
					k := p*len(sites) + j
					values[at*spikes.Components+p] += orZero(toNoise * (row[k] - scale*sums[k]/sums[len(row)]))
				}
			}
		}
		counts := make([]int8, len(values))
		part.Waveforms = append(part.Waveforms, spikes.Waveform{Spike: int64(i), Step: simd.Quantize(counts, values), FirstSite: int32(first)})
		part.WideFeatures = append(part.WideFeatures, counts...)
	}
}
