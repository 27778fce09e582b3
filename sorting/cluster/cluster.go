// Package cluster turns sampled spikes into templates. It cuts them into more pieces than there
// are neurons, with e-means and EM, and joins pieces that no gap in density separates.
package cluster

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"unsafe"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

const (
	components = spikes.Components
	// maxLagSeconds is how far apart in time two descriptions of one waveform are looked for.
	maxLagSeconds = 0.0007
	// minSpikes is the fewest spikes that make a unit.
	minSpikes = 8
)

// Spike is a sampled spike.
type Spike struct {
	Time    int64
	Counts  []int8 // WideWindow × spikes.Components
	Step    float32
	First   int32
	Unit    int32   // of the template that it was matched with, or negative
	shiftUM float32 // the drift at its time and depth
	lag     int32   // by which its features are retimed when read, in compute.Ticks
}

// Group is spikes to be clustered together, by time.
type Group struct {
	Spikes []*Spike
	// Share is the part of all such spikes in the learned stretch that were sampled.
	Share float32
	// Matched groups are the spikes of one template. The others are the peaks of one site.
	Matched bool
	Site    int
}

func (g Group) unit() *unit {
	return &unit{Template: template.Template{Site: g.Site}, spikes: g.Spikes, count: float32(len(g.Spikes)) / g.Share}
}

// Clusterer holds what stays the same through a sort.
type Clusterer struct {
	device   compute.Device
	space    *spikes.Space
	curves   *template.Curves
	seed     uint64
	seconds  float32 // learned from
	maxLag   int32   // in compute.Ticks
	retimer  *template.Retimer
	shifts   []float32 // at which units are compared
	refining bool      // the units are whole neurons by now, with few exceptions
}

// New prepares to cluster spikes sampled from that many seconds.
func New(device compute.Device, space *spikes.Space, retimer *template.Retimer, curves *template.Curves, seconds float64, seed uint64) *Clusterer {
	return &Clusterer{
		device: device, space: space, retimer: retimer, curves: curves, seed: seed, seconds: float32(seconds),
		maxLag: retimer.Ticks(maxLagSeconds) / retimer.LagTicks * retimer.LagTicks, shifts: curves.Shifts(2),
	}
}

// Templates clusters the groups, and gives a template for each neuron, ordered along the probe.
// raster is that of the pass that sampled them, if it matched templates.
func (c *Clusterer) Templates(ctx context.Context, groups []Group, raster *Raster) ([]template.Template, error) {
	groups = slices.Clone(groups)
	numeric.Parallel(len(groups), func(i int) { groups[i] = groups[i].distinct() })
	c.prepare(groups)
	var units []*unit
	var peaks []Group
	for _, group := range groups {
		switch {
		case len(group.Spikes) < minSpikes:
		case group.Matched:
			units = append(units, group.unit())
		default:
			peaks = append(peaks, group)
		}
	}
	c.refining = raster != nil
	seeded, err := c.seedUnits(ctx, peaks)
	if err != nil {
		return nil, err
	}
	if !c.refining {
		// A site's peaks hold several neurons, each smeared by drift. Once the pieces are joined
		// along the drift, what is left of that mixing shows as a split.
		units, seeded = c.merge(ctx, c.fitAll(ctx, seeded)), nil
	}
	if units, err = c.split(ctx, c.fitAll(ctx, units)); err != nil {
		return nil, err
	}
	units = c.prune(c.merge(ctx, c.fitAll(ctx, append(units, seeded...))))
	slices.SortStableFunc(units, func(a, b *unit) int { return cmp.Compare(a.Site, b.Site) })
	templates := make([]template.Template, len(units))
	numeric.Parallel(len(units), func(i int) {
		if ctx.Err() == nil {
			templates[i] = c.finish(units[i])
			templates[i].Satellite = raster != nil && c.isSatellite(units[i], raster)
		}
	})
	return templates, ctx.Err()
}

// Fit gives the template of each group, none of which is empty, taking it for one neuron.
func (c *Clusterer) Fit(groups []Group) []template.Template {
	c.prepare(groups)
	templates := make([]template.Template, len(groups))
	numeric.Parallel(len(groups), func(i int) {
		u := groups[i].unit()
		u.First = c.space.WindowAround(u.Site, c.space.WideWindow)
		templates[i] = c.finish(u)
	})
	return templates
}

// prepare gives each spike its drift, and undoes any earlier retiming.
func (c *Clusterer) prepare(groups []Group) {
	numeric.Parallel(len(groups), func(i int) {
		site := c.space.Sites[groups[i].Site]
		for _, spike := range groups[i].Spikes {
			spike.shiftUM, spike.lag = c.space.Drift.At(site.Group, spike.Time, site.Y), 0
		}
	})
}

// ahead ranges over spikes whose features will be read. They lie scattered in memory, so it
// fetches them some turns early.
func ahead(list []*Spike) iter.Seq2[int, *Spike] {
	const turns = 4
	return func(yield func(int, *Spike) bool) {
		for i, spike := range list {
			if i+2*turns < len(list) {
				simd.Prefetch(unsafe.Slice((*int8)(unsafe.Pointer(list[i+2*turns])), unsafe.Sizeof(*spike)))
			}
			if i+turns < len(list) {
				simd.Prefetch(list[i+turns].Counts)
			}
			if !yield(i, spike) {
				return
			}
		}
	}
}

// read sets dst (sites × components) to a spike's features from site first on, 0 where it has none.
// spare is as long as dst.
func (c *Clusterer) read(dst, spare []float32, spike *Spike, first int) {
	from, to := template.Overlap(first, len(dst)/components, int(spike.First), c.space.WideWindow)
	clear(dst[:(from-first)*components])
	clear(dst[(to-first)*components:])
	if from == to {
		return
	}
	out, counts := dst[(from-first)*components:(to-first)*components], spike.Counts[(from-int(spike.First))*components:]
	if spike.lag == 0 {
		simd.Widen(out, counts, spike.Step)
		return
	}
	simd.Widen(spare[:len(out)], counts, spike.Step)
	c.retimer.Retime(out, spare[:len(out)], spike.lag)
}
