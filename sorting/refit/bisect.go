package refit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"winnow/sorting/metrics"
	"winnow/sorting/mixture"
)

const (
	splitSpikes = 6000 // the sample on which a split is sought
	splitShapes = 5    // directions of shape that it is sought along
	splitSteps  = 8
	leastPart   = 5
	// Two Gaussians this many deviations apart share under 1% of their points.
	cleanSeparation = 5
	// An automatic split goes past two parts only for a cluster of this many spikes, at these log odds of being no neuron of its own.
	leastExtraPart = 30
	extraPartOdds  = -3
)

// piece is a part of the unit and, once sought, its best division.
type piece struct {
	spikes []int32
	sought bool
	best   *division
}

func (p *piece) worth() float64 { return p.best.worth + math.Log(float64(len(p.spikes))) }

// division is a way to halve a piece.
type division struct {
	halves  [2][]int32
	logOdds float64 // that the halves are one neuron
	worth   float64 // log of the information gained per spike, if they are two

	view       *view // nil where the halves are the sorter's own units
	components []mixture.Component
}

func (d *division) clear() bool {
	return d.logOdds < extraPartOdds && min(len(d.halves[0]), len(d.halves[1])) >= leastExtraPart
}

// bisect fits two Gaussians from several starts, and keeps the fit whose halves are most surely two
// neurons. Likelihood alone would prefer to halve the amplitudes or the drift of the larger one.
func (e Editor) bisect(ctx context.Context, p *piece, forced bool) error {
	if p.sought || len(p.spikes) < 2*leastPart {
		return nil
	}
	p.sought = true
	s := e.Sorting.With(map[int32][]int32{e.NextID: p.spikes})
	if modes := s.Modes(e.NextID); !forced && !modes.Two() {
		return nil
	}
	sample := metrics.Sample(p.spikes, splitSpikes)
	var candidates []*division
	for _, still := range []bool{false, true} {
		// A curve fitted to two neurons that take turns hides their difference, so also look without it.
		if still && !s.Model(e.NextID).Moves() {
			break
		}
		found, err := e.fitHalves(ctx, s, sample, still)
		if err != nil {
			return err
		}
		candidates = append(candidates, found...)
	}
	if origins := byOrigin(s, e.NextID); len(origins) > 1 {
		main := s.Set.Spikes[origins[0][0]].Unit
		candidates = append(candidates, &division{halves: halves(p.spikes, func(i int) bool { return s.Set.Spikes[p.spikes[i]].Unit != main })})
	}
	candidates = slices.DeleteFunc(candidates, func(d *division) bool { return min(len(d.halves[0]), len(d.halves[1])) < leastPart })
	if len(candidates) == 0 {
		return nil
	}
	if _, err := metrics.Each(ctx, candidates, func(d *division) bool { return d.weigh(s) }); err != nil {
		return err
	}
	p.best = slices.MaxFunc(candidates, func(a, b *division) int { return cmp.Compare(a.worth, b.worth) })
	if p.best.view == nil {
		return nil
	}
	labels, err := e.classify(ctx, p.best.view, p.spikes, p.best.components)
	if err != nil {
		return err
	}
	if p.best.halves = halves(p.spikes, func(i int) bool { return labels[i] == 1 }); min(len(p.best.halves[0]), len(p.best.halves[1])) == 0 {
		p.best = nil
	}
	return nil
}

func (d *division) weigh(s *metrics.Sorting) bool {
	pair := s.With(map[int32][]int32{0: d.halves[0], 1: d.halves[1]}).Pair(0, 1)
	share := float64(len(d.halves[0])) / float64(len(d.halves[0])+len(d.halves[1]))
	entropy := -share*math.Log(share) - (1-share)*math.Log(1-share)
	d.logOdds, d.worth = pair.LogOdds, math.Log(entropy)-math.Log1p(math.Exp(pair.LogOdds+2))
	// Halves that each hold some of both neurons are distinct too, but not far apart.
	d.worth -= math.Log1p(math.Exp(cleanSeparation - pair.Separation))
	return true
}

// fitHalves starts from e-means and from the best cut along each of the leading directions and amplitude.
func (e Editor) fitHalves(ctx context.Context, s *metrics.Sorting, sample []int32, still bool) ([]*division, error) {
	v, points := principalView(s, e.NextID, sample, splitShapes, still)
	if v == nil {
		return nil, nil
	}
	dims := v.dims()
	problems := []mixture.Problem{{Points: points, Components: 2}}
	for _, direction := range []int{0, 1, 2, splitShapes} {
		if direction >= dims {
			continue
		}
		values := make([]float64, len(sample))
		for i := range values {
			values[i] = float64(points[i*dims+direction])
		}
		at := metrics.BestCut(slices.Sorted(slices.Values(values))).At
		labels := make([]int32, len(sample))
		for i, value := range values {
			if value >= at {
				labels[i] = 1
			}
		}
		problems = append(problems, mixture.Problem{Points: points, Components: 2, Labels: labels})
	}
	fits, err := mixture.Fit(ctx, e.Device, problems, mixture.Options{Dims: dims, FullSteps: splitSteps, Outliers: background})
	if err != nil {
		return nil, err
	}
	var divisions []*division
	for _, fit := range fits {
		d := &division{view: v, components: fit.Components}
		for i, label := range fit.Labels {
			if label != mixture.Outlier {
				d.halves[label] = append(d.halves[label], sample[i])
			}
		}
		divisions = append(divisions, d)
	}
	return divisions, nil
}

// classify gives each spike of the view's own unit its likeliest component.
func (e Editor) classify(ctx context.Context, v *view, indices []int32, components []mixture.Component) ([]int32, error) {
	points, err := v.points(ctx, v.frame, indices)
	if err != nil {
		return nil, err
	}
	problem := mixture.Problem{Points: points, Components: len(components), Start: components}
	scored, err := mixture.Fit(ctx, e.Device, []mixture.Problem{problem}, mixture.Options{Dims: v.dims()})
	if err != nil {
		return nil, err
	}
	return scored[0].Labels, nil
}
