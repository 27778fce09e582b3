package mixture

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"winnow/compute"
	"winnow/compute/tile"
)

// pack checks a problem's values and writes them to its place in the host's buffers.
func pack(m *compute.Mixtures, place *compute.MixtureProblem, p *Problem) error {
	first, d := int(place.FirstTile)*tile.Size, m.Padded()
	points := m.Points.Host()[first*m.Width():][:int(place.Points)*m.Width()]
	var err error
	if place.LogVolume, err = packPoints(points, m.PointSet, p); err != nil {
		return err
	}
	for i, bits := range p.Allowed {
		if bits&(1<<p.Components-1) == 0 {
			return fmt.Errorf("point %d is allowed no component", i)
		}
	}
	copy(m.Allowed.Host()[first:], p.Allowed)

	means := m.Means.Host()[int(place.FirstComponent)*d:][:p.Components*d]
	clear(means)
	for c, component := range p.Start {
		index := int(place.FirstComponent) + c
		m.StartWeights.Host()[index] = component.Weight
		copy(means[c*d:], component.Mean)
		for i := range m.Dims {
			copy(m.Covariances.Host()[(index*d+i)*d:], component.Covariance[i*m.Dims:][:m.Dims])
		}
	}
	if p.kind()&fromLabels == 0 {
		return nil
	}
	// Scatter is summed about a member of each component, which keeps it accurate in float32.
	var seen uint64
	for i, c := range p.Labels {
		if int(c) >= p.Components {
			return fmt.Errorf("point %d has label %d among %d components", i, c, p.Components)
		}
		if c >= 0 && seen>>c&1 == 0 {
			seen |= 1 << c
			copy(means[int(c)*d:][:d], points[i*m.Width():])
		}
	}
	if seen == 0 {
		return errors.New("no point has a label")
	}
	copy(m.Labels.Host()[first:], p.Labels)
	return nil
}

// packPoints also measures the background's box.
func packPoints(dst []float32, shape compute.PointSet, p *Problem) (logVolume float32, err error) {
	const (
		stretch = 128 // points, which stay in cache between the passes
		margin  = 6   // three noise deviations on each side
	)
	dims, d, width := shape.Dims, shape.Padded(), shape.Width()
	low, high := slices.Repeat([]float32{math.MaxFloat32}, width), slices.Repeat([]float32{-math.MaxFloat32}, width)
	finite := true
	for first, n := 0, len(dst)/width; first < n; first += stretch {
		end := min(first+stretch, n)
		rows := dst[first*width : end*width]
		if width == dims {
			copy(rows, p.Points[first*dims:])
		} else {
			clear(rows)
			for i := first; i < end; i++ {
				row, point := dst[i*width:][:width], p.Points[i*dims:][:dims]
				if p.Mask == nil {
					copy(row, point)
				} else if !applyMask(row, row[d:], point, p.Mask[i*dims:]) {
					return 0, fmt.Errorf("point %d has a mask value outside [0, 1]", i)
				}
			}
		}
		finite = tile.Extend(low, high, rows) && finite
	}
	if !finite || slices.Min(low[:dims]) < -MaxValue || slices.Max(high[:dims]) > MaxValue {
		return 0, fmt.Errorf("a feature is not a number within ±%g", MaxValue)
	}
	var sum float64
	for f := range dims {
		sum += math.Log(float64(high[f] - low[f] + margin))
	}
	return float32(sum), nil
}

// applyMask gives the mean and variance of features that are as measured with probability mask
// and standard normal otherwise, and reports whether those are probabilities.
func applyMask(means, variances, point, mask []float32) bool {
	means, variances, mask = means[:len(point)], variances[:len(point)], mask[:len(point)]
	for f, x := range point {
		m := mask[f]
		if !(m >= 0 && m <= 1) {
			return false
		}
		means[f], variances[f] = m*x, (1-m)*(m*x*x+1)
	}
	return true
}

func push(s compute.Stream, m *compute.Mixtures, b batch) {
	slots, d := b.size.Tiles*tile.Size, m.Padded()
	m.Points.Push(s, slots*m.Width())
	m.Problems.Push(s, m.Count)
	if b.kind&constrained != 0 {
		m.Allowed.Push(s, slots)
	}
	if b.kind&(fromLabels|fromComponents) != 0 {
		m.Means.Push(s, b.size.Components*d)
	}
	if b.kind&fromLabels != 0 {
		m.Labels.Push(s, slots)
	}
	if b.kind&fromComponents != 0 {
		m.StartWeights.Push(s, b.size.Components)
		m.Covariances.Push(s, b.size.Components*d*d)
	}
}

func pull(s compute.Stream, m *compute.Mixtures, b batch, shares bool) {
	slots, d := b.size.Tiles*tile.Size, m.Padded()
	m.Labels.Pull(s, slots)
	m.LogLikelihood.Pull(s, slots)
	m.Distances.Pull(s, slots)
	m.Weights.Pull(s, b.size.Components)
	m.Means.Pull(s, b.size.Components*d)
	m.Covariances.Pull(s, b.size.Components*d*d)
	if shares {
		m.Shares.Pull(s, b.size.Shares)
	}
}

func emptyComponents(k, dims int) []Component {
	components, values := make([]Component, k), make([]float32, k*dims*(dims+1))
	for c := range components {
		own := values[c*dims*(dims+1):][: dims*(dims+1) : dims*(dims+1)]
		components[c] = Component{Mean: own[:dims:dims], Covariance: own[dims:]}
		for i := range dims {
			components[c].Covariance[i*dims+i] = 1
		}
	}
	return components
}

func unpack(m *compute.Mixtures, place compute.MixtureProblem, options Options) Result {
	first, n, k, d := int(place.FirstTile)*tile.Size, int(place.Points), int(place.Components), m.Padded()
	r := Result{
		Components:    emptyComponents(k, m.Dims),
		Labels:        slices.Clone(m.Labels.Host()[first:][:n]),
		LogLikelihood: slices.Clone(m.LogLikelihood.Host()[first:][:n]),
		Distance:      slices.Clone(m.Distances.Host()[first:][:n]),
	}
	var weights float32
	for c := range r.Components {
		component, index := &r.Components[c], int(place.FirstComponent)+c
		component.Weight = m.Weights.Host()[index]
		weights += component.Weight
		copy(component.Mean, m.Means.Host()[index*d:])
		for i := range m.Dims {
			copy(component.Covariance[i*m.Dims:][:m.Dims], m.Covariances.Host()[(index*d+i)*d:])
		}
	}
	if options.Outliers > 0 {
		r.OutlierWeight = max(1-weights, options.Outliers)
	}
	for i, label := range r.Labels {
		r.Total += float64(r.LogLikelihood[i])
		if label != Outlier {
			r.Components[label].Count++
		}
	}
	if options.Responsibilities {
		r.Responsibilities, r.Confusion = make([]float32, n*k), make([]float64, k*k)
		for i, label := range r.Labels {
			row, shares := r.Responsibilities[i*k:][:k], m.Shares.Host()[int(place.FirstShare)+i/tile.Size*k:][:k]
			for c := range row {
				row[c] = shares[c][i%tile.Size]
			}
			if label != Outlier {
				for c, share := range row {
					r.Confusion[int(label)*k+c] += float64(share)
				}
			}
		}
	}
	return r
}
