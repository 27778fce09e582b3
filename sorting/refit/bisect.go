package refit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/metrics"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/mixture"
	"winnow/sorting/numeric"
)

const (
	splitSpikes = 4000 // the sample on which a split is sought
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
	labels  []int32    // of the sample: 0, 1 or mixture.Outlier
	halves  [2][]int32 // of the sample, and of the whole piece once it is chosen
	logOdds float64    // that the halves are one neuron
	coexist bool       // the halves fire at the same times
	worth   float64    // about the log-likelihood gained per spike, less the doubt that they are two neurons

	view       *view // nil where the halves are the sorter's own units
	components []mixture.Component
}

func newDivision(sample, labels []int32) *division {
	d := &division{labels: labels}
	for i, label := range labels {
		if label != mixture.Outlier {
			d.halves[label] = append(d.halves[label], sample[i])
		}
	}
	return d
}

func (d *division) clear() bool {
	return d.logOdds < extraPartOdds && min(len(d.halves[0]), len(d.halves[1])) >= leastExtraPart
}

// repeats tells whether two divisions part the sample in nearly the same way.
func (d *division) repeats(other *division) bool {
	var table [3][3]int
	for i, label := range d.labels {
		table[label+1][other.labels[i]+1]++
	}
	differing := min(table[1][2]+table[2][1], table[1][1]+table[2][2])
	return 200*differing < min(len(d.halves[0]), len(d.halves[1]))
}

// bisection is the search for a piece's best division.
type bisection struct {
	Editor
	sorting *metrics.Sorting // has the piece as unit NextID
	sample  []int32
	// registered holds the sample in the view of that name, if the drift calls for it.
	registered []float32
}

// bisect fits two Gaussians from several starts, and keeps the likeliest fit whose halves are surely
// two neurons. Likelihood alone would as soon part a neuron's bursts, or its drift.
func (e Editor) bisect(ctx context.Context, p *piece, forced bool) error {
	if p.sought || len(p.spikes) < 2*leastPart {
		return nil
	}
	b := bisection{Editor: e, sorting: e.Sorting.With(map[int32][]int32{e.NextID: p.spikes}), sample: metrics.Sample(p.spikes, splitSpikes)}
	if modes := b.sorting.Modes(e.NextID); !forced && !modes.Two() {
		return nil
	}
	p.sought = true
	candidates, err := b.candidates(ctx)
	if err != nil || len(candidates) == 0 {
		return err
	}
	if _, err := metrics.Each(ctx, candidates, b.weigh); err != nil {
		return err
	}
	best := slices.MaxFunc(candidates, func(a, b *division) int { return cmp.Compare(a.worth, b.worth) })
	var labels []int32
	switch {
	case best.view == nil:
		labels = b.origins(p.spikes)
	case best.view.frame.Moves() && best.coexist:
		labels, err = b.alongCurves(ctx, best.halves, p.spikes)
	default:
		labels, err = b.classify(ctx, best, p.spikes)
	}
	if err != nil {
		return err
	}
	if best.halves = newDivision(p.spikes, labels).halves; min(len(best.halves[0]), len(best.halves[1])) > 0 {
		p.best = best
	}
	return nil
}

// candidates lists distinct divisions of the sample, the sorter's own first.
func (b *bisection) candidates(ctx context.Context) (candidates []*division, err error) {
	add := func(d *division) {
		if min(len(d.halves[0]), len(d.halves[1])) >= leastPart && !slices.ContainsFunc(candidates, d.repeats) {
			candidates = append(candidates, d)
		}
	}
	add(newDivision(b.sample, b.origins(b.sample)))
	for _, drift := range treatments(b.sorting.Model(b.NextID)) {
		v, points := principalView(b.sorting, b.NextID, b.sample, splitShapes, drift)
		if v == nil {
			continue
		}
		if drift == registered {
			b.registered = points
		}
		fits, err := mixture.Fit(ctx, b.Device, starts(points, v.dims()), mixture.Options{Dims: v.dims(), FullSteps: splitSteps, Outliers: background})
		if err != nil {
			return nil, err
		}
		for _, fit := range fits {
			d := newDivision(b.sample, fit.Labels)
			d.view, d.components = v, fit.Components
			add(d)
		}
	}
	return candidates, nil
}

// origins labels with 1 the spikes that do not come from the piece's main sorter's unit.
func (b *bisection) origins(indices []int32) []int32 {
	all := b.sorting.Set.Spikes
	main, labels := all[byOrigin(all, b.sample)[0][0]].Unit, make([]int32, len(indices))
	for i, index := range indices {
		if all[index].Unit != main {
			labels[i] = 1
		}
	}
	return labels
}

// starts are e-means, and the best cut along each of the leading directions and amplitude.
func starts(points []float32, dims int) []mixture.Problem {
	const cutSpikes = 1000
	problems := []mixture.Problem{{Points: points, Components: 2}}
	rows := slices.Collect(slices.Chunk(points, dims))
	for _, direction := range []int{0, 1, 2, splitShapes} {
		if direction >= dims {
			continue
		}
		var values []float64
		for _, row := range numeric.Spread(rows, cutSpikes) {
			values = append(values, float64(row[direction]))
		}
		slices.Sort(values)
		at, labels := metrics.BestCut(values).At, make([]int32, len(rows))
		for i, row := range rows {
			if float64(row[direction]) >= at {
				labels[i] = 1
			}
		}
		problems = append(problems, mixture.Problem{Points: points, Components: 2, Labels: labels})
	}
	return problems
}

func (b *bisection) weigh(d *division) *division {
	s := b.sorting.With(map[int32][]int32{0: d.halves[0], 1: d.halves[1]})
	pair, share := s.Pair(0, 1), float64(len(d.halves[0]))/float64(len(d.halves[0])+len(d.halves[1]))
	d.logOdds, d.coexist = pair.LogOdds, !pair.TakeTurns()
	entropy := -share*math.Log(share) - (1-share)*math.Log(1-share)
	gain := b.sorting.Model(b.NextID).Bulk() - share*s.Model(0).Bulk() - (1-share)*s.Model(1).Bulk() - entropy
	// Where the gain is too small to tell, a few outliers are not the split that was asked for.
	d.worth = gain + math.Log(entropy)/2 - math.Log1p(math.Exp(pair.LogOdds+2))
	// Halves that each hold some of both neurons are distinct too, but not far apart.
	d.worth -= math.Log1p(math.Exp(cleanSeparation - pair.Separation))
	if b.registered != nil {
		// Curves fit as well if the halves swap neurons at a jump, but then their difference averages out.
		dims := len(b.registered) / len(b.sample)
		difference, weights := make([]float32, dims), [2]float32{1 / float32(len(d.halves[0])), -1 / float32(len(d.halves[1]))}
		for i, label := range d.labels {
			if label != mixture.Outlier {
				simd.AddScaled(difference, b.registered[i*dims:], weights[label])
			}
		}
		d.worth += math.Log1p(share * (1 - share) * math.Pow(linear.Norm(difference), 2))
	}
	return d
}

// alongCurves goes on with EM from halves of the sample, giving each its own moving mean, and then labels all the spikes.
func (b *bisection) alongCurves(ctx context.Context, parts [2][]int32, all []int32) ([]int32, error) {
	const steps = 2
	assign := func(indices []int32) ([]int32, error) {
		pair := b.sorting.With(map[int32][]int32{0: parts[0], 1: parts[1]})
		prior := math.Log(float64(len(parts[1])) / float64(len(parts[0])))
		chunks, err := metrics.Each(ctx, slices.Collect(slices.Chunk(indices, 4*chunkSpikes)), func(chunk []int32) []int32 {
			labels := make([]int32, len(chunk))
			for i, ratio := range metrics.NewBorder(pair.Set, pair.Model(0), pair.Model(1)).LogRatios(chunk) {
				if ratio+prior > 0 {
					labels[i] = 1
				}
			}
			return labels
		})
		return slices.Concat(chunks...), err
	}
	for range steps {
		labels, err := assign(b.sample)
		if err != nil {
			return nil, err
		}
		if next := newDivision(b.sample, labels).halves; min(len(next[0]), len(next[1])) >= leastPart {
			parts = next
		}
	}
	return assign(all)
}

// classify gives each spike its likelier component.
func (b *bisection) classify(ctx context.Context, d *division, indices []int32) ([]int32, error) {
	points, err := d.view.points(ctx, d.view.frame, indices)
	if err != nil {
		return nil, err
	}
	problem := mixture.Problem{Points: points, Components: len(d.components), Start: d.components}
	scored, err := mixture.Fit(ctx, b.Device, []mixture.Problem{problem}, mixture.Options{Dims: d.view.dims()})
	if err != nil {
		return nil, err
	}
	return scored[0].Labels, nil
}
