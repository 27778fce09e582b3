package cluster

import (
	"context"
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/mixture"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

const (
	// dims is the number of principal axes in which spikes are clustered.
	dims = 16
	// driftUnitUM is the drift that counts as one noise deviation when peaks are clustered.
	driftUnitUM = 3
	// maskedBelow is the size, in noise deviations, up to which a peak's coordinate is taken for
	// noise. It counts in full from twice that.
	maskedBelow = 0.5
)

// seedUnits clusters each site's peaks.
func (c *Clusterer) seedUnits(ctx context.Context, groups []Group) ([]*unit, error) {
	parents := make([]*unit, len(groups))
	for i, group := range groups {
		parents[i] = group.unit()
	}
	return c.divide(ctx, parents, 24, func(u *unit) mixture.Problem {
		points := c.points(u)
		mask := make([]float32, len(points))
		for i, value := range points {
			mask[i] = min(max(numeric.Abs(value)/maskedBelow-1, 0), 1)
		}
		if c.curves.Moves() {
			for i, spike := range u.spikes {
				points[(i+1)*dims-1], mask[(i+1)*dims-1] = spike.shiftUM/driftUnitUM, 1
			}
		}
		return mixture.Problem{Points: points, Mask: mask}
	})
}

// split clusters what is left of each unit's spikes once its template is taken off. Nothing is
// masked, for a rare neuron beside a common one shows only as a sum of small differences.
func (c *Clusterer) split(ctx context.Context, units []*unit) ([]*unit, error) {
	return c.divide(ctx, units, 8, func(u *unit) mixture.Problem { return mixture.Problem{Points: c.points(u)} })
}

// points gives principal components of a unit's spikes on the Window sites around it. If the unit
// is fitted they are of residuals, with differences in size scaled down to the noise's level.
func (c *Clusterer) points(u *unit) []float32 {
	const kept = spikes.FeatureComponents
	first, size := c.space.WindowAround(u.Site, c.space.Window), c.space.Window*components
	stride := numeric.RoundUp(c.space.Window*kept, 16)
	var scratch linear.Scratch
	defer scratch.Release()
	rows, row, spare := scratch.Take(len(u.spikes)*stride), make([]float32, size), make([]float32, size)
	clear(rows)
	var own *template.Template
	if u.fitted != nil {
		own = c.narrow(u, first, 0)
	}
	for i, spike := range ahead(u.spikes) {
		c.read(row, spare, spike, first)
		if own != nil {
			own.At(spare, c.curves, spike.shiftUM)
			energy := simd.Dot(spare, spare) + 1e-6
			larger := simd.Dot(row, spare)/energy - 1
			simd.AddScaled(row, spare, -1-larger*(1-1/numeric.Sqrt(1+sizeSpread*sizeSpread*energy/4)))
		}
		for site := range c.space.Window {
			*(*[kept]float32)(rows[i*stride+site*kept:]) = [kept]float32(row[site*components:])
		}
	}
	return principal(rows, len(u.spikes), dims)
}

// divide cuts each unit into pieces by a Gaussian mixture of the points that describe it, and joins
// the pieces that are not apart. A unit that stays whole is returned as it is.
func (c *Clusterer) divide(ctx context.Context, parents []*unit, maxPieces int, describe func(*unit) mixture.Problem) ([]*unit, error) {
	problems := make([]mixture.Problem, len(parents))
	numeric.Parallel(len(parents), func(i int) {
		if ctx.Err() == nil {
			problems[i] = describe(parents[i])
			problems[i].Components = min(int(math.Sqrt(float64(len(parents[i].spikes)))/2)+1, maxPieces)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	results, err := mixture.Fit(ctx, c.device, problems, mixture.Options{Dims: dims, Seed: c.seed, DiagonalSteps: 2, FullSteps: 8, Outliers: 0.01})
	if err != nil {
		return nil, err
	}
	children := make([][]*unit, len(parents))
	numeric.Parallel(len(parents), func(i int) {
		if ctx.Err() != nil {
			return
		}
		parent := parents[i]
		pick := func(members []int32) []*Spike {
			picked := make([]*Spike, len(members))
			for j, member := range members {
				picked[j] = parent.spikes[member]
			}
			return picked
		}
		pieces := joinPieces(problems[i].Points, dims, results[i].Labels, func(a, b []int32) bool {
			return c.refining && parent.fitted != nil && areTwoTrains(pick(a), pick(b), c.space.SampleRate)
		})
		if len(pieces) < 2 && parent.fitted != nil {
			children[i] = []*unit{parent}
			return
		}
		for _, members := range pieces {
			child := &unit{spikes: pick(members), count: parent.count * float32(len(members)) / float32(len(parent.spikes))}
			children[i] = append(children[i], child)
		}
	})
	return slices.Concat(children...), ctx.Err()
}
