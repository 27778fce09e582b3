package panes

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strconv"

	"winnow/sorting/metrics"
	"winnow/ui/chart"
)

// WaveformStyle is what accompanies the mean waveform.
type WaveformStyle int

// The waveform styles.
const (
	MeanOnly WaveformStyle = iota
	MeanAndSpread
	SingleSpikes
)

var waveformCaptions = [...]string{"mean", "mean ± SD", "single spikes"}

const singleSpikes = 30

// Waveforms draws the units on the sites around the first one's main site, laid out as on the probe.
func Waveforms(_ context.Context, s Scene, c chart.Canvas) (Drawn, error) {
	templates := make([]*metrics.Template, len(s.Units))
	for i, id := range s.Units {
		templates[i] = s.sorting().Template(id)
	}
	if templates[0] == nil || !(largest(templates[0].Mean) > 0) {
		return Drawn{}, errors.New("no waveforms are stored for this unit")
	}
	lanes := 1 // curves beside each other at a site
	if s.SideBySide || !s.Look.Colored {
		lanes = len(s.Units)
	}
	area := c.Rows(0, c.H-1)
	grid := arrange(s.space(), templates[0], area, lanes)
	places, scale := grid.place(templates, area.H*chart.DotsDown)
	scale *= s.WaveformGain
	width := (grid.width - chart.DotsAcross) / lanes
	dots := area.Dots()
	for i, template := range templates {
		if template == nil {
			continue
		}
		draw := func(series *chart.Series, waveform []float32) {
			for site, at := range places {
				series.Curve(onSite(template, waveform, site), at.X+i%lanes*width, width, float64(at.Y), scale)
			}
		}
		draw(dots.Series(s.Look.Curve(i)), template.Mean)
		shadow := s.Look.Shadow(i)
		if s.Waveform == MeanAndSpread {
			shadow.Rank = s.Look.Curve(i).Rank // the band hugs the mean, and must share its cells to be seen
		}
		series := dots.Series(shadow)
		for _, waveform := range s.companions(s.Units[i], template) {
			draw(series, waveform)
		}
	}
	dots.Draw()
	for site, at := range places {
		channel := strconv.Itoa(s.space().Sites[site].Channel)
		if place := area.Part(chart.Area((at.X+grid.width)/chart.DotsAcross-1-len(channel), at.Y/chart.DotsDown+1, len(channel), 1)); place.Blank() {
			place.Text(0, 0, channel, s.Look.Border)
		}
	}
	s.scaleBars(c, float64(width)/(float64(templates[0].Length)*1000/s.space().SampleRate), scale)
	if lanes > 1 {
		return Drawn{Caption: waveformCaptions[s.Waveform] + ", side by side"}, nil
	}
	return Drawn{Caption: waveformCaptions[s.Waveform]}, nil
}

// onSite is one site's part of a waveform that is laid out as the template's, or nil outside it.
func onSite(template *metrics.Template, waveform []float32, site int) []float32 {
	if row := site - template.FirstSite; row >= 0 && row < template.Sites {
		return waveform[row*template.Length:][:template.Length]
	}
	return nil
}

func largest(waveform []float32) float32 { return max(slices.Max(waveform), -slices.Min(waveform)) }

// companions are the curves drawn beside a unit's mean.
func (s Scene) companions(id int32, template *metrics.Template) [][]float32 {
	if s.Waveform == SingleSpikes {
		return s.sorting().SingleWaveforms(id, singleSpikes)
	}
	if s.Waveform != MeanAndSpread {
		return nil
	}
	above, below := slices.Clone(template.Mean), slices.Clone(template.Mean)
	for i, spread := range s.sorting().Spread(id) {
		above[i] += spread
		below[i] -= spread
	}
	return [][]float32{above, below}
}

// scaleBars draws a round voltage and a round time in the bottom left corner.
func (s Scene) scaleBars(c chart.Canvas, dotsPerMS, dotsPerUV float64) {
	if !(dotsPerMS > 0 && dotsPerUV > 0) {
		return
	}
	ms, uv := min(chart.RoundDown(float64(c.W)/2/dotsPerMS), 1), chart.RoundDown(2*chart.DotsDown/dotsPerUV)
	dots := c.Dots()
	bars := dots.Series(chart.Ink{Shades: []chart.Style{s.Look.Muted}})
	corner := image.Pt(0, dots.H-1)
	end := corner.Add(image.Pt(int(ms*dotsPerMS+0.5)-1, 0))
	bars.Line(corner, end)
	bars.Line(corner, corner.Sub(image.Pt(0, int(uv*dotsPerUV+0.5)-1)))
	dots.Draw()
	c.Text(end.X/chart.DotsAcross+2, c.H-1, fmt.Sprintf("%g ms, %g %s", ms, uv, VoltUnit(s.space().HasGain)), s.Look.Muted)
}
