package phy

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"winnow/session/phy/npy"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

const (
	wideSites           = 32
	maxTemplateSamples  = 1024
	maxTemplateChannels = 4096
	templateBatchBytes  = 256 << 20
)

// template is one of the sorter's, scaled so that a spike is its amplitude times rows.
type template struct {
	site, first  int       // main site, and start of the wide window
	rows         []float32 // WideWindow × Length, whitened; nil if all zero
	peakUV, x, y float32
	peakAt       int
}

// readTemplates also fills in the Space's WideWindow, Before, Length, Unwhiten, HasGain and noise.
func (c *contents) readTemplates(uvPerBit float64) error {
	array, err := c.open(templatesFile)
	if array == nil {
		return err
	}
	channels := len(c.channels)
	if len(array.Shape) != 3 || array.Len == 0 || array.Shape[1] > maxTemplateSamples || channels > maxTemplateChannels {
		return fmt.Errorf("%s has the shape %v; it must be templates × samples (at most %d) × channels (at most %d)",
			templatesFile, array.Shape, maxTemplateSamples, maxTemplateChannels)
	}
	count, length, width := array.Shape[0], array.Shape[1], array.Shape[2]
	columns, err := load[int32](c.folder, templateColumnsFile, count, width)
	if err != nil {
		return err
	}
	if columns == nil && width != channels {
		return fmt.Errorf("%s has %d channels, and %s has %d", templatesFile, width, channelPlacesFile, channels)
	}
	byPeak, err := c.readWhitening(uvPerBit)
	if err != nil {
		return err
	}
	c.space.Length = length
	for site := range channels {
		first, end := c.space.GroupRange(site)
		c.space.WideWindow = max(c.space.WideWindow, min(end-first, wideSites))
	}

	c.templates = make([]template, count)
	batch := max(templateBatchBytes/(4*length*width), 1)
	for first := 0; first < count; first += batch {
		values, err := npy.Rows[float32](array, first, min(first+batch, count))
		if err != nil {
			return err
		}
		numeric.Parallel(len(values)/(length*width), func(i int) {
			sites := c.siteOf
			if columns != nil {
				sites = c.sitesOf(columns[(first+i)*width:][:width])
			}
			c.templates[first+i] = c.newTemplate(values[i*length*width:][:length*width], sites, byPeak)
		})
	}
	return c.trimTemplates()
}

// sitesOf gives -1 for a channel that is out of range, as unused ones are.
func (c *contents) sitesOf(channels []int32) []int {
	sites := make([]int, len(channels))
	for i, channel := range channels {
		if sites[i] = -1; channel >= 0 && int(channel) < len(c.siteOf) {
			sites[i] = c.siteOf[channel]
		}
	}
	return sites
}

// readWhitening tells whether amplitudes are those of a template's extremum, as Winnow and SpikeInterface
// write them for unwhitened templates, or of its norm in units of whitened noise, as Kilosort does.
func (c *contents) readWhitening(uvPerBit float64) (byPeak bool, err error) {
	n, space := len(c.channels), &c.space
	space.Unwhiten = make([]float32, n*n)
	inverse, err := load[float32](c.folder, unwhiteningFile, n, n)
	if err != nil {
		return false, err
	}
	if m := c.exported; m != nil || inverse == nil {
		space.HasGain = m != nil && m.HasGain
		for channel, site := range c.siteOf {
			if space.Unwhiten[site*n+site] = 1; m != nil && len(m.NoiseUV) == n {
				space.Sites[site].NoiseUV = m.NoiseUV[channel]
			}
		}
		return true, nil
	}
	// From version 2.5 Kilosort may save a multiple of the identity, and the way back to counts is lost.
	space.HasGain = uvPerBit != 0 && n > 1 && inverse[0] != inverse[n+1]
	gain := float32(1)
	if space.HasGain {
		gain = float32(math.Abs(uvPerBit))
	}
	for to, site := range c.siteOf {
		var variance float32
		for from, other := range c.siteOf {
			weight := gain * orZero(inverse[from*n+to])
			space.Unwhiten[site*n+other], variance = weight, variance+weight*weight
		}
		space.Sites[site].NoiseUV = orZero(numeric.Sqrt(variance))
	}
	return false, nil
}

// newTemplate cuts the wide window out of values, which is Length × len(sites).
func (c *contents) newTemplate(values []float32, sites []int, byPeak bool) template {
	space, width := &c.space, len(sites)
	t := template{peakUV: unknown, x: unknown, y: unknown}
	var largest, energy float32
	for row := range slices.Chunk(values, width) {
		for i, value := range row {
			if value = orZero(value); value != 0 && sites[i] >= 0 {
				if energy += value * value; value*value > largest {
					largest, t.site = value*value, sites[i]
				}
			}
		}
	}
	if orZero(energy) == 0 {
		return t
	}
	scale := 1 / numeric.Sqrt(energy)
	if byPeak {
		scale = 1 / numeric.Sqrt(largest)
	}
	t.first, t.rows = space.WindowAround(t.site, space.WideWindow), make([]float32, space.WideWindow*space.Length)
	group := space.Sites[t.site].Group
	for i, site := range sites {
		if at := site - t.first; at >= 0 && at < space.WideWindow && space.Sites[site].Group == group {
			for sample := range space.Length {
				t.rows[at*space.Length+sample] += scale * orZero(values[sample*width+i])
			}
		}
	}

	t.peakUV = 0
	var weights, x, y float32
	for i, site := range space.Sites[t.first:][:space.WideWindow] {
		if site.Group != group {
			continue
		}
		row := make([]float32, space.Length)
		for j, weight := range space.Unwhiten[(t.first+i)*len(space.Sites)+t.first:][:space.WideWindow] {
			for sample, value := range t.rows[j*space.Length:][:space.Length] {
				row[sample] += weight * value
			}
		}
		for sample, value := range row {
			if value*value > t.peakUV*t.peakUV {
				t.peakUV, t.peakAt, t.site = value, sample, t.first+i
			}
		}
		size := slices.Max(row) - slices.Min(row)
		weight := size * size * size * size // so that the many faint sites do not count
		weights, x, y = weights+weight, x+weight*site.X, y+weight*site.Y
	}
	t.x, t.y = x/weights, y/weights
	return t
}

// trimTemplates cuts off the zeros with which templates are padded, and finds the spike time in them.
func (c *contents) trimTemplates() error {
	space := &c.space
	first, end := space.Length, 0
	var peaks []float32
	for _, t := range c.templates {
		if t.rows != nil {
			peaks = append(peaks, float32(t.peakAt))
		}
		for i, value := range t.rows {
			if value != 0 {
				first, end = min(first, i%space.Length), max(end, i%space.Length+1)
			}
		}
	}
	if end-first < spikes.Components {
		return fmt.Errorf("%s holds no waveform of at least %d samples", templatesFile, spikes.Components)
	}
	for i, t := range c.templates {
		kept := t.rows[:0]
		for row := range slices.Chunk(t.rows, space.Length) {
			kept = append(kept, row[first:end]...)
		}
		c.templates[i].rows = kept
	}
	space.Before, space.Length = max(cmp.Or(int(numeric.Median(peaks)), first)-first, 0), end-first
	return nil
}
