package panes

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"winnow/recording"
	"winnow/sorting"
	"winnow/sorting/spikes"
	"winnow/ui/chart"
)

// TraceView is the piece of the recording that Traces draws.
type TraceView struct {
	Centre   int64   // sample
	Seconds  float64 // across the pane
	Row      int     // the middle channel's place in ChannelOrder
	Gain     float64 // 1: the noise takes a small part of a row
	Residual bool    // subtract the spikes that were found
}

// ChannelOrder lists a recording's channels by shank, then from the tip up.
func ChannelOrder(info *recording.Info) []int {
	order := make([]int, len(info.Channels))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := info.Channels[i], info.Channels[j]
		return cmp.Or(cmp.Compare(a.Shank, b.Shank), cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X))
	})
	return order
}

// TraceRows is how many channels Traces shows in a pane of that height.
func TraceRows(height int) int { return max((height-2)/2, 1) }

// stretch is a piece of the band-passed recording.
type stretch struct {
	first    int64
	length   int
	channels []float32 // channels × length, µV
}

func (t stretch) channel(i int) []float32 { return t.channels[i*t.length:][:t.length] }

// Traces draws the band-passed recording, with the spikes of the selected units in their colours.
func Traces(_ context.Context, s Scene, c chart.Canvas) (Drawn, error) {
	info, view := s.Recording.Info(), s.Trace
	length := max(min(int64(view.Seconds*info.SampleRate), info.Samples), 1)
	data := stretch{first: min(max(view.Centre-length/2, 0), info.Samples-length), length: int(length)}
	var err error
	if data.channels, err = sorting.Traces(s.Recording, data.first, data.length); err != nil {
		return Drawn{}, err
	}
	channels := ChannelOrder(info)
	rows := min(len(channels), TraceRows(c.H))
	channels = channels[min(max(view.Row-rows/2, 0), len(channels)-rows):][:rows]
	slices.Reverse(channels)

	const margin, noisesPerRow = 5, 16
	area := c.Part(chart.Area(margin, 1, c.W-margin, c.H-2))
	dots := area.Dots()
	pitch := float64(max(area.H/rows, 1) * chart.DotsDown)
	noise := noiseLevel(data, channels)
	rowUV := noisesPerRow * noise / view.Gain
	step := chart.RoundDown(rowUV / 4) // a round scale that hardly jumps as the traces scroll
	rowUV = step * math.Round(rowUV/step)
	baseline := func(row int) float64 { return (float64(row) + 0.4) * pitch }

	caption := fmt.Sprintf("%s %s between rows", Number(rowUV), VoltUnit(info.HasGain))
	var found, units []int32
	if s.Snapshot != nil {
		found, units = s.Snapshot.Between(data.first, data.first+length)
		if view.Residual && len(s.sorting().Set.Features) == 0 {
			return Drawn{}, errNoFeatures
		} else if view.Residual {
			subtract(data, s.sorting().Set, found)
			caption = "residual, " + caption
		}
	}
	signal := dots.Series(chart.Ink{Shades: []chart.Style{s.Look.Muted}})
	for row, channel := range channels {
		signal.Curve(data.channel(channel), 0, dots.W, baseline(row), pitch/rowUV)
		c.Columns(0, margin).TextRight(margin-1, 1+int(baseline(row))/chart.DotsDown, strconv.Itoa(channel), s.Look.Muted)
	}
	dots.Draw()
	if s.Snapshot == nil {
		s.markDeflections(area, data, channels, noise)
	}
	ids := c.Part(chart.Area(margin, 0, area.W, 1))
	for _, selected := range []bool{true, false} { // the selected units' ids get their places first
		for i, spike := range found {
			if place := slices.Index(s.Units, units[i]); place >= 0 == selected {
				s.markSpike(area, ids, data, channels, spike, units[i], place)
			}
		}
	}
	seconds := chart.Axis{Min: float64(data.first) / info.SampleRate, Max: float64(data.first+length) / info.SampleRate, Unit: "s"}
	c.Part(chart.Area(margin, c.H-1, area.W, 1)).Ruler(seconds, s.Look.Border, s.Look.Muted)
	c.TextRight(margin-1, c.H-1, "ch", s.Look.Muted)
	return Drawn{Caption: caption}, nil
}

// noiseLevel estimates the noise's standard deviation from the median size of the values shown.
func noiseLevel(data stretch, channels []int) float64 {
	var sizes []float64
	for _, channel := range channels {
		for t := 0; t < data.length; t += data.length/200 + 1 {
			sizes = append(sizes, math.Abs(float64(data.channel(channel)[t])))
		}
	}
	slices.Sort(sizes)
	if median := sizes[len(sizes)/2]; median > 0 {
		return median / 0.6745
	}
	return 1
}

// subtract takes each spike's own waveform, as its features describe it, out of the data.
func subtract(data stretch, set *spikes.Set, found []int32) {
	space := set.Space
	features := make([]float32, space.Window*spikes.FeatureComponents)
	for _, i := range found {
		firstSite, start := int(set.Spikes[i].FirstSite), int(set.Spikes[i].Time-data.first)-space.Before
		set.FeaturesOn(features, int(i), firstSite)
		waveform := space.Microvolts(features, firstSite, spikes.FeatureComponents)
		for row, site := range space.Sites[firstSite:][:space.Window] {
			values := data.channel(site.Channel)
			for t := max(-start, 0); t < min(space.Length, data.length-start); t++ {
				values[start+t] -= waveform[row*space.Length+t]
			}
		}
	}
}

// markDeflections colours what stands well out of the noise, while no spikes are known.
func (s Scene) markDeflections(area chart.Canvas, data stretch, channels []int, noise float64) {
	const deviations = 6
	height := area.H / len(channels)
	for row, channel := range channels {
		for t, value := range data.channel(channel) {
			if math.Abs(float64(value)) > deviations*noise {
				area.Part(chart.Area(t*area.W/data.length, row*height, 1, height)).Tint(s.Look.Accent)
			}
		}
	}
}

// markSpike colours the traces around a spike and writes its unit's id above them. Place is -1 for a
// unit that is not selected.
func (s Scene) markSpike(area, ids chart.Canvas, data stretch, channels []int, spike, unit int32, place int) {
	const beforeMS, afterMS = 0.5, 1.0
	site, space := s.Snapshot.Unit(unit).Site, s.space()
	if site < 0 {
		return
	}
	style, idStyle, reachUM := s.Look.Text, s.Look.Muted, 0.0
	if place >= 0 {
		style, reachUM = s.Look.Unit(place).With(chart.Bold), 45
		idStyle = style
	}
	column := func(ms float64) int {
		return int((float64(s.sorting().Set.Spikes[spike].Time-data.first) + ms*space.SampleRate/1000) / float64(data.length) * float64(area.W))
	}
	electrodes := s.Recording.Info().Channels
	main, shown := electrodes[space.Sites[site].Channel], false
	for row, channel := range channels {
		if at := electrodes[channel]; at.Shank == main.Shank && math.Hypot(at.X-main.X, at.Y-main.Y) <= reachUM {
			top, bottom := row*(area.H/len(channels)), (row+1)*(area.H/len(channels))
			area.Part(chart.Area(column(-beforeMS), top, column(afterMS)-column(-beforeMS)+1, bottom-top)).Tint(style)
			shown = true
		}
	}
	id, x := strconv.Itoa(int(unit)), column(0)
	if shown && x+len(id) <= ids.W && ids.Columns(x-1, len(id)+2).Blank() {
		ids.Text(x, 0, id, idStyle)
	}
}
