package phy

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"winnow/session/phy/npy"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

const maxFeatureSites = 16

// features is pc_features.npy, which holds spikes × stored components × each template's own channels.
type features struct {
	array      *npy.Array
	sites      [][]int   // by template
	components int       // those kept
	scale      []float32 // by component: to noise of unit variance
	shapes     *mat.Dense
	window     int
	firsts     []int // by template, the start of its window
}

// moments sums the features of one template's spikes.
type moments struct {
	count, amplitude float64
	sums, squares    []float64
}

// fitFeatures gives nil if the folder has none that can be used.
func (c *contents) fitFeatures() (*features, error) {
	array, err := c.open(featuresFile)
	if array == nil || c.templates == nil {
		return nil, err
	}
	if len(array.Shape) != 3 || array.Len == 0 || array.Shape[0] != len(c.trains.times) || array.Shape[1]*array.Shape[2] > 4096 {
		return nil, fmt.Errorf("%s has the shape %v, and there are %d spikes", featuresFile, array.Shape, len(c.trains.times))
	}
	if c.trains.order != nil {
		return nil, fmt.Errorf("%s, since the spikes are not saved in order of time", featuresFile)
	}
	width := array.Shape[2]
	channels, err := load[int32](c.folder, featureColumnsFile, len(c.templates), width)
	if err != nil {
		return nil, err
	}
	if channels == nil {
		return nil, fmt.Errorf("%s, since there is no %s", featuresFile, featureColumnsFile)
	}
	f := &features{array: array, components: min(array.Shape[1], spikes.FeatureComponents)}
	for row := range slices.Chunk(channels, width) {
		f.sites = append(f.sites, c.sitesOf(row))
	}
	sampled, err := f.sample(c)
	if err != nil {
		return nil, err
	}
	if err := f.fitShapes(c, sampled); err != nil {
		return nil, fmt.Errorf("%s, since %w", featuresFile, err)
	}
	f.placeWindows(c)
	return f, nil
}

func (f *features) sample(c *contents) ([]moments, error) {
	size, stride := f.components*f.array.Shape[2], f.array.Shape[1]*f.array.Shape[2]
	sampled := make([]moments, len(c.templates))
	for _, s := range c.trains.sample(previewStretches, previewSpikes/2) {
		b, err := c.readBatch(s, f)
		if err != nil {
			return nil, err
		}
		for i, row := range b.templates {
			if len(c.template(row).rows) == 0 {
				continue
			}
			m := &sampled[row]
			if m.sums == nil {
				m.sums, m.squares = make([]float64, size), make([]float64, size)
			}
			m.count, m.amplitude = m.count+1, m.amplitude+float64(b.scale(i))
			for j, value := range b.features[i*stride:][:size] {
				value := float64(orZero(value))
				m.sums[j], m.squares[j] = m.sums[j]+value, m.squares[j]+value*value
			}
		}
	}
	return sampled, nil
}

// fitShapes recovers the components' time courses, which no folder holds, by regressing the templates on their
// spikes' mean features. The noise is the typical deviation about those means.
func (f *features) fitShapes(c *contents, sampled []moments) error {
	const leastSpikes = 5
	width, length := f.array.Shape[2], c.space.Length
	deviations := make([][]float32, f.components)
	var means, waveforms []float64
	for row, m := range sampled {
		if m.count < leastSpikes {
			continue
		}
		t, weight := &c.templates[row], math.Sqrt(min(m.count, 200))/m.count
		for j, site := range f.sites[row] {
			if at := site - t.first; site >= 0 && at >= 0 && at < c.space.WideWindow {
				for p := range f.components {
					sum := m.sums[p*width+j]
					if variance := (m.squares[p*width+j] - sum*sum/m.count) / (m.count - 1); variance > 0 {
						deviations[p] = append(deviations[p], float32(math.Sqrt(variance)))
					}
					means = append(means, weight*sum)
				}
				for _, value := range t.rows[at*length:][:length] {
					waveforms = append(waveforms, weight*m.amplitude*float64(value))
				}
			}
		}
	}
	rows := len(means) / f.components
	f.shapes = &mat.Dense{}
	if rows < f.components || f.shapes.Solve(mat.NewDense(rows, f.components, means), mat.NewDense(rows, length, waveforms)) != nil {
		return errors.New("too few spikes tie it to the templates")
	}
	for p, values := range deviations {
		noise := numeric.Median(values)
		if orZero(1/noise) == 0 || orZero(float32(mat.Norm(f.shapes.RowView(p), 2))) == 0 {
			return errors.New("its values do not vary, or bear no relation to the templates")
		}
		f.scale = append(f.scale, 1/noise)
		for t := range length {
			f.shapes.Set(p, t, f.shapes.At(p, t)*float64(noise))
		}
	}
	return nil
}

// placeWindows picks the widest window of consecutive sites that nearly all templates have features on.
func (f *features) placeWindows(c *contents) {
	space := &c.space
	f.firsts = make([]int, len(c.templates))
	for f.window = min(f.array.Shape[2], maxFeatureSites, space.WideWindow); ; f.window-- {
		short, used := 0, 0
		for row, t := range c.templates {
			if len(t.rows) == 0 {
				continue
			}
			covered := func(first int) (count int) {
				for site := first; site < first+f.window; site++ {
					if slices.Contains(f.sites[row], site) || space.Sites[site].Group != space.Sites[t.site].Group {
						count++
					}
				}
				return count
			}
			best := space.WindowAround(t.site, f.window)
			groupFirst, groupEnd := space.GroupRange(t.site)
			for first := max(t.site-f.window+1, groupFirst); first <= min(t.site, groupEnd-f.window); first++ {
				if covered(first) > covered(best) {
					best = first
				}
			}
			if f.firsts[row], used = best, used+1; covered(best) < f.window {
				short++
			}
		}
		if 10*short <= used || f.window <= 4 {
			return
		}
	}
}

// fitBasis gives Space.Shapes: the features' time courses, if any, then the principal axes of what those leave of
// the templates. analysis (Length × Components) turns a waveform into its coefficients.
func (c *contents) fitBasis(f *features) (shapes []float32, analysis *mat.Dense) {
	const mostTemplates = 200
	length := c.space.Length
	var examples []float64
	for _, t := range numeric.Spread(slices.DeleteFunc(slices.Clone(c.templates), func(t template) bool { return len(t.rows) == 0 }), mostTemplates) {
		examples = append(examples, widen(t.rows)...)
	}
	rest := mat.NewDense(len(examples)/length, length, examples)
	basis, given, size := mat.NewDense(spikes.Components, length, nil), 0, 1.0
	if f != nil {
		given, size = f.components, mat.Norm(f.shapes.RowView(0), 2)
		basis.Copy(f.shapes)
		var explained mat.Dense
		explained.Product(rest, pseudoInverse(f.shapes), f.shapes)
		rest.Sub(rest, &explained)
	}
	var moment mat.Dense
	moment.Mul(rest.T(), rest)
	_, axes := numeric.Eigen(moment.RawMatrix().Data, length)
	for i := range (spikes.Components - given) * length {
		basis.Set(given+i/length, i%length, size*axes[i])
	}
	for _, value := range basis.RawMatrix().Data {
		shapes = append(shapes, float32(value))
	}
	return shapes, pseudoInverse(basis)
}

// pseudoInverse is Aᵀ(AAᵀ)⁻¹, with a slight ridge.
func pseudoInverse(a *mat.Dense) *mat.Dense {
	var gram, solved mat.Dense
	gram.Mul(a, a.T())
	ridge := 1e-9 * mat.Trace(&gram)
	for i := range gram.RawMatrix().Rows {
		gram.Set(i, i, gram.At(i, i)+ridge)
	}
	_ = solved.Solve(&gram, a) // the ridge bounds the condition number
	return mat.DenseCopyOf(solved.T())
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}
