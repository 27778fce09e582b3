package report

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"

	"winnow/session"
	"winnow/sorting/metrics"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// Sizes in pixels. A card has the waveform on the left, and two charts beside it.
const (
	waveformWidth, waveformHeight = 150, 196
	chartWidth, chartHeight       = 220, 96
	overviewWidth, overviewHeight = 560, 260
)

// waveformChart lays the mean waveform out on the sites nearest to its largest.
func waveformChart(space *spikes.Space, t *metrics.Template) template.HTML {
	const mostSites, foot = 10, 18
	s := newSVG(waveformWidth, waveformHeight, "Mean waveform")
	var peak float64
	if t != nil {
		peak = float64(max(slices.Max(t.Mean), -slices.Min(t.Mean)))
	}
	if !(peak > 0) {
		s.text(waveformWidth/2, waveformHeight/2, "", "no waveform")
		return s.html()
	}
	main := space.Sites[t.Site]
	var sites []int
	for site := t.FirstSite; site < t.FirstSite+t.Sites; site++ {
		if space.Sites[site].Group == main.Group {
			sites = append(sites, site)
		}
	}
	distance := func(i int) float64 {
		return math.Hypot(float64(space.Sites[i].X-main.X)/2, float64(space.Sites[i].Y-main.Y))
	}
	slices.SortStableFunc(sites, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	sites = sites[:min(len(sites), mostSites)]

	// Rows are evenly spaced, and a row's sites stand side by side in their order across the shank.
	rows := map[float32][]int{}
	var depths []float32
	widest := 1
	for _, site := range slices.Sorted(slices.Values(sites)) {
		y := space.Sites[site].Y
		if rows[y] == nil {
			depths = append(depths, y)
		}
		rows[y] = append(rows[y], site)
		widest = max(widest, len(rows[y]))
	}
	width, pitch := min(float64(waveformWidth)/float64(widest), 110), (waveformHeight-foot)/(float64(len(depths))+0.8)
	perUV, perSample := min(max(pitch, 40), 0.9*pitch+12, 75)/peak, 0.88*width/float64(t.Length)
	var others, largest path
	for row, y := range depths {
		for column, site := range rows[y] {
			p := &others
			if site == t.Site {
				p = &largest
			}
			left := waveformWidth/2 + width*(float64(column)-float64(len(rows[y]))/2+0.06)
			base := pitch * (float64(len(depths)-row) - 0.35)
			for i, value := range t.Mean[(site-t.FirstSite)*t.Length:][:t.Length] {
				command := byte('l')
				if i == 0 {
					command = 'm'
				}
				p.to(command, left+float64(i)*perSample, base-float64(value)*perUV)
			}
		}
	}
	s.draw("trace faint", &others)
	s.draw("trace", &largest)

	bar, ms, y := round(22/perUV), perSample*space.SampleRate/1000, float64(waveformHeight-3)
	s.draw("bar", new(path).to('m', 2, y-bar*perUV).to('l', 2, y).to('l', 2+ms, y))
	s.text(ms+7, y+1, "start", fmt.Sprintf("1 ms, %s %s", brief(bar), amplitudeUnit(space.HasGain)))
	return s.html()
}

func correlogramChart(times []int64, rate float64) template.HTML {
	const bins, binMS, refractoryMS = 50, 0.5, 1.5
	binSamples := max(int64(math.Round(binMS*rate/1000)), 1)
	counts := metrics.Autocorrelogram(times, binSamples, bins)[bins:]
	stepMS := float64(binSamples) / rate * 1000
	x := scale{-bins * stepMS, bins * stepMS, 30, chartWidth - 2}
	y := scale{0, float64(max(slices.Max(counts), 2)), chartHeight - 15, 14}
	s := newSVG(chartWidth, chartHeight, "Autocorrelogram")
	fmt.Fprintf(s, `<rect class="refractory" x="%.1f" y="%g" width="%.1f" height="%g"/>`,
		x.at(-refractoryMS), y.to, x.at(refractoryMS)-x.at(-refractoryMS), y.from-y.to)
	s.axes(x, y, "ms", "autocorrelogram, pairs", 5, 1.5)
	outline := new(path).to('m', x.from, y.from)
	for bin := -bins; bin < bins; bin++ {
		top := y.at(float64(counts[max(bin, -bin-1)]))
		outline.to('l', x.at(float64(bin)*stepMS), top).to('l', x.at(float64(bin+1)*stepMS), top)
	}
	s.draw("area", outline.to('l', x.to, y.from))
	return s.html()
}

// timeScale spans the sorted time, in the unit that it names, with so many samples to each.
func timeScale(set *spikes.Set, from, to float64) (x scale, name string, samples float64) {
	first, end := float64(set.Spans[0].First), float64(set.Spans[len(set.Spans)-1].End)
	name, samples = "s", set.Space.SampleRate
	if end > 300*samples {
		name, samples = "min", 60*samples
	}
	return scale{first / samples, end / samples, from, to}, name, samples
}

func amplitudeChart(set *spikes.Set, members []int32) template.HTML {
	const dots = 260
	s := newSVG(chartWidth, chartHeight, "Amplitude over time")
	sample, top := metrics.Sample(members, dots), 0.0
	for _, index := range sample {
		if size := math.Abs(float64(set.Spikes[index].Amplitude)); size > top {
			top = size
		}
	}
	if top == 0 {
		s.text(chartWidth/2, chartHeight/2, "", "no amplitudes")
		return s.html()
	}
	x, name, samples := timeScale(set, 30, chartWidth-2)
	y := scale{0, 1.05 * top, chartHeight - 15, 14}
	s.axes(x, y, name, "amplitude, "+amplitudeUnit(set.Space.HasGain), 3, 1.5)
	var p path
	for _, index := range sample {
		p.dot(x.at(float64(set.Spikes[index].Time)/samples), y.at(math.Abs(float64(set.Spikes[index].Amplitude))))
	}
	s.draw("dots", &p)
	return s.html()
}

// unitMap places the units by depth and size. Each leads to its card.
func unitMap(space *spikes.Space, units []*session.Unit) template.HTML {
	size := func(u *session.Unit) float64 { return math.Abs(u.Values[metrics.AmplitudeMedian]) }
	units = slices.DeleteFunc(slices.Clone(units), func(u *session.Unit) bool { return math.IsNaN(u.DepthUM + size(u)) })
	if len(units) == 0 {
		return ""
	}
	x, y := scale{math.Inf(1), math.Inf(-1), 40, overviewWidth - 8}, scale{0, 0, overviewHeight - 16, 18}
	for _, unit := range units {
		x.low, x.high, y.high = min(x.low, unit.DepthUM-10), max(x.high, unit.DepthUM+10), max(y.high, 1.05*size(unit))
	}
	s := newSVG(overviewWidth, overviewHeight, "Units by depth and amplitude")
	s.axes(x, y, "depth, µm", "amplitude, "+amplitudeUnit(space.HasGain), 6, 3)
	radius := min(max(60/math.Sqrt(float64(len(units))), 2), 5)
	for _, unit := range units {
		fmt.Fprintf(s, `<a href="#unit-%d"><circle class="%s" cx="%.1f" cy="%.1f" r="%.1f"><title>unit %[1]d, %[2]s</title></circle></a>`,
			unit.ID, template.HTMLEscapeString(string(unit.Label())), x.at(unit.DepthUM), y.at(size(unit)), radius)
	}
	return s.html()
}

// driftChart draws the estimated shift at a few depths of each shank.
func driftChart(set *spikes.Set) template.HTML {
	const depthsEach, points = 4, 400
	d := set.Space.Drift
	if d == nil {
		return ""
	}
	y := scale{-1, 1, overviewHeight - 16, 18}
	x, name, samples := timeScale(set, 40, overviewWidth-8)
	var curves [][]float64
	for g, group := range d.Groups {
		for _, depth := range numeric.Spread(group.DepthsUM, depthsEach) {
			curve := make([]float64, points+1)
			for t := range curve {
				curve[t] = float64(d.At(g, int64((x.low+(x.high-x.low)*float64(t)/points)*samples), depth))
			}
			curves, y.low, y.high = append(curves, curve), min(y.low, slices.Min(curve)), max(y.high, slices.Max(curve))
		}
	}
	if curves == nil {
		return ""
	}
	s := newSVG(overviewWidth, overviewHeight, "Drift over time")
	s.axes(x, y, name, "drift at several depths, µm", 6, 3)
	for _, curve := range curves {
		var p path
		for t, shift := range curve {
			p.to('l', x.from+(x.to-x.from)*float64(t)/points, y.at(shift))
		}
		s.draw("trace faint", &p)
	}
	return s.html()
}
