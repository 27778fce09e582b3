package metrics

import (
	"fmt"
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/spikes"
)

// Axis is a number that every spike has, to plot or to cut along.
type Axis struct {
	Name, Unit string

	// The rest defines a direction in feature space: Σ Weights × (features − Centre), over the
	// sites from FirstSite on that the spike has, less a polynomial in the place along Course.
	FirstSite int        `json:",omitzero"`
	Weights   []float32  `json:",omitzero"`
	Centre    []float32  `json:",omitzero"`
	Course    Course     `json:",omitzero"`
	Trend     polynomial `json:",omitzero"`
}

// The axes that need no features.
var (
	TimeAxis      = Axis{Name: "time", Unit: "s"}
	AmplitudeAxis = Axis{Name: "amplitude", Unit: "µV"} // without its sign
	DepthAxis     = Axis{Name: "depth", Unit: "µm"}
	XAxis         = Axis{Name: "x", Unit: "µm"}
)

// FeatureAxis is one temporal component on one site.
func FeatureAxis(space *spikes.Space, site, component int) Axis {
	weights := make([]float32, components)
	weights[component] = 1
	name := fmt.Sprintf("channel %d component %d", space.Sites[site].Channel, component)
	return Axis{Name: name, Unit: "SD", FirstSite: site, Weights: weights}
}

// Project gives the spikes' values along an axis, NaN where the set lacks them.
func (s *Sorting) Project(axis Axis, indices []int32) []float64 {
	values := make([]float64, len(indices))
	row := make([]float32, len(axis.Weights))
	for i, index := range indices {
		spike := &s.Set.Spikes[index]
		switch {
		case len(row) > 0 && s.HasFeatures():
			values[i] = axis.along(s.Set, row, index)
		case axis.Name == TimeAxis.Name:
			values[i] = float64(spike.Time) / s.Set.Space.SampleRate
		case axis.Name == AmplitudeAxis.Name:
			values[i] = math.Abs(float64(spike.Amplitude))
		case axis.Name == DepthAxis.Name:
			values[i] = float64(spike.Y)
		case axis.Name == XAxis.Name:
			values[i] = float64(spike.X)
		default:
			values[i] = math.NaN()
		}
	}
	return values
}

func (a *Axis) along(set *spikes.Set, row []float32, index int32) float64 {
	spike := &set.Spikes[index]
	set.FeaturesOn(row, int(index), a.FirstSite)
	value := simd.Dot(a.Weights, row)
	start := (int(spike.FirstSite) - a.FirstSite) * components
	if from, to := max(start, 0), min(start+set.Space.Window*components, len(a.Centre)); from < to {
		value -= simd.Dot(a.Weights[from:to], a.Centre[from:to])
	}
	if a.Trend == (polynomial{}) {
		return float64(value)
	}
	return float64(value) - a.Trend.at(a.Course.Place(set.Space, spike.Time))
}

// axis is a direction on the model's window, measured from its moving mean.
func (m *Model) axis(name string, direction []float32) Axis {
	a := Axis{Name: name, Unit: "SD", FirstSite: m.First, Weights: direction, Centre: m.Mean(), Course: m.Course}
	for j := 1; j < len(m.terms); j++ {
		along := float64(simd.Dot(direction, m.terms[j]))
		for power, coefficient := range m.polynomials[j] {
			a.Trend[power] += along * coefficient
		}
	}
	return a
}

// SeparatingAxes gives the two directions that best tell the units apart or, for one unit, that
// best show a second cluster in it once drift is taken out. It reports false without features.
func (s *Sorting) SeparatingAxes(ids ...int32) ([2]Axis, bool) {
	var models []*Model
	for _, id := range ids {
		if m := s.Model(id); m != nil {
			models = append(models, m)
		}
	}
	var axes []Axis
	if len(models) > 1 {
		axes = s.discriminants(ids, models)
	} else if len(models) == 1 {
		axes = s.Modes(ids[slices.IndexFunc(ids, s.Has)]).Axes
	}
	if len(axes) < 2 {
		return [2]Axis{}, false
	}
	return [2]Axis(axes), true
}

// discriminants uses the sites that all windows share if every main site is among them, since a
// site that only some spikes have would part the units whatever their waveforms.
func (s *Sorting) discriminants(ids []int32, models []*Model) []Axis {
	window := s.Set.Space.Window
	low, high := models[0].First, models[0].First
	for _, m := range models {
		low, high = min(low, m.First), max(high, m.First)
	}
	first, sites := high, low+window-high
	if slices.ContainsFunc(ids, func(id int32) bool { return s.Site(id) < first || s.Site(id) >= first+sites }) {
		first, sites = low, high+window-low
	}
	dims := sites * components
	gauge := NewGauge(first, sites, models...)
	means := make([]float32, len(models)*dims)
	for i, m := range models {
		m.MeanOn(means[i*dims:][:dims], 0, first)
	}
	centre := linear.Mean(means, dims)
	linear.Subtract(means, centre)
	for mean := range slices.Chunk(means, dims) {
		gauge.Discriminant(mean)
	}
	directions, _ := linear.Principal(linear.Scatter(nil, means, dims), dims, min(len(models)-1, 2), nil)
	// Two units leave the second axis free: it shows size.
	directions = linear.Extend(directions, centre)
	var axes []Axis
	for i, direction := range directions {
		axes = append(axes, Axis{Name: fmt.Sprintf("separating axis %d", i+1), Unit: "SD", FirstSite: first, Weights: direction})
	}
	return axes
}
