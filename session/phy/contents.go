package phy

import (
	"cmp"
	"math"
	"slices"

	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

var unknown = float32(math.NaN())

// contents is what a folder says of its spikes when there is no recording. Any part may be missing.
type contents struct {
	*folder
	trains   *trains
	space    spikes.Space // without Shapes and Window, which depend on the features
	siteOf   []int        // by channel
	problems []error      // why parts that are there are left out

	amplitudes, positions perSpike[float32]
	templateOf            perSpike[int32]
	templates             []template
	units                 []unit // by id
}

// unit is where a cluster lies.
type unit struct {
	template int // its commonest
	site     int
}

func (f *folder) readContents(t *trains, rate, uvPerBit float64) (*contents, error) {
	c := &contents{folder: f, trains: t, space: spikes.Space{SampleRate: rate, Samples: t.samples}}
	var errs [3]error
	c.amplitudes, errs[0] = openPerSpike[float32](f, t, amplitudesFile, 1)
	c.positions, errs[1] = openPerSpike[float32](f, t, spikePositionsFile, 2)
	c.templateOf, errs[2] = openPerSpike[int32](f, t, spikeTemplatesFile, 1)
	c.problems = slices.DeleteFunc(errs[:], func(err error) bool { return err == nil })
	if c.templateOf == nil || f.hasDetectionTemplates() {
		c.templateOf = func(first, end int) ([]int32, error) { return t.clusters[first:end], nil }
	}
	if f.channels == nil {
		return c, nil
	}

	c.siteOf = make([]int, len(f.channels))
	for site, i := range order(len(f.channels), func(i, j int) int {
		a, b := f.channels[i], f.channels[j]
		return cmp.Or(cmp.Compare(a.Shank, b.Shank), cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X))
	}) {
		channel := f.channels[i]
		c.siteOf[i] = site
		c.space.Sites = append(c.space.Sites, spikes.Site{Channel: channel.Column, X: float32(channel.X), Y: float32(channel.Y), Group: channel.Shank})
	}
	if errs[2] == nil {
		if err := c.readTemplates(uvPerBit); err != nil {
			c.templates, c.problems = nil, append(c.problems, err)
		}
	}
	if c.templates == nil {
		c.space = spikes.Space{SampleRate: rate, Samples: t.samples, Sites: c.space.Sites}
		if c.positions == nil {
			c.space.Sites = nil // nothing says where the units are
			return c, nil
		}
	}
	return c, c.placeUnits()
}

// hasDetectionTemplates tells Kilosort 4.0, whose spike_templates.npy does not count the rows of templates.npy.
// Later versions save those numbers under another name.
func (f *folder) hasDetectionTemplates() bool {
	return f.has("ops.npy") && f.has("whitening_mat_dat.npy") && !f.has("spike_detection_templates.npy") && !f.has(featuresFile)
}

// placeUnits finds each unit's template and main site from a sample of its spikes.
func (c *contents) placeUnits() error {
	const votes = 31
	templates, places := make([][]float32, len(c.trains.counts)), make([][2][]float32, len(c.trains.counts))
	for _, s := range c.trains.sample(previewStretches, previewSpikes) {
		rows, err := c.templateOf(s.first, s.end)
		var xy []float32
		if err == nil && c.templates == nil {
			xy, err = c.positions(s.first, s.end)
		}
		if err != nil {
			return err
		}
		for i, id := range c.trains.clusters[s.first:s.end] {
			if id < 0 || len(templates[id]) == votes {
				continue
			}
			if templates[id] = append(templates[id], float32(rows[i])); xy != nil {
				places[id] = [2][]float32{append(places[id][0], orZero(xy[2*i])), append(places[id][1], orZero(xy[2*i+1]))}
			}
		}
	}
	c.units = make([]unit, len(templates))
	for id, rows := range templates {
		switch u := &c.units[id]; {
		case rows == nil:
		case c.templates != nil:
			u.template = int(numeric.Median(rows)) // the commonest, if any has a majority
			u.site = c.template(int32(u.template)).site
		default:
			u.site = nearestSite(c.space.Sites, numeric.Median(places[id][0]), numeric.Median(places[id][1]))
		}
	}
	return nil
}

func nearestSite(sites []spikes.Site, x, y float32) int {
	distance := func(i int) float64 { return math.Hypot(float64(sites[i].X-x), float64(sites[i].Y-y)) }
	best := 0
	for i := range sites {
		if distance(i) < distance(best) {
			best = i
		}
	}
	return best
}

// template gives an empty one for a row that templates.npy lacks.
func (c *contents) template(row int32) *template {
	if row < 0 || int(row) >= len(c.templates) {
		return &template{peakUV: unknown, x: unknown, y: unknown}
	}
	return &c.templates[row]
}
